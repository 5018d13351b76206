"""How far a spot's people lean to locals, and what that makes of it as a place to go."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.tally import Indices, distinct_pairs

Floats = NDArray[np.float64]

LIKELY_LOCAL = 0.5
MIN_LIKELY_LOCALS = 5
ORDINARY_QUALITY = 0.5
# Every spot starts with this many imaginary people, mixed as the city's visits are.
_PRIOR_PEOPLE = 4.0
_Z_90 = 1.6449
# Under a filter, those who came for something else count half, and as this many people at most.
_OTHERS_WEIGHT, _OTHERS_PEOPLE = 0.5, 10.0
_EVENT_DISCOUNT, _NO_SUBJECT_DISCOUNT = 0.6, 0.85


def baseline_shares(locals_: Floats, visits: Floats) -> Floats:
    """The locals' share of all person-spot visits, where obscurity is zero."""
    return np.clip(locals_ / np.maximum(visits, 1), 0.001, 0.999)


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


def share(locals_: Floats, people: Floats, baseline: Floats | float) -> dict[str, Floats]:
    """`obscurity`, its 90% interval and `local_share`, from each spot's summed authority and scored people.

    The locals' share is shrunk towards the baseline and given a Wilson interval. All three are then scaled
    so that no locals is -1, the baseline is 0 and only locals is 1.
    """
    size = people + _PRIOR_PEOPLE
    mean = (locals_ + _PRIOR_PEOPLE * baseline) / size
    spread = _Z_90**2 / size
    middle = (mean + spread / 2) / (1 + spread)
    half = np.sqrt(spread * mean * (1 - mean) + spread**2 / 4) / (1 + spread)
    shares = {"obscurity": mean, "obscurity_low": middle - half, "obscurity_high": middle + half}
    return {"local_share": locals_ / np.maximum(people, 1)} | {
        name: (value - baseline) / np.where(value > baseline, 1 - baseline, baseline)
        for name, value in shares.items()
    }


def weight_of_others(others: Floats, floor: int) -> Floats:
    """What each person counts for at a spot where `others` people did not pass the filter.

    Fewer than `floor` count in full: the gap between two scores would otherwise be their own authority.
    """
    return np.where(others < floor, 1.0, np.minimum(_OTHERS_WEIGHT, _OTHERS_PEOPLE / np.maximum(others, 1)))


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


def verdicts(scale: float = 1.0) -> list[pl.Expr]:
    """`gem` and `quadrant`, from a spot's quality, `event`, `subject` and obscurity (at most `scale`)."""
    obscure, good = pl.col("obscurity") > 0, pl.col("quality") >= ORDINARY_QUALITY
    # Halfway to the interval's lower end: thin evidence costs a spot something, but not its place.
    assured = (2 + (pl.col("obscurity") + pl.col("obscurity_low")) / scale).clip(0, 4) / 4
    lasting = pl.when("event").then(_EVENT_DISCOUNT).otherwise(1.0)
    # Where no few people name the same thing, a visitor may find only a street that locals walk along.
    definite = pl.when("subject").then(1.0).otherwise(_NO_SUBJECT_DISCOUNT)
    quadrant = (
        pl.when(obscure & good)
        .then(pl.lit("hidden gem"))
        .when(obscure)
        .then(pl.lit("local haunt"))
        .when(good)
        .then(pl.lit("famous sight"))
        .otherwise(pl.lit("tourist stop"))
    )
    return [
        (assured * pl.col("quality").sqrt() * lasting * definite).alias("gem"),
        quadrant.alias("quadrant"),
    ]
