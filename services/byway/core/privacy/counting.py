"""People and user-days as a reader may have them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices
from byway.core.privacy.batches import in_whole_batches, tickets
from byway.core.privacy.floors import SPANS
from byway.core.privacy.gate import Gate
from byway.core.spots.photos import Photos
from byway.core.visits.counting import Counting
from byway.core.visits.periods import Period
from byway.core.visits.visits import Flags, Visits, first_days, years_of_days
from byway.geo.grid import Floats

# A run of this many years holds every date.
_ALL_YEARS = 4096
# The days that no figure shows are counted in steps that one person seldom crosses.
_REST_STEP = 10


@dataclass(frozen=True)
class ReaderCounting(Counting):
    gate: Gate
    exact: ClassVar[bool] = False

    def admitted(self, groups: Indices, photos: Photos, rows: Rows) -> Flags:
        return in_whole_batches(groups, photos, rows, self.floors)

    def count(self, days: pl.DataFrame, by: Sequence[str], least: int) -> pl.DataFrame:
        """No one counts for more days than the third keenest does, so no figure is one person's habit."""
        people = days.group_by(*by, "person").len("days").filter(pl.len().over(by) >= least)
        people = people.with_columns(ticket=tickets(people["person"].to_numpy())).sort(
            "days", descending=True
        )
        keenest = pl.col("days").head(self.floors.figure)
        parts = people.group_by(by).agg(
            batch_people=pl.len().cast(pl.Int64),
            batch_key=pl.col("ticket").sum(),
            days=pl.col("days").sum() - keenest.sum() + keenest.len() * keenest.last(),
        )
        if "year" in by:
            # A single year says so nearly when that it needs as many people as a spot.
            parts = parts.filter((pl.col("span") != 1) | (pl.col("batch_people") >= self.floors.spot))
        shown = self.gate.part_people(parts)
        returns = self.gate.returns((parts["days"] - parts["batch_people"]).to_numpy())
        return parts.select(*by, people=shown, days=shown + returns)

    def in_periods(
        self, visits: Visits, photos: Photos, periods: Sequence[Period], size: int
    ) -> tuple[Floats, Floats]:
        """Sums of fixed parts, so that no two periods differ by one person.

        Each user-day is in the shortest run of years that has enough people in its group. A run's counts are
        shared among its years as the city's days are, which can only make a change look smaller.
        """
        year = years_of_days(visits.day)
        years, column = np.unique(year, return_inverse=True)
        in_city = np.array([self.total(int(count)) for count in np.bincount(column)], np.float64)
        days = pl.DataFrame({"group": visits.group, "person": photos.people["key"][visits.person]})
        counts, untaken = np.zeros((2, size, len(years))), np.ones((size, len(years)), bool)
        for span in (*SPANS, _ALL_YEARS):
            starts, left = years // span * span, untaken[visits.group, column]
            least = self.floors.figure if span == _ALL_YEARS else self.floors.spot
            runs = days.with_columns(year=starts[column], span=span).filter(left)
            parts = self.count(runs, ["group", "year", "span"], least).sort("group", "year")
            group = parts["group"].to_numpy()
            own = (starts == parts["year"].to_numpy()[:, None]) & untaken[group]
            shares = own * in_city / (own @ in_city)[:, None]
            for summed, name in zip(counts, ("people", "days"), strict=True):
                np.add.at(summed, group, shares * parts[name].to_numpy()[:, None])
            part, taken = np.nonzero(own)
            untaken[group[part], taken] = False
        held = np.array([period.holds(first_days((years - 1970) * 12)) for period in periods], np.float64)
        people, user_days = counts @ held.T
        return people.T, user_days.T

    def total(self, count: int) -> int:
        return self.gate.total(count)

    def whole(self, shown: float, exact: int) -> float:
        return max(shown + max(round((exact - shown) / _REST_STEP), 0) * _REST_STEP, 1)

    def levels(self, levels: Floats, people: int) -> Floats:
        tenths = math.ceil(10 * self.floors.spot / max(self.total(people) / len(levels), 1))
        return (levels * 10 / tenths).round() * tenths / 10
