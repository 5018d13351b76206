"""A call that reads two tables while commits come between its reads."""

from contextlib import closing

import polars as pl
import pytest

from byway.assembly.handlers import service_handlers
from byway.core.model import CityModel
from byway.engine.commit.results import Output
from byway.engine.node import Node, describe_store
from byway.engine.reading.reader import Reader
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.ensemble import api
from byway.errors import NotReady
from byway.rpc.schema import DESCRIPTORS
from byway.settings import Settings
from byway.v1.common_pb2 import Wait
from tests.engine.stepping import a_call, catch_up, tell


class Counting(CityModel):
    """Both of its tables say how many photos it has been given."""

    count = 0

    def apply(self, table, rows):
        self.count += rows.height

    def score(self, results):
        for table in ("first", "second"):
            results.write(table, pl.DataFrame({"key": pl.Series([1], dtype=pl.UInt64), "count": self.count}))


SPEC = CityWorkerSpec(
    name="ensemble",
    model=lambda node, city: Counting(),
    facts={"photos": ()},
    upstream={},
    outputs={"first": Output(), "second": Output()},
    lanes={},
)


def add_photos(shard, count):
    for _ in range(count):
        key = pl.Series([shard.head.offset], dtype=pl.UInt64)
        catch_up(tell(shard, {"kyoto": pl.DataFrame({"key": key, "gone": False})}))


@pytest.fixture
def shard(tmp_path):
    with closing(database := Database(tmp_path / "db")):
        store = SqliteStore(database)
        shard = SPEC.open(Node(Settings(), store, SqliteBus(database, 1), describe_store(store, 1)), 0)
        add_photos(tell(shard, cities=["Kyoto"]), 1)
        yield shard


@pytest.fixture
def reader(shard):
    return Reader(shard.node, "ensemble")


def view_of(reader):
    return reader.city(a_call(), "Kyoto", Wait())


def count_in(view, table):
    return view.table(table)["count"].item()


def test_a_call_keeps_its_version_when_another_has_read_a_newer_one(shard, reader):
    view = view_of(reader)
    first = count_in(view, "first")
    add_photos(shard, 1)
    assert count_in(view_of(reader), "second") == 2
    assert (first, count_in(view, "second")) == (1, 1)


def test_rows_that_were_only_added_to_are_read_at_their_version_after_a_merge(shard, reader):
    add_photos(shard, 2)
    view = view_of(reader)
    assert count_in(view, "first") == 3
    add_photos(shard, 15)
    assert view.table("photos").height == 3


@pytest.mark.parametrize("method", ["ListUsers", "ExportUsers"])
def test_a_call_whose_segments_are_merged_at_every_try_still_ends_on_one_version(
    shard, reader, monkeypatch, method
):
    def slow(self, request, call):
        view = reader.city(call, "Kyoto", Wait())
        first = count_in(view, "first")
        add_photos(shard, 15)
        yield first, count_in(view, "second")

    monkeypatch.setattr(api.Api, "export_users", slow)
    monkeypatch.setattr(api.Api, "list_users", lambda *given: list(slow(*given)))
    handler = service_handlers("ensemble", reader)(DESCRIPTORS["ensemble"].methods_by_name[method])
    assert list(handler(None, a_call())) == [(16, 16)]


def test_a_search_that_sees_half_of_a_commit_is_made_again(shard, reader, monkeypatch):
    store, find = shard.node.store, shard.node.store.find

    def torn(*query):
        monkeypatch.setattr(store, "find", find)
        before = find(*query)
        add_photos(shard, 1)
        after = [each for each in find(*query) if each["table"] == "second"]
        return [each for each in before if each["table"] != "second"] + after

    monkeypatch.setattr(store, "find", torn)
    view = view_of(reader)
    assert count_in(view, "first") == count_in(view, "second")


def test_a_table_that_has_lost_a_segment_is_named(shard, reader):
    shard.node.store.drop("ensemble.segments")
    with pytest.raises(NotReady, match="kyoto/first/0 of ensemble lacks a segment"):
        view_of(reader).table("first")
