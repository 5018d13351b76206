import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle

import polars as pl
import pytest
from kafka import KafkaAdminClient
from polars.testing import assert_frame_equal
from pymongo import MongoClient

from byway.engine.store.encoding import FORMAT
from deploy.local.tools import run, tool
from tests.deploy.waiting import eventually

SOURCE = "simulated"


@pytest.fixture
def mongodb(secure_mongo):
    with MongoClient(secure_mongo.uri) as client:
        yield client


def answers(admin):
    users = admin.users("Kyoto").select("user_id", "authority", "social", "temporal", "photos", "days")
    exact, protected = (admin.spots("Kyoto", as_reader=each).sort("spot_id") for each in (False, True))
    return users.sort("user_id"), exact, protected, admin.sources()


def test_a_backup_taken_under_load_catches_up_with_kafka(
    production, secure_mongo, mongodb, admin, kyoto, tmp_path
):
    backup = [f"--uri={secure_mongo.uri}", "--gzip", f"--archive={tmp_path}/byway.archive"]
    person = kyoto.photos["user_id"][0]
    scores = mongodb.byway["ensemble.scores"]
    eventually(lambda: scores.find_one({"user_id": person}))
    batches = cycle(kyoto.photos.with_columns(pl.col("user_id") + "-twin").iter_slices(50))
    with ThreadPoolExecutor() as pool:
        dump = pool.submit(run, tool("mongodump"), "--oplog", *backup)
        while not dump.done():
            admin.wait(admin.send("photos", next(batches), SOURCE).token)
        dump.result()

    admin.send("photos", kyoto.photos.head(500).with_columns(pl.col("user_id") + "-late"), SOURCE)
    admin.send("photos", kyoto.photos.tail(100).with_columns(deleted=True), SOURCE)
    admin.forget(person, SOURCE)
    before = answers(admin)

    with ThreadPoolExecutor(7) as pool:
        list(pool.map(lambda service: service.stop(), production.services.values()))
    assert {service.returncode for service in production.services.values()} == {0}
    mongodb.drop_database("byway")
    run(tool("mongorestore"), "--oplogReplay", *backup)
    assert scores.find_one({"user_id": person})
    production.start()

    admin.send("photos", kyoto.photos.filter(user_id=person), SOURCE)
    for restored, expected in zip(answers(admin), before, strict=True):
        assert_frame_equal(restored, expected, abs_tol=1e-6)
    assert admin.stored_photos([person], SOURCE).is_empty()
    eventually(lambda: not scores.find_one({"user_id": person}))
    assert [service.problem for service in admin.status()] == [""] * 6


def test_a_store_of_a_newer_format_is_refused_untouched(production, mongodb, kafka_login):
    meta = {"_id": "store", "format": FORMAT + 1, "partitions": 4}
    mongodb.newer.meta.insert_one(meta)
    ingest = production.services["ingest"]
    env = ingest.env_without_ports
    done = subprocess.run(
        ingest.command, env=env | {"BYWAY_NAMESPACE": "newer"}, capture_output=True, text=True
    )
    assert done.returncode and "Upgrade Byway" in done.stderr and "Traceback" not in done.stderr
    assert mongodb.newer.list_collection_names() == ["meta"]
    assert list(mongodb.newer.meta.find()) == [meta]
    with closing(KafkaAdminClient(**kafka_login)) as brokers:
        assert {topic.partition(".")[0] for topic in brokers.list_topics()} <= {"byway", "__consumer_offsets"}
