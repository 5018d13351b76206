"""The fits inside `fused`, against slow and obvious references."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from byway.core.authority.fused import rhythms
from byway.core.authority.fused.mixture import fit_shares
from byway.core.authority.logistic import regress, regress_unseen, sigmoid


def test_the_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 3))
    outcome = (rng.random(200) < sigmoid(rows @ [2, -1, 0])).astype(float)
    reference = LogisticRegression(alpha=1 / (0.3 * 2**2), fit_intercept=False, tol=1e-10).fit(rows, outcome)
    found = regress(rows, outcome, mean=np.zeros(3), spread=np.full(3, 2.0), trust=0.3)
    assert found == pytest.approx(reference.coef_[0], abs=1e-5)


def test_weights_are_recovered_from_noisy_clues_with_no_outcome_seen():
    rng = np.random.default_rng(0)
    rows, weights = np.column_stack([np.ones(20_000), rng.normal(size=(20_000, 2))]), [-1, 1.5, 0]
    local = rng.random(len(rows)) < sigmoid(rows @ weights)
    # For unit normals around -1 and 1, the log likelihood ratio is twice the value.
    clues = 2 * rng.normal(2 * local - 1)
    found = regress_unseen(rows, clues, mean=np.zeros(3), spread=np.full(3, 3.0))
    assert found == pytest.approx(weights, abs=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_a_mixtures_shares_match_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    centres, expected = np.linspace(-3, 3, 9), rng.dirichlet(np.full(9, 5))
    logs = -0.5 * (rng.normal(1, 1.5, (300, 1)) - centres) ** 2
    values, spread = np.column_stack([centres, centres**2, centres > 0]), np.array([1, 0.3, 2])

    def shares(weights):
        return softmax(np.log(expected) + values @ weights)

    def loss(weights):
        return -np.log(np.exp(logs) @ shares(weights)).sum() + 0.5 * np.sum((weights / spread) ** 2)

    found = fit_shares(logs, expected, list(zip(values.T, spread, strict=True)))
    assert found == pytest.approx(shares(minimize(loss, np.zeros(3)).x), abs=1e-4)


@pytest.mark.parametrize("kind", [100, 127, 151, 179])
def test_the_chance_of_a_silence_matches_people_simulated_day_by_day(kind):
    rng, kinds, size = np.random.default_rng(kind), rhythms._kinds(), 40_000
    about, active, silent = np.ones((3, size), bool)
    shares = []
    for _ in range(60):
        active &= rng.random(size) > 1 / kinds.lifetime[kind]
        about ^= rng.random(size) < np.where(about, 1 / kinds.stay[kind], 1 / kinds.away[kind])
        silent &= ~(active & about & (rng.random(size) < sigmoid(kinds.eagerness[kind])))
        shares.append(silent.mean())
    assert kinds.silent_for(np.arange(1, 61))[:, kind] == pytest.approx(shares, abs=0.01)
