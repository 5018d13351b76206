"""What the company that a person keeps says: who else goes where they go, and who their friends are.

Each feature is 0 where its signal is missing, and leaves the person's own belief out.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.authority.evidence import Evidence, Floats, Visits, column, mean_or
from byway.core.authority.logistic import logit

# Imagined observations at the city's own rate, which shrink thin evidence towards 0.
_PRIOR_PLACE_PEOPLE = 2.0
_PRIOR_FRIENDS = 2.0
_PRIOR_SEEDS = 20
_RATE_RANGE = (0.02, 0.98)


class Norms(NamedTuple):
    """What is usual in a city, whoever is local."""

    log_crowd: float  # of the people in a cell
    log_degree: float
    social_per_friend: float
    social_trust: float  # 0 without seeds, nearing 1 with many


class Rates(NamedTuple):
    """How local the city's usual place and friend are. Unlike the norms, these follow from labels."""

    visit: float = 0.4  # the locals' share of visits to cells
    friend: float = 0.4  # the locals' share of a typical person's friends
    least_local_place: float = 0.0


def measure_norms(evidence: Evidence) -> Norms:
    people, cells = evidence.people, evidence.cells
    degree, placed = _degree(people), cells.counts > 0
    listed_by = np.nan_to_num(column(people, "in_degree"))
    social = np.nan_to_num(column(people, "social_held_out"))
    seeds = int(np.sum((column(people, "home") == 1) & (listed_by > 0)))
    return Norms(
        log_crowd=mean_or(_log_crowds(cells)[placed] / cells.counts[placed], 0),
        log_degree=mean_or(np.log(degree[degree > 0]), 0),
        social_per_friend=mean_or(social[listed_by > 0] / listed_by[listed_by > 0], 0),
        social_trust=seeds / (seeds + _PRIOR_SEEDS),
    )


def measure_rates(evidence: Evidence, belief: Floats) -> Rates:
    """Measured on the same `belief` as the features, so that knowing only locals tilts no place or friend."""
    visit = visit_rate(evidence.cells, belief)
    local_friends, friends = _count_friends(evidence, belief)
    friend_shares = local_friends[friends > 0] / friends[friends > 0]
    _, lowest = lean_of_places(evidence.cells, belief, visit)
    return Rates(
        visit=visit,
        friend=_rate(friend_shares, np.ones_like(friend_shares), Rates().friend),
        least_local_place=mean_or(lowest[evidence.cells.counts > 0], 0),
    )


def visit_rate(visits: Visits, belief: Floats) -> float:
    return _rate(belief, np.sqrt(visits.counts), Rates().visit)


def plain_features(evidence: Evidence, norms: Norms) -> dict[str, Floats]:
    """Those that need no belief about anyone."""
    cells, degree = evidence.cells, _degree(evidence.people)
    return {
        "placed": (cells.counts > 0) * 1.0,
        "crowds": (_log_crowds(cells) - norms.log_crowd * cells.counts) / (cells.counts + 1),
        "social": _social_lift(evidence.people, norms),
        "degree": np.where(degree > 0, np.log(np.maximum(degree, 1)) - norms.log_degree, 0),
    }


def told_features(evidence: Evidence, belief: Floats, rates: Floats) -> dict[str, Floats]:
    """What other people's `belief` says of each person. Linear in visits and friendships.

    `rates` is (people, 3): the `Rates` to measure each person against.
    """
    visit, friend, usual_least_local = rates.T
    places, least_local = lean_of_places(evidence.cells, belief, visit)
    local_friends, friends = _count_friends(evidence, belief)
    local_share = (local_friends + _PRIOR_FRIENDS * friend) / (friends + _PRIOR_FRIENDS)
    return {
        "places": places,
        "least_local_place": (least_local - usual_least_local) * (evidence.cells.counts > 0),
        "friends": (logit(local_share) - logit(friend)) * (friends > 0),
    }


def presence(visits: Visits, belief: Floats) -> Floats:
    """By person, what they count for at each of their places: as a local, and as a visitor."""
    # Someone who goes everywhere says little about any one place.
    return np.stack([belief, 1 - belief]) * np.maximum(visits.counts, 1) ** -0.5


def lean_of_places(visits: Visits, belief: Floats, rate: Floats | float) -> tuple[Floats, Floats]:
    """The mean and the lowest, over each person's places, of the others' log-odds less the city's."""
    person, place, counts, keys, beyond = visits
    rate, sides = np.broadcast_to(rate, belief.shape), presence(visits, belief)

    def others(side: int, prior_share: Floats) -> Floats:
        own = sides[side][person]
        everyone = np.bincount(place, own, len(keys)) + beyond[side]
        return everyone[place] - own + (_PRIOR_PLACE_PEOPLE * prior_share)[person]

    lean = np.log(others(0, rate) / others(1, 1 - rate)) - logit(rate)[person]
    lowest = np.zeros(len(belief))
    np.minimum.at(lowest, person, lean)
    return np.bincount(person, lean, len(belief)) / (counts + 1), lowest


def _log_crowds(visits: Visits) -> Floats:
    """By person, the sum over their places of the logarithm of how many go there."""
    crowd = np.log(np.maximum(np.bincount(visits.place, minlength=len(visits.keys)) + visits.beyond[2], 1))
    return np.bincount(visits.person, crowd[visits.place], len(visits.counts)).astype(np.float64)


def _count_friends(evidence: Evidence, belief: Floats) -> tuple[Floats, Floats]:
    """Each person's expected local friends, and all their friends here. A one-way friendship counts half."""
    distinct = evidence.friend_from != evidence.friend_to
    first, second = evidence.friend_from[distinct], evidence.friend_to[distinct]
    person, friend = np.concatenate([first, second]), np.concatenate([second, first])
    local, every = (np.bincount(person, each, len(belief)) for each in (belief[friend], None))
    return (local + evidence.others.friends[0]) / 2, (every + evidence.others.friends[1]) / 2


def _social_lift(people: pl.DataFrame, norms: Norms) -> Floats:
    """Algorithm 1's score against the usual one for someone listed by as many people.

    A few seeds reach only a few of the locals, so being far from them says little.
    """
    if norms.social_per_friend == 0:
        return np.zeros(len(people))
    expected = np.nan_to_num(column(people, "in_degree"))
    lift = (column(people, "social_held_out") / norms.social_per_friend + 1) / (expected + 1)
    return np.nan_to_num(np.log1p(norms.social_trust * (lift - 1)))


def _degree(people: pl.DataFrame) -> Floats:
    return np.nan_to_num(column(people, "in_degree") + column(people, "out_degree")) / 2


def _rate(shares: Floats, weights: Floats, default: float) -> float:
    if not weights.any():
        return default
    return float(np.clip(np.average(shares, weights=weights), *_RATE_RANGE))
