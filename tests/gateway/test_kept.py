import asyncio
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest

from byway.errors import Unavailable
from byway.formats.messages import as_json
from byway.gateway.kept import KeptAnswers
from byway.gateway.shared_calls import SharedCalls, moment
from byway.v1.common_pb2 import Freshness
from byway.v1.spot_pb2 import ListSpotsResponse
from tests.gateway.town import CITY
from tests.spot.towns import LOCALS, TOWN, shots

FIELDS = {"city": "testville"}


def names(answer):
    return {spot["name"] for spot in answer.json()["spots"]}


@pytest.mark.parametrize("path", ["api/cities", f"{CITY}/spots", f"{CITY}/topics?limit=8"])
def test_a_browser_revalidates_by_etag_and_a_shared_cache_may_keep_nothing(web, path):
    first = web.get(path)
    assert first.headers["cache-control"] == "private, no-cache"
    again = web.get(path, headers={"If-None-Match": f'"other", {first.headers["etag"]}'})
    assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", first.headers["etag"])
    plain = web.get(path, headers={"If-None-Match": '"other"', "Accept-Encoding": "identity"})
    assert (plain.json(), plain.headers.get("content-encoding")) == (first.json(), None)


def test_the_very_next_request_has_a_write_a_hiding_and_a_forgetting(web, town, newcomers):
    def asked():
        polled = web.get(f"{CITY}/topics?limit=8").json()["freshness"]
        answer = web.get(f"{CITY}/spots", headers={"If-None-Match": etags[-1]})
        assert (answer.status_code, answer.json()["freshness"]) == (200, polled)
        etags.append(answer.headers["etag"])
        return names(answer)

    etags = [web.get(f"{CITY}/spots").headers["etag"]]
    newcomers(shots([*LOCALS[:4], "someone brief"], 0, -7000, title="Far Orchard"))
    assert "Far Orchard" in asked()
    for hidden in (True, False):
        town.curate(TOWN.id, "Far Orchard", hidden=hidden)
        assert ("Far Orchard" in asked()) != hidden
    town.forget("someone brief")
    assert "Far Orchard" not in asked()


def test_headers_without_end_are_refused(site):
    address = urlsplit(site)
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nCookie: ".ljust((64 << 10) + 1, b"x"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


class Service:
    """Stands in for the spot service, and counts what it is asked."""

    def __init__(self):
        self.now, self.lists, self.checks, self.error = Freshness(version="1", token="1"), 0, 0, None

    def freshness(self, city, method):
        self.checks += 1
        if self.error:
            raise self.error
        return self.now

    def list_spots(self, fields):
        self.lists += 1
        return ListSpotsResponse(note=fields.get("topic", self.now.version), freshness=self.now)


def test_requests_share_one_answer_and_one_check_but_freshness_is_always_new():
    service = Service()
    kept = KeptAnswers(service)

    async def many():
        replies = await asyncio.gather(*(kept.answer(service.list_spots, FIELDS) for _ in range(50)))
        [body] = {reply.body for reply in replies}
        return body

    async def run():
        await many()
        lists = service.lists
        service.now = Freshness(version="1", token="2", stale=True)
        assert json.loads(await many())["freshness"] == as_json(service.now)
        assert service.lists == lists <= 2
        assert service.checks < 25
        service.now = Freshness(version="2", token="3")
        assert b'"note":"2"' in await many()
        # The second check may end just between an answer and its being kept.
        assert lists < service.lists <= lists + 2
        service.error = Unavailable("It is down.")
        with pytest.raises(Unavailable):
            await kept.answer(service.list_spots, FIELDS)

    asyncio.run(run())


def test_only_so_many_bytes_are_kept():
    service = Service()
    kept = KeptAnswers(service, most_bytes=100_000)

    async def asks_again(topic):
        before = service.lists
        await kept.answer(service.list_spots, FIELDS | {"topic": topic})
        return service.lists > before

    async def run():
        topics = [letter * 5000 for letter in "abcdefghij"]
        assert all([await asks_again(topic) for topic in (*topics, "z" * 50_000, "z" * 50_000)])
        assert [await asks_again(topics[-1]), await asks_again(topics[0])] == [False, True]

    asyncio.run(run())


@pytest.mark.parametrize("stuck", [False, True])
def test_no_one_is_given_the_result_of_a_call_that_began_before_they_came(stuck):
    calls, release = SharedCalls("test", 2, 0.01 if stuck else 30), threading.Event()

    async def run():
        early = asyncio.create_task(calls.result("key", lambda: release.wait(30) and "old", moment()))
        await asyncio.sleep(0)
        late = asyncio.create_task(calls.result("key", lambda: "new", moment()))
        await asyncio.sleep(0)
        if not stuck:
            release.set()
        assert await late == "new"
        assert early.done() != stuck
        release.set()
        assert await early == "old"

    asyncio.run(run())
