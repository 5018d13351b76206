"""The features that `fused` weighs, and those among them that come from a person's own history."""

import numpy as np
import polars as pl

from byway.core.authority.evidence import Evidence, Floats, column, mean_or
from byway.core.authority.fused.habits import Clues

# Features by the part of an explanation that they belong to, in the order of a model's weights.
PARTS = {
    "base": ("base",),
    "history": ("rhythm", "days", "trips", "stay", "returns", "absence", "photos", "cells"),
    "elsewhere": ("presence", "days_away"),
    "places": ("placed", "quarters", "places", "crowds", "least_local_place"),
    "friends": ("friends", "social", "degree"),
}
NAMES = tuple(name for names in PARTS.values() for name in names)

# More photos than this in a day show a busy camera, not a longer stay.
_PHOTOS_A_DAY = 6
_USUAL_PHOTOS_A_DAY = 2


def as_vector(weights: dict[str, float]) -> Floats:
    return np.array([weights.get(name, 0.0) for name in NAMES])


def weigh(values: dict[str, Floats], weights: dict[str, float]) -> Floats:
    return np.sum([weight * values[name] for name, weight in weights.items()], axis=0)


def burst(people: pl.DataFrame) -> float:
    """How many photos count as one: 1 for check-ins, more where people shoot freely."""
    photos_a_day = np.exp(mean_or(np.log(column(people, "photos") / column(people, "days")), 0))
    return max(1.0, float(photos_a_day) / _USUAL_PHOTOS_A_DAY)


def own_features(evidence: Evidence, clues: Clues, coverage: float, burst: float) -> dict[str, Floats]:
    """The parts `base`, `history` and `elsewhere`. Those from `trips` on count only if labels show how."""
    people = evidence.people
    days, trips = column(people, "days"), column(people, "trips")
    photos = np.clip(column(people, "photos") / burst, days, _PHOTOS_A_DAY * days)
    silent_months = np.maximum(column(people, "span_days") - 7 * column(people, "weeks"), 0) / 30
    return {
        "base": np.ones(len(people)),
        "rhythm": clues.rhythm,
        "presence": clues.presence,
        "days": np.log(days),
        "days_away": np.log1p(column(people, "days_elsewhere")) * coverage,
        "trips": np.log((trips + 1) / 2),
        "stay": np.log((column(people, "longest_trip_days") + 6) / 7),
        "returns": np.log1p(column(people, "outings") - trips),
        "absence": np.log1p(np.minimum(silent_months, 12) / trips),
        "photos": np.log(photos),
        "cells": np.log(np.clip(evidence.cells.counts, 1, photos)),
    }
