"""The paper's SVM ensemble (section 3.4): an RBF kernel, tuned by grid search over three folds."""

from typing import Any, TypedDict

import numpy as np

from byway.core.authority.evidence import Floats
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
    from sklearn import config_context
    from sklearn.model_selection import GridSearchCV, cross_val_predict
    from sklearn.svm import SVC

    rows = np.round(rows * _TRAINING_STEPS) / _TRAINING_STEPS
    # Where locals are few, an unweighted machine calls everyone a visitor, and its ranking is arbitrary.
    search = GridSearchCV(SVC(class_weight="balanced"), _GRID, scoring=_balanced_accuracy, cv=FOLDS)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        machine = search.fit(rows, familiar).best_estimator_
        decisions = cross_val_predict(machine, rows, familiar, cv=FOLDS, method="decision_function")
    slope, level = _platt(decisions, familiar)
    return Svm(
        penalty=machine.C,
        gamma=machine.gamma,
        vectors=machine.support_vectors_.tolist(),
        coefficients=(slope * machine.dual_coef_[0]).tolist(),
        intercept=float(slope * machine.intercept_[0] + level),
    )


def _balanced_accuracy(machine: Any, rows: Floats, familiar: Floats) -> float:
    """scikit-learn's own spends longer on checking its input than the machine does on its fit."""
    right = machine.predict(rows) == familiar
    return (right[familiar == 0].mean() + right[familiar == 1].mean()) / 2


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
    lengths = (vectors**2).sum(axis=1)
    log_odds = np.empty(len(rows))
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = rows[start : start + _BLOCK_ROWS]
        distances = (block**2).sum(axis=1)[:, None] + lengths - 2 * block @ vectors.T
        log_odds[start : start + _BLOCK_ROWS] = np.exp(-svm["gamma"] * distances) @ coefficients
    return sigmoid(log_odds + svm["intercept"])
