"""The archive's places, a page at a time."""

import polars as pl

from byway.core.records.fields import PLACE_LISTING, conform
from byway.core.records.routing import surroundings
from byway.ingest.contents import ArchiveContents

# Well within the 4 MiB that a gRPC client accepts by default.
_PAGE_BYTES = 3 << 20
_OVERHEAD_BYTES = 80


def stored_places(contents: ArchiveContents, city: str, source: str) -> pl.DataFrame:
    """The places that reach a city and belong to a source, by name. Either may be empty, for any."""
    found = [PLACE_LISTING.to_frame()]
    for name in [source] if source else contents.sources(["places"]):
        for rows in contents.records(name, "places"):
            found.append(conform("places", rows).with_columns(source=pl.lit(name)).select(*PLACE_LISTING))
    places = pl.concat(found)
    if city:
        city = contents.tracked_id(city)
        area = next(surroundings(each) for each in contents.cities() if each.id == city)
        places = places.filter(area.contains(places["lat"].to_numpy(), places["lon"].to_numpy()))
    return places.sort("name", "lat", "lon", "source")


def page(places: pl.DataFrame, offset: int, limit: int) -> pl.DataFrame:
    """As many places from `offset` on as fit one message, up to a `limit` that is not 0."""
    size = pl.sum_horizontal(pl.col(pl.String).str.len_bytes().cast(pl.Int64)) + _OVERHEAD_BYTES
    return places.slice(offset, limit or None).filter(size.cum_sum() <= _PAGE_BYTES)
