"""Counts people in groups, each person once, as photos come and go."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from byway.core.arrays.table import Integers, Rows, Table, distinct, numbered

Indices = Integers


def pair_keys(groups: Indices, people: Indices) -> NDArray[np.uint64]:
    return (groups.astype(np.int64, copy=False) << 32 | people).view(np.uint64)


def unpack_pairs(keys: NDArray[np.uint64]) -> tuple[Rows, Rows]:
    return keys.view(np.int64) >> 32, keys.view(np.int64) & 0xFFFFFFFF


def distinct_pairs(groups: Indices, people: Indices) -> tuple[Rows, Rows]:
    """Each (group, person) once, in order. Both are numbers from 0 to 2³¹."""
    return unpack_pairs(distinct(pair_keys(groups, people)))


def padded(values: NDArray[Any], size: int, fill: float = 0) -> NDArray[Any]:
    """`values`, lengthened to at least `size`."""
    if size <= len(values):
        return values
    return np.concatenate([values, np.full(size - len(values), fill, values.dtype)])


class Tally:
    """Photos by (group, person). `people` and `photos` hold each group's totals."""

    def __init__(self) -> None:
        self._pairs = Table({"group": np.int32, "person": np.int32, "photos": np.int32, "weight": np.float64})
        self.people = np.zeros(0, np.int64)
        self.photos = np.zeros(0, np.int64)

    def add(self, groups: Indices, people: Indices, photos: Indices | int) -> None:
        """Counts so many `photos` more, or fewer, for each pair given. Costs what the batch costs."""
        keys, pair = numbered(pair_keys(groups, people))
        counts = np.zeros(len(keys), np.int64)
        np.add.at(counts, pair, photos)
        group, person = unpack_pairs(keys)
        rows = self._pairs.add(keys)
        self._pairs["group"][rows], self._pairs["person"][rows] = group, person
        before = self._pairs["photos"][rows]
        after = before + counts
        self._pairs["photos"][rows], self._pairs["weight"][rows] = after, after > 0
        size = int(group.max(initial=-1)) + 1
        self.people, self.photos = padded(self.people, size), padded(self.photos, size)
        np.add.at(self.people, group, (after > 0).astype(np.int64) - (before > 0))
        np.add.at(self.photos, group, counts)

    def sum(self, values: NDArray[np.float64], among: NDArray[np.bool_] | bool = True) -> NDArray[np.float64]:
        """For each group, the sum of its people's `values`. One pass over the pairs, or those `among`."""
        from scipy.sparse import coo_matrix

        pairs, shape = self._pairs, (len(self.people), len(values))
        return coo_matrix((pairs["weight"] * among, (pairs["group"], pairs["person"])), shape) @ values
