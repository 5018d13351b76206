"""What `forget` says, whom it means, and what later writes say about them."""

import threading
import time

import polars as pl
import pytest

from byway import Client
from byway.engine.bus.log import Outgoing
from byway.errors import InvalidInput, NotFound, Unavailable
from byway.topology import PHOTOS
from byway.v1.records_pb2 import Photo
from tests.system.deployments import on_sqlite
from tests.system.histories import photo

NOTHING = {"photos": 0, "users": 0, "friendships": 0, "labels": 0, "places": 0}
RECORDS = {
    "photos": [photo("ann", 1), photo("ann", 2), photo("bob", 3)],
    "users": [{"user_id": "ann", "location": "Kyoto"}],
    "labels": [{"user_id": "ann", "city": "Kyoto", "familiar": True}],
    "friendships": [
        {"user_id": user, "friend_id": friend} for user, friend in (["ann", "bob"], ["bob", "ann"])
    ],
}


def send_all(client, source):
    return {kind: client.send(kind, records, source) for kind, records in RECORDS.items()}


def counts(client):
    return {row.pop("name"): row for row in client.sources().to_dicts()}


@pytest.fixture
def stored(byway):
    with Client() as client:
        send_all(client, "dresden")
    return byway


@pytest.fixture
def deployed(tmp_path):
    with on_sqlite(tmp_path / "deployed.sqlite", services=["ingest"]) as client:
        yield client


def test_forget_says_what_it_erased_and_is_safe_to_repeat(stored):
    first, second = stored("forget", "ann"), stored("forget", "ann")
    assert (first.code, second.code) == (0, 0)
    assert "Erased ann from the source dresden: 2 photos, 1 profile, 2 friendships and 1 label." in first.err
    assert "nothing was erased. That id was forgotten before" in second.err


def test_a_mistyped_id_fails_and_claims_no_erasure(stored):
    outcome = stored("forget", "anne")
    assert outcome.code == 1
    assert "Found no one with the id anne in any source" in outcome.err
    assert "barred from every source" in outcome.err
    with Client() as client:
        assert counts(client)["dresden"]["photos"] == 3
        assert client.send("photos", [photo("anne")], "later").forgotten == 1


def test_an_unknown_source_is_refused_with_the_nearest(stored):
    outcome = stored("forget", "ann", "--source", "Dresden")
    assert outcome.code == 1
    assert "no source 'Dresden'. Did you mean dresden? The sources are: dresden." in outcome.err


def test_forgetting_in_the_wrong_source_says_where_the_id_is(stored):
    with Client() as client:
        client.send("photos", [photo("cy", 9)], "survey")
    outcome = stored("forget", "ann", "--source", "survey")
    assert outcome.code == 1
    assert "The id is also in dresden, where nothing was erased." in outcome.err


def test_an_import_under_a_new_source_leaves_the_person_out_and_says_so(stored, tmp_path):
    for kind in ("photos", "friendships"):
        pl.DataFrame(RECORDS[kind]).write_csv(tmp_path / f"{kind}.csv")
    stored("forget", "ann")
    stored("sources", "remove", "dresden")
    outcome = stored(
        "import", tmp_path / "photos.csv", "--friends", tmp_path / "friendships.csv", "--no-wait"
    )
    assert "Left out, because the person was forgotten: 2 photos and 2 friendships." in outcome.err
    with Client() as client:
        assert counts(client) == {"default": NOTHING | {"photos": 1}}


def test_an_id_in_several_sources_is_erased_from_one_or_from_all_as_asked(deployed):
    deployed.send("photos", [photo("17", 1)], "a")
    deployed.send("users", [{"user_id": "17", "location": "Lyon"}], "b")
    deployed.send("friendships", [{"user_id": str(n), "friend_id": "17"} for n in range(9)], "c")
    with pytest.raises(InvalidInput, match=r"a, b, c\. Nothing was erased.*all_sources=True"):
        deployed.forget("17")
    one = deployed.forget("17", "a")
    assert (one.erased.to_dicts(), one.spared) == ([{"name": "a"} | NOTHING | {"photos": 1}], ["b", "c"])
    assert deployed.forget("17", "a").repeated
    with pytest.raises(NotFound, match="no source 'd'"):
        deployed.forget("17", "d")
    assert deployed.send("photos", [photo("17", 2)], "d").accepted == 1
    rest = deployed.forget("17", all_sources=True)
    assert rest.erased.select("name", "users", "friendships").rows() == [
        ("b", 1, 0),
        ("c", 0, 9),
        ("d", 0, 0),
    ]
    assert counts(deployed) == {}


def test_receipts_count_the_forgotten_on_every_path_and_the_photos_topic_drops_them(deployed):
    deployed.forget("ann")
    sent = {kind: (each.accepted, each.forgotten) for kind, each in send_all(deployed, "later").items()}
    assert sent == {"photos": (1, 2), "users": (0, 1), "labels": (0, 1), "friendships": (0, 2)}
    [streamed] = deployed.stream_photos([RECORDS["photos"]], "later")
    assert (streamed[1:], streamed.forgotten) == ((1, []), 2)
    messages = (Photo(source="topic", **photo(user, 5)).SerializeToString() for user in ("ann", "cy"))
    deployed.node.bus.publish([Outgoing(PHOTOS, 0, message) for message in messages])
    while "topic" not in counts(deployed):
        time.sleep(0.05)
    assert deployed.stored_photos(["ann", "cy"], "topic")["user_id"].to_list() == ["cy"]


@pytest.mark.parametrize("fault", ["refusing", "frozen"])
def test_writes_are_acknowledged_while_the_barred_set_is_out_of_reach(tmp_path, monkeypatch, fault):
    thaw = threading.Event()

    def unreachable(*_):
        thaw.wait(60 if fault == "frozen" else 0)
        raise Unavailable("MongoDB is out of reach.")

    with Client(data_dir=tmp_path) as client:
        client.forget("ann")
    monkeypatch.setattr("byway.ingest.writes.barred_copy.stored_barred", unreachable)
    with Client(data_dir=tmp_path) as client:
        began = time.monotonic()
        assert [client.send("photos", RECORDS["photos"]).accepted for _ in range(3)] == [3] * 3
        assert time.monotonic() - began < 30
        thaw.set()
        assert counts(client)["default"]["photos"] == 1
