"""Which spot holds which cell, at every level."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys, Rows, Table, numbered, order_of
from byway.core.spots.clustering.levels import (
    CELL_M,
    LEAF_LEVEL,
    LEVEL_DISTANCES_M,
    LEVELS,
    PLACES,
    SIGHT_LEVEL,
    place_keys,
    spot_keys,
)
from byway.geo.grid import cell_centers, cell_keys, distance_m, project

if TYPE_CHECKING:
    from scipy.spatial import KDTree

Points = NDArray[np.float64]

# A mark outlives the photo whose cell it names, and then belongs to the nearest cell this near.
_STRAY_MARK_M = 100.0


class SpotTree:
    """The tree of areas, and the places beside it.

    `leaf`, `place` and `parent` are rows of `spots`, and -1 is none.
    A *patch* is the cells that share a finest area, a place and a zone, which is the grounds of curators'
    marks that they lie on. So every spot is a set of patches, and so is every ground.

    The first call to `extend` gives exact centroid linkage. Later calls leave standing spots as they are.
    """

    def __init__(self, origin: tuple[float, float]) -> None:
        self.origin = origin
        self.cells = Table({"leaf": np.int64, "patch": np.int64})
        self.patches = Table({"leaf": np.int64, "place": np.int64})
        self.spots = Table({"level": np.int8, "parent": np.int64, "x": np.float64, "y": np.float64})
        self._finders: dict[int, tuple[KDTree, Rows]] = {}

    def leave_out(self, cells: Keys) -> None:
        """Keeps new cells out of every spot."""
        rows = self.cells.add(cells)
        self.cells["leaf"][rows] = self.cells["patch"][rows] = -1

    def extend(self, photos: pl.DataFrame) -> None:
        """Adds the new cells of (cell, local_s, key), each to an area in reach or a new one."""
        by_age = order_of(photos["local_s"].to_numpy(), photos["key"].to_numpy())
        cells, cell_of = numbered(photos["cell"].to_numpy()[by_age])
        age = np.full(len(cells), len(by_age))
        np.minimum.at(age, cell_of, np.arange(len(by_age)))
        first_photos = photos["key"].to_numpy()[by_age[age]]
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
            made = self._start(level, first_photos[anchors], cells[anchors], centers)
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

    def attach(self, cells: Rows, keys: Keys, zones: Keys) -> None:
        """Gives rows of `cells` their places' keys. Those with 0 make one place of each sight's area."""
        leaves = self.cells["leaf"][cells]
        keys = np.where(keys == 0, place_keys(self.spots["key"][self.lineage(leaves)[SIGHT_LEVEL]]), keys)
        places = self.spots.add(keys)
        self.spots["level"][places], self.spots["parent"][places] = PLACES, -1
        patches = self.cells["patch"][cells] = self.patches.add(mix(self.spots["key"][leaves], keys) + zones)
        self.patches["leaf"][patches], self.patches["place"][patches] = leaves, places

    def holders(self, patches: Rows | slice = slice(None)) -> Rows:
        """The spots that hold each patch, as (level, patch), with its place last."""
        return np.vstack([self.lineage(self.patches["leaf"][patches]), self.patches["place"][patches]])

    def points(self, cells: Rows) -> tuple[Points, Points]:
        """The middle of each cell, and of its finest area."""
        leaves = self.cells["leaf"][cells]
        own = project(*cell_centers(self.cells["key"][cells], CELL_M), self.origin)
        return own, np.column_stack([self.spots["x"][leaves], self.spots["y"][leaves]])

    def patches_at(self, lat: Points, lon: Points) -> Rows:
        """The patch at each point or, where no photo is, that of the nearest cell; -1 with none near."""
        rows = self.cells.find(cell_keys(lat, lon, CELL_M))
        patches = np.append(self.cells["patch"], -1)[rows]
        if (patches < 0).any() and len(held := np.flatnonzero(self.cells["patch"] >= 0)):
            held = held[np.argsort(self.cells["key"][held])]
            centers = cell_centers(self.cells["key"][held], CELL_M)
            for stray in np.flatnonzero(patches < 0):
                gaps_m = distance_m(*centers, lat[stray], lon[stray])
                if gaps_m.min() <= _STRAY_MARK_M:
                    patches[stray] = self.cells["patch"][held[gaps_m.argmin()]]
        return patches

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
