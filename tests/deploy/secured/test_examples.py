import json
import os
import re
import shutil
import sys
from contextlib import closing
from functools import partial

import kafka
import pytest

from byway.v1.events_pb2 import DeadLetter
from deploy.local.tools import run, tool
from tests.deploy.manifests import ROOT
from tests.deploy.waiting import eventually

SPOTS = (
    r"accepted 56\nPrießnitzgrund: obscurity 0\.\d+, 6 people\nFrauenkirche: obscurity -0\.\d+, 8 people\n"
)


@pytest.fixture(autouse=True)
def _as_a_user(production, keys, admin, monkeypatch):
    """Sets the variables that the examples read, and takes their photos away again."""
    monkeypatch.setenv("BYWAY_SERVER", production.address("gateway").replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("BYWAY_TOKEN", keys.tokens["admin"])
    monkeypatch.setenv("BYWAY_TLS_CA", str(keys.ca))
    monkeypatch.chdir(ROOT)
    for program in ("grpcurl", "node"):
        monkeypatch.setenv("PATH", str(tool(program).parent), prepend=os.pathsep)
    yield
    admin.remove_source("example")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/api.md").read_text(), re.S | re.M)


def test_python_sends_photos_and_reads_spots():
    assert re.fullmatch(SPOTS, run(sys.executable, "examples/python/spots.py"))


def test_grpcurl_sends_photos_and_reads_spots_by_reflection():
    _, sent, found = map(
        json.loads, re.findall(r"^\{.*?^\}", run("sh", "examples/grpcurl/spots.sh"), re.S | re.M)
    )
    assert sent["receipt"]["accepted"] == 56
    assert [(spot["name"], spot["people"]) for spot in found["spots"]] == [
        ("Prießnitzgrund", 6),
        ("Frauenkirche", 8),
    ]


def test_node_sends_photos_and_reads_spots_from_the_protos_alone(tmp_path):
    for folder in ("proto", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("node_modules"))
    run("npm", "install", "--ignore-scripts", "--no-audit", cwd=tmp_path / "examples/node")
    assert re.fullmatch(SPOTS, run("node", "spots.mjs", cwd=tmp_path / "examples/node"))
    [excerpt] = blocks("js")
    assert excerpt in (ROOT / "examples/node/spots.mjs").read_text()


def test_the_api_page_runs_as_written(admin, secure_kafka, kafka_login, monkeypatch):
    login = {name: value for name, value in kafka_login.items() if name != "bootstrap_servers"}
    monkeypatch.setenv("BYWAY_KAFKA", secure_kafka.address)
    monkeypatch.setattr(kafka, "KafkaProducer", partial(kafka.KafkaProducer, **login))
    names = {}
    exec("".join(blocks("python")), names)
    assert names["sent"].rejected == [(1, "latitude outside -90 to 90")]
    assert "Frauenkirche" in names["spots"]["name"]
    assert names["update"].first
    eventually(lambda: admin.stored_photos(["bob"], "example").height == 1)
    [calls] = blocks("bash")
    assert "Frauenkirche" in run("bash", "-ec", calls)


def test_a_bad_message_on_the_photos_topic_becomes_a_dead_letter(producer, kafka_login, admin):
    admin.send("users", [{"user_id": "ann"}], source="example")
    sent = producer.send("byway.photos", b"\xff not a photo").get(60)
    options = {"auto_offset_reset": "earliest", "consumer_timeout_ms": 60_000}
    with closing(kafka.KafkaConsumer("byway.dead-letters", **kafka_login, **options)) as consumer:
        letters = (DeadLetter.FromString(record.value) for record in consumer)
        letter = next(
            each for each in letters if (each.partition, each.offset) == (sent.partition, sent.offset)
        )
    assert (letter.topic, letter.reason) == ("byway.photos", "not a Photo message")
