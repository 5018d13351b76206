"""The ground that a mark holds, which stays put however a city's spots are drawn."""

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from byway.core.records.marks import MAX_GROUND_CHARS
from byway.core.spots.clustering.levels import CELL_M
from byway.geo.grid import METRES_PER_DEGREE, Floats, distance_m, project, unproject

Flags = NDArray[np.bool_]

# The ground reaches this far past a spot's photos, and leaves this much around those of other spots.
_MARGIN_M, _ELBOW_M = 40.0, 12.0
_COARSE_M = 10.0
# More than a published position is rounded by.
_CLEARANCE_M = 15.0


def draw_ground(own: Floats, others: Floats, solid: bool) -> str:
    """WKT around the cells `own` and clear of the `others`, all in metres. An area is `solid`."""
    coarse = shapely.points(np.unique((own / _COARSE_M).round(), axis=0) * _COARSE_M)
    cores = [shapely.multipoints(coarse).convex_hull] if solid else coarse
    ground = shapely.union_all(shapely.buffer(cores, _MARGIN_M, quad_segs=2))
    theirs = _squares(others[shapely.contains_xy(ground, *others.T)], _ELBOW_M)
    kept = _squares(own[shapely.intersects_xy(theirs.buffer(CELL_M), *own.T)], 0.7 * CELL_M)
    ground, tolerance_m = ground.difference(theirs).union(kept), 0.5
    while True:
        text = shapely.to_wkt(shapely.set_precision(ground.simplify(tolerance_m), 0.5), rounding_precision=1)
        if len(text) <= MAX_GROUND_CHARS:
            return text
        # Specks cannot be simplified away, so they are first merged.
        tolerance_m *= 2
        ground = ground.buffer(tolerance_m, quad_segs=1)


def on_ground(marks: pl.DataFrame, lat: Floats, lon: Floats) -> pl.DataFrame:
    """(key, row) for each mark and each point on its ground, which without a `ground` is its circle."""
    found = [pl.DataFrame(schema={"key": pl.UInt64, "row": pl.Int64})]
    for mark in marks.filter(pl.col("radius_m") > 0).iter_rows(named=True):
        rows = np.flatnonzero(np.abs(lat - mark["lat"]) * METRES_PER_DEGREE <= mark["radius_m"])
        rows = rows[distance_m(lat[rows], lon[rows], mark["lat"], mark["lon"]) <= mark["radius_m"]]
        if len(rows) and mark["ground"]:
            x, y = project(lat[rows], lon[rows], (mark["lat"], mark["lon"])).T
            rows = rows[shapely.intersects_xy(shapely.from_wkt(mark["ground"]), x, y)]
        found.append(pl.DataFrame({"key": np.full(len(rows), mark["key"], np.uint64), "row": rows}))
    return pl.concat(found)


def within(marks: pl.DataFrame, lat: Floats, lon: Floats) -> Flags:
    """Whether each point is on the ground of one of the `marks`."""
    return np.bincount(on_ground(marks, lat, lon)["row"].to_numpy(), minlength=len(lat)) > 0


def clear_of(circles: pl.DataFrame, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """The points, each moved out of the `circles` if it is in one: the middle of a ring of photos may be."""
    lat, lon = lat.copy(), lon.copy()
    for key, row in on_ground(circles, lat, lon).unique("row", keep="first").rows():
        origin = circles.filter(key=key)["lat", "lon"].row(0)
        east, north = project([lat[row]], [lon[row]], origin)[0]
        way = np.exp(1j * np.arctan2(north, east))
        # Straight away from the first circle's centre, until the point is past them all.
        middles = project(circles["lat"].to_numpy(), circles["lon"].to_numpy(), origin) @ [1, 1j] / way
        half_m = np.sqrt(((circles["radius_m"].to_numpy() + _CLEARANCE_M) ** 2 - middles.imag**2).clip(0))
        along_m = np.hypot(east, north)
        for start_m, end_m in sorted(zip(middles.real - half_m, middles.real + half_m, strict=True)):
            along_m = max(along_m, end_m) if start_m <= along_m else along_m
        lat[row], lon[row] = np.round(unproject([along_m * way.real, along_m * way.imag], origin), 4)
    return lat, lon


def _squares(xy: Floats, half_m: float) -> shapely.Geometry:
    return shapely.union_all(shapely.box(*(xy - half_m).T, *(xy + half_m).T))
