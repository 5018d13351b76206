"""Turns a curator's request into marks. A mark names a point, so it outlasts every redrawing of the spots."""

import polars as pl

from byway.core.spots.queries.finding import marking_point
from byway.core.spots.queries.stored import StoredSpots
from byway.errors import InvalidInput
from byway.geo.cities import MAX_NAME_LENGTH
from byway.spot.requests import read_distance, read_point
from byway.v1.ingest_pb2 import SendMarkRequest
from byway.v1.spot_pb2 import CurateRequest


def exclusion_mark(request: CurateRequest, city: str) -> SendMarkRequest:
    if not request.exclude.HasField("center"):
        raise InvalidInput("An excluded area needs a centre. Give its latitude and longitude.")
    lat, lon = read_point(request.exclude.center)
    radius_m = read_distance(request.exclude.radius_m, 0)
    return SendMarkRequest(
        city=city, kind="exclude", lat=lat, lon=lon, radius_m=radius_m, deleted=not radius_m
    )


def spot_marks(request: CurateRequest, stored: StoredSpots, found: pl.DataFrame) -> list[SendMarkRequest]:
    """The new mark, then the withdrawal of the spot's earlier ones on the same matter."""
    spot, name = found.row(0, named=True), " ".join(request.name.split())
    if request.HasField("hidden"):
        kinds = ["hide", "show"] if request.hidden else ["show", "hide"]
    elif request.HasField("name"):
        kinds = ["name"]
    else:
        raise InvalidInput("Say what to do with the spot: hide it, show it or name it.")
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInput(f"Give the spot a name of at most {MAX_NAME_LENGTH} printable characters.")
    city, (lat, lon) = stored.tables.city.id, marking_point(stored, spot)
    cleared = kinds == ["name"] and not name
    marks = [
        SendMarkRequest(
            city=city, kind=kinds[0], lat=lat, lon=lon, level=spot["level"], text=name, deleted=cleared
        )
    ]
    standing, curated = stored.tables.table("marks"), stored.tables.table("curated")
    if standing is not None and curated is not None:
        earlier = standing.join(
            curated.filter(pl.col("spot") == spot["key"]), left_on="key", right_on="mark", how="semi"
        )
        earlier = earlier.filter(
            pl.col("kind").is_in(kinds),
            (pl.col("lat") != lat) | (pl.col("lon") != lon) | (pl.col("level") != spot["level"]),
            # A hidden area stays so for its other places.
            (pl.col("kind") != "hide") | (pl.col("level") == spot["level"]),
        )
        marks += [
            SendMarkRequest(city=city, deleted=True, **mark)
            for mark in earlier.select("kind", "lat", "lon", "level").to_dicts()
        ]
    return marks
