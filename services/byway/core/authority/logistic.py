"""Logistic regression that starts from a belief about its weights, and the optimiser behind every fit."""

from collections.abc import Callable

import numpy as np

from byway.core.authority.evidence import Floats

_MAX_STEPS = 100
_TOLERANCE = 1e-11
_FREE_SPREAD = 10.0


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(probability: Floats | float) -> Floats:
    return np.log(np.divide(probability, 1 - probability))


def most_probable(
    misfit: Callable[[Floats], float],
    slopes: Callable[[Floats], tuple[Floats, Floats]],
    mean: Floats,
    spread: Floats,
) -> Floats:
    """The weights that best balance a `misfit` against independent normal priors, by Newton's method.

    `slopes` gives the misfit's gradient and curvature. It runs until the weights stand still, so that the
    answer is smooth in its inputs.
    """

    def loss(weights: Floats) -> float:
        return misfit(weights) + 0.5 * float(np.sum(((weights - mean) / spread) ** 2))

    weights, height = mean, loss(mean)
    for _ in range(_MAX_STEPS):
        gradient, curvature = slopes(weights)
        bends, axes = np.linalg.eigh(curvature * np.outer(spread, spread) + np.eye(len(mean)))
        # A mixture's loss may curve downwards, where Newton's own step would climb.
        pull = axes.T @ (gradient * spread + (weights - mean) / spread)
        step = spread * (axes @ (pull / np.maximum(np.abs(bends), 0.01)))
        # The step overshoots where predictions saturate. The slack keeps rounding from halving it.
        ceiling = height + 1e-12 * (1 + abs(height))
        while (height := loss(weights - step)) > ceiling:
            step = step / 2
        weights = weights - step
        if np.abs(step).max() < _TOLERANCE:
            break
    return weights


def regress(
    rows: Floats,
    outcome: Floats,
    *,
    mean: Floats,
    spread: Floats,
    trust: float = 1,
    offset: Floats | float = 0,
) -> Floats:
    """The most probable weights for `rows` (n, features), given each one's `outcome` from 0 to 1.

    `trust` is what a row counts for, and `offset` is added to its log-odds.
    """

    def misfit(weights: Floats) -> float:
        log_odds = rows @ weights + offset
        return trust * float(np.sum(np.logaddexp(0, log_odds) - outcome * log_odds))

    def slopes(weights: Floats) -> tuple[Floats, Floats]:
        predicted = sigmoid(rows @ weights + offset)
        return trust * rows.T @ (predicted - outcome), trust * (rows.T * _variance(predicted)) @ rows

    return most_probable(misfit, slopes, mean, spread)


def regress_unseen(rows: Floats, clues: Floats, *, mean: Floats, spread: Floats) -> Floats:
    """The same where no outcome is seen, only independent `clues`: each one's log likelihood ratio."""

    def misfit(weights: Floats) -> float:
        log_odds = rows @ weights
        return float(np.sum(np.logaddexp(0, log_odds) - np.logaddexp(0, log_odds + clues)))

    def slopes(weights: Floats) -> tuple[Floats, Floats]:
        before, after = sigmoid(rows @ weights), sigmoid(rows @ weights + clues)
        return rows.T @ (before - after), (rows.T * (_variance(before) - _variance(after))) @ rows

    return most_probable(misfit, slopes, mean, spread)


def level_shift(log_odds: Floats, outcome: Floats) -> float:
    """What to add to `log_odds` for their probabilities to sum as `outcome` does."""
    ones = np.ones((len(outcome), 1))
    return float(
        regress(ones, outcome, mean=np.zeros(1), spread=np.full(1, _FREE_SPREAD), offset=log_odds)[0]
    )


def _variance(probability: Floats) -> Floats:
    return probability * (1 - probability)
