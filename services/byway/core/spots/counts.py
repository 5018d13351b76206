"""Who is counted in which patch and spot, as photos come and go."""

import numpy as np
from numpy.typing import NDArray

from byway.core.arrays.table import Rows, numbered
from byway.core.arrays.tally import Tally, padded, pair_keys, unpack_pairs
from byway.core.privacy.batches import BatchedTally
from byway.core.privacy.floors import Floors
from byway.core.spots.clustering.levels import ALL_LEVELS
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.photos import Photos

Flags = NDArray[np.bool_]


class Counts:
    """A photo is first put in its patch, and counted in spots once it is known which are hidden."""

    def __init__(self, tree: SpotTree, floors: Floors) -> None:
        self._tree = tree
        self.spots, self.patches, self.years = BatchedTally(floors), Tally(), Tally()
        # By photo: where and in which year it is counted.
        self.patch_of, self._year_of = np.zeros((2, 0), np.int64)
        # By person: how many of their photos are counted.
        self.photos_of = np.zeros(0, np.int64)
        # By (level, patch): whether the patch's photos count in its spot of that level.
        self.included = np.zeros((len(ALL_LEVELS), 0), bool)

    def among(self, rows: Rows) -> Rows:
        """Those of the photos that are in a patch."""
        rows = rows[rows < len(self.patch_of)]
        return rows[self.patch_of[rows] >= 0]

    def held_by(self, spots: Flags) -> Rows:
        """The photos in the patches of some spots."""
        return np.flatnonzero(np.append(spots[self._tree.holders()].any(axis=0), False)[self.patch_of])

    def put(self, photos: Photos, rows: Rows) -> Rows:
        """Puts photos in their cells' patches, and returns those that have one."""
        self.patch_of = padded(self.patch_of, len(photos.table), -1)
        self._year_of = padded(self._year_of, len(photos.table))
        self.photos_of = padded(self.photos_of, len(photos.people))
        self.patch_of[rows] = self._patches_now(photos, rows)
        self._year_of[rows] = photos.table["month"][rows] // 12 + 1970
        self._in_patches(photos, placed := self.among(rows), 1)
        return placed

    def count(self, photos: Photos, placed: Rows) -> None:
        self._in_spots(photos, placed, self.included, 1)

    def remove(self, photos: Photos, rows: Rows) -> None:
        rows = self.among(rows)
        self._in_patches(photos, rows, -1)
        self._in_spots(photos, rows, self.included, -1)
        self.patch_of[rows] = -1

    def misplaced(self, photos: Photos) -> Rows:
        """The photos whose cells have been given to other patches."""
        rows = np.flatnonzero(self.patch_of >= 0)
        return rows[self._patches_now(photos, rows) != self.patch_of[rows]]

    def include(self, photos: Photos, included: Flags, uncounted: Rows) -> Rows:
        """Changes where patches count, and returns the spots that gain or lose one.

        The `uncounted` photos have been put but not yet counted, as are all those of a new patch.
        """
        before, now = self.included, included[:, : self.included.shape[1]]
        self.included = included
        if len(turned := np.flatnonzero((now != before).any(axis=0))):
            rows = np.setdiff1d(np.flatnonzero(np.isin(self.patch_of, turned)), uncounted)
            self._in_spots(photos, rows, before & ~now, -1)
            self._in_spots(photos, rows, now & ~before, 1)
        return self._tree.holders(turned)[(now != before)[:, turned]]

    def _patches_now(self, photos: Photos, rows: Rows) -> Rows:
        cells = self._tree.cells.find(photos.table["cell"][rows])
        return np.where(cells >= 0, self._tree.cells["patch"][cells], -1)

    def _in_patches(self, photos: Photos, rows: Rows, sign: int) -> None:
        people = photos.table["person"][rows]
        self.patches.add(self.patch_of[rows], people, sign)
        self.years.add(self._year_of[rows], people, sign)
        np.add.at(self.photos_of, people, sign)

    def _in_spots(self, photos: Photos, rows: Rows, included: Flags, sign: int) -> None:
        # A person's photos in a patch are summed first, since each level repeats them.
        visits, visit = numbered(pair_keys(self.patch_of[rows], photos.table["person"][rows]))
        patches, people = unpack_pairs(visits)
        first_s = np.full(len(visits), np.iinfo(np.int64).max)
        np.minimum.at(first_s, visit, photos.table["local_s"][rows])
        wanted = included[:, patches]
        spots = self._tree.holders(patches)[wanted]
        people, first_s, counts = (
            np.broadcast_to(each, wanted.shape)[wanted] for each in (people, first_s, np.bincount(visit))
        )
        self.spots.add(spots, people, sign * counts)
        self.spots.queue(spots, people, first_s, photos.people["key"])
