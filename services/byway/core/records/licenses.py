"""What a photo's licence asks of those who show it."""

import polars as pl

# Creative Commons' attribution licences, by abbreviation, address or full name.
_ATTRIBUTION = (
    r"(?i)(^|[^a-z])cc[ _-]?by(nc|nd|sa)*([^a-z]|$)"
    r"|creativecommons\.org/licenses/by"
    r"|^((creative commons|cc)\W+)?attribution"
    r"|^by([ _-](nc|nd|sa))*([ _-][0-9._]+)?$"
)


def owed_credit() -> pl.Expr:
    """The `author` of a photo that has a link and whose `license` asks for their name. Otherwise null."""
    linked = pl.col("url").is_not_null() | pl.col("thumbnail_url").is_not_null()
    return pl.when(linked & pl.col("license").str.contains(_ATTRIBUTION)).then("author")
