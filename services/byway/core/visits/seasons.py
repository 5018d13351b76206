"""Seasons, told apart from the growth of the platform and from the months that the photos happen to cover."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.privacy.floors import Floors
from byway.core.visits import unusual
from byway.core.visits.visits import Flags, Visits, first_days, months_of_days
from byway.geo.grid import Floats

# This share of the user-days at each end may be wrong dates, and does not count as time observed.
_STRAY_SHARE = 0.002
# A month of the year can be judged if a second year has this share of the people of its fullest year.
_SECOND_YEAR_SHARE = 0.1
_FEWEST_MONTHS = 6
# Where the months cannot tell growth from season, this takes it for growth.
_SEASON_PENALTY = 0.05
# This keeps the curve level through years that have only a stray photo or none.
_SLOPE_PENALTY = 0.3
# An event's month holds this share of its people.
_EVENT_SHARE = 0.25


class Crowding(NamedTuple):
    """`levels` is by month of the year: 1 is an average month, and NaN one that cannot be judged."""

    levels: Floats
    busiest: list[int]
    quietest: list[int]


@dataclass(frozen=True)
class Sample:
    """How much a city was photographed in each month, by (year, month of the year) from `first_year` on.

    `people` is who was seen. `size` is who would have been seen with no seasons: the platform's size, times
    the part of the month that was observed. Both are 0 for a month that was not.
    """

    days: tuple[int, int]
    first_year: int
    people: Floats
    size: Floats

    @classmethod
    def of(cls, people: Indices, days: Indices) -> Self:
        _, person, day = Visits.of(np.zeros(len(people), np.int64), people, days)
        span = np.quantile(day if len(day) else [0], [_STRAY_SHARE, 1 - _STRAY_SHARE], method="inverted_cdf")
        first, last = map(int, span)
        years = months_of_days(np.array([first, last])) // 12
        months = np.arange(years[0] * 12, years[1] * 12 + 12)
        within = (day >= first) & (day <= last)
        slots, _ = distinct_pairs(months_of_days(day[within]) - months[0], person[within])
        seen = np.bincount(slots, minlength=len(months)).astype(np.float64)
        begins, ends = first_days(months), first_days(months + 1)
        observed = (np.minimum(ends, last + 1) - np.maximum(begins, first)).clip(0) * (seen > 0)
        size = _growth(seen, observed) * observed
        return cls((first, last), int(years[0]) + 1970, seen.reshape(-1, 12), size.reshape(-1, 12))

    def during(self, since: int | None, until: int | None, month: int = 0) -> Self:
        """The part within a `Period`, and in one month of the year or, for 0, in all."""
        months = np.arange(self.people.size).reshape(-1, 12) + (self.first_year - 1970) * 12
        kept = (months >= (-np.inf if since is None else since)) & (
            months <= (np.inf if until is None else until)
        )
        kept &= (months % 12 == month - 1) | (not month)
        return replace(self, people=self.people * kept, size=self.size * kept)

    @property
    def judged(self) -> Flags:
        """The months of the year that were observed well in two years. With too few of those, none."""
        second, fullest = np.sort(np.vstack([np.zeros(12), self.people]), axis=0)[-2:]
        twice = (second > 0) & (second >= _SECOND_YEAR_SHARE * fullest)
        return twice & (twice.sum() >= _FEWEST_MONTHS)

    def best_months(self, visits: Visits, size: int, floors: Floors) -> Flags:
        """By (group, month): when a group takes more than its usual share of the city's people.

        It must have more people then, too: a steady place has no season when the rest of the city is empty.
        """
        # Under a filter, or at one level, few of the groups have enough people for any season.
        enough = visits.people(size) >= floors.spot
        visits = visits.where(enough[visits.group])
        visits = visits._replace(group=(np.cumsum(enough) - 1)[visits.group])
        observed = self._observed(visits, int(enough.sum()))
        best = unusual.above(observed, self._expected(observed, self.people), floors.figure)
        seen = observed.sum(axis=1).round(9)
        best &= seen > self._expected(observed, self.size).sum(axis=1).round(9)
        months = np.zeros((size, 12), bool)
        months[enough] = best & ((seen * best).sum(axis=1, keepdims=True) >= floors.spot)
        return months

    def crowding(self, visits: Visits, size: int, floors: Floors) -> list[Crowding]:
        """When each of `size` groups is full and empty, whether or not the rest of the city is."""
        observed = self._observed(visits, size)
        expected = self._expected(observed, self.size)
        seen, usual = observed.sum(axis=1), expected.sum(axis=1)
        levels = np.where(usual > 0, seen / usual.clip(1e-9), np.nan)
        busiest = unusual.above(observed, expected, floors.figure)
        busiest &= (seen * busiest).sum(axis=1, keepdims=True).round(9) >= floors.spot
        named = (unusual.numbers(each, 1) for each in (busiest, unusual.below(observed, expected)))
        return list(map(Crowding, levels, *named, strict=True))

    def _observed(self, visits: Visits, size: int) -> Floats:
        """People by (group, year, month), in the months that can be judged."""
        visits = visits.where((visits.day >= self.days[0]) & (visits.day <= self.days[1]))
        slots = months_of_days(visits.day) - (self.first_year - 1970) * 12
        kept = ((self.people > 0) & self.judged).ravel()[slots]
        visits, months = visits.where(kept), self.people.size
        counts = np.bincount(visits.group * months + slots[kept], visits.weights(), size * months)
        return counts.astype(np.float64).reshape(size, *self.people.shape)

    def _expected(self, observed: Floats, pattern: Floats) -> Floats:
        """Each group's people of each year, spread over that year's months as `pattern` is."""
        pattern = pattern * self.judged
        return observed.sum(axis=2, keepdims=True) * pattern / pattern.sum(axis=1, keepdims=True).clip(1e-9)


def event_months(visits: Visits, size: int, floors: Floors) -> Flags:
    """By (group, month): when most of a group's people came, for what happened only once."""
    slots = visits.group * 12 + months_of_days(visits.day) % 12
    people = np.bincount(slots, visits.weights(), size * 12).reshape(size, 12).round(9)
    return (people > _EVENT_SHARE * people.sum(axis=1, keepdims=True)) & (people >= floors.figure)


def as_months(named: Flags, name: str = "best_months") -> pl.Series:
    """For each row of (group, month), its months from 1 to 12."""
    listed = pl.Series(name, np.where(named, np.arange(1, 13), 0)).cast(pl.List(pl.Int64))
    return listed.list.filter(pl.element() > 0)


def unless_overrun() -> pl.Expr:
    """`best_months`. Where visitors crowd, those would only be the months in which the crowd is worst."""
    overrun = pl.col("crowded") & (pl.col("obscurity_high") < 0) & ~pl.col("event")
    return pl.when(overrun).then(pl.col("best_months").list.head(0)).otherwise("best_months")


def _growth(people: Floats, days: Rows) -> Floats:
    """The platform's size in each month: a curve that bends once a year, fitted along with the seasons."""
    months = np.flatnonzero(days)
    if not len(months):
        return np.zeros(len(days))
    knots = np.linspace(months[0], months[-1] + 1, max((months[-1] + 1 - months[0]) // 12, 1) + 1)
    curve = np.column_stack([np.interp(np.arange(len(days)), knots, each) for each in np.eye(len(knots))])
    weights = np.sqrt(people[months])
    rows = np.hstack([curve[months], np.eye(12)[months % 12]]) * weights[:, None]
    seasons = np.hstack([np.zeros((12, len(knots))), _SEASON_PENALTY * weights.mean() * np.eye(12)])
    slopes = np.hstack([_SLOPE_PENALTY * np.diff(np.eye(len(knots)), axis=0), np.zeros((len(knots) - 1, 12))])
    rates = np.append(np.log(people[months] / days[months]) * weights, np.zeros(len(seasons) + len(slopes)))
    return np.exp(curve @ np.linalg.lstsq(np.vstack([rows, seasons, slopes]), rates)[0][: len(knots)])
