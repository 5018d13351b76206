import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from byway.engine.store.manifests import Superseded
from byway.spot.turns import Turns


def view(stamp):
    return SimpleNamespace(stamp=stamp)


def test_those_who_wait_for_a_turn_share_a_version_that_is_no_older_than_their_own():
    turns, arrived = Turns(), threading.Semaphore(0)

    def ask(stamp):
        arrived.release()
        with turns.of("kyoto").turn(view(stamp), lambda: view(9)) as used:
            return used.stamp

    with ThreadPoolExecutor(3) as pool:
        with turns.of("kyoto").turn(view(1), lambda: view(9)) as first:
            waiting = [pool.submit(ask, stamp) for stamp in (2, 3, 4)]
            assert all(arrived.acquire(timeout=30) for _ in waiting)
            with pytest.raises(TimeoutError):
                waiting[-1].result(timeout=0.3)
        assert [first.stamp, *(each.result() for each in waiting)] == [1, 9, 9, 9]
    assert ask(12) == 12
    with pytest.raises(Superseded), turns.of("kyoto").turn(view(20), lambda: view(20)):
        raise Superseded
    assert ask(13) == 13
