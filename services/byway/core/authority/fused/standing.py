"""The company that a city's people kept at its last full score, against which a few can be scored alone."""

from functools import cached_property

import numpy as np

from byway.core.authority.evidence import Evidence, Floats, Ints, Mask, Others, PlaceSums, Visits
from byway.core.authority.fused.company import presence
from byway.core.authority.fused.fused import Scores


class Standing:
    """People are numbered by `who`, which stays the same from one evidence to the next."""

    def __init__(self, evidence: Evidence, scores: Scores) -> None:
        self._who, self._belief = evidence.people["who"].to_numpy(), scores.belief
        self._cells = _Places(evidence.cells, scores.belief)
        self._quarters = _Places(evidence.quarters, scores.own_belief)

    def others(self, few: Ints, size: int, first: Ints, second: Ints) -> Others:
        """All but the `few`, of `size` people. `first` and `second` are the ends of each friendship."""
        position, belief = np.full(size, -1), np.full(size, np.nan)
        position[few], belief[self._who] = np.arange(len(few)), self._belief
        belief[few] = np.nan
        theirs = np.flatnonzero((position >= 0).take(first) | (position >= 0).take(second))
        ends = np.stack([first[theirs], second[theirs]])
        person, friend = position[ends].ravel(), belief[ends[::-1]].ravel()
        known = (person >= 0) & ~np.isnan(friend)
        friends = np.array(
            [np.bincount(person[known], each, len(few)) for each in (friend[known], None)], float
        )
        left_out = position[self._who] >= 0
        return Others(self._cells.without(left_out), self._quarters.without(left_out), friends)


class _Places:
    def __init__(self, visits: Visits, belief: Floats) -> None:
        self._visits, self._belief = visits, belief

    def without(self, left_out: Mask) -> PlaceSums:
        (keys, sums), order = self._whole
        return PlaceSums(
            keys, sums - self._summed(np.flatnonzero(left_out.take(self._visits.person)))[:, order]
        )

    @cached_property
    def _whole(self) -> tuple[PlaceSums, Ints]:
        order = np.argsort(self._visits.keys)
        return PlaceSums(self._visits.keys[order], self._summed(slice(None))[:, order]), order

    @cached_property
    def _presence(self) -> Floats:
        return np.vstack([presence(self._visits, self._belief), np.ones(len(self._belief))])

    def _summed(self, visits: Ints | slice) -> Floats:
        person, place, size = self._visits.person[visits], self._visits.place[visits], len(self._visits.keys)
        return np.array([np.bincount(place, each[person], size) for each in self._presence], np.float64)
