"""The paper's SVM ensemble (section 3.4): an RBF kernel, tuned by grid search over three folds."""

from typing import TypedDict

import numpy as np

from byway.ensemble.evidence import Floats
from byway.ensemble.logistic import regress, sigmoid

FOLDS = 3
_GRID = {"C": [0.5, 2.0, 8.0, 32.0, 128.0], "gamma": [0.125, 0.5, 2.0, 8.0]}
_BLOCK_ROWS = 512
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
    from sklearn.model_selection import GridSearchCV, cross_val_predict
    from sklearn.svm import SVC

    rows = np.round(rows * _TRAINING_STEPS) / _TRAINING_STEPS
    machine = GridSearchCV(SVC(), _GRID, cv=FOLDS).fit(rows, familiar).best_estimator_
    # Platt's scaling, on decisions that were made out of sample.
    decisions = cross_val_predict(machine, rows, familiar, cv=FOLDS, method="decision_function")
    with_constant = np.column_stack([decisions, np.ones(len(rows))])
    slope, level = regress(with_constant, familiar, mean=np.array([1.0, 0.0]), spread=np.full(2, 2.0))
    return Svm(
        penalty=machine.C,
        gamma=machine.gamma,
        vectors=machine.support_vectors_.tolist(),
        coefficients=(slope * machine.dual_coef_[0]).tolist(),
        intercept=float(slope * machine.intercept_[0] + level),
    )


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
