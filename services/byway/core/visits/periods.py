"""Stretches of whole months."""

from typing import NamedTuple

import numpy as np

from byway.core.arrays.tally import Indices
from byway.core.visits.visits import Flags, first_days


class Period(NamedTuple):
    """Its ends are months since January 1970, both included. None is an open end."""

    since: int | None = None
    until: int | None = None

    def holds(self, days: Indices) -> Flags:
        held = np.ones(len(days), bool)
        if self.since is not None:
            held &= days >= first_days(np.array([self.since]))
        if self.until is not None:
            held &= days < first_days(np.array([self.until + 1]))
        return held

    def reaches(self, year: int) -> bool:
        """Whether it holds any month of a year."""
        whole = Period((year - 1970) * 12, (year - 1970) * 12 + 11)
        return not (self.precedes(whole) or whole.precedes(self))

    def precedes(self, other: Period) -> bool:
        return self.until is not None and other.since is not None and self.until < other.since

    def in_whole_years(self) -> Period:
        since, until = self
        return Period(since and since // 12 * 12, None if until is None else until // 12 * 12 + 11)

    def __str__(self) -> str:
        """As it is typed: 2008..2012, 2013-04.. or 2015."""
        whole = self == self.in_whole_years()
        first, last = (
            "" if month is None else f"{month // 12 + 1970}" + ("" if whole else f"-{month % 12 + 1:02}")
            for month in self
        )
        return first if first == last else f"{first}..{last}"
