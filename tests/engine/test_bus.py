"""The contract of `Bus`, on Apache Kafka and on SQLite."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from byway.engine.bus.kafka_bus import KafkaBus
from byway.engine.bus.log import MAX_PAYLOAD, Bookmark, Message, Outgoing
from byway.engine.scheduling import worker
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.settings import Settings
from byway.topology import CITIES, FORGOTTEN, INPUT

pytestmark = pytest.mark.timeout(120)


def on_kafka(kafka):
    settings = Settings(
        kafka=kafka.address, namespace=f"test_{secrets.token_hex(4)}", kafka_session_timeout_s=3
    )
    return closing(KafkaBus(settings, 2, SqliteStore(Database(":memory:"))))


@pytest.fixture(params=["sqlite", "kafka"])
def bus(request, tmp_path):
    with ExitStack() as stack:
        if request.param == "kafka":
            yield stack.enter_context(on_kafka(request.getfixturevalue("kafka")))
        else:
            yield SqliteBus(stack.enter_context(closing(Database(tmp_path / "db"))), 2)


def started(subscription):
    return {partition for partition, reading in subscription.held().items() if reading}


def waiting(subscription):
    return {partition for partition, reading in subscription.held().items() if not reading}


def joined(bus, topic=INPUT, group="ingest"):
    subscription = bus.subscribe(topic, group)
    while waiting(subscription) != {0, 1}:
        assert subscription.poll(0.05) == []
    return closing(subscription)


def take(subscription, count):
    messages = []
    while len(messages) < count:
        messages += subscription.poll(0.1)
    return [message._replace(stamp=0) for message in messages]


def test_messages_arrive_in_order_under_the_offsets_that_publishing_gave(bus):
    sent = [Outgoing(INPUT, number % 2, bytes([number])) for number in range(6)]
    assert bus.publish(sent) == [0, 0, 1, 1, 2, 2]
    assert (bus.partitions(INPUT), bus.ends(INPUT), bus.ends(CITIES)) == (2, [3, 3], [0, 0])
    with joined(bus) as subscription:
        subscription.start(1, Bookmark(0))
        assert take(subscription, 3) == [Message(1, 0, b"\1"), Message(1, 1, b"\3"), Message(1, 2, b"\5")]
        assert (started(subscription), waiting(subscription)) == ({1}, {0})


def test_a_stopped_partition_is_silent_and_starts_again_where_it_is_told(bus):
    bus.publish([Outgoing(INPUT, 0, value) for value in (b"a", b"b", b"c")])
    with joined(bus) as subscription:
        subscription.start(0, Bookmark(0))
        take(subscription, 3)
        subscription.stop(0)
        bus.publish([Outgoing(INPUT, 0, b"d")])
        assert subscription.poll(0.3) == []
        subscription.start(0, Bookmark(2))
        assert [message.value for message in take(subscription, 2)] == [b"c", b"d"]


def test_one_groups_progress_takes_nothing_from_another(bus):
    largest = os.urandom(MAX_PAYLOAD + 10_000)
    bus.publish([Outgoing(CITIES, 0, largest)])
    for group in ("graph", "spot"):
        with joined(bus, CITIES, group) as subscription:
            subscription.start(0, Bookmark(0))
            assert take(subscription, 1) == [Message(0, 0, largest)]
            subscription.commit(0, 1)


def test_a_topic_is_read_whole_without_a_group(bus):
    assert bus.read_all(FORGOTTEN) == []
    bus.publish([Outgoing(FORGOTTEN, 0, value, value) for value in (b"a", b"b")])
    assert bus.read_all(FORGOTTEN) == bus.read_all(FORGOTTEN) == [b"a", b"b"]


def test_a_member_keeps_its_partitions_for_as_long_as_its_worker_counts_as_alive(kafka):
    with on_kafka(kafka) as bus, joined(bus) as subscription:
        assert subscription._consumer.config["max_poll_interval_ms"] >= 1000 * worker.LONGEST_POLL_GAP_S


def test_many_threads_may_ask_for_the_end_at_once(bus):
    with ThreadPoolExecutor(64) as pool:
        assert list(pool.map(bus.ends, [INPUT] * 256)) == [[0, 0]] * 256


def test_two_members_share_the_partitions_and_one_takes_over(kafka):
    with on_kafka(kafka) as bus, joined(bus) as first:
        first.start(0, Bookmark(0)), first.start(1, Bookmark(0))
        with closing(bus.subscribe(INPUT, "ingest")) as second:
            while len(waiting(first)) != 1 or len(waiting(second)) != 1:
                first.poll(0.05), second.poll(0.05)
            assert waiting(first) | waiting(second) == {0, 1}
            assert started(first) == set()
        while waiting(first) != {0, 1}:
            first.poll(0.05)


def test_a_rebalance_set_off_by_metadata_ends_however_short_the_polls(kafka):
    with on_kafka(kafka) as bus, joined(bus) as subscription:
        # As when the first assignment was made before the topic's partitions were known.
        subscription._consumer._coordinator._assignment_snapshot = {}
        subscription.start(0, Bookmark(0))
        while started(subscription) or not waiting(subscription):
            subscription.poll(0.005)
        assert waiting(subscription) == {0, 1}


def test_the_embedded_log_drops_what_every_group_has_read(tmp_path):
    with closing(Database(tmp_path / "db")) as database:
        bus = SqliteBus(database, 2)
        bus.publish([Outgoing(INPUT, 0, b"secret"), Outgoing(INPUT, 0, b"next")])
        bus.subscribe(INPUT, "ingest").commit(0, 1)
        assert (bus.starts(INPUT), bus.ends(INPUT)) == ([1, 0], [2, 0])
    assert b"secret" not in (tmp_path / "db").read_bytes()
