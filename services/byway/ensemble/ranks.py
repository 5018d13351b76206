"""Rank normalisation on a frozen scale, so that one person can be scored without the others."""

import numpy as np

from byway.ensemble.evidence import Floats

# Some of a score's values, ascending, and their ranks from 0 to 1. Both are empty if it has no values.
Scale = list[list[float]]

_KNOTS = 257


def fit_scale(values: Floats) -> Scale:
    ordered = np.sort(_coarse(values[~np.isnan(values)]))
    if not len(ordered):
        return [[], []]
    knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _KNOTS).astype(int)])
    middle = (np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")) / 2
    return [knots.tolist(), (middle / len(ordered)).tolist()]


def rank(values: Floats, scale: Scale) -> Floats:
    """From 0 to 1. Ties share their middle rank, and a missing value ranks 0.5."""
    knots, ranks = scale
    if not knots:
        return np.full(len(values), 0.5)
    return np.where(np.isnan(values), 0.5, np.interp(_coarse(values), knots, ranks))


def _coarse(values: Floats) -> Floats:
    """Single precision keeps rounding error from breaking ties, which ranks would magnify."""
    return values.astype(np.float32).astype(np.float64)
