from contextlib import ExitStack, closing

import httpx
import pytest

from byway.errors import InvalidInput, OverLimit
from byway.v1.ensemble_pb2 import ListUsersRequest
from byway.v1.ingest_pb2 import SendColumnsRequest, SendPhotosRequest
from byway.v1.records_pb2 import Column, Photo
from byway.v1.spot_pb2 import ListSpotsRequest
from tests.deploy.waiting import eventually

OVER_A_LIMIT = {
    "message": ("IngestService/SendPhotos", SendPhotosRequest(photos=[Photo(title="x" * (16 << 20))])),
    "batch": (
        "IngestService/SendColumns",
        SendColumnsRequest(kind="users", columns=[Column(name="user_id", texts=["ann"] * 200_001)]),
    ),
    "people": ("EnsembleService/ListUsers", ListUsersRequest(city="Kyoto", page_size=1001)),
    "spots": ("SpotService/ListSpots", ListSpotsRequest(city="Kyoto", limit=5001)),
    "topic": ("SpotService/ListSpots", ListSpotsRequest(city="Kyoto", topic="maple " * 13)),
}


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("message", "16777216"),
        ("batch", "200,000"),
        ("people", "1,000"),
        ("spots", "5,000"),
        ("topic", "12 words"),
    ],
)
def test_a_request_past_a_limit_is_told_the_limit(admin, kyoto, name, limit):
    with pytest.raises((InvalidInput, OverLimit), match=limit):
        admin.call(*OVER_A_LIMIT[name])


def test_watchers_past_the_limit_are_refused_and_starve_nobody(connect, kyoto):
    def watch():
        try:
            return next(streams.enter_context(closing(reader.watch("Kyoto", level=0)))).first
        except OverLimit:
            return False

    with connect("reader") as reader, ExitStack() as streams:
        assert [watch() for _ in range(65)] == [True] * 64 + [False]
        assert reader.spots("Kyoto").height
        streams.close()
        eventually(watch)


def test_a_watcher_that_leaves_is_no_failure_of_the_server(production, connect, kyoto):
    def metrics():
        return httpx.get(f"http://{production.address('gateway', 7490)}/metrics", trust_env=False).text

    with connect("reader") as reader, closing(reader.watch("Kyoto")) as updates:
        next(updates)
    eventually(lambda: "byway_watchers 0.0" in metrics())
    assert 'code="UNAVAILABLE",method="WatchSpots"' not in metrics()
