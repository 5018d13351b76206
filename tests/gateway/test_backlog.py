import random

import pytest

from byway.gateway.backlog import Backlog, Update
from byway.v1 import spot_pb2 as pb


def follow(held, message):
    """As a client would. It must hold just the spots that it is told have changed or gone."""
    for event in message.events:
        new = event.change in (pb.SPOT_CHANGE_SNAPSHOT, pb.SPOT_CHANGE_APPEARED)
        assert new != (event.spot.spot_id in held)
        held[event.spot.spot_id] = event.spot.people
        if event.change == pb.SPOT_CHANGE_GONE:
            del held[event.spot.spot_id]


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_watcher_has_a_short_backlog_and_ends_up_holding_the_same(seed):
    rng, backlog, quick, slow = random.Random(seed), Backlog(with_snapshot=True), {}, {}
    for number in range(300):
        message = pb.WatchSpotsResponse(first=not number, freshness={"token": str(number)})
        for spot in rng.sample("abcdef", 2):
            later = rng.choice([pb.SPOT_CHANGE_GONE, pb.SPOT_CHANGE_CHANGED, pb.SPOT_CHANGE_MAINSTREAM])
            first = pb.SPOT_CHANGE_APPEARED if number else pb.SPOT_CHANGE_SNAPSHOT
            message.events.add(
                change=later if spot in quick else first, spot={"spot_id": spot, "people": number}
            )
        follow(quick, message)
        backlog.add(Update(message))
        assert len(backlog.updates) <= 16
        if number % 50 == 49:
            assert backlog.updates[0].message.first == (number == 49)
            assert backlog.updates[-1].message.freshness.token == str(number)
            while backlog.updates:
                follow(slow, backlog.updates.popleft().message)
            assert slow == quick
