"""How far a spot's people lean to locals."""

from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.spots.voices.hearing import RING, heard_by_side

Floats = NDArray[np.float64]

LIKELY_LOCAL = 0.5
MIN_LIKELY_LOCALS = 5
# Every spot starts with this many imaginary people, mixed as the visits around it are.
_PRIOR_PEOPLE = 4.0
# Those in turn start with this many, mixed as the city's visits are.
_PRIOR_NEIGHBOURS = 10.0
_Z_90 = 1.6449
# Under a filter, those who came for something else count half, and as this many people at most.
_OTHERS_WEIGHT, _OTHERS_PEOPLE = 0.5, 10.0


def sides(authority: Floats, support: Floats) -> Floats:
    """By person: how far a local and a visitor, and the same times their support. NaN is neither."""
    both = np.nan_to_num(np.column_stack([authority, 1 - authority]))
    return np.hstack([both, both * support[:, None]])


class Crowds(NamedTuple):
    """For each spot or cell: its people, their summed authority, and how many of them have one.

    The last two count weak voices only as far as they are heard.
    """

    people: Floats
    locals: Floats
    scored: Floats

    @classmethod
    def of(cls, people: NDArray[Any], sums: Floats) -> Self:
        """`sums` has each group's totals of `sides`. Locals bear out locals, and visitors visitors."""
        locals_, visitors = heard_by_side(sums[:, :2], sums[:, 2:]).T
        return cls(people.astype(np.float64), locals_, locals_ + visitors)

    @classmethod
    def of_photos(
        cls, groups: Indices, people: Indices, authority: Floats, support: Floats, size: int
    ) -> Self:
        """From each photo's group and person. Groups from `size` on are left out."""
        group, person = distinct_pairs(groups, people)
        sums = [np.bincount(group, each[person], size)[:size] for each in sides(authority, support).T]
        return cls.of(np.bincount(group, minlength=size)[:size], np.column_stack(sums).astype(np.float64))

    def baseline(self, among: NDArray[np.bool_] | slice = slice(None)) -> float:
        """The locals' share of all person-spot visits, where obscurity is zero."""
        return float(np.clip(self.locals[among].sum() / max(self.scored[among].sum(), 1), 0.001, 0.999))

    def around(self, neighbourhoods: Indices, baseline: float) -> Floats:
        """For each spot, the locals' share of the visits to the other spots of its neighbourhood."""
        locals_, scored = (np.bincount(neighbourhoods, each)[neighbourhoods] - each for each in self[1:])
        return (locals_ + _PRIOR_NEIGHBOURS * baseline) / (scored + _PRIOR_NEIGHBOURS)

    def filtered(self, matching: Crowds, floor: int) -> Crowds:
        """The `matching` people, and the others at a lower weight.

        Fewer than `floor` others count in full: the gap between two scores would be their own authority.
        """
        # Often exactly the floor, where the order of a sum must not decide.
        others = (self.scored - matching.scored).round(9)
        weight = np.where(
            others < floor, 1.0, np.minimum(_OTHERS_WEIGHT, _OTHERS_PEOPLE / np.maximum(others, 1))
        )
        return Crowds(
            matching.people,
            matching.locals + weight * (self.locals - matching.locals),
            matching.scored + weight * others,
        )

    @property
    def local_share(self) -> Floats:
        return self.locals / np.maximum(self.scored, 1)

    def obscurity(self, baseline: Floats | float, expected: Floats | None = None) -> dict[str, Floats]:
        """`obscurity` and its 90% interval.

        The locals' share is shrunk towards the `expected` one, by default the baseline, and given a Wilson
        interval. All three are then scaled so that no locals is -1, the baseline is 0 and only locals is 1.
        """
        size = self.scored + _PRIOR_PEOPLE
        mean = (self.locals + _PRIOR_PEOPLE * (baseline if expected is None else expected)) / size
        spread = _Z_90**2 / size
        middle = (mean + spread / 2) / (1 + spread)
        half = np.sqrt(spread * mean * (1 - mean) + spread**2 / 4) / (1 + spread)
        shares = {"obscurity": mean, "obscurity_low": middle - half, "obscurity_high": middle + half}
        return {
            name: (value - baseline) / np.where(value > baseline, 1 - baseline, baseline)
            for name, value in shares.items()
        }

    def scores(
        self, baseline: Floats | float, expected: Floats | None, whole: Crowds | None = None
    ) -> dict[str, Floats]:
        """`obscurity`, and the `ringless_lean`: the `cautious_lean` had a ring's worth of visitors not come.

        Under a filter, this crowd loses the same share of its visitors as the `whole` one does.
        """
        whole = whole or self
        kept = 1 - RING / np.maximum(whole.scored - whole.locals, RING)
        rest = self._replace(scored=self.locals + kept * (self.scored - self.locals))
        without = rest.obscurity(baseline, expected)
        lean = cautious_lean(without["obscurity"], without["obscurity_low"])
        return self.obscurity(baseline, expected) | {"ringless_lean": lean}


def cautious_lean[Values: (Floats, pl.Expr)](lean: Values, low: Values) -> Values:
    """Halfway to the interval's lower end."""
    return (lean + low) / 2


def head_counts(filtered: bool = False) -> list[pl.Expr]:
    """`locals` and `visitors`. They add up to the `people` or, if `filtered`, to the `matching_people`."""
    people, share = map(
        pl.col, ("matching_people", "matching_share") if filtered else ("people", "local_share")
    )
    locals_ = (people * share).round(6).round().cast(pl.Int64).clip(0, people)
    return [locals_.alias("locals"), (people - locals_).alias("visitors")]


def evidence(authority: Floats, photos: int, years: Indices) -> dict[str, int]:
    """What a list rests on, from its people's authority and the years with enough of them, in order."""
    first, last = years[[0, -1]].tolist() if len(years) else (0, 0)
    likely = int(np.count_nonzero(authority >= LIKELY_LOCAL))
    return {
        "people": len(authority),
        "likely_locals": likely,
        "photos": photos,
        "first_year": first,
        "last_year": last,
    }


def contrast(
    spots: Indices, people: Indices, years: Indices, authority: Floats, size: int, min_people: int
) -> Floats:
    """Equation 10 for `size` spots, from each photo's spot, person and year (all numbered from 0).

    People without a score are left out, and so are years with fewer than `min_people`.
    """
    squares = np.zeros((2, size))
    scored = ~np.isnan(authority[people])
    for year in np.flatnonzero(np.bincount(years[scored])):
        then = scored & (years == year)
        spot, person = distinct_pairs(spots[then], people[then])
        present = np.flatnonzero(np.bincount(person))
        if len(present) < min_people:
            continue
        for square, membership in zip(squares, (authority, 1 - authority), strict=True):
            if total := membership[present].sum():
                square += (np.bincount(spot, membership[person], size) / total) ** 2
    return np.sqrt(squares[0]) - np.sqrt(squares[1])


def as_membership(scores: Floats) -> Floats:
    """Mid-ranks from 0 to 1, for a method whose scores are not probabilities. NaN stays NaN."""
    ranks = pl.Series(scores, nan_to_null=True).rank("average")
    return ((ranks - 0.5) / ranks.count()).to_numpy()
