"""A store of the first release, opened by a program that has one more photo field."""

import lzma
import time
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from byway import Client
from byway.core.records import validation
from byway.core.records.fields import FIELDS, SCHEMAS, Field, Holds
from byway.core.records.identity import with_keys
from byway.core.spots.model import SpotModel
from byway.engine.reading.reader import Reader
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.engine.store.ledger import Ledgers
from byway.ingest.writes.admission import input_messages, validate
from byway.rpc.call import Call
from byway.spot.worker import WORKER
from byway.v1.common_pb2 import ROLE_ADMIN, Wait
from tests.system.deployments import on_sqlite, served
from tests.system.histories import photo

OLD_STORE = Path(__file__).parents[1] / "system/old_stores/0.1.0/byway.sqlite.xz"


@pytest.fixture
def old_folder(tmp_path):
    (tmp_path / "byway.sqlite").write_bytes(lzma.decompress(OLD_STORE.read_bytes()))
    return tmp_path


@pytest.fixture
def folder(old_folder, monkeypatch):
    add_field(monkeypatch)
    return old_folder


def add_field(monkeypatch):
    # Their caches would hide the field from this test, and keep it for later ones.
    for rules in (validation._mends, validation._first_fault):
        monkeypatch.setattr(validation, rules.__name__, rules.__wrapped__)
    monkeypatch.setitem(FIELDS["photos"], "camera", Field(Holds.TEXT, routed=True))
    monkeypatch.setitem(SCHEMAS, "photos", pl.Schema({**SCHEMAS["photos"], "camera": pl.String}))
    monkeypatch.setitem(WORKER.facts, "photos", (*WORKER.facts["photos"], "camera"))


def cameras(folder, worker, scope):
    with closing(SqliteStore(Database(folder / "byway.sqlite"))) as store:
        photos = Ledgers(store, worker, 0).get(scope, "photos").read(["camera"])
    assert photos["camera"].null_count() > 100
    return photos["camera"].drop_nulls().to_list()


@pytest.mark.parametrize("opened", [served, lambda folder: Client(data_dir=folder)], ids=["serve", "command"])
def test_it_answers_a_topic_takes_the_field_rebuilds_and_restarts(folder, opened):
    def temples(client):
        return client.spots("Kyoto", "temple", level=3).select("spot_id", "people").sort("spot_id")

    with opened(folder) as client:
        assert temples(client).height > 0
        client.send("photos", [photo(camera="Nikon")])
        before = temples(client)
        client.wait(client.rebuild(), settled=True)
    with opened(folder) as client:
        assert temples(client).equals(before)
        assert [each.problem for each in client.status()] == [""] * 6
    assert cameras(folder, "ingest", "default") == ["Nikon"]
    if opened is served:
        assert cameras(folder, "spot", "kyoto") == ["Nikon"]


def test_a_column_that_no_stored_row_has_reaches_models_and_handlers_with_its_type(old_folder, monkeypatch):
    def noting(model, table, rows):
        applied.append(rows.schema["camera"] if table == "photos" else None)
        apply(model, table, rows)

    with on_sqlite(old_folder / "byway.sqlite", 1) as client:
        client.wait(settled=True)
    add_field(monkeypatch)
    applied, apply = [], SpotModel.apply
    monkeypatch.setattr(SpotModel, "apply", noting)
    with on_sqlite(old_folder / "byway.sqlite", 1) as client:
        call = Call(ROLE_ADMIN, time.monotonic() + 60, None, lambda: True, lambda _: None)
        view = Reader(client.node, "spot").city(call, "Kyoto", Wait())
        for rows in (view.table("photos", ["camera"]), view.changes("photos", 0, ["camera"]).rows):
            assert rows["camera"].str.len_chars().null_count() == rows.height
        client.wait(client.exclude("Kyoto", 35.1, 135.9, 10))
    assert set(applied) == {pl.String, None}


def test_neighbouring_batches_with_and_without_the_field_are_both_archived(folder):
    sent = pl.DataFrame([photo("before"), photo("after", camera="Nikon")]).with_columns(
        taken_at=10**9, clock=0
    )
    rows = with_keys("photos", "default", validate("photos", sent)[0])
    with closing(Database(folder / "byway.sqlite")) as database:
        for batch in (rows.head(1).drop("camera"), rows.tail(1)):
            SqliteBus(database, 1).publish(list(input_messages("photos", "default", batch, 1)))
    with served(folder) as client:
        assert client.stored_photos(["before", "after"]).height == 2
    assert cameras(folder, "ingest", "default") == ["Nikon"]
