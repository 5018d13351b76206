"""Stores that earlier releases wrote open whole. `old_stores/make.py` says what they hold."""

import json
import lzma
from contextlib import ExitStack
from pathlib import Path

import bson
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pymongo import MongoClient

from byway import Client
from byway.assembly.serving import open_node
from byway.engine.bus.log import Outgoing
from byway.errors import NotFound
from byway.geo.grid import distance_m
from deploy.local.tools import run, tool
from tests.system.deployments import on_servers, real_settings, served
from tests.system.histories import photo

STORES = Path(__file__).with_name("old_stores")
# These come from a model that has changed since, and must be what the records give today.
REMODELLED = ("authority", "obscurity")


@pytest.fixture(params=["0.1.0", "0.2.0"])
def release(request):
    return STORES / request.param


@pytest.fixture
def then(release):
    return json.loads((release / "answers.json").read_text())


def unpacked(release, name):
    return lzma.decompress((release / f"{name}.xz").read_bytes())


@pytest.fixture
def folder(release, tmp_path):
    (tmp_path / "byway.sqlite").write_bytes(unpacked(release, "byway.sqlite"))
    return tmp_path


@pytest.fixture
def restored(release, kafka, mongo, tmp_path):
    """The settings of a deployment that has the dump in MongoDB, and each event at its offset in Kafka."""
    settings = real_settings(kafka, mongo)
    (tmp_path / "dump").write_bytes(unpacked(release, "mongodb.archive"))
    renaming = ("--nsFrom=released.*", f"--nsTo={settings.namespace}.*")
    run(tool("mongorestore"), "--uri", mongo.uri, f"--archive={tmp_path / 'dump'}", *renaming)
    with MongoClient(mongo.uri) as server:
        # Kafka chooses a topic's id. Without the old ids, these topics pass for the ones that were read.
        server[settings.namespace].meta.delete_many({"topic_id": {"$exists": True}})
    messages = bson.decode(unpacked(release, "kafka.bson"))["messages"]
    with ExitStack() as stack:
        events = [Outgoing(topic, partition, value) for topic, partition, _, value in messages]
        assert open_node(settings, stack).bus.publish(events) == [offset for _, _, offset, _ in messages]
    return settings


def assert_same(found, expected, *order):
    found, expected = found.select(expected.columns).sort(order), expected.sort(order)
    assert_frame_equal(found, expected, check_dtypes=False, rel_tol=0, abs_tol=1e-6)


def assert_as_then(found, then, *order):
    assert_same(found, pl.DataFrame(then).drop(REMODELLED, strict=False), *order)


def near(spots, place):
    gaps_m = distance_m(spots["lat"].to_numpy(), spots["lon"].to_numpy(), place["lat"], place["lon"])
    return spots.filter(gaps_m < 100)


def assert_whole(client, then):
    assert client.sources().select(*then["sources"][0]).to_dicts() == then["sources"]
    assert [city.name for city in client.cities()] == ["Kyoto"]
    users = client.users("Kyoto", all_methods=True)
    assert_as_then(users, then["users"], "source", "user_id")
    assert {"archived", "acknowledged"} <= {*users["user_id"]}
    for topic, spots in then["spots"].items():
        # 0.1.0 did not know that the renamed spot's "Kiyomizu-dera" is a temple.
        same = (pl.col("spot_id") != then["renamed"]["spot_id"]) | (topic != "temple")
        listed = pl.DataFrame(spots).filter(same).to_dict()
        assert_as_then(client.spots("Kyoto", topic, level=3).filter(same), listed, "spot_id")
    assert {old: client.spot("Kyoto", old).spot.spot_id for old in then["former_ids"]} == then["former_ids"]

    assert client.spot("Kyoto", then["renamed"]["spot_id"]).spot.name == then["renamed"]["name"]
    every, shown = client.spots("Kyoto", level=3, include_hidden=True), client.spots("Kyoto", level=3)
    assert then["hidden"]["spot_id"] in {*every["spot_id"]} - {*shown["spot_id"]}
    assert near(every, then["excluded"]).is_empty()

    places, with_hidden = client.spots("Kyoto"), client.spots("Kyoto", include_hidden=True)
    assert near(places, then["renamed"])["name"].to_list() == [then["renamed"]["name"]]
    assert near(with_hidden, then["hidden"])["hidden"].to_list() == [True]
    assert (with_hidden["hidden"].sum(), near(with_hidden, then["excluded"]).height) == (1, 0)
    assert [each.problem for each in client.status()] == [""] * 6


def assert_usable(client, then):
    assert_whole(client, then)
    users = client.users("Kyoto").select("source", "user_id", "authority")
    spots = client.spots("Kyoto", level=3).select("spot_id", "obscurity")
    client.wait(client.rebuild(), settled=True)
    assert_whole(client, then)
    assert_same(client.users("Kyoto"), users, "source", "user_id")
    assert_same(client.spots("Kyoto", level=3), spots, "spot_id")
    client.send("photos", [photo(user) for user in (*then["forgotten"], "newcomer")])
    assert client.user("Kyoto", "newcomer").user.photos == 1
    for user in then["forgotten"]:
        with pytest.raises(NotFound, match="no photos"):
            client.user("Kyoto", user, "default")
    assert client.stored_photos(then["forgotten"]).is_empty()


def test_commands_open_a_released_data_folder(folder, then):
    with Client(data_dir=folder) as client:
        assert_usable(client, then)


def test_serve_opens_a_released_data_folder(folder, then):
    with served(folder) as client:
        assert_usable(client, then)


def test_serve_opens_a_released_data_folder_after_a_command_has(folder, then):
    with Client(data_dir=folder) as client:
        client.spots("Kyoto")
    with served(folder) as client:
        assert_whole(client, then)


def test_services_open_a_released_dump_and_its_topics(restored, then):
    with on_servers(restored) as client:
        assert_usable(client, then)
