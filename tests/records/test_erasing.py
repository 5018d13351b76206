"""What the archive erases for a sealed hash or a source, and what it spares."""

import time
from contextlib import closing

import numpy as np
import polars as pl
import pytest

from byway.assembly.folder.folder import Folder
from byway.core.arrays.keys import in_source, person_keys
from byway.core.records.identity import with_keys
from byway.engine.reading.reader import Reader
from byway.engine.sqlite import Database
from byway.engine.store.encoding import FORMAT
from byway.engine.store.ledger import Ledgers
from byway.errors import Lagging
from byway.ingest.api import Api
from byway.ingest.archive import Archive
from byway.ingest.barring import EVERY_SOURCE, seal
from byway.ingest.writes.admission import validate
from byway.rpc.call import Call
from byway.settings import load_settings
from byway.v1 import ingest_pb2 as pb
from byway.v1.common_pb2 import ROLE_ADMIN
from byway.v1.events_pb2 import Command, Input
from byway.v1.records_pb2 import Photo

SECRET = bytes(range(16))
RECORDS = {
    "photos": {"user_id": ["ann", "bob"], "taken_at": [10**9] * 2, "clock": [0, 0], "lat": 51.0, "lon": 13.7},
    "users": {"user_id": ["ann", "bob"], "location": "Dresden"},
    "labels": {"user_id": ["ann", "bob"], "city": "Dresden", "familiar": True},
    "friendships": {"user_id": ["ann", "bob", "bob"], "friend_id": ["bob", "ann", "cy"]},
}


@pytest.fixture
def folder(tmp_path):
    with closing(Database(tmp_path / "byway.sqlite")) as database:
        yield Folder(load_settings(), database)


@pytest.fixture
def ledgers(folder):
    return Ledgers(folder.node.store, "ingest", 0)


def fill(archive, source, position=0):
    for kind, columns in RECORDS.items():
        rows = with_keys(kind, source, validate(kind, pl.DataFrame(columns))[0])
        archive.take(kind, source, rows.with_columns(position=pl.lit(position, pl.Int64)))


def held(archive, source):
    return [0 if (rows := archive.records(kind, source)) is None else rows.height for kind in RECORDS]


def sealed(source, *ids):
    return seal(SECRET, person_keys(source, pl.Series(ids)))


def call(active=True, left_s=30):
    return Call(ROLE_ADMIN, time.monotonic() + left_s, None, lambda: active, lambda _: None)


def send(api, user):
    photo = Photo(user_id=user, taken_at="2015-05-01T12:00:00", lat=51.0, lon=13.7)
    api.send_photos(pb.SendPhotosRequest(source="a", photos=[photo]), call())


def people(folder):
    rows = Archive(Ledgers(folder.node.store, "ingest", 0), SECRET).records("photos", "a")
    return [] if rows is None else sorted(rows["user_id"])


def test_a_persons_key_in_one_source_gives_their_key_in_another():
    ids = pl.Series([str(number) for number in range(1000)])
    assert (in_source("b", person_keys("a", ids), "a") == person_keys("b", ids)).all()


def test_a_hash_bars_a_person_of_one_source_or_an_id_in_all_even_those_made_later(ledgers):
    archive = Archive(ledgers, SECRET)
    for source in "ab":
        fill(archive, source)
    archive.forget(np.concatenate([sealed(EVERY_SOURCE, "ann"), sealed("a", "cy", "nobody")]))
    assert (held(archive, "a"), held(archive, "b")) == ([1, 1, 1, 0], [1, 1, 1, 1])
    reopened = Archive(ledgers, SECRET)
    for source in "ac":
        fill(reopened, source)
    assert (held(reopened, "a"), held(reopened, "c")) == ([1, 1, 1, 0], [1, 1, 1, 1])


def test_a_repeated_removal_spares_what_was_written_since(folder, monkeypatch):
    api, events, archive = Api(Reader(folder.node, "ingest")), [], folder.archive
    monkeypatch.setattr(folder, "archive", lambda some: events.extend(some) or archive(some))
    for user in ("ann", "bob"):
        send(api, user)
    api.remove_source(pb.RemoveSourceRequest(source="a"), call())
    repeat = Input.FromString(events[-1])
    assert people(folder) == []
    for user in ("bob", "cy"):
        send(api, user)
    repeat.command.id = "no longer remembered"
    archive([repeat.SerializeToString()])
    assert people(folder) == ["bob", "cy"]


def test_rows_of_earlier_releases_go_with_their_source(ledgers):
    archive = Archive(ledgers, SECRET)
    fill(archive, "a", position=7)
    for kind in ("photos", "users"):
        ledger = ledgers.get("a", kind)
        ledger.replace(ledger.read().drop("position"))
    archive.remove_source("a", before=7)
    assert held(archive, "a") == [0, 0, 2, 3]
    assert "position" not in archive.records("labels", "a").columns


def test_the_commands_of_earlier_releases_are_obeyed(folder):
    api = Api(Reader(folder.node, "ingest"))
    for user in ("ann", "bob"):
        send(api, user)
    ann = int(person_keys("a", pl.Series(["ann"]))[0])
    for command, left in [(Command(id="1", forget=ann), ["bob"]), (Command(id="2", remove_source="a"), [])]:
        folder.archive([Input(format=FORMAT, command=command).SerializeToString()])
        assert people(folder) == left


@pytest.mark.parametrize("ended", [{"active": False}, {"left_s": -1}])
def test_a_removal_whose_caller_has_given_up_erases_nothing(folder, ended):
    send(api := Api(Reader(folder.node, "ingest")), "ann")
    with pytest.raises(Lagging, match="Nothing was erased"):
        api.remove_source(pb.RemoveSourceRequest(source="a"), call(**ended))
    assert people(folder) == ["ann"]
