"""What a city's geotags are like: made by a place picker, rounded, or the points of venues."""

from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys, Rows, numbered
from byway.core.arrays.tally import distinct_pairs
from byway.core.spots.photos import Photos
from byway.geo.cities import City
from byway.geo.grid import METRES_PER_DEGREE, distance_m

_MIN_PEOPLE = 3
_CENTER_M = 2.0
# Gazetteers print whole minutes of arc to four decimals.
_TOLERANCE_DEG = 4e-5
_MAX_SHARE_OF_CELLS = 0.02


def picked_cells(photos: Photos, rows: Rows, city: City) -> Keys:
    """Cells where several people, over a year or more, share the city's centre or a point in arc minutes.

    Sharing a coordinate is not enough, because check-ins do. Where such points are more than a stray few,
    the source rounds all its coordinates, and none is picked.
    """
    lat, lon, cell = (photos.table[name][rows] for name in ("lat", "lon", "cell"))
    lat_off, lon_off = (np.abs(angle - np.round(angle * 60) / 60) for angle in (lat, lon))
    suspect = np.maximum(lat_off, lon_off) <= _TOLERANCE_DEG
    abreast = np.abs(lat - city.lat) <= 2 * _CENTER_M / METRES_PER_DEGREE
    suspect[abreast] |= distance_m(lat[abreast], lon[abreast], city.lat, city.lon) <= _CENTER_M
    by_cell = photos.frame(rows[suspect], "cell", "person", "month").group_by("cell")
    month = pl.col("month")
    piles = by_cell.agg(
        picked=(pl.col("person").n_unique() >= _MIN_PEOPLE) & (month.max() - month.min() >= 12)
    )
    stray = piles.height <= _MAX_SHARE_OF_CELLS * pl.Series(cell).n_unique()
    return piles.filter(pl.col("picked") & stray)["cell"].to_numpy()


class Geotags(NamedTuple):
    """How a source gives positions. Check-ins are at a venue's own point, not where someone stood to look."""

    points: Keys  # by photo: the same for the same coordinates
    piled: np.ndarray  # by photo: whether several people have those very coordinates
    blur_m: float  # how far they are out for being rounded to three decimals
    check_ins: bool


def read_geotags(photos: Photos, rows: Rows) -> Geotags:
    lat, lon, person = (photos.table[name][rows] for name in ("lat", "lon", "person"))
    points = mix(lat.view(np.uint64), lon.view(np.uint64))
    _, point = numbered(points)
    piled = (np.bincount(distinct_pairs(point, person)[0]) >= _MIN_PEOPLE)[point]
    rounded = sum(
        2 * np.sum(np.abs(axis * 1000 - np.rint(axis * 1000)) < 1e-6) > len(rows) for axis in (lat, lon)
    )
    blur_m = float(np.sqrt(rounded) * METRES_PER_DEGREE / 1000 / 3)
    return Geotags(points, piled, blur_m, not rounded and 2 * int(piled.sum()) > len(rows))
