"""How many of a place's people would be there anyway: in a busy quarter, every door is photographed."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.geo.grid import Floats

_AROUND_M = 300.0
_LEAST_RADIUS_M, _MOST_RADIUS_M = 50.0, 80.0


class PassersBy:
    """Made from each photo's finest area, the middle of that, its place, its person and their support."""

    def __init__(self, leaves: Rows, xy: Floats, places: Keys, people: Rows, support: Floats) -> None:
        from scipy.spatial import KDTree

        photos = pl.DataFrame(
            {"leaf": leaves, "place": places, "person": people, "x": xy[:, 0], "y": xy[:, 1]}
        )
        visits = photos.with_columns(visits=support).unique(["leaf", "place", "person"])
        self._patches = visits.group_by("leaf", "place").agg(pl.col("x", "y").first(), pl.col("visits").sum())
        self._index = KDTree(self._patches["x", "y"].to_numpy().reshape(-1, 2))

    def at(self, xy: Floats, places: Keys, radius_m: Floats) -> Floats:
        """The visits that a circle would get at the density of the other places' visits around it."""
        from scipy.spatial import KDTree

        pairs = KDTree(xy).sparse_distance_matrix(self._index, _AROUND_M, output_type="ndarray")
        others = self._patches["place"].to_numpy()[pairs["j"]] != places[pairs["i"]]
        around = np.bincount(pairs["i"], self._patches["visits"].to_numpy()[pairs["j"]] * others, len(xy))
        inside = radius_m.clip(_LEAST_RADIUS_M, _MOST_RADIUS_M) ** 2
        return around * inside / (_AROUND_M**2 - inside)
