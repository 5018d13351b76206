"""A city's photos as user-days, by place and by district."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.queries.query import Selection
from byway.core.spots.queries.ranking import authority_of
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring.obscurity import LIKELY_LOCAL
from byway.core.visits.counting import Counting
from byway.core.visits.periods import Period
from byway.core.visits.visits import Flags, Visits, months_of_days


class Grouped(NamedTuple):
    """User-days by the rows of a table. The group after its last row is everywhere else in the city.

    `counted` are those of `every` that figures may be made from.
    """

    table: pl.DataFrame
    every: Visits
    counted: Visits

    @property
    def size(self) -> int:
        return self.table.height + 1


class CityVisits:
    """Get it from `open_visits`. A photo at a hidden place or in an excluded area counts nowhere."""

    def __init__(self, stored: StoredSpots, searchable: SearchablePhotos, counting: Counting) -> None:
        self.stored, self.searchable, self.counting = stored, searchable, counting
        self.photos, self.floors = searchable.photos, stored.floors

    @cached_property
    def sides(self) -> dict[str, Flags]:
        """By person: whether a likely local, and whether a visitor. One with no authority is neither."""
        authority = authority_of(self.stored, self.searchable, "fused")
        return {"local": authority >= LIKELY_LOCAL, "visitor": authority < LIKELY_LOCAL}

    def at_places(self) -> Grouped:
        spot_of, _ = self.searchable.places(self.stored, PLACES)
        return self._grouped("places", self.stored.all, spot_of)

    def in_districts(self) -> Grouped:
        return self._grouped("districts", self.stored.districts, self.searchable.districts(self.stored))

    def of_side(self, visits: Visits, side: str) -> Visits:
        return visits.where(self.sides[side][visits.person])

    def frame(self, visits: Visits) -> pl.DataFrame:
        """(group, person), as `Counting.count` takes user-days."""
        return pl.DataFrame({"group": visits.group, "person": self.photos.people["key"][visits.person]})

    def whole(self) -> Visits:
        """The city's user-days, as one group."""

        def build() -> Visits:
            return self.photos.visits(np.zeros(len(rows := self.usable()), np.int64), rows)

        return self.searchable.remember(self.stored, "user-days", build)

    def people_by_year(self, times: Selection) -> dict[int, int]:
        """The city's people in each year, in a month and period."""

        def build() -> dict[int, int]:
            whole = self.whole()
            months = months_of_days(whole.day)
            kept = Period(times.since, times.until).holds(whole.day)
            kept &= (months % 12 == times.month - 1) | (not times.month)
            people = np.bincount(distinct_pairs(months[kept] // 12 + 1970, whole.person[kept])[0])
            return {int(year): int(people[year]) for year in np.flatnonzero(people)}

        return self.searchable.remember(self.stored, ("years", times), build)

    def usable(self) -> Rows:
        return np.flatnonzero(self.searchable.places(self.stored, PLACES)[1])

    def _grouped(self, name: str, table: pl.DataFrame, group_of: Indices) -> Grouped:
        def build() -> tuple[Visits, Visits]:
            rows = self.usable()
            every = self.photos.visits(groups := group_of[rows], rows)
            admitted = self.counting.admitted(groups, self.photos, rows)
            return every, every if admitted.all() else self.photos.visits(groups[admitted], rows[admitted])

        return Grouped(table, *self.searchable.remember(self.stored, (name, self.counting), build))


@contextmanager
def open_visits(stored: StoredSpots, counting: Counting) -> Iterator[CityVisits]:
    with open_searchable(stored) as searchable:
        yield CityVisits(stored, searchable, counting)
