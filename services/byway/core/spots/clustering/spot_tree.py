"""Which spot holds which cell, at every level."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Keys, Rows, Table
from byway.core.spots.clustering.levels import CELL_M, LEAF_LEVEL, LEVEL_DISTANCES_M, LEVELS, spot_keys
from byway.geo.grid import cell_centers, cell_keys, project

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Points = NDArray[np.float64]

# A mark outlives the photo whose cell it names, and then belongs to the finest spot this near.
_STRAY_MARK_M = 100.0


class SpotTree:
    """The spot tree. `cells.leaf` and `spots.parent` are rows of `spots`; -1 is none.

    The first call to `extend` gives exact centroid linkage. Later calls leave standing spots as they are.
    """

    def __init__(self, origin: tuple[float, float]) -> None:
        self.origin = origin
        self.cells = Table({"leaf": np.int64})
        self.spots = Table({"level": np.int8, "parent": np.int64, "x": np.float64, "y": np.float64})
        self._finders: dict[int, tuple[KDTree, Rows]] = {}

    def leave_out(self, cells: Keys) -> None:
        """Keeps new cells out of every spot."""
        rows = self.cells.add(cells)
        self.cells["leaf"][rows] = -1

    def extend(self, photos: pl.DataFrame) -> None:
        """Places the new cells of (cell, local_s, key): each joins a spot in reach, or starts one."""
        firsts = photos.sort("local_s", "key").with_row_index("age").unique("cell", keep="first").sort("cell")
        cells, age = firsts["cell"].to_numpy(), firsts["age"].to_numpy()
        xy = project(*cell_centers(cells, CELL_M), self.origin)
        rows = self.cells.add(cells)
        leaves = self._nearest(LEAF_LEVEL, xy, LEVEL_DISTANCES_M[LEAF_LEVEL])
        self.cells["leaf"][rows] = leaves
        loose = np.flatnonzero(leaves < 0)
        if not len(loose):
            return
        from byway.core.spots.clustering.linkage import cut_tree

        labels = np.zeros((len(LEVELS), len(cells)), np.int32)
        labels[:, loose] = cut_tree(xy[loose], LEVEL_DISTANCES_M[::-1])[::-1]
        # Oldest first, so that the first cell of each group is its anchor.
        loose = loose[np.argsort(age[loose])]
        table, column, below = self.cells, "leaf", rows[loose]
        for level in reversed(LEVELS):
            _, first, group = np.unique(labels[level, loose], return_index=True, return_inverse=True)
            centers = np.stack(
                [np.bincount(group, axis) / np.bincount(group) for axis in xy[loose].T], axis=1
            )
            anchors = loose[first]
            made = self._start(level, firsts["key"].to_numpy()[anchors], cells[anchors], centers)
            table[column][below] = made[group]
            orphan = self.spots["parent"][made[group]] < 0
            table, column, below, loose = self.spots, "parent", made[group][orphan], loose[orphan]
            if not len(loose):
                break

    def lineage(self, leaves: Rows) -> Rows:
        """The spots that hold each finest spot, as (level, leaf)."""
        held = np.empty((len(LEVELS), len(leaves)), np.int64)
        held[LEAF_LEVEL] = leaves
        for level in reversed(LEVELS[:-1]):
            held[level] = self.spots["parent"][held[level + 1]]
        return held

    def leaves_at(self, lat: Points, lon: Points) -> Rows:
        """The finest spot at each point, or -1."""
        rows = self.cells.find(cell_keys(lat, lon, CELL_M))
        leaves = np.full(len(rows), -1)
        leaves[rows >= 0] = self.cells["leaf"][rows[rows >= 0]]
        stray = leaves < 0
        leaves[stray] = self._nearest(LEAF_LEVEL, project(lat[stray], lon[stray], self.origin), _STRAY_MARK_M)
        return leaves

    def _start(self, level: int, first_photos: Keys, anchors: Keys, centers: Points) -> Rows:
        """Adds spots, each under the standing spot in reach if there is one."""
        parents = self._nearest(level - 1, centers, LEVEL_DISTANCES_M[level - 1]) if level else -1
        made = self.spots.add(spot_keys(level, first_photos, anchors))
        self.spots["level"][made], self.spots["parent"][made] = level, parents
        self.spots["x"][made], self.spots["y"][made] = centers.T
        self._finders.pop(level, None)
        return made

    def _nearest(self, level: int, xy: Points, reach_m: float) -> Rows:
        if level not in self._finders:
            rows = np.flatnonzero(self.spots["level"] == level)
            if not len(rows) or not len(xy):
                return np.full(len(xy), -1)
            from scipy.spatial import KDTree

            centers = np.stack([self.spots["x"][rows], self.spots["y"][rows]], axis=1)
            # The tree answers "none in reach" with the index past its last point.
            self._finders[level] = KDTree(centers, balanced_tree=False), np.append(rows, -1)
        finder, rows = self._finders[level]
        return rows[finder.query(xy, distance_upper_bound=reach_m)[1]]
