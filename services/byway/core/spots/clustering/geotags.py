"""Finds the geotags that a place picker made: they say which town, not where in it."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.core.spots.photos import Photos
from byway.geo.cities import City
from byway.geo.grid import distance_m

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
    suspect |= distance_m(lat, lon, city.lat, city.lon) <= _CENTER_M
    by_cell = photos.frame(rows[suspect], "cell", "person", "month").group_by("cell")
    month = pl.col("month")
    piles = by_cell.agg(
        picked=(pl.col("person").n_unique() >= _MIN_PEOPLE) & (month.max() - month.min() >= 12)
    )
    stray = piles.height <= _MAX_SHARE_OF_CELLS * pl.Series(cell).n_unique()
    return piles.filter(pl.col("picked") & stray)["cell"].to_numpy()
