"""A store of the first release, opened by a program that has one more photo field."""

import lzma
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from byway import Client
from byway.core.records.fields import FIELDS, SCHEMAS, Field, Holds
from byway.core.records.identity import with_keys
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.engine.store.ledger import Ledgers
from byway.ingest.admission import input_messages, validate
from byway.spot.worker import WORKER
from tests.system.deployments import served
from tests.system.histories import photo

OLD_STORE = Path(__file__).parents[1] / "system/old_stores/byway.sqlite.xz"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(FIELDS["photos"], "camera", Field(Holds.TEXT, routed=True))
    monkeypatch.setitem(SCHEMAS, "photos", pl.Schema({**SCHEMAS["photos"], "camera": pl.String}))
    monkeypatch.setitem(WORKER.facts, "photos", (*WORKER.facts["photos"], "camera"))
    (tmp_path / "byway.sqlite").write_bytes(lzma.decompress(OLD_STORE.read_bytes()))
    return tmp_path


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
