"""Each person's visit history, city by city: the counts behind every time-driven score."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import distinct

Ints = NDArray[np.int64]

# Photos further apart than this belong to separate trips.
TRIP_GAP_DAYS = 14
# Gaps between days are counted in bins: up to each of these lengths, and beyond the last.
GAP_BINS = tuple(2**power for power in range(12))
# Day 0 was a Thursday, so this shift makes weeks start on Monday.
_WEEKDAY_OF_DAY_0 = 3

SCHEMA = pl.Schema(
    {
        "person": pl.UInt64(),
        "city": pl.UInt64(),
        "photos": pl.Int64(),
        "days": pl.Int64(),
        "weeks": pl.Int64(),
        "months": pl.Int64(),
        "outings": pl.Int64(),
        "trips": pl.Int64(),
        "longest_trip_days": pl.Int64(),
        "span_days": pl.Int64(),
        "last_day": pl.Int64(),
        "gaps": pl.List(pl.Int32),
        "days_elsewhere": pl.Int64(),
        "weeks_elsewhere": pl.Int64(),
        "years": pl.List(pl.Int64),
        "year_days": pl.List(pl.Int64),
        "year_days_anywhere": pl.List(pl.Int64),
        "year_terms": pl.List(pl.Float64),
    }
)


def summarise(visits: pl.DataFrame) -> pl.DataFrame:
    """One row of `SCHEMA` for each person and city other than 0, sorted by both.

    `visits` is the whole history of the people concerned, in any order, one row for each photo and city
    that holds it: `person`, `city` (0 for none) and `day` (local days since 1970).

    An outing is a run of consecutive days; a trip ends at a gap of over `TRIP_GAP_DAYS`, and its length
    counts both end days. `span_days` is the last day less the first, and `gaps` counts by `GAP_BINS`. A day
    or week is elsewhere if it has photos and none of them is in the city. The other lists cover the years in
    the city, ascending; `year_terms` is Eq. 2 before its decay: years here / years anywhere × days here ×
    their share of that year's days.
    """
    if visits.is_empty():
        return SCHEMA.to_frame()
    (people, person), (cities, city) = _number(visits["person"]), _number(visits["city"])
    day = visits["day"].cast(pl.Int64).to_numpy()
    anywhere = _Days(person, day)
    inside = cities[city] != 0
    here = _Days((person * len(cities) + city)[inside], day[inside])
    person, city = np.divmod(here.owners, len(cities))

    trip_starts = here.first | (here.gap > TRIP_GAP_DAYS)
    trip_days = here.day - here.day[np.maximum.accumulate(np.arange(len(here.day)) * trip_starts)] + 1
    days, weeks, years = np.diff(here.starts, append=len(here.day)), here.total(here.new_week), here.years
    year_owner = np.repeat(np.arange(len(years)), years)
    year_days_anywhere = anywhere.days_in(person[year_owner], here.year)
    last_day = here.day[here.starts + days - 1]
    revisits = years / anywhere.years[person]
    by_year = pl.DataFrame(
        {
            "owner": pl.Series(year_owner).set_sorted(),
            "years": here.year,
            "year_days": here.year_days,
            "year_days_anywhere": year_days_anywhere,
            "year_terms": revisits[year_owner] * here.year_days**2 / year_days_anywhere,
        }
    )
    totals = {
        "person": people[person],
        "city": cities[city],
        "photos": here.total(here.photos),
        "days": days,
        "weeks": weeks,
        "months": here.total(here.new_month),
        "outings": here.total(here.first | (here.gap > 1)),
        "trips": here.total(trip_starts),
        "longest_trip_days": np.maximum.reduceat(trip_days, here.starts),
        "span_days": last_day - here.day[here.starts],
        "last_day": last_day,
        "gaps": here.gap_counts(),
        "days_elsewhere": np.diff(anywhere.starts, append=len(anywhere.day))[person] - days,
        "weeks_elsewhere": anywhere.total(anywhere.new_week)[person] - weeks,
    }
    lists = by_year.group_by("owner", maintain_order=True).agg(pl.all()).drop("owner")
    return pl.DataFrame(totals | lists.to_dict())


class _Days:
    """Each owner's distinct days, sorted by owner and day, and their years. Owners are small numbers."""

    def __init__(self, owner: Ints, day: Ints) -> None:
        # One packed key sorts several times faster than two columns.
        origin = day.min(initial=0)
        width = day.max(initial=0) - origin + 1
        keys, self.photos = np.unique(owner * width + (day - origin), return_counts=True)
        owner = keys // width
        self.day = keys - owner * width + origin
        self.gap = np.diff(self.day, prepend=0)
        self.first = _changes(owner)
        self.starts = np.flatnonzero(self.first)
        self.owners = owner[self.starts]

        month = self.day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        year = 1970 + month // 12
        self.new_week = self.first | _changes((self.day + _WEEKDAY_OF_DAY_0) // 7)
        self.new_month = self.first | _changes(month)
        new_year = self.first | _changes(year)
        self.years = self.total(new_year)
        self.year = year[new_year]
        self.year_days = np.diff(np.flatnonzero(new_year), append=len(year))

    def total(self, values: NDArray[Any]) -> Ints:
        """Each owner's sum of `values`, of which there is one a day."""
        return np.add.reduceat(values, self.starts, dtype=np.int64)

    def gap_counts(self) -> pl.Series:
        """For each owner, how many of the gaps between their days fall in each of the bins."""
        width = len(GAP_BINS) + 1
        slots = (np.cumsum(self.first) - 1) * width + np.searchsorted(GAP_BINS, self.gap)
        counts = np.bincount(slots[~self.first], minlength=len(self.owners) * width)
        return pl.Series(counts.astype(np.int32).reshape(-1, width)).cast(SCHEMA["gaps"])

    def days_in(self, owner: Ints, year: Ints) -> Ints:
        """How many days each `owner` has in each `year`, which must be one of theirs."""
        keys = (np.repeat(self.owners, self.years) << 32) + self.year
        return self.year_days[np.searchsorted(keys, (owner << 32) + year)]


def _number(keys: pl.Series) -> tuple[NDArray[np.uint64], Ints]:
    """The distinct keys, ascending, and each row's position among them."""
    values = keys.cast(pl.UInt64).to_numpy()
    return (ordered := distinct(values)), np.searchsorted(ordered, values)


def _changes(values: Ints) -> NDArray[np.bool_]:
    changed = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
