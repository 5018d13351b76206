"""Results that change their shape between releases, on a worker that the test steps itself."""

import secrets
import threading
import time
from contextlib import closing
from dataclasses import replace

import polars as pl
import pytest

from byway.core.model import MAIN, SLOW, CityModel
from byway.engine.bus.log import Message
from byway.engine.commit.results import Output
from byway.engine.node import Node, describe_store
from byway.engine.reading.city_records import city_message
from byway.engine.reading.internal import InternalApi
from byway.engine.reading.reader import Reader
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.engine.store.documents import Changes
from byway.engine.store.encoding import FORMAT, decode, encode
from byway.engine.store.mongo_store import MongoStore
from byway.errors import Lagging, NotReady, Unavailable
from byway.geo.cities import circle
from byway.settings import Settings
from byway.temporal import worker as temporal
from byway.topology import CITIES
from byway.v1.common_pb2 import Wait
from byway.v1.events_pb2 import CityChange, Facts, Rows
from byway.v1.internal_pb2 import ChangesRequest, Selection
from tests.engine.stepping import a_call, catch_up


def rows(*keys, **columns):
    return pl.DataFrame({"key": pl.Series(keys, dtype=pl.UInt64)}).with_columns(
        **{name: pl.lit(value) for name, value in columns.items()}
    )


class Model(CityModel):
    """Writes the `whole` tables, adds to `former`, and writes `slow` only after a slow fit."""

    def __init__(self, whole, former, slow):
        self.whole, self.former, self.slow, self.lanes = whole, former, slow, set()

    def apply(self, table, rows): ...

    def fit(self, lane):
        return lambda: None

    def install(self, lane, fitted):
        self.lanes.add(lane)

    def score(self, results):
        for table, frame in (self.whole | ({"slow": self.slow} if SLOW in self.lanes else {})).items():
            results.write(table, frame)
        results.update("former", self.former)


def release(revision, columns, whole, former, slow):
    mirrored = Output(documents=lambda found: found.select(columns))
    return CityWorkerSpec(
        name="spot",
        model=lambda node, city: Model(whole, former, slow),
        facts={"photos": ("lat",)},
        upstream={},
        outputs={"former": Output(), "slow": Output(), **dict.fromkeys(whole, mirrored)},
        lanes={MAIN: ("photos",), SLOW: ("photos",)},
        revision=revision,
        lasting=("former",),
    )


# The first has more spots than one commit copies into documents.
FIRST = release(
    1,
    ["stars"],
    {"spots": rows(*range(2000), stars=3, kind=[1]), "retired": rows(1, stars=1)},
    rows(1, lat=35.0),
    rows(1, old=1),
)
SECOND = release(
    2, ["kind"], {"spots": rows(2, 5000, kind="park")}, rows(2, lat=36.0, lon=9.0), rows(1, new=1)
)


@pytest.fixture
def node(request, tmp_path):
    """Kyoto and Osaka, as the first release left them."""
    with closing(database := Database(tmp_path / "db")):
        store, uri = SqliteStore(database), None
        if getattr(request, "param", None) == "mongo":
            uri = request.getfixturevalue("mongo").uri
            store = MongoStore(uri, f"test_{secrets.token_hex(4)}")
            request.addfinalizer(store.close)
        node = Node(Settings(mongodb=uri), store, SqliteBus(database, 1), describe_store(store, 1))
        cities = [city_message(circle(name, 35, 135, 5, "UTC")) for name in ("Kyoto", "Osaka")]
        facts = Facts(
            format=FORMAT,
            through=1,
            cities=[CityChange(city=city, revision=1, tracked=True) for city in cities],
            rows=[Rows(city="kyoto", table="photos", data=encode(rows(1, gone=False, position=0, lat=35.0)))],
        )
        shard = FIRST.open(node, 0)
        shard.step([Message(0, 0, facts.SerializeToString())], node.bus.subscribe(CITIES, "spot"))
        catch_up(shard)
        shard.ledgers.get("kyoto", "slow").append(rows(1, old=1))
        shard.step([], None)
        node.revisions["spot"] = 2
        yield node


def read(node, table, patience_s=0.2, city="Kyoto"):
    found = Reader(node, "spot").city(a_call(patience_s), city, Wait()).table(table)
    return found if found is None else found.sort("key").drop("gone", "version").to_dicts()


def upgrade(node):
    shard = SECOND.open(node, 0)
    assert shard.due_in_s() <= 0
    return catch_up(shard)


def test_every_city_is_rescored_unasked_into_tables_of_the_new_shape(node):
    upgrade(node)
    for city in ("Kyoto", "Osaka"):
        assert read(node, "spots", city=city) == [{"key": 2, "kind": "park"}, {"key": 5000, "kind": "park"}]
    assert read(node, "slow") == [{"key": 1, "new": 1}]
    assert read(node, "retired") is None


def test_the_inputs_stand_and_so_do_the_rows_that_a_model_only_adds_to(node):
    upgrade(node)
    assert read(node, "former") == [{"key": 1, "lat": 35.0, "lon": None}, {"key": 2, "lat": 36.0, "lon": 9.0}]
    assert len(read(node, "photos")) == 1


def test_a_slow_fit_that_fails_holds_up_no_upgrade_and_leaves_no_table_of_the_old_shape(node, monkeypatch):
    monkeypatch.setattr(Model, "fit", lambda model, lane: lambda: 1 / (lane == MAIN))
    assert {each.lane for each in upgrade(node).head.failures} == {SLOW}
    assert len(read(node, "spots")) == 2
    assert read(node, "slow") is None
    assert len(read(node, "former")) == 2


def test_a_store_that_is_out_of_reach_during_a_load_is_no_failure_of_the_city(node, monkeypatch):
    def get(collection, ids):
        if threading.current_thread() is not threading.main_thread():
            raise Unavailable("MongoDB is out of reach.")
        return SqliteStore.get(node.store, collection, ids)

    monkeypatch.setattr(node.store, "get", get)
    with pytest.raises(Unavailable):
        upgrade(node)
    assert node.store.get("spot.heads", ["0"])[0]["failures"] == []


def test_a_city_is_rescored_only_once(node):
    upgrade(node)
    assert SECOND.open(node, 0).head.unscored == []


def test_no_read_sees_the_old_tables_and_its_deadline_says_why(node):
    with pytest.raises(Lagging, match="spot service has not rescored Kyoto since Byway was upgraded"):
        read(node, "spots")
    asked = ChangesRequest(service="spot", cities=["osaka"], tables=[Selection(table="spots")])
    [news] = InternalApi(node, ["spot"]).changes(asked, None)
    assert "osaka" in news.unreadable


def test_a_read_that_asks_for_no_wait_still_waits_for_the_rescoring(node):
    (worker := threading.Timer(0.2, upgrade, [node])).start()
    assert len(read(node, "spots", patience_s=30)) == 2
    worker.join()


def test_a_rescoring_that_is_cut_short_is_taken_up_by_the_next_owner(node):
    shard = SECOND.open(node, 0)
    shard.score = lambda: None
    shard.step([], None)
    assert node.store.get("spot.heads", ["0"])[0]["revision"] == 2
    with pytest.raises(Lagging, match="not rescored"):
        read(node, "spots")
    upgrade(node)
    assert len(read(node, "spots")) == 2


def test_a_shard_that_the_first_release_took_back_is_rescored_again(node):
    upgrade(node)
    # That release knows no revisions, and stores the fields that it does not know as it found them.
    head = node.store.claim("spot", 0)
    node.store.commit("spot", head | {"version": head["version"] + 1}, Changes())
    with pytest.raises(Lagging, match="not rescored"):
        read(node, "spots")
    upgrade(node)
    assert len(read(node, "spots")) == 2


def test_histories_of_an_earlier_revision_reach_no_other_service_until_they_are_renewed(node):
    def pull():
        asked = ChangesRequest(service="temporal", cities=["kyoto"], tables=[Selection(table="history")])
        return list(InternalApi(node, ["temporal"]).changes(asked, None))

    earlier = replace(temporal.WORKER, revision=1).open(node, 0)
    day = rows(1, gone=False, user_id="ann", source="default", city="kyoto", day=100)
    earlier.ledgers.get("", "days").append(day.with_columns(person="key"))
    earlier.ledgers.get("kyoto", "history").append(rows(1, days=1))
    earlier.step([], None)
    node.revisions["temporal"] = temporal.WORKER.revision
    assert [list(news.unreadable) for news in pull()] == [["kyoto"]]

    temporal.WORKER.open(node, 0).step([], None)
    news, *_, histories = pull()
    assert not news.unreadable
    assert decode(histories.rows)["last_day"].to_list() == [100]


def test_a_worker_and_a_handler_refuse_results_of_a_newer_revision(node):
    upgrade(node)
    node.revisions["spot"] = 1
    stored = node.store.find("spot.ledgers", "0")
    for attempt in (lambda: FIRST.open(node, 0), lambda: read(node, "spots")):
        with pytest.raises(NotReady, match=r"spot results have revision 2.*Upgrade Byway"):
            attempt()
    assert "revision 2" in InternalApi(node, ["spot"]).status("spot").problem
    assert node.store.find("spot.ledgers", "0") == stored


@pytest.mark.parametrize("node", ["mongo"], indirect=True)
def test_the_plain_documents_are_replaced_though_the_old_ones_were_still_being_copied(node):
    def copied(collection):
        ids = [each for city in ("kyoto", "osaka") for each in node.store.ids(collection, city)]
        return node.store.get(collection, ids)

    shard = FIRST.open(node, 0)
    while not (copied("spot.retired") and copied("spot.spots")):
        time.sleep(max(shard.due_in_s(), 0))
        shard.step([], None)
    assert shard.head.mirroring
    shard = upgrade(node)
    while shard.head.mirroring:
        time.sleep(max(shard.due_in_s(), 0))
        shard.step([], None)
    documents = copied("spot.spots")
    assert sorted(each.pop("group") for each in documents) == ["kyoto", "kyoto", "osaka", "osaka"]
    assert all(each.keys() == {"_id", "kind"} for each in documents)
    assert copied("spot.retired") == []
