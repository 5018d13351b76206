"""How many of a place's people would be there anyway: in a busy quarter, every door is photographed."""

import numpy as np

from byway.core.arrays.table import Keys, Rows, numbered
from byway.core.arrays.tally import distinct_pairs, pair_keys
from byway.geo.grid import Floats

_AROUND_M = 300.0
_LEAST_RADIUS_M, _MOST_RADIUS_M = 50.0, 80.0


class PassersBy:
    """Made from each cell's finest area, that area's middle and its place."""

    def __init__(
        self, leaves: Rows, xy: Floats, places: Keys, cell_of: Rows, people: Rows, support: Floats
    ) -> None:
        """`cell_of` and `people` are by photo, and `support` is by person."""
        from scipy.spatial import KDTree

        _, cell, patch_of = np.unique(
            pair_keys(leaves, numbered(places)[1]), return_index=True, return_inverse=True
        )
        patch, person = distinct_pairs(patch_of[cell_of], people)
        self._places, self._visits = places[cell], np.bincount(patch, support[person], len(cell))
        self._index = KDTree(xy[cell])

    def at(self, xy: Floats, places: Keys, radius_m: Floats) -> Floats:
        """The visits that a circle would get at the density of the other places' visits around it."""
        from scipy.spatial import KDTree

        pairs = KDTree(xy).sparse_distance_matrix(self._index, _AROUND_M, output_type="ndarray")
        others = self._places[pairs["j"]] != places[pairs["i"]]
        around = np.bincount(pairs["i"], self._visits[pairs["j"]] * others, len(xy))
        inside = radius_m.clip(_LEAST_RADIUS_M, _MOST_RADIUS_M) ** 2
        return around * inside / (_AROUND_M**2 - inside)
