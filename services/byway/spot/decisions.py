"""Turns a curator's request into marks. A mark holds ground, so it outlasts every redrawing of the spots."""

import polars as pl

from byway.core.records.fields import with_all
from byway.core.records.marks import MARKS, check_name, mark_key
from byway.core.spots.clustering.levels import CELL_M, PLACES, level_name
from byway.core.spots.curation.ground import draw_ground, within
from byway.core.spots.queries.finding import find_spot, marking_point
from byway.core.spots.queries.stored import Row, StoredSpots
from byway.core.spots.text.words import fold, fold_all
from byway.errors import InvalidInput, NotFound
from byway.geo.grid import cell_centers, project
from byway.spot.requests import read_distance, read_point
from byway.v1.ingest_pb2 import SendMarkRequest
from byway.v1.spot_pb2 import CurateRequest

_KIND = pl.col("kind")


def decide(request: CurateRequest, stored: StoredSpots) -> tuple[pl.DataFrame | None, list[SendMarkRequest]]:
    """The spot that is meant, if any; and the new mark, then the withdrawals of those that it replaces.

    Those may have been made in any city.
    """
    table = stored.tables.table("marks")
    standing = MARKS.to_frame() if table is None else with_all(MARKS, table).select(MARKS.names()).cast(MARKS)
    if request.HasField("exclude"):
        return None, _exclusion(request, stored.tables.city.id, standing)
    if not request.HasField("hidden") and not request.HasField("name"):
        raise InvalidInput("Say what to do with the spot: hide it, show it or name it.")
    # A hidden place may have too few people here to be a spot, and can still be shown by its name.
    shows = request.HasField("hidden") and not request.hidden
    by_name = standing.filter(_KIND == "hide", fold(pl.col("subject")).is_in(fold_all([request.spot])), shows)
    try:
        found = find_spot(stored, request.spot)
    except NotFound:
        if by_name.is_empty():
            raise
        return None, _withdrawals(by_name)
    return found, _spot_marks(request, stored, stored.details(found).row(0, named=True), standing)


def _exclusion(request: CurateRequest, city: str, standing: pl.DataFrame) -> list[SendMarkRequest]:
    if not request.exclude.HasField("center"):
        raise InvalidInput("An excluded area needs a centre. Give its latitude and longitude.")
    lat, lon = read_point(request.exclude.center)
    radius_m = read_distance(request.exclude.radius_m, 0)
    mark = SendMarkRequest(
        city=city, kind="exclude", lat=lat, lon=lon, radius_m=radius_m, deleted=not radius_m
    )
    same_centre = [(pl.col(axis) - value).abs() < 1e-7 for axis, value in (("lat", lat), ("lon", lon))]
    return _replacing(mark, standing.filter(_KIND == "exclude", *same_centre))


def _spot_marks(
    request: CurateRequest, stored: StoredSpots, spot: Row, standing: pl.DataFrame
) -> list[SendMarkRequest]:
    check_name(name := " ".join(request.name.split()))
    kind = "name" if request.HasField("name") else "hide" if request.hidden else "show"
    lat, lon = marking_point(stored, spot)
    mark = SendMarkRequest(
        city=stored.tables.city.id,
        kind=kind,
        lat=lat,
        lon=lon,
        level=spot["level"],
        text=name,
        deleted=kind == "name" and not name,
        ground=_ground(stored, spot, (lat, lon)),
        subject=spot["own_name"],
    )
    curated = stored.tables.table("curated")
    own = [] if curated is None else curated.filter(spot=spot["key"])["mark"].to_list()
    # An earlier hiding stays with a new one, since it may hold more ground.
    undone = {"name": ["name"], "hide": ["show"], "show": ["show", "hide"]}[kind]
    earlier = pl.col("key").is_in(pl.Series(own, dtype=pl.UInt64).implode())
    if kind == "hide" and spot["level"] != PLACES:
        # What was shown in an area goes with it.
        area = pl.DataFrame(
            [{"key": 0, "lat": lat, "lon": lon, "radius_m": float("inf"), "ground": mark.ground}]
        )
        inside = pl.Series(within(area, standing["lat"].to_numpy(), standing["lon"].to_numpy()))
        earlier |= pl.lit(inside) & ~pl.col("level").is_between(0, spot["level"])
    return _replacing(mark, standing.filter(_KIND.is_in(undone), earlier))


def _ground(stored: StoredSpots, spot: Row, point: tuple[float, float]) -> str:
    cells = stored.tables.table("cells")
    assert cells is not None
    cells = cells.sort("key")
    xy = project(*cell_centers(cells["key"].to_numpy(), CELL_M), point)
    own = (cells[level_name(spot["level"])] == spot["key"]).to_numpy()
    return draw_ground(xy[own], xy[~own], solid=spot["level"] != PLACES)


def _replacing(mark: SendMarkRequest, earlier: pl.DataFrame) -> list[SendMarkRequest]:
    key = mark_key(mark.city, mark.kind, mark.level, mark.lat, mark.lon)
    return [mark, *_withdrawals(earlier.filter(pl.col("key") != pl.lit(key, pl.UInt64)))]


def _withdrawals(marks: pl.DataFrame) -> list[SendMarkRequest]:
    rows = marks.sort("key").select("key", "kind", "lat", "lon").to_dicts()
    return [SendMarkRequest(deleted=True, **row) for row in rows]
