"""The commands as people type them, in both set-ups."""

import io
import json
import os
import subprocess
import sys
import time

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pymongo import MongoClient

from byway import Client
from byway.sources.simulator import simulate
from deploy.local.cluster import Cluster
from deploy.local.process import LOOPBACK, Ports
from tests.system.answers import answers, assert_same

COMMAND = [sys.executable, "-m", "byway"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    simulate(12_000, 2_000, 8_000, seed=21).write(folder)
    return [folder / "photos.csv", "--users", folder / "users.csv", "--friends", folder / "friends.csv"]


def table(outcome):
    assert outcome.code == 0, outcome.err
    return pl.read_csv(io.StringIO(outcome.out), infer_schema_length=None)


def test_seven_processes_agree_with_one_and_follow_a_later_photo(
    byway, files, kafka, mongo, tmp_path, monkeypatch
):
    def job():
        assert byway("import", *files).code == 0
        return [table(byway(what, "Kyoto", "--format", "csv", "--limit", 0)) for what in ("spots", "users")]

    def stored(collection, **about):
        while not (document := server[cluster.namespace][collection].find_one({"group": "kyoto", **about})):
            time.sleep(0.1)
        return document

    spots, users = job()
    assert spots.height > 20
    env = {"BYWAY_PARTITIONS": "2", "BYWAY_SETTLE_QUIET_S": "3600"}
    with Cluster(kafka.address, mongo.uri, tmp_path, env) as cluster, MongoClient(mongo.uri) as server:
        monkeypatch.setenv("BYWAY_SERVER", cluster.address)
        for found, expected in zip(job(), (spots, users), strict=True):
            assert_frame_equal(found, expected, rel_tol=0, abs_tol=1e-6)

        spot, visitor = spots.row(0, named=True), users.filter(days=1).row(-1, named=True)
        person = stored("ensemble.scores", user_id=visitor["user_id"], photos=visitor["photos"])
        place = stored("spot.spots", spot_id=spot["spot_id"], people=spot["people"])
        with Client() as client:
            photo = {
                "user_id": visitor["user_id"],
                "taken_at": "2024-02-03",
                "lat": spot["lat"],
                "lon": spot["lon"],
            }
            client.send("photos", [photo])
        assert stored("ensemble.scores", _id=person["_id"], days=2)["authority"] > person["authority"]
        assert (
            stored("spot.spots", _id=place["_id"], people=spot["people"] + 1)["obscurity"]
            < place["obscurity"]
        )
        cluster.stop()
        assert {replica.returncode for replicas in cluster.processes.values() for replica in replicas} == {0}


def test_an_import_killed_half_way_and_run_again_gives_the_clean_result(byway, files, tmp_path, monkeypatch):
    assert byway("import", *files).code == 0
    with Client() as client:
        clean = answers(client, slow=False)
    whole = (byway.data_dir / "byway.sqlite").stat().st_size
    for share in (0.15, 0.6):
        store = tmp_path / f"killed at {share}" / "byway.sqlite"
        monkeypatch.setenv("BYWAY_DATA_DIR", str(store.parent))
        with subprocess.Popen([*COMMAND, "import", *files], stderr=subprocess.DEVNULL) as importing:
            while importing.poll() is None and not (store.exists() and store.stat().st_size > share * whole):
                time.sleep(0.002)
            importing.kill()
        assert importing.returncode == -9
        assert byway("import", *files).code == 0
        with Client() as client:
            assert_same(answers(client, slow=False), clean)


def test_two_imports_into_one_folder_at_once_both_take_effect(byway, files):
    imports = [
        subprocess.Popen(
            [*COMMAND, "import", files[0], "--source", name, "--different-people"], stderr=subprocess.DEVNULL
        )
        for name in "ab"
    ]
    assert [each.wait() for each in imports] == [0, 0]
    counts = {each["name"]: each["photos"] for each in json.loads(byway("sources", "--format", "json").out)}
    assert counts == {"a": 12_000, "b": 12_000}


def test_a_command_reaches_a_folder_that_a_lasting_process_holds(byway, files):
    with Client(lasting=True) as holder:
        done = subprocess.run([*COMMAND, "import", files[0]], capture_output=True, text=True, env=os.environ)
        assert done.returncode == 0, done.stderr
        assert holder.spots("Kyoto").height > 20


def assert_one_message(outcome, *words):
    assert (outcome.code, outcome.out) == (1, "")
    [message] = [line for line in outcome.err.splitlines() if line.startswith("Error: ")]
    assert all(word in message for word in words), message
    assert "Traceback" not in outcome.err


def test_an_empty_store_or_a_missing_file_gives_the_next_step(byway):
    assert_one_message(byway("spots", "Kyoto"), "byway import")
    assert_one_message(byway("users", "Kyoto"), "byway import")
    assert_one_message(byway("import", "absent.csv"), "absent.csv", "Check the path")
    assert_one_message(byway("sources", "remove", "flickr"), "no source 'flickr'")
    assert table(byway("status", "--format", "csv"))["state"].to_list() == ["settled"] * 6


def test_an_unknown_city_person_or_bad_row_gives_the_next_step(byway, files):
    imported = byway("import", files[0])
    assert imported.code == 0
    assert "--set-aside" in imported.err
    assert_one_message(byway("spots", "Kyotto"), "Kyotto", "Did you mean Kyoto")
    assert_one_message(byway("users", "Kyoto", "nobody"), "nobody", "byway users")
    assert_one_message(byway("spots", "Lisbon"), "Lisbon")
    assert_one_message(byway("cities", "add", "Here", "--center=1,2"), "--radius-km")


def test_an_unreachable_server_or_a_bad_setting_is_named(byway, monkeypatch):
    ports = Ports()
    monkeypatch.setenv("BYWAY_SERVER", address := f"{LOOPBACK}:{ports.take()}")
    assert_one_message(byway("spots", "Kyoto"), address, "Check that it runs")
    ports.release()
    monkeypatch.setenv("BYWAY_TIMEOUT_S", "soon")
    assert_one_message(byway("status"), "BYWAY_TIMEOUT_S")


def test_cities_are_drawn_listed_and_removed(byway, tmp_path):
    square = [[[135.7, 34.9], [135.8, 34.9], [135.8, 35.1], [135.7, 35.1], [135.7, 34.9]]]
    (tmp_path / "ward.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": square}))
    assert byway("cities", "add", "Ward", "--boundary", tmp_path / "ward.geojson").code == 0
    assert byway("cities", "add", "Cape", "--center=-33.9,18.4", "--radius-km", 5).code == 0
    assert byway("cities", "add", "Dresden").code == byway("cities", "remove", "dresden").code == 0
    cities = table(byway("cities", "--format", "csv")).select("name", "shape", "time_zone")
    assert cities.rows() == [("Cape", "circle", "Africa/Johannesburg"), ("Ward", "polygon", "Asia/Tokyo")]
