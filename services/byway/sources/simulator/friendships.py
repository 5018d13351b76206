"""Who lists whom: heavy-tailed, partly mutual, and mostly between people of one town."""

import numpy as np
from numpy.random import Generator

from byway.core.arrays.table import distinct
from byway.geo.grid import Floats
from byway.sources.simulator.draws import Ints
from byway.sources.simulator.people import Kind, Photographers, draw_hometowns

_SAME_TOWN = 0.55
_LISTED_BACK = 0.3
# Photographers of one city meet each other, however large the rest of the graph is.
_FELLOW_PHOTOGRAPHER = 0.35
# Those left after this many rounds are pairs of strangers, so that even a complete graph fills up.
_ROUNDS_BY_AFFINITY = 6


class _Circles:
    """Draws people in proportion to their appeal, from someone's own circle or from everyone."""

    def __init__(self, circle: Ints, appeal: Floats) -> None:
        self._circle = circle
        self._members = np.argsort(circle, kind="stable")
        self._ladder = np.cumsum(appeal[self._members])
        self._width = np.bincount(circle, appeal)
        self._floor = np.cumsum(self._width) - self._width

    def draw(self, rng: Generator, person: Ints) -> Ints:
        own, share = self._circle[person], rng.random(len(person))
        near = rng.random(len(person)) < _SAME_TOWN
        height = np.where(near, self._floor[own] + share * self._width[own], share * self._ladder[-1])
        order = np.argsort(height)  # sorted searches stay in the cache
        rung = np.empty(len(person), np.int64)
        rung[order] = self._ladder.searchsorted(height[order])
        return self._members[np.minimum(rung, len(self._members) - 1)]


def draw_friendships(
    rng: Generator, photographers: Photographers, people: int, count: int
) -> tuple[Ints, Ints]:
    """Exactly `count` distinct pairs (person, friend). From one a person up, everyone is in a pair."""
    active = len(photographers.kind)
    others = draw_hometowns(rng, rng.choice(len(Kind), people - active, p=(0.02, 0.08, 0.3, 0.6)))
    hometown = np.concatenate((photographers.hometown, others))
    sociability = rng.lognormal(0, 1.3, people)
    sociability[:active] *= 2 * photographers.photos**0.25
    appeal = sociability**0.7 * np.minimum(1 + rng.pareto(1.6, people), 300)
    everyone, fellows = _Circles(hometown, appeal), _Circles(hometown[:active], appeal[:active])

    pairs = np.empty(0, np.int64)
    if count >= people:
        person = np.arange(people)
        friend = everyone.draw(rng, person)
        friend = np.where(friend == person, (person + 1) % people, friend)
        pairs = np.where(rng.random(people) < 0.5, person * people + friend, friend * people + person)
        pairs = distinct(pairs)
    rounds = 0
    while (missing := count - len(pairs)) > 0:
        rounds += 1
        if rounds <= _ROUNDS_BY_AFFINITY:
            person = np.repeat(np.arange(people), rng.multinomial(missing, sociability / sociability.sum()))
            friend = everyone.draw(rng, person)
            met = np.flatnonzero((person < active) & (rng.random(missing) < _FELLOW_PHOTOGRAPHER))
            friend[met] = fellows.draw(rng, person[met])
            back = rng.random(missing) < _LISTED_BACK
            drawn = np.append(person * people + friend, (friend * people + person)[back])
        else:
            drawn = rng.integers(people * people, size=count)
        fresh = np.setdiff1d(distinct(drawn[drawn % (people + 1) != 0]), pairs, assume_unique=True)
        pairs = np.sort(np.append(pairs, rng.permutation(fresh)[:missing]))
    return pairs // people, pairs % people
