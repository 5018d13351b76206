"""What the three models know about one city's people, and the scores that follow from it directly."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Keys, numbered
from byway.core.arrays.tally import distinct_pairs
from byway.geo.grid import cell_centers, cell_keys

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

VISIT_CELL_M, _QUARTER_M = 100.0, 400.0
YEARLY_DECAY = 0.8
# One camera with a wrong clock must not age everyone else's photos.
LATEST_YEAR_PEOPLE = 3
FISCHER_SPAN_DAYS = 30


def _no_rows() -> Ints:
    return np.empty(0, np.int64)


class Visits(NamedTuple):
    """Each distinct pair of a person and a place, and by person how many places they have."""

    person: Ints
    place: Ints
    counts: Floats
    keys: Keys  # by place
    beyond: Floats  # by place, the `PlaceSums` of those who are not in the evidence


class PlaceSums(NamedTuple):
    """For places in order of their keys, three rows: the locals' presence, the visitors', and heads."""

    keys: Keys = np.empty(0, np.uint64)
    sums: Floats = np.empty((3, 0))

    def at(self, keys: Keys) -> Floats:
        found = np.zeros((3, len(keys)))
        if len(self.keys):
            rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            known = self.keys[rows] == keys
            found[:, known] = self.sums[:, rows[known]]
        return found


class Others(NamedTuple):
    """What the rest of a city's people add to the evidence of a few. By default there are none."""

    cells: PlaceSums = PlaceSums()
    quarters: PlaceSums = PlaceSums()
    # By person, over their friendships with the rest: the sum of those people's beliefs, and their number.
    friends: Floats = np.zeros((2, 1))


@dataclass(frozen=True)
class Evidence:
    """One city's evidence. Its rows may be in any order.

    `people` has a row for each person with photos in the city: `person`, the columns of their visit
    history, and these, in which null and NaN both mean unknown:

    - `social`: Algorithm 1's score, normalised; unknown if the city has no seeds.
    - `social_held_out`: the same, but for a seed it comes from the other folds' seeds alone.
    - `in_degree`, `out_degree`: in the whole friendship graph.
    - `home`: 1 for a stated home in the city, 0 for one elsewhere.
    - `label`: 1 for familiar, 0 for not.
    - `group_share`: the share of the person's photos in Gibbs group 0.

    `visit_person` (a row number) and `visit_cell` (a position in `cell_keys`) list each distinct pair
    once. `friend_from` and `friend_to` are the row numbers of friendships among these people.
    """

    people: pl.DataFrame
    visit_person: Ints = field(default_factory=_no_rows)
    visit_cell: Ints = field(default_factory=_no_rows)
    friend_from: Ints = field(default_factory=_no_rows)
    friend_to: Ints = field(default_factory=_no_rows)
    cell_keys: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    others: Others = field(default_factory=Others)

    @cached_property
    def cells(self) -> Visits:
        return self._visits(self.visit_person, self.visit_cell, self.cell_keys, self.others.cells)

    @cached_property
    def quarters(self) -> Visits:
        """The same on a coarser grid, where sparse data still has people in common."""
        keys, quarter = numbered(cell_keys(*cell_centers(self.cell_keys, VISIT_CELL_M), _QUARTER_M))
        person, place = distinct_pairs(self.visit_person, quarter[self.visit_cell])
        return self._visits(person, place, keys, self.others.quarters)

    def _visits(self, person: Ints, place: Ints, keys: Keys, others: PlaceSums) -> Visits:
        counts = np.bincount(person, minlength=len(self.people)).astype(np.float64)
        return Visits(person, place, counts, keys, others.at(keys))


def column(people: pl.DataFrame, name: str) -> Floats:
    """A numeric column, with NaN for unknown. The array may be read-only."""
    return people[name].cast(pl.Float64).to_numpy()


def mean_or(values: np.ndarray, default: float) -> float:
    return float(values.mean()) if len(values) else float(default)


def folds(people: pl.DataFrame, count: int) -> Ints:
    """Each person's fold. Keys are hashes, so folds are even and do not depend on who else is present."""
    return (people["person"].to_numpy() % np.uint64(count)).astype(np.int64)


def latest_year(people: pl.DataFrame) -> int:
    """Eq. 2's λ: the latest year with 3 people in the city, or else the latest of the busiest; 0 if empty."""
    years, counts = np.unique(_flatten(people["years"]), return_counts=True)
    if not len(years):
        return 0
    return int(years[counts >= min(LATEST_YEAR_PEOPLE, int(counts.max()))].max())


def temporal_scores(people: pl.DataFrame, latest_year: int) -> Floats:
    """Eq. 2: the sum of each year's term, decayed by its age. Years after `latest_year` weigh 1."""
    age = np.maximum(latest_year - _flatten(people["years"]), 0)
    owner = np.repeat(np.arange(len(people)), people["years"].list.len().fill_null(0).to_numpy())
    terms = _flatten(people["year_terms"]) * YEARLY_DECAY**age
    return np.bincount(owner, terms, len(people)).astype(np.float64)


def span_scores(people: pl.DataFrame) -> Floats:
    """Fischer's rule: 1 if a person's photos in the city span 30 days or more, else 0."""
    return (column(people, "span_days") >= FISCHER_SPAN_DAYS).astype(np.float64)


def _flatten(lists: pl.Series) -> Floats:
    return lists.explode().drop_nulls().cast(pl.Float64).to_numpy()
