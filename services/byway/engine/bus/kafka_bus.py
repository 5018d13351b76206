"""`Bus` on Apache Kafka."""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

import kafka

from byway.engine.bus.generations import Generations, split
from byway.engine.bus.kafka_access import TIMEOUT_MS, client_options, reachable
from byway.engine.bus.kafka_offsets import KafkaOffsets
from byway.engine.bus.kafka_subscription import GENERATION_HEADER, KafkaSubscription
from byway.engine.bus.kafka_topics import KafkaTopics
from byway.engine.bus.log import FILLER, LONGEST_POLL_GAP_S, Outgoing
from byway.engine.store.documents import Store
from byway.settings import Settings


class KafkaBus:
    def __init__(self, settings: Settings, partitions: int, store: Store) -> None:
        """Creates the topics. The store keeps their generations."""
        self._settings, self._options = settings, client_options(settings)
        self._producer_lock = threading.Lock()
        self._producer: Any = None
        with reachable():
            self._admin = kafka.KafkaAdminClient(**self._options)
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
        producer = self._open_producer()
        try:
            # One message a partition at a time: a later one must not land after an earlier one has failed.
            for wave in zip_longest(*queues.values()):
                sent = {n: self._send(producer, messages[n]) for n in wave if n is not None}
                for number, (future, reached) in sent.items():
                    if (offset := future.get(timeout=3 * TIMEOUT_MS / 1000).offset) < 0:
                        raise kafka.errors.DuplicateSequenceNumberError
                    offsets[number] = self._offsets.appended(messages[number][:2], offset, reached)
        except kafka.errors.KafkaError:
            # After a failed send the producer's sequence numbers may be beyond repair.
            self._close_producer(producer)
            raise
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

    def _fill(self, topic: str, partition: int) -> None:
        self.publish([Outgoing(topic, partition, FILLER, FILLER)])

    def _send(self, producer: Any, message: Outgoing) -> tuple[Any, int]:
        """The future of the send, and the end that the partition had reached before it."""
        reached = self._offsets.reached(message[:2])
        generation = split(reached)[0]
        headers = [(GENERATION_HEADER, str(generation).encode())] if generation else []
        name = self._topics.name(message.topic)
        return producer.send(name, message.value, message.key, headers, message.partition), reached

    def _open_producer(self) -> Any:
        with self._producer_lock:
            if self._producer is None:
                self._producer = kafka.KafkaProducer(
                    **self._options, acks="all", max_block_ms=TIMEOUT_MS, delivery_timeout_ms=2 * TIMEOUT_MS
                )
            return self._producer

    def _close_producer(self, producer: Any) -> None:
        with self._producer_lock:
            if producer is None or producer is not self._producer:
                return
            self._producer = None
        producer.close(timeout=0)
