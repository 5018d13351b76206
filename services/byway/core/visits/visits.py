"""User-days: one person at one spot or in one district on one day, however many photos they took."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from byway.core.arrays.table import Rows, distinct, numbered
from byway.core.arrays.tally import Indices
from byway.geo.grid import Floats

Flags = NDArray[np.bool_]


class Visits(NamedTuple):
    """Each user-day once, in order of group, person and day since 1970."""

    group: Rows
    person: Rows
    day: Rows

    @classmethod
    def of(cls, groups: Indices, people: Indices, days: Indices) -> Self:
        """From each photo's group, person and day."""
        first, persons = int(days.min(initial=0)), int(people.max(initial=0)) + 1
        length = int(days.max(initial=0)) - first + 1
        keys = (groups.astype(np.int64) * persons + people) * length + (days - first)
        pair, day = np.divmod(distinct(keys.view(np.uint64)).view(np.int64), length)
        return cls(*np.divmod(pair, persons), day + first)

    def where(self, kept: Flags) -> Self:
        return type(self)(*(column[kept] for column in self))

    def firsts(self) -> Flags:
        """Whether each is its person's first in its group."""
        return (np.diff(self.group, prepend=-1) != 0) | (np.diff(self.person, prepend=-1) != 0)

    def people(self, size: int) -> Rows:
        """How many people each of `size` groups has."""
        return np.bincount(self.group[self.firsts()], minlength=size)

    def weights(self) -> Floats:
        """Shares each person out among their days in a group, so that everyone counts once there."""
        run = np.cumsum(self.firsts()) - 1
        return 1 / np.bincount(run)[run]


def numbered_pairs(groups: Indices, people: Indices) -> tuple[Rows, Rows, Rows]:
    """Each (group, person) once, in order, and the position among those of each pair given."""
    persons = int(people.max(initial=0)) + 1
    pairs, positions = numbered(groups.astype(np.int64) * persons + people)
    return *np.divmod(pairs, persons), positions


def months_of_days(days: Indices) -> Rows:
    """Months since January 1970."""
    # A table of the few distinct days is several times as quick as the calendar's arithmetic on each.
    first = int(days.min(initial=0))
    every: NDArray[Any] = np.arange(first, int(days.max(initial=0)) + 1).astype("datetime64[D]")
    return every.astype("datetime64[M]").astype(np.int64)[days - first]


def first_days(months: Indices) -> Rows:
    """The day since 1970 on which each month since 1970 begins."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def years_of_days(days: Indices) -> Rows:
    return months_of_days(days) // 12 + 1970
