"""The paper's SVM ensemble (section 3.4): an RBF kernel, tuned by grid search over three folds."""

from collections.abc import Sequence
from typing import Any, TypedDict

import numpy as np

from byway.core.arrays.parallel import in_parallel
from byway.core.authority.evidence import Floats, Ints
from byway.core.authority.logistic import regress, sigmoid

FOLDS = 3
_GRID = {"C": [0.5, 2.0, 8.0, 32.0, 128.0], "gamma": [0.125, 0.5, 2.0, 8.0]}
_BLOCK_ROWS = 512
_LEAST_SPREAD, _LEAST_SLOPE = 0.01, 0.1
# The solver stops early, wherever its path has led, so it must see the same rows despite rounding error.
_TRAINING_STEPS = 1024


class Svm(TypedDict):
    """A trained machine. Its coefficients are scaled so that the decision value is log-odds."""

    penalty: float
    gamma: float
    vectors: list[list[float]]
    coefficients: list[float]
    intercept: float


def train(rows: Floats, familiar: Floats) -> Svm:
    """`rows` is (n, scores) within 0 to 1, with at least `FOLDS` people of each class."""
    from sklearn.model_selection import StratifiedKFold

    rows = np.round(rows * _TRAINING_STEPS) / _TRAINING_STEPS
    distances, folds = _distances(rows, rows), list(StratifiedKFold(FOLDS).split(rows, familiar))
    by_gamma = in_parallel(
        lambda gamma: _held_out(np.exp(-gamma * distances), familiar, folds), _GRID["gamma"]
    )
    decisions = np.stack(by_gamma, axis=1)
    right = (decisions >= 0) == familiar
    merits = [
        (right[..., test[familiar[test] == 0]].mean(-1) + right[..., test[familiar[test] == 1]].mean(-1)) / 2
        for _, test in folds
    ]
    best = np.unravel_index(np.mean(merits, axis=0).argmax(), decisions.shape[:2])
    penalty, gamma = _GRID["C"][best[0]], _GRID["gamma"][best[1]]
    machine = _solve(np.exp(-gamma * distances), familiar, penalty)
    slope, level = _platt(decisions[best], familiar)
    return Svm(
        penalty=penalty,
        gamma=gamma,
        vectors=rows[machine.support_].tolist(),
        coefficients=(slope * machine.dual_coef_[0]).tolist(),
        intercept=float(slope * machine.intercept_[0] + level),
    )


def _held_out(kernel: Floats, familiar: Floats, folds: Sequence[tuple[Ints, Ints]]) -> Floats:
    """By (penalty, person), the decision of a machine that has not seen them.

    The machines share one `kernel`. In scikit-learn's own search, each spends most of its time on another.
    """
    decisions = np.empty((len(_GRID["C"]), len(familiar)))
    for known, test in folds:
        among, across = kernel[np.ix_(known, known)], kernel[np.ix_(known, test)]
        for found, penalty in zip(decisions, _GRID["C"], strict=True):
            machine = _solve(among, familiar[known], penalty)
            found[test] = machine.dual_coef_[0] @ across[machine.support_] + machine.intercept_[0]
    return decisions


def _solve(kernel: Floats, familiar: Floats, penalty: float) -> Any:
    from sklearn import config_context
    from sklearn.svm import SVC

    # Where locals are few, an unweighted machine calls everyone a visitor, and its ranking is arbitrary.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(kernel, familiar)


def _distances(rows: Floats, others: Floats) -> Floats:
    """Squared, by (row, other)."""
    return (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T


def _platt(decisions: Floats, familiar: Floats) -> tuple[float, float]:
    """The slope and level that turn decisions, made out of sample, into log-odds.

    Decisions are standardised first: with few examples the search may pick a nearly flat machine.
    """
    middle, spread = decisions.mean(), max(decisions.std(), _LEAST_SPREAD)
    rows = np.column_stack([(decisions - middle) / spread, np.ones(len(decisions))])
    slope, level = regress(rows, familiar, mean=np.array([1.0, 0.0]), spread=np.full(2, 2.0))
    # By chance the folds can disagree with the machine, and a negative slope would reverse its ranking.
    slope = max(slope, _LEAST_SLOPE) / spread
    return slope, level - slope * middle


def predict(svm: Svm, rows: Floats) -> Floats:
    """The probability of being familiar. Costs rows × support vectors, in bounded memory."""
    vectors, coefficients = np.array(svm["vectors"]), np.array(svm["coefficients"])
    log_odds = np.empty(len(rows))
    for start in range(0, len(rows), _BLOCK_ROWS):
        distances = _distances(rows[start : start + _BLOCK_ROWS], vectors)
        log_odds[start : start + _BLOCK_ROWS] = np.exp(-svm["gamma"] * distances) @ coefficients
    return sigmoid(log_odds + svm["intercept"])
