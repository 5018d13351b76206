"""Measures of a score against a 0/1 truth. Higher scores mean 1, and both classes must be present."""

import numpy as np
from sklearn import metrics

from byway.core.authority.evidence import Floats
from byway.core.authority.logistic import logit, sigmoid

_Z_95 = 1.959964
_CALIBRATION_BINS = 10


def auc(scores: Floats, truth: Floats) -> float:
    """The chance that a 1 outranks a 0, with a tie counting half."""
    return float(metrics.roc_auc_score(truth, scores))


def auc_interval(scores: Floats, truth: Floats) -> tuple[float, float]:
    """A 95% interval from DeLong's variance, on the log-odds scale so that it stays within 0 to 1."""
    ones, zeros = scores[truth == 1], scores[truth == 0]
    area, fewest = auc(scores, truth), min(len(ones), len(zeros))
    if area in (0, 1):
        # The variance is 0 here, so take the exact bound for as many independent pairs, all won.
        bound = 0.025 ** (1 / fewest)
        return (bound, 1.0) if area else (0.0, 1 - bound)
    if fewest < 2:
        return 0.0, 1.0
    variance = sum(_share_below(a, b).var(ddof=1) / len(a) for a, b in ((ones, zeros), (zeros, ones)))
    margin = _Z_95 * np.sqrt(variance) / (area * (1 - area))
    low, high = sigmoid(logit(area) + np.array([-margin, margin]))
    return float(low), float(high)


def accuracy(scores: Floats, truth: Floats, threshold: float) -> float:
    return float(np.mean((scores >= threshold) == truth))


def roc_curve(scores: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates at each distinct score, from the origin."""
    false_positives, true_positives, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    return false_positives, true_positives


def precision_recall_curve(scores: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Recall and precision at each distinct score. A score of NaN is never retrieved."""
    scored = ~np.isnan(scores)
    if not truth[scored].any():
        return np.zeros(1), np.zeros(1)
    precision, recall, _ = metrics.precision_recall_curve(truth[scored], scores[scored])
    # scikit-learn starts from the lowest score, and ends with a point at which nothing is retrieved.
    return recall[-2::-1] * truth[scored].sum() / truth.sum(), precision[-2::-1]


def f_measure(precision: Floats | float, recall: Floats | float) -> Floats:
    return 2 * np.multiply(precision, recall) / np.maximum(np.add(precision, recall), np.finfo(float).tiny)


def calibration(probabilities: Floats, truth: Floats) -> tuple[Floats, Floats, float]:
    """The mean prediction and outcome in each occupied tenth, and their gap averaged over people."""
    bins = np.minimum(probabilities * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    counts, predicted, observed = (np.bincount(bins, weights) for weights in (None, probabilities, truth))
    occupied = counts > 0
    error = float(np.abs(predicted - observed).sum() / len(truth))
    return predicted[occupied] / counts[occupied], observed[occupied] / counts[occupied], error


def _share_below(values: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (
        2 * len(others)
    )
