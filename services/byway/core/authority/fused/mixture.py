"""How common each kind of person is in a city, from how well each kind explains each person."""

from collections.abc import Sequence

import numpy as np

from byway.core.authority.evidence import Floats, Mask
from byway.core.authority.logistic import most_probable

# A trait's value for each kind, and the standard deviation of the belief that it has no effect.
Trait = tuple[Floats | Mask, float]


def fit_shares(log_likelihoods: Floats, expected: Floats, traits: Sequence[Trait]) -> Floats:
    """Each kind's share, from (people, kinds) log likelihoods and no labels.

    The shares start as `expected`, and each trait tilts them by a factor of exp(weight × value). So a few
    weights set many shares, and a town of twenty people stays close to what was expected.
    """
    values = np.column_stack([each for each, _ in traits]).astype(np.float64)
    spread = np.array([each for _, each in traits])
    likelihoods, people = _scaled(log_likelihoods), len(log_likelihoods)

    def shares(weights: Floats) -> Floats:
        tilted = _scaled(np.log(expected) + values @ weights)
        return tilted / tilted.sum()

    def misfit(weights: Floats) -> float:
        with np.errstate(divide="ignore"):
            return -float(np.log(likelihoods @ shares(weights)).sum())

    def slopes(weights: Floats) -> tuple[Floats, Floats]:
        share = shares(weights)
        centred = values - share @ values
        total = likelihoods @ share
        seen = share * ((1 / total) @ likelihoods)
        own = likelihoods @ (share[:, None] * centred) / total[:, None]
        return -seen @ centred, (centred.T * (people * share - seen)) @ centred + own.T @ own

    return shares(most_probable(misfit, slopes, np.zeros(len(spread)), spread))


def log_ratios(log_likelihoods: Floats, locals_: Floats, visitors: Floats) -> Floats:
    """For each person, how much better locals explain them than visitors do, given each one's shares."""
    mixes = np.column_stack([locals_ / locals_.sum(), visitors / visitors.sum()])
    as_local, as_visitor = (_scaled(log_likelihoods) @ mixes).T
    return np.log(as_local / as_visitor)


def within(groups: Mask, weights: Floats, share: float) -> Floats:
    """`weights`, scaled so that those in `groups` sum to `share` and the others to the rest."""
    return weights * np.where(groups, share / weights[groups].sum(), (1 - share) / weights[~groups].sum())


def _scaled(logs: Floats) -> Floats:
    return np.exp(logs - logs.max(axis=-1, keepdims=True))
