"""Rank normalisation on a frozen scale, so that one person can be scored without the others."""

import numpy as np

from byway.core.authority.evidence import Floats, Ints

# Some of a score's values, ascending, and their ranks from 0 to 1. Both are empty if it has no values.
Scale = list[list[float]]

_KNOTS = 257
# Ranks would magnify rounding error that broke a tie, so values this close are the same value.
_RELATIVE_TIE, _ABSOLUTE_TIE = 1e-4, 1e-13


def tie_starts(ordered: Floats) -> Ints:
    """Where each run of ties starts among ascending, non-empty values."""
    apart = np.diff(ordered) > _RELATIVE_TIE * np.abs(ordered[1:]) + _ABSOLUTE_TIE
    return np.flatnonzero(np.append(True, apart))


def fit_scale(values: Floats) -> Scale:
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return [[], []]
    knots = ordered[np.linspace(0, len(ordered) - 1, _KNOTS).astype(int)]
    knots = knots[tie_starts(knots)]
    slack = _RELATIVE_TIE * np.abs(knots) + _ABSOLUTE_TIE
    middle = (np.searchsorted(ordered, knots - slack) + np.searchsorted(ordered, knots + slack)) / 2
    return [knots.tolist(), (middle / len(ordered)).tolist()]


def rank(values: Floats, scale: Scale) -> Floats:
    """From 0 to 1. Ties share their middle rank, and a missing value ranks 0.5."""
    knots, ranks = scale
    if not knots:
        return np.full(len(values), 0.5)
    return np.where(np.isnan(values), 0.5, np.interp(values, knots, ranks))
