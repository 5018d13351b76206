"""What only a real MongoDB shows: its limits, its set-up, and the order of its reads."""

import secrets
from contextlib import ExitStack, closing

import polars as pl
import pymongo
import pytest
from pymongo import monitoring

from byway.core.model import CityModel
from byway.engine.commit.results import Output
from byway.engine.node import Node, describe_store
from byway.engine.reading.progress import Progress, applied
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.sqlite import Database, SqliteBus
from byway.engine.store import ledger
from byway.engine.store.documents import Fenced
from byway.engine.store.mongo_store import MongoStore
from byway.errors import InvalidInput, Unavailable
from byway.settings import Settings
from deploy.local.process import LOOPBACK, Ports, Process, listening
from deploy.local.tools import tool
from tests.deploy.waiting import eventually
from tests.engine.stepping import catch_up, step_until, tell


class Copying(CityModel):
    """Gives each photo a score."""

    def __init__(self):
        self.keys = pl.DataFrame(schema={"key": pl.UInt64})

    def apply(self, table, rows):
        self.keys = pl.concat(
            [self.keys.join(rows, on="key", how="anti"), rows.filter(~pl.col("gone"))[["key"]]]
        )

    def score(self, results):
        results.write("scores", self.keys.with_columns(authority=0.5))


SPEC = CityWorkerSpec(
    name="ensemble",
    model=lambda node, city: Copying(),
    facts={"photos": ()},
    upstream={},
    outputs={"scores": Output(documents=lambda rows: rows.select("authority"))},
    lanes={},
)


class Commands(monitoring.CommandListener):
    def __init__(self):
        self.sent, self.answered_at = [], None

    def started(self, event):
        self.sent.append((event.command.get("readConcern", {}).get("afterClusterTime"), self.answered_at))

    def succeeded(self, event):
        self.answered_at = event.reply.get("operationTime")

    def failed(self, event): ...


@pytest.fixture
def node(mongo, tmp_path):
    with (
        closing(store := MongoStore(mongo.uri, f"test_{secrets.token_hex(4)}")),
        closing(Database(tmp_path / "db")) as log,
    ):
        yield Node(Settings(mongodb=mongo.uri), store, SqliteBus(log, 1), describe_store(store, 1))


def photos(count, gone=False):
    return pl.DataFrame({"key": pl.int_range(count, dtype=pl.UInt64, eager=True), "gone": gone})


def test_half_a_million_scores_go_in_small_commits_and_count_as_erased_once_their_documents_have(node):
    def is_applied(city):
        return applied(Progress(node, "ensemble").heads(), city) == shard.head.recorded

    def counted(worker, head, changes):
        sizes.append(sum(map(len, changes.deletes.values())))
        commit(worker, head, changes)

    shard = catch_up(tell(SPEC.open(node, 0), {"kyoto": photos(500_000)}, ["Kyoto", "Osaka"]))
    copies = [{"_id": f"kyoto/{key:016x}", "group": "kyoto"} for key in range(499_999, 100_000, -20)]
    node.store.stage("ensemble.scores", copies)
    sizes, commit, node.store.commit = [], node.store.commit, counted
    tell(shard, {"kyoto": photos(500_000, gone=True)}, purge=True)
    step_until(shard, lambda: sum(sizes) > 480_000)
    assert is_applied("osaka")
    assert not is_applied("kyoto")
    assert node.store.ids("ensemble.scores", "kyoto")
    shard = SPEC.open(node, 0)
    step_until(shard, lambda: is_applied("kyoto"))
    assert node.store.ids("ensemble.scores", "kyoto") == []
    assert max(sizes) < 6_000


def test_more_ids_than_a_command_holds_can_be_asked_for(node):
    ids = [f"{number:0500}" for number in range(40_000)]
    node.store.stage("w.things", [{"_id": ids[0]}, {"_id": ids[-1]}])
    assert len(node.store.get("w.things", ids)) == 2


def test_staging_a_document_again_is_harmless(node):
    for _ in range(2):
        node.store.stage("w.things", [{"_id": "a"}])
    assert node.store.get("w.things", ["a"]) == [{"_id": "a"}]


def test_a_worker_that_lost_its_shard_leaves_no_staged_rows_behind(node, monkeypatch):
    monkeypatch.setattr(ledger, "_INLINE_BYTES", 0)
    shard = SPEC.open(node, 0)
    node.store.claim("ensemble", 0)
    with pytest.raises(Fenced):
        tell(shard, {"kyoto": photos(10)}, ["Kyoto"])
    assert node.store.ids("ensemble.segments", "0") == []


def test_each_read_demands_of_the_server_all_that_was_read_or_written_before(mongo, monkeypatch):
    commands, client = Commands(), pymongo.MongoClient
    monkeypatch.setattr(
        pymongo, "MongoClient", lambda *uri, **how: client(*uri, **how, event_listeners=[commands])
    )
    with closing(MongoStore(mongo.uri, f"test_{secrets.token_hex(4)}")) as store:
        for read in (
            lambda: store.find("w.x", "0"),
            lambda: store.get("w.x", ["a"]),
            lambda: store.ids("w.x", "0"),
        ):
            store.claim("w", 0)
            read()
            demanded, seen = commands.sent[-1]
            assert demanded == seen


@pytest.fixture(scope="module")
def mongod(tmp_path_factory):
    with ExitStack() as stack:
        stack.callback((ports := Ports()).release)

        def start(*options):
            folder, port = tmp_path_factory.mktemp("mongod"), ports.take()
            command = [tool("mongod"), "--dbpath", folder, "--bind_ip", LOOPBACK, "--port", str(port)]
            command += ["--nounixsocket", "--wiredTigerCacheSizeGB", "0.25", *options]
            command += ["--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"]
            stack.enter_context(Process(command, folder / "log", lambda: listening(port)))
            return f"{LOOPBACK}:{port}"

        yield start


def start_on(uri):
    with closing(MongoStore(uri, "byway")) as store:
        return describe_store(store, 1)


def test_a_standalone_server_is_refused_at_start(mongod):
    address = mongod()
    for options in ("", "?replicaSet=rs0"):
        with pytest.raises(InvalidInput, match=r"standalone server.*--replSet"):
            start_on(f"mongodb://{address}/{options}")


def test_a_set_with_no_primary_is_waited_for_but_not_a_wrong_password_or_missing_rights(mongod, tmp_path):
    (key := tmp_path / "key").touch(mode=0o600)
    key.write_text(secrets.token_hex(32))
    address = mongod("--replSet", "rs0", "--keyFile", key)
    place = f"{address}/?directConnection=true"
    with pytest.raises(Unavailable, match="no primary"):
        start_on(f"mongodb://{place}")
    with pytest.raises(Unavailable, match="no primary"):
        start_on(f"mongodb://writer:hunter2@{place}")
    with pymongo.MongoClient(f"mongodb://{place}") as server:
        server.admin.command("replSetInitiate", {"_id": "rs0", "members": [{"_id": 0, "host": address}]})
        eventually(lambda: server.admin.command("hello")["isWritablePrimary"])
        server.admin.command("createUser", "root", pwd="hunter2", roles=["root"])
    with pymongo.MongoClient(f"mongodb://root:hunter2@{place}") as server:
        for user, role in {"writer": "readWrite", "reader": "read"}.items():
            server.admin.command("createUser", user, pwd="hunter2", roles=[{"role": role, "db": "byway"}])
    assert start_on(f"mongodb://writer:hunter2@{place}")["partitions"] == 1
    for account, cause in {
        "writer:hunter3@": "password",
        "reader:hunter2@": "readWrite",
        "": "readWrite",
    }.items():
        with pytest.raises(InvalidInput, match=cause) as refusal:
            start_on(f"mongodb://{account}{place}")
        assert "hunter" not in str(refusal.value)
