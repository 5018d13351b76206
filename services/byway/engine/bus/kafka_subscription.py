"""`Subscription` on Apache Kafka."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import kafka
from kafka import OffsetAndMetadata, TopicPartition

from byway.engine.bus.generations import joined, split
from byway.engine.bus.kafka_access import reachable
from byway.engine.bus.kafka_offsets import KafkaOffsets
from byway.engine.bus.kafka_topics import KEPT_UNTIL_READ, KafkaTopics
from byway.engine.bus.log import Bookmark, Message
from byway.errors import BywayError, Unavailable
from byway.topology import PHOTOS

log = logging.getLogger(__name__)

# The header in which a message names the generation of its partition, unless that is 0.
GENERATION_HEADER = "byway.generation"
_REPORT_S = 2.0
# The input is trimmed this many times in the span of its retention: hourly, for a week.
_TRIMS_A_RETENTION = 7 * 24
# A log loses its end only with a change of leader, or a restart, which takes longer than this.
_UNBROKEN_MS = 1000


@dataclass
class _Reading:
    """A started partition."""

    bookmark: Bookmark
    leader_epoch: int = -1  # of its last message
    stored: int = 0  # the last offset committed
    trim_at: float = 0.0


class KafkaSubscription(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """The listener runs on the client's I/O thread, so it only takes notes and pauses."""

    def __init__(self, consumer: Any, topic: str, topics: KafkaTopics, offsets: KafkaOffsets) -> None:
        self._consumer, self._topic, self._offsets = consumer, topic, offsets
        self._name, self._trim_s = topics.name(topic), topics.retention_ms / 1000 / _TRIMS_A_RETENTION
        self._described = offsets.described[topic]
        self._lock = threading.Lock()
        self._held: dict[int, _Reading | None] = {}
        self._unreported: dict[int, Any] = {}
        self._report_at = 0.0
        consumer.subscribe([self._name], listener=self)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        # Byway writes to no partition that was added to a topic of its own.
        numbers = (each.partition for each in assigned)
        read = [number for number in numbers if self._topic == PHOTOS or number < self._described.partitions]
        with self._lock:
            self._consumer.pause(*assigned)
            self._held |= dict.fromkeys(read)

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        with self._lock:
            for partition in revoked:
                self._held.pop(partition.partition, None)

    @reachable()
    def poll(self, timeout_s: float) -> list[Message]:
        if self._offsets.described[self._topic].id != self._described.id:
            raise Unavailable(f"The topic {self._name} was made again.")
        if time.monotonic() > self._report_at:
            self._tend()
        if (group := self._consumer._coordinator).rejoining:
            # kafka-python 3.0 abandons a rejoin that new metadata set off, if a poll ends during it.
            group.request_rejoin()
        batches, started = self._consumer.poll(timeout_ms=timeout_s * 1000), self._started()
        return [
            message
            for partition, records in batches.items()
            if partition.partition in started
            for message in self._take(partition.partition, started[partition.partition], records)
        ]

    def held(self) -> dict[int, bool]:
        with self._lock:
            return {partition: bool(reading) for partition, reading in self._held.items()}

    @reachable()
    def start(self, partition: int, bookmark: Bookmark) -> Bookmark:
        bookmark = self._offsets.resume((self._topic, partition), bookmark)
        self._read_from(partition, _Reading(bookmark))
        return bookmark

    def stop(self, partition: int) -> None:
        with self._lock:
            if partition in self._held:
                self._consumer.pause(TopicPartition(self._name, partition))
                self._held[partition] = None

    def commit(self, partition: int, offset: int) -> None:
        if reading := self._started().get(partition):
            reading.stored, self._unreported[partition] = offset, OffsetAndMetadata(split(offset)[1])

    def close(self) -> None:
        with suppress(kafka.errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)

    def _started(self) -> dict[int, _Reading]:
        with self._lock:
            return {partition: reading for partition, reading in self._held.items() if reading}

    def _read_from(self, partition: int, reading: _Reading) -> None:
        with self._lock:
            if partition in self._held:
                self._consumer.seek(TopicPartition(self._name, partition), split(reading.bookmark.offset)[1])
                self._consumer.resume(TopicPartition(self._name, partition))
                self._held[partition] = reading

    def _take(self, partition: int, reading: _Reading, records: list[Any]) -> list[Message]:
        """The records as messages, or none if they may not follow on from those before."""
        try:
            if not self._follow_on(partition, reading, records):
                self.stop(partition)
                return []
        except Unavailable:
            self._read_from(partition, reading)
            return []
        generation = split(reading.bookmark.offset)[0]
        messages = [
            Message(partition, joined(generation, record.offset), record.value or b"", record.timestamp)
            for record in records
        ]
        stamp = max(reading.bookmark.stamp, *(message.stamp for message in messages))
        reading.bookmark = Bookmark(messages[-1].offset + 1, stamp)
        reading.leader_epoch = records[-1].leader_epoch
        return messages

    @reachable()
    def _follow_on(self, number: int, reading: _Reading, records: list[Any]) -> bool:
        partition, first, bookmark = (self._topic, number), records[0], reading.bookmark
        generation, expected = split(bookmark.offset)
        headers = (header for record in records if self._topic != PHOTOS for header in record.headers)
        named = max((int(value) for key, value in headers if key == GENERATION_HEADER), default=0)
        if self._offsets.raise_to(partition, named) > generation or first.offset < expected:
            return False
        if first.leader_epoch == reading.leader_epoch and first.timestamp - bookmark.stamp < _UNBROKEN_MS:
            return True
        return self._offsets.regrown_at(partition, bookmark) is None

    def _tend(self) -> None:
        """Reports progress, stops the partitions that were cut, and trims."""
        started = self._started()
        if reports := {
            TopicPartition(self._name, n): at for n, at in self._unreported.items() if n in started
        }:
            self._consumer.commit_async(reports)
        self._unreported, self._report_at = {}, time.monotonic() + _REPORT_S
        for number, reading in started.items():
            if self._was_cut(number, reading):
                self.stop(number)
            elif self._topic in KEPT_UNTIL_READ and reading.stored and reading.trim_at <= time.monotonic():
                reading.trim_at = time.monotonic() + self._trim_s
                try:
                    with reachable():
                        self._offsets.trim((self._topic, number), reading.stored)
                except BywayError as error:
                    log.warning("Cannot trim %s. %s", self._name, error)

    def _was_cut(self, number: int, reading: _Reading) -> bool:
        generation, expected = split(reading.bookmark.offset)
        if self._offsets.generation((self._topic, number)) > generation:
            return True
        try:
            # The client goes back by itself when the broker does not know its position.
            position = self._consumer.position(TopicPartition(self._name, number), timeout_ms=0)
        except kafka.errors.IllegalStateError:
            return False  # It has just been revoked.
        return position is not None and position < expected
