import logging
import traceback

import pytest

from byway.errors import BywayError, InvalidInput, Unauthenticated, Unavailable
from byway.sources.flickr.api import ATTEMPTS, BudgetSpent
from tests.sources.flickr.server import KEY, NOW, failure

PASSING = [
    *map(failure, (0, 10, 105, "201")),
    (429, "Slow down", {}),
    (502, "<html>Bad gateway</html>", {}),
    (200, '{"person": {"loca', {}),
    (200, '{"stat": "ok"}', {}),
    (None, "", {}),
]


def ask(flickr):
    return flickr.call("people.getInfo", "person", {"user_id": "1@N01"})


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_after_longer_and_longer_waits(server, flickr, clock, fault):
    server.homes["1@N01"] = "Kyoto"
    server.faults += [fault] * 3
    assert ask(flickr()) == {"location": {"_content": "Kyoto"}}
    assert clock.now - NOW == 2 + 4 + 8


def test_a_request_to_wait_is_honoured(server, flickr, clock):
    server.faults.append((429, "", {"Retry-After": "120"}))
    ask(flickr())
    assert clock.now - NOW == 120


def test_calls_are_a_second_apart(flickr, clock):
    api = flickr()
    for _ in range(11):
        ask(api)
    assert clock.now - NOW == 10


def test_retries_count_against_the_budget(server, flickr):
    server.faults += [failure(105)] * 5
    with pytest.raises(BudgetSpent):
        ask(flickr(budget=3))
    assert len(server.queries) == 3


def test_an_outage_ends_in_one_message(server, flickr):
    server.faults += [(503, "", {})] * 99
    with pytest.raises(Unavailable, match="HTTP 503"):
        ask(flickr())
    assert len(server.queries) == ATTEMPTS


def test_a_bad_key_is_not_retried(server, flickr):
    with pytest.raises(Unauthenticated, match="BYWAY_FLICKR_KEY"):
        ask(flickr(key="wrong"))
    assert len(server.queries) == 1


def test_a_redirect_does_not_carry_the_key_away(server, flickr):
    server.faults.append((302, "", {"Location": f"{server.url}?api_key={KEY}"}))
    with pytest.raises(InvalidInput, match="HTTP 302"):
        ask(flickr())
    assert len(server.queries) == 1


@pytest.mark.parametrize(
    "fault", [failure(99, f"No rights for {KEY}"), (404, KEY, {}), (500, KEY, {}), (None, "", {})]
)
def test_the_key_reaches_no_log_and_no_error(server, flickr, caplog, fault):
    caplog.set_level(logging.DEBUG)
    server.faults += [fault] * ATTEMPTS
    with pytest.raises(BywayError) as raised:
        ask(flickr())
    assert caplog.text
    assert KEY not in caplog.text + "".join(traceback.format_exception(raised.value))
