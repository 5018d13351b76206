"""The contract of `Store`, on MongoDB and on SQLite."""

import secrets
from contextlib import closing

import pytest

from byway.engine.node import describe_store
from byway.engine.sqlite import Database, SqliteStore
from byway.engine.store.documents import Changes, Fenced
from byway.engine.store.mongo_store import MongoStore
from byway.errors import InvalidInput, Unavailable
from deploy.local.process import LOOPBACK, Ports


@pytest.fixture(params=["sqlite", "mongo"])
def reopen(request, tmp_path):
    if request.param == "sqlite":
        return lambda: closing(SqliteStore(Database(tmp_path / "db")))
    uri, name = request.getfixturevalue("mongo").uri, f"test_{secrets.token_hex(4)}"
    return lambda: closing(MongoStore(uri, name))


@pytest.fixture
def store(reopen):
    with reopen() as opened:
        yield opened


def writing(*documents, deleting=()):
    changes = Changes()
    changes.put("w.things", documents)
    changes.delete("w.things", deleting)
    return changes


def test_a_commit_is_there_for_the_next_owner(reopen):
    thing = {"_id": "a", "data": b"\0\xff", "nested": {"list": [1, 2.5, None, "紅葉"]}, "large": 1 << 62}
    with reopen() as store:
        store.commit("w", store.claim("w", 0) | {"offset": 7}, writing(thing))
    with reopen() as store:
        assert store.claim("w", 0) == {"_id": "0", "epoch": 2, "offset": 7}
        assert store.get("w.things", ["a", "absent"]) == [thing]


@pytest.mark.parametrize("changes", [Changes(), writing({"_id": "late"}, deleting=["kept"])])
def test_a_worker_that_lost_its_shard_writes_nothing(store, changes):
    old, new = store.claim("w", 0), store.claim("w", 0)
    store.commit("w", new | {"offset": 2}, writing({"_id": "kept"}))
    with pytest.raises(Fenced):
        store.commit("w", old | {"offset": 9}, changes)
    assert store.get("w.things", ["kept", "late"]) == [{"_id": "kept"}]
    assert store.get("w.heads", ["0"])[0]["offset"] == 2


def test_a_claim_fences_only_its_own_shard_and_worker(store):
    head = store.claim("w", 0)
    store.claim("w", 1), store.claim("other", 0)
    store.commit("w", head, writing({"_id": "a"}))
    assert len(store.get("w.things", ["a"])) == 1


def test_a_commit_that_fails_half_way_leaves_nothing(store):
    head = store.claim("w", 0)
    changes = writing({"_id": "good"})
    changes.put("w.others", [{"_id": "bad", "value": object()}])
    with pytest.raises(Exception, match="cannot encode"):
        store.commit("w", head | {"offset": 1}, changes)
    assert store.get("w.things", ["good"]) == []
    assert "offset" not in store.get("w.heads", ["0"])[0]


def test_puts_replace_and_come_after_deletes(store):
    head = store.claim("w", 0)
    store.commit("w", head, writing({"_id": "a", "old": 1}, {"_id": "b"}))
    store.commit("w", head, writing({"_id": "a", "new": 2}, deleting=["a", "b", "absent"]))
    assert store.get("w.things", ["a", "b"]) == [{"_id": "a", "new": 2}]


def test_documents_are_found_by_group_and_version(store):
    store.stage("w.things", [{"_id": f"{g}{v}", "group": g, "version": v} for g in "xy" for v in (1, 2, 3)])
    assert sorted(each["_id"] for each in store.find("w.things", "x", after=1)) == ["x2", "x3"]
    assert sorted(store.ids("w.things", "y")) == ["y1", "y2", "y3"]
    assert store.find("w.absent", "x") == store.ids("w.things", "z") == []


def test_an_id_is_text_and_never_a_query(store):
    ids = ["$ne", "a'; --", '{"$gt": ""}', "%"]
    store.stage("w.things", [{"_id": each, "group": each} for each in ids])
    for each in ids:
        assert (
            [found["_id"] for found in store.get("w.things", [each])] == store.ids("w.things", each) == [each]
        )


def test_the_first_description_of_a_store_stands(store):
    assert describe_store(store, partitions=3) == describe_store(store, partitions=5)
    assert store.ensure("meta", {"_id": "store", "partitions": 9})["partitions"] == 3


def test_a_newer_format_is_refused_untouched(store):
    store.stage("meta", [{"_id": "store", "format": 99}])
    with pytest.raises(InvalidInput, match="format 99"):
        describe_store(store, partitions=1)
    assert store.get("meta", ["store"]) == [{"_id": "store", "format": 99}]


def test_an_absent_mongodb_is_unavailable_and_its_password_unsaid():
    ports = Ports()
    with closing(MongoStore(f"mongodb://me:hunter2@{LOOPBACK}:{ports.take()}", "byway")) as store:
        with pytest.raises(Unavailable, match="MongoDB") as raised:
            store.get("meta", ["store"])
        assert "hunter2" not in str(raised.value)
    ports.release()
