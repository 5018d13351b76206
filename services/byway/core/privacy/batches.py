"""A reader's figures count a place's people in whole batches, in the order in which they first came.

The latest one or two wait until their batch is full, so a figure changes only after several people have.
Nothing here is secret: it is stored with the results, and `Gate` adds the noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from byway.core.arrays.table import Keys, Rows, order_of
from byway.core.arrays.tally import Indices, RunningSums, Tally, padded, pair_keys
from byway.core.privacy.floors import Floors
from byway.core.spots.photos import Photos
from byway.core.spots.scoring.obscurity import Crowds, Floats, sides
from byway.core.visits.visits import numbered_pairs

Flags = NDArray[np.bool_]
_NEVER = np.iinfo(np.int64).max
_BATCH_SUMS = ("batch_people", "batch_key", "batch_support", "batch_voices")


class Totals(NamedTuple):
    """By group, sums over its people."""

    support: Floats
    voices: Floats
    sides: Floats
    batches: dict[str, Floats]  # over those in whole batches: the `batch_` columns that `Gate.wholes` takes


def whole_batches(people: Indices, floors: Floors) -> Rows:
    """How many of so many people count: those whom a spot needs, and then `floors.figure` at a time."""
    return people - np.maximum(people - floors.spot, 0) % floors.figure


def tickets(person_keys: Keys) -> Rows:
    """A number for each person. Its sum over a group, the cell key, is the same for the same people."""
    return (person_keys >> np.uint64(32)).astype(np.int64)


def batch_sides(sums: Floats) -> dict[str, Floats]:
    """From groups' totals of `sides`: how many have an authority, and as how many people and locals."""
    scored = sums[:, :2].sum(axis=1).round()
    crowds = Crowds.of(scored, sums)
    return {"batch_scored": scored, "batch_weight": crowds.scored, "batch_locals": crowds.locals}


def turns(groups: Indices, first_s: Indices, person_keys: Keys) -> Rows:
    """For visits, one for each group and person: how many came to the group before."""
    order = order_of(groups, first_s, person_keys)
    found = np.empty(len(order), np.int64)
    found[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return found


def in_whole_batches(groups: Indices, photos: Photos, rows: Rows, floors: Floors) -> Flags:
    """For the photo `rows`, each in one of `groups`: whether its person is in a whole batch there."""
    group, person, visit = numbered_pairs(groups, photos.table["person"][rows])
    first_s = np.full(len(group), _NEVER)
    np.minimum.at(first_s, visit, photos.table["local_s"][rows])
    turn = turns(group, first_s, photos.people["key"][person])
    return (turn < whole_batches(np.bincount(group), floors)[group])[visit]


class BatchedTally(Tally):
    """A tally that also knows each visit's turn. Later arrivals queue behind, whatever their dates."""

    def __init__(self, floors: Floors) -> None:
        super().__init__()
        self._floors = floors
        self._turns, self._arrived = np.zeros(0, np.int32), np.zeros(0, np.int64)
        self._sums = RunningSums()

    def queue(self, groups: Indices, people: Indices, times: Indices, person_keys: Keys) -> None:
        """Gives turns to the new visits among the photos just added. `person_keys` is by person."""
        rows, known = self._pairs.find(pair_keys(groups, people)), len(self._turns)
        first_s = np.full(len(self._pairs) - known, _NEVER)
        np.minimum.at(first_s, rows[rows >= known] - known, times[rows >= known])
        group, arrived = self._pairs["group"][known:], padded(self._arrived, len(self.people))
        behind = turns(group, first_s, person_keys[self._pairs["person"][known:]])
        self._turns = np.concatenate([self._turns, arrived[group] + behind], dtype=np.int32)
        self._arrived = arrived + np.bincount(group, minlength=len(arrived))

    def totals(
        self, authority: Floats, support: Floats, voice: Floats, person_keys: Keys, hasty: bool = False
    ) -> Totals:
        """An authority of NaN is none. If `hasty`, only what has changed is summed again."""
        pairs, size = self._pairs, len(self.people)
        each = np.column_stack(
            [np.ones(len(support)), tickets(person_keys), support, voice, sides(authority, support)]
        )
        # Each group is summed in three parts: those who have left, who wait, and who count.
        parts = 3 * pairs["group"] + (pairs["photos"] > 0) * (np.int8(1) + self._counted())
        sums = (self._sums.again if hasty else self._sums.afresh)(parts, pairs["person"], each, 3 * size)
        counted, everyone = sums[2::3], sums[1::3] + sums[2::3]
        batches = dict(zip(_BATCH_SUMS, counted[:, :4].T, strict=True)) | batch_sides(counted[:, 4:])
        return Totals(everyone[:, 2].round(6), everyone[:, 3].round(6), everyone[:, 4:], batches)

    def _counted(self) -> Flags:
        # Those who have left keep their turns, which must not leave too few.
        floors, left = self._floors, self._arrived - self.people
        whole = whole_batches(self._arrived, floors)
        counted = np.where(whole - left < floors.spot, self._arrived, whole).astype(np.int32)
        return self._turns < counted.take(self._pairs["group"])
