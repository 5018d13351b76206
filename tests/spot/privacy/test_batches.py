from types import SimpleNamespace

import numpy as np
import pytest

from byway.core.privacy.batches import BatchedTally, in_whole_batches
from byway.core.privacy.floors import Floors


def slowly_counted(groups, people, times, keys, floors):
    counted = set()
    for group in set(groups):
        first_s = {
            person: times[(groups == group) & (people == person)].min() for person in people[groups == group]
        }
        queue = sorted(first_s, key=lambda person: (first_s[person], keys[person]))
        while len(queue) > floors.spot and (len(queue) - floors.spot) % floors.figure:
            queue.pop()
        counted |= {(group, person) for person in queue}
    return counted


def tallied(tally, groups, people, times, keys):
    tally.add(groups, people, 1)
    tally.queue(groups, people, times, keys)
    return tally


@pytest.mark.parametrize("floors", [Floors(), Floors(10, 4), Floors(1, 1)])
def test_the_earliest_people_count_in_whole_batches(floors):
    random = np.random.default_rng(3)
    groups, people, times = (random.integers(size, size=600) for size in (40, 30, 9))
    keys, authority = random.integers(2**63, size=30).astype(np.uint64), random.random(30)
    tally, expected = (
        tallied(BatchedTally(floors), groups, people, times, keys),
        slowly_counted(groups, people, times, keys, floors),
    )
    photos = SimpleNamespace(table={"person": people, "local_s": times}, people={"key": keys})
    counts = in_whole_batches(groups, photos, np.arange(600), floors)
    assert set(zip(groups[counts], people[counts], strict=True)) == expected
    sums = [sum(authority[person] for group, person in expected if group == each) for each in range(40)]
    assert tally.totals(authority, *np.ones((2, 30)), keys).batches["batch_locals"] == pytest.approx(sums)


def test_between_fits_a_newcomer_waits_whatever_their_date_and_leavers_leave_enough():
    keys, here = np.arange(10, dtype=np.uint64), np.zeros(10, np.int64)
    tally = tallied(BatchedTally(Floors()), here[:8], np.arange(8), np.arange(8), keys)
    tallied(tally, here[:2], np.array([8, 9]), np.array([-5, -6]), keys)
    # Each person's support is a bit of its own, so the sum says who counts.
    counted = tally.totals(np.ones(10), 2.0 ** np.arange(10), np.ones(10), keys).batches["batch_support"]
    assert counted.tolist() == [0b0011111111]
    tally.add(here[:4], np.arange(4), -1)
    assert tally.totals(*np.ones((3, 10)), keys).batches["batch_people"].tolist() == [6]
