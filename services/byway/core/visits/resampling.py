"""How far a difference between two periods could be chance, given that one person's days go together."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys
from byway.core.visits.visits import Flags, Visits
from byway.geo.grid import Floats

# People are dealt into this many lots by their keys, and the lots are resampled. The cost is then the same
# for any number of people, and the result does not depend on the order of the records.
_LOTS, _ROUNDS = 512, 600
_TAILS = (0.025, 0.975)
# Half a person, added in each period, gives an interval to a group in which no one was seen.
_PRIOR_PEOPLE = 0.5
_GROUPS_AT_ONCE = 2000


class Resampled(NamedTuple):
    """User-days by (period, lot, group). The last group is everywhere else."""

    days: Floats

    @classmethod
    def of(cls, periods: list[Visits], person_keys: Keys, size: int) -> Self:
        lot = (mix(person_keys, 0) % np.uint64(_LOTS)).astype(np.int64)
        days = [np.bincount(lot[each.person] * size + each.group, minlength=_LOTS * size) for each in periods]
        return cls(np.array(days, np.float64).reshape(2, _LOTS, size))

    def share_intervals(self) -> Floats:
        """By (end, group): the 95% interval of the second period's share less the first's."""
        weights, prior = _draws()
        totals = (self.days.sum(axis=2) @ weights.T)[:, :, None]
        ends = []
        for start in range(0, self.days.shape[2], _GROUPS_AT_ONCE):
            part = weights @ self.days[:, :, start : start + _GROUPS_AT_ONCE]
            before, after = (part + prior[:, :, None]) / (totals + prior[:, :, None])
            ends.append(np.quantile(after - before, _TAILS, axis=0))
        return np.hstack(ends)

    def evenness(self, by_chance: float) -> tuple[Floats, Floats, bool]:
        """For each period, over how many equally busy groups its days spread. Then the 95% interval of the
        second's less the first's, and whether they differ beyond `by_chance`.

        That number is the inverse of the chance that two visits by different people are to one group.
        """
        weights = np.vstack([np.ones(_LOTS), _draws()[0]])
        numbers = []
        for days in self.days:
            known, all_days = days[:, :-1], days.sum(axis=1)
            meetings, pairs = known @ known.T, np.outer(all_days, all_days)
            np.fill_diagonal(meetings, 0)
            np.fill_diagonal(pairs, 0)
            met, possible = ((weights @ each * weights).sum(axis=1) for each in (meetings, pairs))
            numbers.append((possible + 1) / (met + 1))
        changes = (numbers[1] - numbers[0])[1:]
        low, high = np.quantile(changes, [by_chance / 2, 1 - by_chance / 2])
        return np.array(numbers)[:, 0], np.quantile(changes, _TAILS), bool(low * high > 0)


def chances(periods: list[Visits], size: int) -> Floats:
    """For each group, how often its share would differ this much between the periods by chance.

    It is the exact binomial test of how its days split, on as many days as they are worth: fewer, where a
    few people made many of them (Rao and Scott's correction).
    """
    from scipy.special import betainc

    days = np.array([np.bincount(each.group, minlength=size) for each in periods], np.float64)
    both = days.sum(axis=0)
    share, scatter = both / max(both.sum(), 1), np.zeros(size)
    for visits in periods:
        firsts = np.flatnonzero(visits.firsts())
        own, all_own = np.diff(firsts, append=len(visits.day)), np.bincount(visits.person)
        group, due = visits.group[firsts], share[visits.group[firsts]] * all_own[visits.person[firsts]]
        # The squares of (own - due) over everyone, those who never came included.
        scatter += np.bincount(group, own * (own - 2 * due), size) + share**2 * (all_own**2).sum()
    before, after = days / (scatter / (both * (1 - share)).clip(1e-9)).clip(1)
    split = days[1].sum() / both.sum()
    tails = betainc(after + 1e-12, before + 1, split), betainc(before + 1e-12, after + 1, 1 - split)
    return (2 * np.minimum(*tails)).clip(0, 1).round(12)


def discoveries(chance: Floats, false_share: float) -> Flags:
    """Benjamini and Hochberg's rule: on average, at most `false_share` of those that it picks are chance."""
    ordered = np.sort(chance)
    passing = ordered[ordered <= false_share * np.arange(1, len(chance) + 1) / max(len(chance), 1)]
    return chance <= passing.max(initial=-1)


def intervals_from_counts(people: Floats, days: Floats, total: Floats) -> Floats:
    """As `share_intervals`, from counts by (period, group) alone. `people` is as many as they are worth."""
    from scipy.special import gammaincinv

    shares, a_person = days / total, (days + 1) / (people + 1) / total
    low, high = (gammaincinv(people + _PRIOR_PEOPLE, tail) for tail in _TAILS)
    down, up = (people - low).clip(0) * a_person, (high - people) * a_person
    change = shares[1] - shares[0]
    return np.array([change - np.hypot(down[1], up[0]), change + np.hypot(up[1], down[0])])


@cache
def _draws() -> tuple[Floats, Floats]:
    """Each round's weights of the lots (the Bayesian bootstrap), and of each period's half person."""
    generator = np.random.default_rng(0)
    return generator.exponential(size=(_ROUNDS, _LOTS)), generator.gamma(_PRIOR_PEOPLE, size=(2, _ROUNDS))
