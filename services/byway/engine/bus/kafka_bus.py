"""`Bus` on Apache Kafka."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import zip_longest
from typing import Any

import kafka

from byway.engine.bus.generations import Generations, split
from byway.engine.bus.kafka_access import TIMEOUT_MS, client_options, reachable
from byway.engine.bus.kafka_offsets import KafkaOffsets, Partition
from byway.engine.bus.kafka_subscription import GENERATION_HEADER, KafkaSubscription
from byway.engine.bus.kafka_topics import KafkaTopics
from byway.engine.bus.log import FILLER, LONGEST_POLL_GAP_S, Outgoing
from byway.engine.store.documents import Store
from byway.settings import Settings

# All of a process's threads share the admin client, which fails any request past its limit.
_ASKERS = 10_000


class KafkaBus:
    def __init__(self, settings: Settings, partitions: int, store: Store) -> None:
        """Creates the topics. The store keeps their generations."""
        self._settings, self._options = settings, client_options(settings)
        self._producer_lock = threading.Lock()
        self._producer: Any = None
        with reachable():
            self._admin = kafka.KafkaAdminClient(
                **self._options, max_in_flight_requests_per_connection=_ASKERS
            )
            self._topics = KafkaTopics(self._admin, settings, partitions)
            self._offsets = KafkaOffsets(self._admin, self._topics, Generations(store), self._fill)
            self._options |= {"metrics_enabled": False, "allow_auto_create_topics": False}
            try:
                self._topics.create()
                self._offsets.refresh()
            except BaseException:
                self._admin.close()
                raise

    @reachable()
    def refresh(self) -> None:
        before = self._offsets.described
        self._offsets.refresh()
        if self._offsets.described != before:
            # It holds what it knew of the old topics.
            self._close_producer(self._producer)

    @reachable()
    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        queues = defaultdict(list)
        for number, message in enumerate(messages):
            queues[message.topic, message.partition].append(number)
        offsets = [0] * len(messages)
        with self._producing() as producer:
            # One message a partition at a time: a later one must not land after an earlier one has failed.
            for wave in zip_longest(*queues.values()):
                reached = {n: self._offsets.reached(messages[n][:2]) for n in wave if n is not None}
                sent = {n: self._send(producer, messages[n], split(end)[0]) for n, end in reached.items()}
                for n, future in sent.items():
                    offsets[n] = self._offsets.appended(messages[n][:2], _offset_of(future), reached[n])
        return offsets

    def partitions(self, topic: str) -> int:
        return self._offsets.described[topic].partitions

    @reachable()
    def ends(self, topic: str) -> list[int]:
        return self._offsets.ends(topic)

    @reachable()
    def read_all(self, topic: str) -> list[bytes]:
        values: list[bytes] = []
        if not (end := self._offsets.own_end((topic, 0))):
            return values
        with closing(self._consumer()) as consumer:
            consumer.assign([partition := kafka.TopicPartition(self._topics.name(topic), 0)])
            until = time.monotonic() + 2 * TIMEOUT_MS / 1000
            while (consumer.position(partition, TIMEOUT_MS) or 0) < end:
                if records := consumer.poll(timeout_ms=100).get(partition):
                    values += (record.value for record in records if record.value)
                    until = time.monotonic() + 2 * TIMEOUT_MS / 1000
                elif time.monotonic() > until:
                    raise kafka.errors.KafkaTimeoutError
        return values

    @reachable()
    def subscribe(self, topic: str, group: str) -> KafkaSubscription:
        session_ms = int(self._settings.kafka_session_timeout_s * 1000)
        consumer = self._consumer(
            group_id=self._topics.name(group),
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 5,
            max_poll_interval_ms=int(LONGEST_POLL_GAP_S * 1000),
        )
        return KafkaSubscription(consumer, topic, self._topics, self._offsets)

    def close(self) -> None:
        self._close_producer(self._producer)
        self._admin.close()

    def _consumer(self, **membership: Any) -> Any:
        return kafka.KafkaConsumer(
            **self._options,
            **membership,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            max_poll_records=20_000,
            max_partition_fetch_bytes=8 << 20,
        )

    def _fill(self, partition: Partition, generation: int) -> None:
        with self._producing() as producer:
            _offset_of(self._send(producer, Outgoing(*partition, FILLER, FILLER), generation))

    def _send(self, producer: Any, message: Outgoing, generation: int) -> Any:
        headers = [(GENERATION_HEADER, str(generation).encode())] if generation else []
        return producer.send(
            self._topics.name(message.topic), message.value, message.key, headers, message.partition
        )

    @contextmanager
    def _producing(self) -> Iterator[Any]:
        with self._producer_lock:
            producer = self._producer = self._producer or kafka.KafkaProducer(
                **self._options, acks="all", max_block_ms=TIMEOUT_MS, delivery_timeout_ms=2 * TIMEOUT_MS
            )
        try:
            yield producer
        except kafka.errors.KafkaError:
            # After a failed send the producer's sequence numbers may be beyond repair.
            self._close_producer(producer)
            raise

    def _close_producer(self, producer: Any) -> None:
        with self._producer_lock:
            if producer is None or producer is not self._producer:
                return
            self._producer = None
        producer.close(timeout=0)


def _offset_of(sent: Any) -> int:
    """Waits until a majority of the copies have the message."""
    if (offset := sent.get(timeout=3 * TIMEOUT_MS / 1000).offset) < 0:
        # The broker knew it for a repeat, and does not say where the first is.
        raise kafka.errors.DuplicateSequenceNumberError
    return int(offset)
