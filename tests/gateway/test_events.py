import json
from contextlib import ExitStack
from unittest.mock import patch

import httpx

from byway.gateway.remote_questions import RemoteQuestions
from tests.deploy.waiting import eventually
from tests.gateway.town import CITY, gateway
from tests.spot.towns import TOWN, shots

STRANGERS = [f"stranger{number}" for number in range(6)]


def messages(answer):
    return (json.loads(line[6:]) for line in answer.iter_lines() if line.startswith("data: "))


def test_a_stream_starts_with_the_list_unless_told_not_to(web):
    listed = web.get(f"{CITY}/spots?topic=maples").json()["spots"]
    with web.stream("GET", f"{CITY}/events?topic=maples") as answer:
        assert answer.headers["content-type"].startswith("text/event-stream")
        assert [event["spot"] for event in next(messages(answer))["events"]] == listed
    with web.stream("GET", f"{CITY}/events?snapshot=false") as answer:
        first = next(messages(answer))
        assert (first["first"], first["events"]) == (True, [])


def test_a_watcher_hears_of_a_place_only_at_its_fifth_person(web, town, newcomers):
    with web.stream("GET", f"{CITY}/events?snapshot=false") as answer:
        news = messages(answer)
        next(news)
        for people in (STRANGERS[:4], STRANGERS[:5]):
            newcomers(shots(people, 0, 5000))
            town.wait(settled=True)
        spots = (event["spot"] for message in news for event in message["events"])
        spot = next(spot for spot in spots if spot["lat"] > 48.04)
    assert spot["people"] in (5, 6, 7)
    assert spot["obscurity"] == round(spot["obscurity"], 2)


def test_watchers_are_limited_and_one_who_leaves_frees_a_place(town):
    with (
        gateway(town, max_watchers=2) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as web,
        ExitStack() as stack,
    ):

        def watch():
            return stack.enter_context(web.stream("GET", f"{CITY}/events"))

        first, second, third = watch(), watch(), watch()
        assert [each.status_code for each in (first, second, third)] == [200, 200, 429]
        assert b"BYWAY_MAX_WATCHERS" in third.read()
        assert web.get(f"{CITY}/spots").status_code == 200
        first.close()
        eventually(lambda: watch().status_code == 200)


def test_watchers_share_a_stream_and_a_late_one_starts_from_the_list_as_it_is(town, newcomers):
    def pond(spots):
        return next(spot for spot in spots if spot["name"] == "Koi Pond")

    with (
        patch.object(RemoteQuestions, "watch", autospec=True, side_effect=RemoteQuestions.watch) as opened,
        gateway(town) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as web,
        ExitStack() as stack,
    ):

        def watch():
            news = messages(stack.enter_context(web.stream("GET", f"{CITY}/events")))
            return news, next(news)

        early = [watch() for _ in range(20)]
        assert opened.call_count == 1
        assert all(first == early[0][1] for _, first in early)
        newcomers(shots(STRANGERS[:1], 260, 2000, "2010-05-05T12:00"))
        _, late = watch()
        listed = web.get(f"{CITY}/spots").json()
        assert [event["spot"] for event in late["events"]] == listed["spots"]
        assert late["freshness"] == listed["freshness"] != early[0][1]["freshness"]
        town.curate(TOWN.id, "Koi Pond", hidden=True)
        stack.callback(town.curate, TOWN.id, "Koi Pond", hidden=False)
        gone = "SPOT_CHANGE_GONE", pond(listed["spots"])["spot_id"]
        for news, _ in early:
            assert gone in (
                (e["change"], e["spot"]["spot_id"]) for message in news for e in message["events"]
            )
