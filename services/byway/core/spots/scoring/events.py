"""Whether a spot is an event, and whether people still come to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import numbered
from byway.core.arrays.tally import Indices, distinct_pairs, pair_keys
from byway.core.visits.visits import years_of_days

Flags = NDArray[np.bool_]

_YEAR_DAYS = 365
# An event is over in a fortnight, and one that people call by a name of its own may last a season.
_SHORT_DAYS, _SEASON_DAYS, _SEASON_YEARS, _EVENT_SHARE = 14, 60, 3, 0.75
# How seldom chance may bring so many people in the city's own busiest such days.
_BY_CHANCE = 0.002


def last_active_year(floor: int) -> pl.Expr:
    """Over a spot's people with their `last_s`: the latest year in or after which `floor` of them came."""
    latest = pl.from_epoch(pl.col("last_s").top_k(floor).min())
    return pl.when(pl.len() >= floor).then(latest.dt.year()).otherwise(0)


@dataclass(frozen=True)
class Calendar:
    """How a city's visits spread over the year. In a collection of one week, nothing is an event."""

    shares: NDArray[np.float64]

    @classmethod
    def of(cls, people: Indices, days: Indices) -> Self:
        return cls(
            _spread(np.zeros(len(people), np.int64), people, days, 1)[0] / max(len(np.unique(people)), 1)
        )

    def events(self, groups: Indices, people: Indices, days: Indices, size: int) -> tuple[Flags, Flags]:
        """Whether each group's people came in one fortnight, and whether in one season of several years.

        `days` has each photo's day since 1970.
        """
        counts = _spread(groups, people, days, size)
        years = years_of_days(days)
        recurs = np.bincount(distinct_pairs(groups, years)[0], minlength=size) >= _SEASON_YEARS
        return self._bunched(counts, _SHORT_DAYS), self._bunched(counts, _SEASON_DAYS) & recurs

    def lasting(self, groups: Indices, people: Indices, days: Indices, size: int, floor: int) -> Flags:
        """Whether each group has `floor` people, of whom no season holds more than half."""
        counts = _spread(groups, people, days, size)
        total = counts.sum(axis=1).round(9)
        return (total >= floor) & (2 * _windows(counts, _SEASON_DAYS).max(axis=1).round(9) <= total)

    def _bunched(self, counts: NDArray[np.float64], length: int) -> Flags:
        from scipy.special import betainc

        within, total = _windows(counts, length).round(9), counts.sum(axis=1).round(9)
        most, usual = within.max(axis=1), _windows(self.shares[None], length)[0][within.argmax(axis=1)]
        # The binomial tail, for as many windows as fit in a year.
        chance = betainc(most + 1e-9, total - most + 1, usual.clip(0, 1)) * _YEAR_DAYS / length
        return (most >= _EVENT_SHARE * total) & (chance <= _BY_CHANCE) & (total > 0)


def _spread(groups: Indices, people: Indices, days: Indices, size: int) -> NDArray[np.float64]:
    """People by (group, day of the year). One who came on several days is shared out among them."""
    dates = np.arange(first := days.min(initial=0), days.max(initial=0) + 1).astype("datetime64[D]")
    day = np.minimum((dates - dates.astype("datetime64[Y]")).astype(np.int64), _YEAR_DAYS - 1)[days - first]
    slots, person = distinct_pairs(groups * _YEAR_DAYS + day, people)
    _, visit = numbered(pair_keys(slots // _YEAR_DAYS, person))
    shares = 1 / np.bincount(visit)[visit]
    return np.bincount(slots, shares, size * _YEAR_DAYS).reshape(size, _YEAR_DAYS).astype(np.float64)


def _windows(counts: NDArray[np.float64], length: int) -> NDArray[np.float64]:
    """For each row and first day, the sum of `length` days, round the turn of the year."""
    sums = np.cumsum(np.hstack([np.zeros((len(counts), 1)), counts, counts[:, :length]]), axis=1)
    return sums[:, length : length + _YEAR_DAYS] - sums[:, :_YEAR_DAYS]
