"""The part of the world whose places are worth keeping."""

from collections.abc import Iterable

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from byway.core.records.geometry import Shapes
from byway.geo.cities import City

_CELLS_PER_DEGREE = 20
_ROWS, _COLUMNS = 180 * _CELLS_PER_DEGREE + 1, 360 * _CELLS_PER_DEGREE


class Vicinity:
    """Cells of a twentieth of a degree. It reaches at least 5 km from what it was drawn around, up to 63° of
    latitude, and at most 20 km."""

    def __init__(self, lat: ArrayLike = (), lon: ArrayLike = ()) -> None:
        self._cells = np.zeros((_ROWS, _COLUMNS), bool)
        self.add(lat, lon)

    @classmethod
    def of_cities(cls, cities: Iterable[City]) -> Vicinity:
        vicinity, step = cls(), 1 / _CELLS_PER_DEGREE
        for city in cities:
            south, west, north, east = city.bounds
            lats = np.append(np.arange(south, north, step), north)
            lons = np.append(np.arange(west, east + 360 * (east < west), step), east)
            vicinity.add(*(axis.ravel() for axis in np.meshgrid(lats, lons)))
        return vicinity

    def add(self, lat: ArrayLike, lon: ArrayLike) -> None:
        rows, columns = _cells(lat, lon)
        for north in (-1, 0, 1):
            for east in (-2, -1, 0, 1, 2):
                self._cells[np.clip(rows + north, 0, _ROWS - 1), (columns + east) % _COLUMNS] = True

    def covers(self, lat: ArrayLike, lon: ArrayLike) -> NDArray[np.bool_]:
        return self._cells[_cells(lat, lon)]

    def has(self, lat: float, lon: float) -> bool:
        """`covers` for one point on Earth, at a twentieth of the cost."""
        return self._cells[
            int((lat + 90) * _CELLS_PER_DEGREE), int((lon + 180) * _CELLS_PER_DEGREE) % _COLUMNS
        ]

    def touches(self, shapes: Shapes) -> NDArray[np.bool_]:
        """Whether each shape has a vertex, or its middle, in the vicinity."""
        found = np.zeros(len(shapes), bool)
        for parts in (shapes, shapely.centroid(shapes)):
            points, owners = shapely.get_coordinates(parts, return_index=True)
            found[owners[self.covers(points[:, 1], points[:, 0])]] = True
        return found


def _cells(lat: ArrayLike, lon: ArrayLike) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    rows = ((np.asarray(lat, np.float64) + 90) * _CELLS_PER_DEGREE).astype(np.int64)
    columns = ((np.asarray(lon, np.float64) + 180) * _CELLS_PER_DEGREE).astype(np.int64)
    return np.clip(rows, 0, _ROWS - 1), columns % _COLUMNS
