"""Counts people in groups, each person once, as photos come and go."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from byway.core.arrays.table import Integers, Rows, Table, distinct, numbered

Indices = Integers
Floats = NDArray[np.float64]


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
        self._pairs = Table({"group": np.int32, "person": np.int32, "photos": np.int32})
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
        self._pairs["photos"][rows] = after
        size = int(group.max(initial=-1)) + 1
        self.people, self.photos = padded(self.people, size), padded(self.photos, size)
        np.add.at(self.people, group, (after > 0).astype(np.int64) - (before > 0))
        np.add.at(self.photos, group, counts)


class RunningSums:
    """Sums of people's values by group. The memberships may grow in number, and move between groups."""

    def __init__(self) -> None:
        self._groups: Indices = np.zeros(0, np.int32)
        self._values, self._sums = np.zeros((2, 0, 0))

    def afresh(self, groups: Indices, people: Indices, values: Floats, size: int) -> Floats:
        """(group, column), given each membership's group and person, and each person's row of `values`."""
        self._groups, self._values, self._sums = groups, values, _summed(groups, people, values, size)
        return self._sums

    def again(self, groups: Indices, people: Indices, values: Floats, size: int) -> Floats:
        """The same but for rounding, from what has changed since the last sums."""
        if not (known := len(self._groups)):
            return self.afresh(groups, people, values, size)
        changed = (values[: len(self._values)] != self._values).any(axis=1)
        old = np.flatnonzero(changed.take(people[:known]) | (groups[:known] != self._groups))
        new = np.concatenate([old, np.arange(known, len(groups))])
        sums = _summed(groups[new], people[new], values, size)
        sums[: len(self._sums)] += self._sums - _summed(
            self._groups[old], people[old], self._values, len(self._sums)
        )
        self._groups, self._values, self._sums = groups, values, sums
        return sums


def _summed(groups: Indices, people: Indices, values: Floats, size: int) -> Floats:
    from scipy.sparse import coo_matrix

    return coo_matrix((np.ones(len(groups)), (groups, people)), (size, len(values))) @ values
