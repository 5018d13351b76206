import numpy as np
import pytest
from scipy.stats import norm
from sklearn.calibration import calibration_curve

from byway.core.authority.published.dwe import best_threshold
from byway.core.evaluation import metrics


@pytest.fixture(params=range(3))
def tied(request):
    rng = np.random.default_rng(request.param)
    truth = (rng.random(300) < 0.3).astype(float)
    return rng.poisson(2 + 2 * truth).astype(float), truth


def test_auc_and_the_area_under_the_roc_curve_are_the_share_of_pairs_won(tied):
    scores, truth = tied
    won = np.mean(np.sign(scores[truth == 1, None] - scores[truth == 0]) + 1) / 2
    assert metrics.auc(scores, truth) == pytest.approx(won)
    assert np.trapezoid(*reversed(metrics.roc_curve(scores, truth))) == pytest.approx(won)


def test_what_has_no_score_is_never_retrieved_but_still_counts_against_recall():
    scores, truth = np.array([3, 2, 2, 1, np.nan, np.nan]), np.array([1.0, 0, 1, 0, 1, 1])
    recall, precision = metrics.precision_recall_curve(scores, truth)
    assert recall == pytest.approx([1 / 4, 2 / 4, 2 / 4])
    assert precision == pytest.approx([1, 2 / 3, 2 / 4])
    assert not np.any(metrics.precision_recall_curve(scores, np.isnan(scores) * 1.0))


def test_the_best_threshold_is_as_accurate_as_any(tied):
    scores, truth = tied
    best = max(metrics.accuracy(scores, truth, threshold) for threshold in [*scores, np.inf])
    assert metrics.accuracy(scores, truth, best_threshold(scores, truth)) == best


def test_the_interval_holds_the_true_auc_about_95_times_in_100():
    rng = np.random.default_rng(0)
    truth, true_auc = np.repeat([1.0, 0], [40, 100]), norm.cdf(1.5 / np.sqrt(2))
    intervals = [metrics.auc_interval(rng.normal(1.5 * truth), truth) for _ in range(1000)]
    assert np.mean([low <= true_auc <= high for low, high in intervals]) == pytest.approx(0.95, abs=0.02)


def test_a_perfect_ranking_of_few_people_still_has_a_wide_interval():
    truth = np.array([0.0, 0, 0, 1, 1, 1])
    low, high = metrics.auc_interval(np.arange(6.0), truth)
    assert low < 0.5 and high == 1


def test_calibration_matches_scikit_learn_and_measures_the_gap():
    rng = np.random.default_rng(0)
    chance = rng.random(20_000)
    truth = (rng.random(len(chance)) < chance).astype(float)
    predicted, observed, error = metrics.calibration(chance, truth)
    assert np.array([observed, predicted]) == pytest.approx(
        np.array(calibration_curve(truth, chance, n_bins=10, strategy="uniform"))
    )
    assert error < 0.02
    assert metrics.calibration(chance / 2, truth)[2] == pytest.approx(0.25, abs=0.01)
