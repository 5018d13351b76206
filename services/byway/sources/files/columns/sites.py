"""What the columns of Flickr's, iNaturalist's and EXIF exports mean, beyond their names."""

from collections.abc import Iterator, Mapping

import polars as pl

from byway.core.records.fields import CITY_ACCURACY
from byway.sources.files.columns import values
from byway.sources.files.columns.names import simplify
from byway.sources.files.table import FAULT, column_names

FLICKR_LICENSES = {
    "0": "All Rights Reserved",
    "1": "CC BY-NC-SA 2.0",
    "2": "CC BY-NC 2.0",
    "3": "CC BY-NC-ND 2.0",
    "4": "CC BY 2.0",
    "5": "CC BY-SA 2.0",
    "6": "CC BY-ND 2.0",
    "7": "No known copyright restrictions",
    "8": "United States Government Work",
    "9": "CC0 1.0",
    "10": "Public Domain Mark",
}
# A position vaguer than this says that someone was in the city, not at which spot.
VAGUE_M = 1000


class SiteColumns:
    """A batch's columns under their simplified names. An absent column is all null."""

    def __init__(self, batch: pl.DataFrame) -> None:
        self._batch = batch
        self._names = {simplify(name): name for name in column_names(batch)}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> pl.Series:
        return (
            values.ids(self._batch[self._names[name]])
            if name in self
            else self._batch[FAULT].clear(len(self._batch))
        )


def private(site: SiteColumns) -> pl.Series | None:
    """True where the photo, or its position, is not public."""
    marks = ("ispublic", "visibilityispublic", "geoispublic")
    hidden = [~values.booleans(site[mark]) for mark in marks if mark in site]
    return pl.select(pl.any_horizontal(hidden)).to_series() if hidden else None


def day_unknown(site: SiteColumns) -> Iterator[pl.Series]:
    """True where Flickr filled in the date taken from the upload, or knows only the month or year."""
    for mark in ("datetakenunknown", "datetakengranularity", "datestakenunknown", "datestakengranularity"):
        if mark in site:
            yield site[mark].is_not_null() & values.booleans(site[mark]).fill_null(True)


def date_texts(site: SiteColumns, texts: pl.Series, mapping: Mapping[str, str]) -> pl.Series:
    """iNaturalist leaves the time empty where only the day is known."""
    if simplify(mapping["taken_at"]) == "timeobservedat" and "observedon" in site:
        return values.present(texts).fill_null(site["observedon"])
    return texts


def complete(site: SiteColumns, photos: pl.DataFrame, accuracy_m: pl.Series | None) -> pl.DataFrame:
    """Adds links, licence names, coarse accuracies, and the hemispheres that EXIF keeps apart."""
    additions = [
        pl.when(site[mark].str.contains(side)).then(-pl.col(field).abs()).otherwise(field).alias(field)
        for field, mark, side in (("lat", "gpslatituderef", "^[Ss]"), ("lon", "gpslongituderef", "^[Ww]"))
        if mark in site
    ]
    if "secret" in site or "datetakengranularity" in site:
        page = pl.format("https://www.flickr.com/photos/{}/{}", "user_id", "photo_id")
        image = pl.format(
            "https://live.staticflickr.com/{}/{}_{}_q.jpg",
            pl.lit(site["server"]),
            "photo_id",
            pl.lit(site["secret"]),
        )
        additions += [
            pl.coalesce("url", page),
            pl.coalesce("thumbnail_url", image),
            pl.col("license").replace(FLICKR_LICENSES),
        ]
    vague = [] if accuracy_m is None else [accuracy_m > VAGUE_M]
    if "coordinatesobscured" in site:
        vague.append(values.booleans(site["coordinatesobscured"]))
    if vague:
        coarse = pl.when(pl.any_horizontal(vague)).then(CITY_ACCURACY).otherwise("accuracy")
        additions.append(coarse.cast(pl.Int64).alias("accuracy"))
    return photos.with_columns(additions)
