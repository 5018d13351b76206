"""Places from OpenStreetMap: extracts, and Overpass."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from byway.sources.osm.vicinity import Vicinity

CREDIT = "© OpenStreetMap contributors (ODbL)"
SOURCES = "Geofabrik (download.geofabrik.de) or BBBike (extract.bbbike.org)"


def how_to_get_places(city: str) -> str:
    return (
        f"{city} has no places, so its spots have no outlines and can be named only from what people wrote. "
        f"Get OpenStreetMap's with `byway places {shlex.quote(city)} --fetch`, or download an extract from "
        f"{SOURCES} and import it with --places."
    )


def read_places(path: str | Path, near: Vicinity | None = None) -> pl.DataFrame:
    """The place records in an `.osm.pbf` or `.osm` file, which may be compressed with gzip or bzip2."""
    import polars as pl

    from byway.core.records.fields import SCHEMAS
    from byway.sources.osm.extract import Extract

    return pl.concat([SCHEMAS["places"].to_frame(), *Extract(Path(path), near=near)])
