"""Makes a release's stores, in a folder beside this file, and records what it answers. The data is simulated.

It runs on the code of 0.2.0, commit 84485e7, whose own copy of this file made the stores of 0.1.0. In an
installed checkout of that commit:

    PYTHONPATH=. .venv/bin/python PATH/TO/make.py

Both stores get the same writes, so one file holds the answers of both.
"""

import json
import lzma
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import bson
import polars as pl
from kafka import KafkaConsumer, TopicPartition

from byway import Client
from byway.assembly.process import Process
from byway.assembly.serving import open_node
from byway.geo.cities import circle
from byway.settings import Settings
from byway.sources.simulator import simulate
from byway.topology import DEAD_LETTERS, SERVICES, TOPICS
from deploy.local.servers import Kafka, Mongo
from deploy.local.tools import run, tool

HERE = Path(__file__).with_name("0.2.0")
KYOTO = circle("Kyoto", 35.011, 135.768, 14)
NAMESPACE, PARTITIONS, NEW_NAME = "released", 2, "The Curator's Corner"
WORLD = simulate(2000, 200, 600, seed=11)
PHOTOS = WORLD.photos
PEOPLE = PHOTOS["user_id"].value_counts().sort("count", "user_id")["user_id"]
FORGOTTEN, FORGOTTEN_LATE = PEOPLE[30], PEOPLE[31]


def visits(people, lat, lon, day, tags):
    return [
        {"user_id": user, "photo_id": f"{user}/{day}/{lat}", "taken_at": day, "lat": lat, "lon": lon}
        | {"tags": tags}
        for user in people
    ]


def applied_writes(client):
    """Returns the spots that were curated, and the ids that later photos replaced."""
    client.add_city(KYOTO)
    client.add_city(circle("Nara", 34.68, 135.8, 5))
    client.remove_city("Nara")
    for kind in ("users", "friendships", "places"):
        client.send(kind, getattr(WORLD, kind))
    client.send("users", [{"user_id": user, "location": "Kyoto, Japan"} for user in PEOPLE[-4:]])
    client.send("labels", WORLD.truth.head(40))
    client.send("photos", PHOTOS)
    client.send("photos", PHOTOS.tail(20), "partner")
    spots = client.spots("Kyoto", level=3, sort="popularity").select("spot_id", "lat", "lon").to_dicts()
    renamed, hidden, excluded, *redrawn = spots[:5]
    client.curate("Kyoto", renamed["spot_id"], name=NEW_NAME)
    client.curate("Kyoto", hidden["spot_id"], hidden=True)
    client.exclude("Kyoto", excluded["lat"], excluded["lon"], 300)
    for spot in redrawn:
        # A spot's id comes from its first photo.
        client.send("photos", visits(PEOPLE[-2:], spot["lat"] + 0.0002, spot["lon"], "2003-05-01", "old"))
    client.forget(FORGOTTEN, "default")
    client.users("Kyoto", all_methods=True)
    client.wait(settled=True)
    return {
        "renamed": renamed | {"name": NEW_NAME},
        "hidden": hidden,
        "excluded": excluded,
        "former_ids": [spot["spot_id"] for spot in redrawn],
    }


def archived_writes(client):
    client.send("photos", visits([*PEOPLE[-6:], "archived"], 35.06, 135.70, "2019-04-02", "heron"))
    client.sources(wait="applied")


def acknowledged_writes(client):
    client.send("photos", visits([*PEOPLE[-6:], "acknowledged"], 34.95, 135.70, "2019-05-02", "otter"))
    client.forget(FORGOTTEN_LATE, "default")


def write(open_store):
    """Leaves writes that ingest has archived and no other service has read, then some that none has."""
    with running(open_store, SERVICES) as client:
        story = applied_writes(client)
    with running(open_store, ["ingest"]) as client:
        archived_writes(client)
    with running(open_store, ["ingest"], workers=False) as client:
        acknowledged_writes(client)
    return story


@contextmanager
def running(open_store, services, workers=True):
    with ExitStack() as stack:
        node = open_store(stack)
        if not workers:
            stack.enter_context(
                patch("byway.engine.scheduling.worker.Worker._turn", lambda *_: node.stopping.wait())
            )
        process = stack.enter_context(closing(Process(node.settings, 0, node, services)))
        yield stack.enter_context(Client(process.address))


def answers(opening, story):
    with opening as client:
        methods = ("authority", "social", "temporal", "location", "svm", "dwe", "span")
        users = client.users("Kyoto", all_methods=True).select(
            "source", "user_id", "photos", "days", *methods
        )
        spots = {
            topic: client.spots("Kyoto", topic, level=3).select("spot_id", "people", "photos", "obscurity")
            for topic in ("", "temple", "heron", "otter")
        }
        heirs = {old: client.spot("Kyoto", old).spot.spot_id for old in story["former_ids"]}
        assert not heirs.keys() & {*heirs.values()}
        assert all(each.height for each in spots.values())
        return story | {
            "former_ids": heirs,
            "forgotten": [FORGOTTEN, FORGOTTEN_LATE],
            "sources": client.sources().to_dicts(),
            "users": rounded(users.sort("source", "user_id")),
            "spots": {topic: rounded(each.sort("spot_id")) for topic, each in spots.items()},
        }


def rounded(frame):
    return frame.with_columns(pl.selectors.float().round(9)).to_dict(as_series=False)


def in_a_folder(scratch):
    with Client(data_dir=scratch) as client:
        story = applied_writes(client)
        archived_writes(client)
        acknowledged_writes(client)
        client.spots("Kyoto")
    (HERE / "byway.sqlite.xz").write_bytes(lzma.compress((scratch / "byway.sqlite").read_bytes()))
    return answers(Client(data_dir=scratch), story)


def on_servers(scratch):
    with Kafka(scratch / "kafka") as kafka, Mongo(scratch / "mongo") as mongo:
        settings = Settings(
            kafka=kafka.address, mongodb=mongo.uri, namespace=NAMESPACE, partitions=PARTITIONS
        )

        def open_store(stack):
            return open_node(settings, stack)

        story = write(open_store)
        run(tool("mongodump"), "--uri", mongo.uri, "--db", NAMESPACE, f"--archive={scratch / 'dump'}")
        (HERE / "mongodb.archive.xz").write_bytes(lzma.compress((scratch / "dump").read_bytes()))
        (HERE / "kafka.bson.xz").write_bytes(lzma.compress(bson.encode({"messages": messages(kafka)})))
        return answers(running(open_store, SERVICES), story)


def messages(kafka):
    """Every topic's messages from offset 0, each as its topic, partition, offset and value."""
    with closing(KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest")) as consumer:
        parts = [
            TopicPartition(f"{NAMESPACE}.{topic}", number)
            for topic in TOPICS
            for number in range(1 if topic == DEAD_LETTERS else PARTITIONS)
        ]
        consumer.assign(parts)
        count, found = sum(consumer.end_offsets(parts).values()), []
        while len(found) < count:
            each = next(consumer)
            found.append((each.topic.partition(".")[2], each.partition, each.offset, each.value))
    return sorted(found)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        HERE.mkdir(exist_ok=True)
        answered = in_a_folder(Path(scratch))
        (HERE / "answers.json").write_text(json.dumps(answered) + "\n")
        assert on_servers(Path(scratch)) == answered


if __name__ == "__main__":
    main()
