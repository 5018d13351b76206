"""Logistic regression that starts from a belief about its weights."""

import numpy as np

from byway.core.authority.evidence import Floats

_MAX_STEPS = 100
_TOLERANCE = 1e-11


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(probability: Floats | float) -> Floats:
    return np.log(np.divide(probability, 1 - probability))


def regress(
    rows: Floats,
    outcome: Floats,
    *,
    mean: Floats,
    spread: Floats,
    trust: float = 1,
    offset: Floats | float = 0,
) -> Floats:
    """The most probable weights, under independent normal priors of the given `mean` and `spread`.

    `rows` is (n, features); `outcome` (n,) lies from 0 to 1. `trust` is what a row counts for, and
    `offset` is added to its log-odds. The loss is strictly convex, so the answer is unique and smooth
    in its inputs.
    """
    precision = spread**-2.0

    def loss(weights: Floats) -> float:
        log_odds = rows @ weights + offset
        misfit = trust * np.sum(np.logaddexp(0, log_odds) - outcome * log_odds)
        return float(misfit + 0.5 * precision @ (weights - mean) ** 2)

    weights = mean
    for _ in range(_MAX_STEPS):
        predicted = sigmoid(rows @ weights + offset)
        gradient = rows.T @ (trust * (predicted - outcome)) + precision * (weights - mean)
        curvature = (rows.T * (trust * predicted * (1 - predicted))) @ rows + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        # Newton's step overshoots where predictions saturate. The slack keeps rounding from halving it.
        ceiling = loss(weights) * (1 + 1e-12) + 1e-12
        while loss(weights - step) > ceiling:
            step = step / 2
        weights = weights - step
        if np.abs(step).max() < _TOLERANCE:
            break
    return weights
