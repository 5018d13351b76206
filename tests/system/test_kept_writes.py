"""No delay, loss of a log or restore takes an acknowledged write away in silence, or brings a person back."""

import re
import shutil
import signal
import threading
import time
from contextlib import ExitStack, closing, suppress

import pytest
from kafka import KafkaAdminClient, OffsetSpec, TopicPartition
from pymongo import MongoClient

from byway.assembly.serving import open_node
from byway.engine.bus import kafka_offsets
from byway.engine.bus.log import FILLER, Bookmark, Outgoing
from byway.engine.scheduling.worker import Worker
from byway.errors import NotFound, Unavailable
from byway.topology import CITIES, FORGOTTEN, INPUT, PEOPLE, TOPICS
from byway.v1.common_pb2 import Wait
from deploy.local.servers import Kafka
from tests.deploy.waiting import eventually
from tests.engine.test_bus import joined
from tests.system.chaos import persist
from tests.system.deployments import on_servers, on_sqlite, real_settings
from tests.system.histories import KYOTO, photo


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    """A broker that these tests may roll back, and that deletes files promptly."""
    prompt = dict.fromkeys(("log.retention.check.interval.ms", "log.segment.delete.delay.ms"), 200)
    with Kafka(tmp_path_factory.mktemp("broker"), more=prompt | {"log.initial.task.delay.ms": 0}) as server:
        yield server


@pytest.fixture
def admin(broker):
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as client:
        yield client


@pytest.fixture
def held(monkeypatch):
    """The shards of ingest that cannot start, as if their replica were down. Add to it before they do."""
    numbers, restore = set(), Worker._restore

    def restoring(worker, number, subscription):
        if worker.name == "ingest" and number in numbers:
            raise Unavailable("Held back.")
        restore(worker, number, subscription)

    monkeypatch.setattr(Worker, "_restore", restoring)
    return numbers


def send(client, *users, source="default"):
    """One write for each."""
    return [client.send("photos", [photo(user)], source).token for user in users]


def named(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def scored(client):
    return set(client.users("Kyoto")["user_id"])


def problems(client):
    return {each.name: each.problem for each in client.status() if each.problem}


def assert_mended_by_a_rebuild(client, users):
    client.wait(client.rebuild(), settled=True)
    eventually(lambda: not problems(client))
    assert scored(client) == set(users)


def offsets(admin, settings, topic, which):
    partitions = [TopicPartition(f"{settings.namespace}.{topic}", n) for n in range(settings.partitions)]
    found = admin.list_partition_offsets(dict.fromkeys(partitions, which))
    return {partition: found[partition].offset for partition in partitions}


def copy_disk(broker, copy):
    broker.send(signal.SIGSTOP)
    shutil.copytree(broker.data, copy)
    broker.send(signal.SIGCONT)


def roll_back(broker, copy):
    """The whole disk goes back in time, so no topic's id or leader's epoch gives it away."""
    broker.kill()
    shutil.rmtree(broker.data)
    shutil.move(copy, broker.data)
    broker.start()


@pytest.mark.parametrize("sender_dies", [False, True])
def test_a_removal_that_is_relayed_late_spares_later_writes(tmp_path, monkeypatch, sender_dies):
    with on_sqlite(tmp_path / "db", partitions=4, services=["ingest"]) as client:
        bus, delayed = client.node.bus, []
        publish = bus.publish

        def publishing(messages):
            if messages[0].topic == INPUT and messages[0].partition and b"trial" in messages[0].value:
                relay = threading.current_thread().name == "ingest"
                if relay and not delayed:
                    delayed.extend(each for each in messages if each.topic == INPUT)
                    return publish([each for each in messages if each.topic != INPUT])
                if sender_dies and not relay:
                    raise NotFound("The sender has died, and is not asked again.")
            return publish(messages)

        client.send("photos", [photo(user) for user in named("old", 200)], "trial")
        with monkeypatch.context() as patch, suppress(NotFound):
            patch.setattr(bus, "publish", publishing)
            try:
                client.remove_source("trial")
            finally:
                eventually(lambda: delayed)
        for _ in range(260):
            client.rebuild("temporal")
        client.send("photos", [photo(user) for user in named("new", 2000)], "trial")
        publish(delayed)
        assert client.sources()["photos"].to_list() == [2000]


def test_topics_that_are_made_again_under_running_services_take_new_writes(broker, admin, mongo):
    settings = real_settings(broker, mongo)
    names = [f"{settings.namespace}.{topic}" for topic in TOPICS]
    with on_servers(settings) as client:
        client.add_city(KYOTO)
        send(client, *named("before", 10))
        client.wait()
        admin.delete_topics(names)
        eventually(lambda: "is gone" in problems(client).get("ingest", ""))
        admin.create_topics({name: {"num_partitions": 2, "replication_factor": 1} for name in names})
        eventually(lambda: "Send them again" in problems(client).get("ingest", ""))
        [token] = send(client, "after")
        assert client.user("Kyoto", "after", wait=Wait(token=token)).user.photos == 1
        assert_mended_by_a_rebuild(client, [*named("before", 10), "after"])


def test_a_log_that_lost_its_end_is_noticed_whether_or_not_it_has_regrown(
    broker, mongo, held, monkeypatch, tmp_path
):
    monkeypatch.setattr(kafka_offsets, "_SHORT_FOR_S", 1.0)
    idle, stopped = (real_settings(broker, mongo, partitions=1) for _ in range(2))
    with on_servers(idle) as running:
        with on_servers(stopped) as other:
            for client in (running, other):
                client.add_city(KYOTO)
                send(client, "kept", "withdrawn")
                client.wait()
            copy_disk(broker, tmp_path / "disk")
            for client in (running, other):
                send(client, *named("archived", 3))
                client.wait(client.send("photos", [photo("withdrawn", deleted=True)]).token)
            backup = Backup(mongo, stopped)
        roll_back(broker, tmp_path / "disk")

        eventually(lambda: "Send them again" in problems(running).get("ingest", ""), 90)
        send(running, "later")
        assert_mended_by_a_rebuild(running, ["kept", *named("archived", 3), "later"])

    held.add(0)
    with on_servers(stopped) as client:
        send(client, *named("regrown", 12))
        held.clear()
        eventually(lambda: re.search("after 2.* and before 2.* UTC", problems(client).get("ingest", "")))
        everyone = ["kept", *named("archived", 3), *named("regrown", 12)]
        assert_mended_by_a_rebuild(client, everyone)

    backup.restore()
    with on_servers(stopped) as client:
        eventually(lambda: "Send them again" in problems(client).get("ingest", ""))
        send(client, "restored")
        assert_mended_by_a_rebuild(client, [*everyone, "restored"])


def test_a_reader_that_slept_through_a_cut_and_a_writer_both_notice_it(broker, mongo, tmp_path):
    def publish(bus, partition, *values):
        return bus.publish([Outgoing(INPUT, partition, value) for value in values])

    settings = real_settings(broker, mongo, kafka_session_timeout_s=60)
    with ExitStack() as stack:
        bus = open_node(settings, stack).bus
        publish(bus, 0, b"kept")
        copy_disk(broker, tmp_path / "disk")
        publish(bus, 0, b"read")
        [unread] = publish(bus, 1, b"unread")
        subscription = stack.enter_context(joined(bus))
        subscription.start(0, Bookmark(0))
        read = []
        eventually(lambda: read.extend(subscription.poll(0.1)) or len(read) == 2)
        # The group is left alone, as when its coordinator is another broker.
        subscription._consumer._coordinator.poll = lambda **_: True
        subscription.on_partitions_revoked = lambda revoked: None
        roll_back(broker, tmp_path / "disk")

        publish(open_node(settings, stack).bus, 0, b"new", b"newer", b"newest")
        eventually(lambda: read.extend(subscription.poll(0.1)) or not subscription.held()[0])
        persist(lambda: subscription.start(0, Bookmark(read[-1].offset + 1, read[-1].stamp)))
        eventually(lambda: read.extend(subscription.poll(0.1)) or len(read) >= 6)
        assert [message.value for message in read] == [b"kept", b"read", b"new", b"newer", b"newest", FILLER]
        assert read[2].offset > read[1].offset + 1
        assert persist(lambda: publish(bus, 1, b"later"))[0] > unread + 1


def test_facts_that_were_lost_before_anyone_read_them_are_missed(tmp_path, monkeypatch):
    with on_sqlite(tmp_path / "db", partitions=1) as client:
        client.add_city(KYOTO)
        client.wait()
        publish = client.node.bus.publish
        with monkeypatch.context() as patch:
            patch.setattr(
                client.node.bus, "publish", lambda sent: publish([m for m in sent if m.topic != CITIES])
            )
            send(client, "lost")
            client.sources()
        client.wait(*send(client, "next"))
        assert problems(client).keys() == {"graph", "location", "ensemble", "spot"}
        assert_mended_by_a_rebuild(client, ["lost", "next"])


def test_input_is_removed_only_once_it_is_archived_and_old(broker, admin, mongo, held):
    settings = real_settings(broker, mongo, partitions=1, kafka_retention_days=4 / 86400)

    def on_disk():
        files = (broker.data / f"{settings.namespace}.{INPUT}-0").glob("*.log*")
        with suppress(FileNotFoundError):
            return [b"old-source" in file.read_bytes() for file in files]

    held.add(0)
    with on_servers(settings) as client:
        send(client, "patient", source="old-source")
        time.sleep(7)
        assert any(on_disk())
        held.clear()
        assert client.sources()["photos"].to_list() == [1]
        eventually(lambda: (files := on_disk()) and not any(files))

        began, [token] = time.monotonic(), send(client, "young")
        eventually(lambda: min(offsets(admin, settings, INPUT, OffsetSpec.EARLIEST).values()) >= int(token))
        assert time.monotonic() - began >= 4
        assert client.status()[0].dead_letters == 0


class Backup:
    def __init__(self, mongo, settings):
        self._uri, self._name = mongo.uri, settings.namespace
        with MongoClient(self._uri) as server:
            database = server[self._name]
            self._collections = {
                name: list(database[name].find()) for name in database.list_collection_names()
            }

    def restore(self):
        with MongoClient(self._uri) as server:
            server.drop_database(self._name)
            for name, documents in self._collections.items():
                if documents:
                    server[self._name][name].insert_many(documents)


def test_a_restore_from_before_what_kafka_keeps_brings_no_forgotten_person_back(broker, admin, mongo):
    settings = real_settings(broker, mongo)
    with on_servers(settings) as client:
        client.add_city(KYOTO)
        send(client, "stays", "leaves")
        client.wait(settled=True)
    backup = Backup(mongo, settings)
    with on_servers(settings) as client:
        client.forget("leaves", "default")
        client.wait()
    for topic in (INPUT, PEOPLE, CITIES):
        admin.delete_records(offsets(admin, settings, topic, OffsetSpec.LATEST))
    backup.restore()
    with on_servers(settings) as client:
        assert client.users("Kyoto", wait="none")["user_id"].to_list() == ["stays"]
        assert "Send them again" in problems(client)["ingest"]
        send(client, "leaves")
        assert_mended_by_a_rebuild(client, ["stays"])
        assert client.stored_photos(["leaves"]).is_empty()


def test_a_new_kafka_is_told_who_was_forgotten(broker, admin, mongo):
    settings = real_settings(broker, mongo)
    with on_servers(settings, services=["ingest"]) as client:
        send(client, "leaves")
        client.forget("leaves", "default")
        [sealed] = eventually(lambda: set(client.node.bus.read_all(FORGOTTEN)))
    admin.delete_topics([f"{settings.namespace}.{FORGOTTEN}"])
    with on_servers(settings, services=["ingest"]) as client:
        assert eventually(lambda: set(client.node.bus.read_all(FORGOTTEN))) == {sealed}
