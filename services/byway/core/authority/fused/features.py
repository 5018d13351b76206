"""The features that `fused` weighs. Each is 0 where its signal is missing; none holds one's own label."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.authority.evidence import Evidence, Floats, column
from byway.core.authority.logistic import logit

# Features by the part of an explanation that they belong to, in the order of a model's weights.
PARTS = {
    "base": ("base",),
    "history": ("trips", "stay", "returns", "absence", "photos", "cells"),
    "elsewhere": ("presence",),
    "places": ("places", "least_local_place"),
    "friends": ("friends", "social", "degree"),
}
NAMES = tuple(name for names in PARTS.values() for name in names)

# More photos than this in a day show a busy camera, not a longer stay.
_PHOTOS_A_DAY = 6
_USUAL_PHOTOS_A_DAY = 2
# Imagined observations at the city's own rate, which shrink thin evidence towards 0.
_PRIOR_DAYS = 2.0
_PRIOR_CELL_PEOPLE = 2.0
_PRIOR_FRIENDS = 2.0
_PRIOR_SEEDS = 20
_REGULAR_WEEKS = 4
_PRIOR_REGULARS = 3
_SILENCE_RANGE = (0.35, 0.62)
_RATE_RANGE = (0.02, 0.98)


@dataclass(frozen=True)
class Norms:
    """What is usual in a city: the features are measured against it."""

    coverage: float = 0.0  # 0 if the data holds only this city, 1 if it follows people elsewhere
    burst: float = 1.0  # how many photos count as one: 1 for check-ins, more where people shoot freely
    log_degree: float = 0.0
    social_per_friend: float = 0.0
    social_trust: float = 0.0  # 0 without seeds, nearing 1 with many


class Rates(NamedTuple):
    """How local the city's usual place and friend are. Unlike the norms, these follow from labels."""

    visit: float = 0.4  # the locals' share of visits to cells
    friend: float = 0.4  # the locals' share of a typical person's friends
    least_local_place: float = 0.0


def sparseness(people: pl.DataFrame) -> float:
    """0 where regulars post every few days, as with check-ins; 1 where weeks pass, as with photos.

    It follows the share of regulars' outings that come after a long silence. With few regulars it nears 1.
    """
    regular = column(people, "weeks") >= _REGULAR_WEEKS
    silences = (column(people, "trips") / column(people, "outings"))[regular]
    share = (silences.sum() + _PRIOR_REGULARS) / (len(silences) + _PRIOR_REGULARS)
    return float(np.interp(share, _SILENCE_RANGE, (0, 1)))


def measure_norms(people: pl.DataFrame) -> Norms:
    photos_a_day = np.exp(_mean(np.log(column(people, "photos") / column(people, "days")), 0))
    degree = _degree(people)
    listed_by = np.nan_to_num(column(people, "in_degree"))
    social = np.nan_to_num(column(people, "social_held_out"))
    seeds = int(np.sum((column(people, "home") == 1) & (listed_by > 0)))
    return Norms(
        coverage=float(np.interp(_mean(column(people, "days_elsewhere") > 0, 0), (0.4, 0.8), (0, 1))),
        burst=max(1.0, float(photos_a_day) / _USUAL_PHOTOS_A_DAY),
        log_degree=_mean(np.log(degree[degree > 0]), 0),
        social_per_friend=_mean(social[listed_by > 0] / listed_by[listed_by > 0], 0),
        social_trust=seeds / (seeds + _PRIOR_SEEDS),
    )


def measure_rates(evidence: Evidence, belief: Floats) -> Rates:
    """Measured on the same `belief` as the features, so that knowing only locals tilts no place or friend."""
    cells = evidence.cell_counts
    visit = _rate(belief, np.sqrt(cells), Rates().visit)
    local_friends, friends = _count_friends(evidence, belief)
    friend_shares = local_friends[friends > 0] / friends[friends > 0]
    return Rates(
        visit=visit,
        friend=_rate(friend_shares, np.ones_like(friend_shares), Rates().friend),
        least_local_place=_mean(
            _lean_of_places(evidence, belief, np.full(len(belief), visit))[1][cells > 0], 0
        ),
    )


def own_features(evidence: Evidence, norms: Norms) -> dict[str, Floats]:
    """What a person's own photos say: the parts `base`, `history` and `elsewhere`."""
    people = evidence.people
    days, trips = column(people, "days"), column(people, "trips")
    photos = np.clip(column(people, "photos") / norms.burst, days, _PHOTOS_A_DAY * days)
    presence = np.log((days + _PRIOR_DAYS) / (column(people, "days_elsewhere") + _PRIOR_DAYS))
    silent_months = np.maximum(column(people, "span_days") - 7 * column(people, "weeks"), 0) / 30
    return {
        "base": np.ones(len(people)),
        # The offsets keep a second trip, or a holiday's second week, from counting for much.
        "trips": np.log((trips + 1) / 2),
        "stay": np.log((column(people, "longest_trip_days") + 6) / 7),
        "returns": np.log1p(column(people, "outings") - trips),
        "absence": np.log1p(np.minimum(silent_months, 12) / trips),
        "photos": np.log(photos),
        "cells": np.log(np.clip(evidence.cell_counts, 1, photos)),
        # Days elsewhere are a fact in any data. Their absence means something only if they are recorded.
        "presence": np.where(presence < 0, presence, presence * norms.coverage),
    }


def shared_features(evidence: Evidence, belief: Floats, norms: Norms, rates: Floats) -> dict[str, Floats]:
    """What other people's `belief` says of each person: the parts `places` and `friends`.

    `rates` is (people, 3): the `Rates` to measure each person against. Linear in visits and friendships.
    """
    people = evidence.people
    visit_rate, friend_rate, usual_least_local = rates.T
    places, least_local = _lean_of_places(evidence, belief, visit_rate)
    local_friends, friends = _count_friends(evidence, belief)
    local_share = (local_friends + _PRIOR_FRIENDS * friend_rate) / (friends + _PRIOR_FRIENDS)
    degree = _degree(people)
    return {
        "places": places,
        "least_local_place": (least_local - usual_least_local) * (evidence.cell_counts > 0),
        "friends": (logit(local_share) - logit(friend_rate)) * (friends > 0),
        "social": _social_lift(people, norms),
        "degree": (np.log(np.maximum(degree, 1)) - norms.log_degree) * (degree > 0),
    }


def _lean_of_places(evidence: Evidence, belief: Floats, rate: Floats) -> tuple[Floats, Floats]:
    """The mean and the lowest, over each person's cells, of the others' log-odds less the city's."""
    person, cell = evidence.visit_person, evidence.visit_cell
    cells = evidence.cell_counts
    # Someone who goes everywhere says little about any one place.
    voice = np.maximum(cells, 1) ** -0.5

    def others(share: Floats, prior_share: Floats) -> Floats:
        own = (share * voice)[person]
        return np.bincount(cell, own)[cell] - own + (_PRIOR_CELL_PEOPLE * prior_share)[person]

    lean = np.log(others(belief, rate) / others(1 - belief, 1 - rate)) - logit(rate)[person]
    lowest = np.zeros(len(belief))
    np.minimum.at(lowest, person, lean)
    return np.bincount(person, lean, len(belief)) / (cells + 1), lowest


def _count_friends(evidence: Evidence, belief: Floats) -> tuple[Floats, Floats]:
    """Each person's expected local friends, and all their friends here. A one-way friendship counts half."""
    distinct = evidence.friend_from != evidence.friend_to
    first, second = evidence.friend_from[distinct], evidence.friend_to[distinct]
    person, friend = np.concatenate([first, second]), np.concatenate([second, first])
    size = len(belief)
    return np.bincount(person, belief[friend], size) / 2, np.bincount(person, minlength=size) / 2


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


def _mean(values: np.ndarray, default: float) -> float:
    return float(values.mean()) if len(values) else float(default)


def _rate(shares: Floats, weights: Floats, default: float) -> float:
    if not weights.any():
        return default
    return float(np.clip(np.average(shares, weights=weights), *_RATE_RANGE))
