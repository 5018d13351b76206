"""Distances, a local projection and a global grid, on a sphere. All hold at any latitude and longitude."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

EARTH_RADIUS_M = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180
_COLUMN_BITS = 32


def wrap_degrees(lon: ArrayLike) -> Floats:
    """Brings longitudes, or differences of longitude, into -180 to 180. Those already there are unchanged."""
    degrees = np.asarray(lon, np.float64)
    return degrees - 360 * np.rint(degrees / 360)


def distance_m(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance. The arguments broadcast."""
    phi1, phi2 = np.radians(lat1), np.radians(lat2)
    across = np.sin(np.radians(np.subtract(lon2, lon1)) / 2) ** 2
    haversine = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * across
    return 2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


def project(lat: ArrayLike, lon: ArrayLike, origin: tuple[float, float]) -> Floats:
    """Metres east and north of `origin` (lat, lon), shape (n, 2).

    The projection is azimuthal equidistant: distances from the origin are exact, and others are out by
    at most 0.1% within 500 km of it.
    """
    phi, turn = np.radians(lat), np.radians(np.subtract(lon, origin[1]))
    sin0, cos0 = np.sin(np.radians(origin[0])), np.cos(np.radians(origin[0]))
    sin, cos = np.sin(phi), np.cos(phi)
    along = cos * np.cos(turn)
    east, north, up = cos * np.sin(turn), cos0 * sin - sin0 * along, sin0 * sin + cos0 * along
    aside = np.maximum(np.sqrt(east * east + north * north), 1e-100)
    scale = EARTH_RADIUS_M * np.arctan2(aside, up) / aside
    return np.column_stack((east * scale, north * scale))


def unproject(xy: ArrayLike, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """The inverse of `project`: (lat, lon) of points shaped (..., 2)."""
    radians = np.asarray(xy, np.float64) / EARTH_RADIUS_M
    angle = np.hypot(radians[..., 0], radians[..., 1])
    shrink = np.sinc(angle / np.pi)
    east, north, up = radians[..., 0] * shrink, radians[..., 1] * shrink, np.cos(angle)
    sin0, cos0 = np.sin(np.radians(origin[0])), np.cos(np.radians(origin[0]))
    along = cos0 * up - sin0 * north
    lat = np.degrees(np.arctan2(sin0 * up + cos0 * north, np.hypot(east, along)))
    return lat, wrap_degrees(origin[1] + np.degrees(np.arctan2(east, along)))


def enclosing_circle(lat: Floats, lon: Floats) -> tuple[float, float, float]:
    """(lat, lon, radius_m) of a circle around all the points, centred on the middle of their extent."""
    center = float(lat[0]), float(lon[0])
    for _ in range(3):  # each pass measures the extent in a less distorted projection
        xy = project(lat, lon, center)
        middle = unproject((xy.min(axis=0) + xy.max(axis=0)) / 2, center)
        center = round(float(middle[0]), 6), round(float(middle[1]), 6)
    return *center, float(distance_m(lat, lon, *center).max())


def cell_keys(lat: ArrayLike, lon: ArrayLike, size_m: float) -> NDArray[np.uint64]:
    """The cell of each point, in a global grid of near-squares about `size_m` (1 cm or more) wide.

    Each row of latitude is cut into as many cells as fit around it. Keys sort south to north, then
    west to east, and are below 2**63.
    """
    rows = _row_count(size_m)
    row = np.clip(np.floor(np.add(lat, 90.0) * (rows / 180)), 0, rows - 1)
    columns = _column_counts(row, rows)
    column = np.floor(np.add(lon, 180.0) / 360 * columns).astype(np.int64) % columns.astype(np.int64)
    return (row.astype(np.uint64) << np.uint64(_COLUMN_BITS)) | column.astype(np.uint64)


def cell_centers(keys: ArrayLike, size_m: float) -> tuple[Floats, Floats]:
    """(lat, lon) of the middle of each cell from `cell_keys`."""
    packed, rows = np.asarray(keys, np.uint64), _row_count(size_m)
    row = (packed >> np.uint64(_COLUMN_BITS)).astype(np.float64)
    column = (packed & np.uint64(2**_COLUMN_BITS - 1)).astype(np.float64)
    return (row + 0.5) * (180 / rows) - 90, (column + 0.5) * 360 / _column_counts(row, rows) - 180


def _row_count(size_m: float) -> int:
    return max(1, round(180 * METRES_PER_DEGREE / size_m))


def _column_counts(row: Floats, rows: int) -> Floats:
    return np.maximum(1, np.rint(2 * rows * np.sin((row + 0.5) * (np.pi / rows))))
