"""When people come to a spot. No figure for a month or year rests on fewer people than the floor."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.tally import Indices, distinct_pairs

Counts = NDArray[np.int64]

_MOST_MONTHS = 3
_EVENT_DAYS = 7
# In a collection that covers less, everything would look like an event.
MIN_EVENT_HISTORY_DAYS = 90


def month_people(spots: Indices, people: Indices, months: Indices, size: int, floor: int) -> Counts:
    """People by (spot, calendar month), from each photo's spot, person and month since 1970."""
    slots, _ = distinct_pairs(spots * 12 + months % 12, people)
    counts = np.bincount(slots, minlength=size * 12).reshape(size, 12)
    return np.where(counts >= floor, counts, 0)


def best_months(counts: Counts, people: Counts) -> pl.Series:
    """For each spot, its busiest months (1 to 12) that stand two standard deviations above an even spread."""
    even = np.maximum(counts.sum(axis=1), people)[:, None] / 12
    place = np.argsort(np.argsort(-counts, axis=1, kind="stable"), axis=1)
    best = (counts >= even + 2 * np.sqrt(even)) & (counts > 0) & (place < _MOST_MONTHS)
    listed = pl.Series("best_months", np.where(best, np.arange(1, 13), 0)).cast(pl.List(pl.Int64))
    return listed.list.filter(pl.element() > 0)


def quieter_months(counts: list[int]) -> list[int]:
    """A spot's emptiest months (1 to 12), among those below its mean."""
    emptiest = sorted(range(12), key=counts.__getitem__)[:_MOST_MONTHS]
    return sorted(month + 1 for month in emptiest if counts[month] < sum(counts) / 12)


def trend(dates: pl.LazyFrame, floor: int) -> pl.LazyFrame:
    """From (spot, person, month) to each spot's `years` and their `year_people`."""
    yearly = dates.select("spot", "person", year=pl.col("month") // 12 + 1970).unique()
    counts = yearly.group_by("spot", "year").len().filter(pl.col("len") >= floor).sort("year")
    return counts.group_by("spot").agg(years="year", year_people="len")


def last_active_year(floor: int) -> pl.Expr:
    """Over a spot's people with their `last_s`: the latest year in or after which `floor` of them came."""
    latest = pl.from_epoch(pl.col("last_s").top_k(floor).min())
    return pl.when(pl.len() >= floor).then(latest.dt.year()).otherwise(0)


def is_event() -> pl.Expr:
    """Over a spot's people: whether four fifths have their `first_s` and `last_s` in one yearly week."""

    def span_days(shift: int) -> pl.Expr:
        first, last = ((pl.from_epoch(name).dt.ordinal_day() + shift) % 365 for name in ("first_s", "last_s"))
        early, late = pl.min_horizontal(first, last), pl.max_horizontal(first, last)
        return late.quantile(0.9, "nearest") - early.quantile(0.1, "nearest")

    # The second year starts in summer, for the week that holds New Year.
    return (span_days(0) < _EVENT_DAYS) | (span_days(182) < _EVENT_DAYS)
