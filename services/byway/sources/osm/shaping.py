"""Gives shapes the form in which places keep them: simplified, cut to length, and with a position."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from byway.core.records import geometry
from byway.core.records.geometry import Shapes
from byway.geo.grid import METRES_PER_DEGREE, Floats, distance_m

TOLERANCE_M = 2
# A river's position should be near whoever photographed it.
LONGEST_LINE_M = 2000
# No vertex takes more characters, with its share of the brackets.
_MOST_VERTICES = geometry.MAX_GEOMETRY_CHARS // 26


def enclosed(edges: Sequence[Any]) -> Any:
    """The area inside an odd number of the rings that these lines form. It is empty if none closes."""
    return shapely.build_area(shapely.union_all(edges))


def simplified(shapes: Shapes) -> Shapes:
    """Valid shapes within `TOLERANCE_M` of these, or as near as fits a record."""
    shapes, outline = geometry.mended(shapes), geometry.is_outline(shapes)
    # Tools start a ring at different vertices, which would move its position and so change its identity.
    rings = outline | shapely.is_closed(shapes)
    shapes[rings] = shapely.normalize(shapes[rings])
    tolerance = TOLERANCE_M / METRES_PER_DEGREE
    # The plain method is several times as fast, but would erase a kiosk.
    shapes[outline] = shapely.simplify(shapes[outline], tolerance)
    shapes[~outline] = shapely.simplify(shapes[~outline], tolerance, preserve_topology=False)
    return shapes


def cut(shapes: Shapes, spared: NDArray[np.bool_] | bool = False) -> tuple[Shapes, NDArray[np.int64]]:
    """The shapes with long lines in pieces, unless `spared`, and the row that each came from."""
    long = geometry.is_line(shapes) & np.logical_not(spared)
    # A degree of longitude is at most one of latitude, so this clears most lines at little cost.
    long[long] = shapely.length(shapes[long]) * METRES_PER_DEGREE > LONGEST_LINE_M
    pieces = {row: _pieces(shapes[row]) for row in np.flatnonzero(long)}
    counts = np.ones(len(shapes), np.int64)
    counts[long] = [len(found) for found in pieces.values()]
    rows = np.repeat(np.arange(len(shapes)), counts)
    result = shapes[rows]
    result[long[rows]] = [piece for found in pieces.values() for piece in found]
    return result, rows


def placed(shapes: Shapes) -> pl.DataFrame:
    """Each shape's `geometry`, and its `lat` and `lon`: inside an outline, or halfway along a line."""
    shapes = shapes.copy()
    for row in np.flatnonzero(shapely.get_num_coordinates(shapes) > _MOST_VERTICES):
        shapes[row] = _coarsened(shapes[row])
    points = shapely.centroid(shapes)
    line = geometry.is_line(shapes) & (shapely.length(shapes) > 0)
    points[line] = shapely.line_interpolate_point(shapes[line], 0.5, normalized=True)
    astray = np.flatnonzero(geometry.is_outline(shapes))
    astray = astray[~shapely.contains(shapes[astray], points[astray])]
    points[astray] = shapely.point_on_surface(shapes[astray])
    lon, lat = shapely.bounds(points)[:, :2].round(7).T
    position = pl.DataFrame({"lat": lat, "lon": lon}, nan_to_null=True)
    return position.with_columns(geometry=geometry.to_text(shapes))


def _coarsened(shape: Any) -> Any:
    tolerance, coarse = TOLERANCE_M / METRES_PER_DEGREE, shape
    while shapely.get_num_coordinates(coarse) > _MOST_VERTICES and tolerance < 1:
        tolerance *= 2
        coarse = shapely.simplify(shape, tolerance, preserve_topology=False)
    fits = 0 < shapely.get_num_coordinates(coarse) <= _MOST_VERTICES
    return coarse if fits else shapely.envelope(shape)


def _pieces(lines: Any) -> list[Any]:
    parts = shapely.get_parts(shapely.line_merge(lines) if lines.geom_type != "LineString" else lines)
    return [piece for part in parts for piece in _equal_pieces(shapely.get_coordinates(part))]


def _equal_pieces(points: Floats) -> list[Any]:
    lon, lat = points.T
    along = np.append(0, np.cumsum(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])))
    ends = np.linspace(0, along[-1], max(math.ceil(along[-1] / LONGEST_LINE_M), 1) + 1)
    stops = (np.r_[start, along[(along > start) & (along < end)], end] for start, end in pairwise(ends))
    return [shapely.linestrings(np.interp(at, along, lon), np.interp(at, along, lat)) for at in stops]
