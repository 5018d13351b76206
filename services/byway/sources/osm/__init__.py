"""Places from OpenStreetMap: extracts, and Overpass."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from byway.sources.osm.vicinity import Vicinity

CREDIT = "© OpenStreetMap contributors (ODbL)"


def read_places(path: str | Path, near: "Vicinity | None" = None) -> "pl.DataFrame":
    """The place records in an `.osm.pbf` or `.osm` file, which may be compressed with gzip or bzip2."""
    import polars as pl

    from byway.core.records.fields import SCHEMAS
    from byway.sources.osm.extract import Extract

    return pl.concat([SCHEMAS["places"].to_frame(), *Extract(Path(path), near=near)])
