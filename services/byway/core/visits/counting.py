"""Counts people and user-days exactly. `core/privacy/counting.py` counts the same things for a reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices
from byway.core.privacy.floors import Floors
from byway.core.spots.photos import Photos
from byway.core.visits.periods import Period
from byway.core.visits.visits import Flags, Visits
from byway.geo.grid import Floats


@dataclass(frozen=True)
class Counting:
    floors: Floors
    exact: ClassVar[bool] = True

    def admitted(self, groups: Indices, photos: Photos, rows: Rows) -> Flags:
        """For the photo `rows`, each in one of `groups`: whether its person is counted there yet."""
        return np.ones(len(rows), bool)

    def count(self, days: pl.DataFrame, by: Sequence[str], least: int) -> pl.DataFrame:
        """`by`, `people` and `days` for the groups of `least` people, from user-days with a `person` key."""
        counts = days.group_by(by).agg(people=pl.col("person").n_unique(), days=pl.len())
        return counts.cast({"people": pl.Int64, "days": pl.Int64}).filter(pl.col("people") >= least)

    def in_periods(
        self, visits: Visits, photos: Photos, periods: Sequence[Period], size: int
    ) -> tuple[Floats, Floats]:
        """People and user-days, each by (period, group)."""
        parts = [visits.where(period.holds(visits.day)) for period in periods]
        people = [part.people(size) for part in parts]
        days = [np.bincount(part.group, minlength=size) for part in parts]
        return np.array(people, np.float64), np.array(days, np.float64)

    def total(self, count: int) -> int:
        """A count over the whole city."""
        return count

    def whole(self, shown: float, exact: int) -> float:
        """What figures that add up to `shown` are shares of: the `exact` total, thin groups included."""
        return max(exact, 1)

    def levels(self, levels: Floats, people: int) -> Floats:
        """The levels of the months among which a whole city's `people` divide."""
        return levels.round(2)
