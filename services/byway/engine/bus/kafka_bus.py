"""`Bus` on Apache Kafka."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import zip_longest
from typing import Any

import kafka
from kafka import OffsetAndMetadata, OffsetSpec, TopicPartition

from byway.engine.bus.log import Message, Outgoing
from byway.errors import InvalidInput, Unavailable
from byway.rpc.remote import read_pem
from byway.settings import Settings, reveal
from byway.topology import DEAD_LETTERS, PHOTOS, TOPICS

_TIMEOUT_MS = 5_000
_REPORT_S = 2.0
_RETENTION_MS = 7 * 24 * 3600 * 1000
# A topic that was deleted and made again counts from 0. Its generation, in the high bits of every offset,
# keeps offsets rising, so that workers see a gap and not old messages.
_GENERATION_SHIFT = 40


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (kafka.errors.KafkaError, OSError) as error:
        raise Unavailable(f"Kafka is out of reach ({type(error).__name__}). Try again.") from error


class KafkaBus:
    def __init__(self, settings: Settings, partitions: int, generation: Callable[[str, str], int]) -> None:
        """Creates the topics. `generation` numbers each id that a topic has had, from 0."""
        self._settings = settings
        self._options: dict[str, Any] = {
            "bootstrap_servers": str(settings.kafka).split(","),
            "bootstrap_timeout_ms": _TIMEOUT_MS,
            "reconnect_backoff_max_ms": 1000,
            "metrics_enabled": False,
            "security_protocol": settings.kafka_security_protocol,
            "ssl_cafile": settings.kafka_ca_file and str(settings.kafka_ca_file),
        }
        if settings.kafka_ca_file:
            read_pem(settings.kafka_ca_file, "BYWAY_KAFKA_CA_FILE")
        if settings.kafka_security_protocol.startswith("SASL"):
            if not (settings.kafka_username and settings.kafka_password):
                raise InvalidInput("For SASL, set BYWAY_KAFKA_USERNAME and BYWAY_KAFKA_PASSWORD.")
            self._options |= {
                "sasl_mechanism": settings.kafka_sasl_mechanism,
                "sasl_plain_username": settings.kafka_username,
                "sasl_plain_password": reveal(settings.kafka_password),
            }
        self._counts: dict[str, int] = {}
        self._bases: dict[str, int] = {}
        self._producer_lock = threading.Lock()
        self._producer: Any = None
        with _reachable():
            options = {name: value for name, value in self._options.items() if name != "metrics_enabled"}
            self._admin = kafka.KafkaAdminClient(**options, request_timeout_ms=_TIMEOUT_MS)
            try:
                self._create_topics(partitions, generation)
            except BaseException:
                self._admin.close()
                raise

    def _name(self, name: str) -> str:
        return f"{self._settings.namespace}.{name}"

    def _create_topics(self, partitions: int, generation: Callable[[str, str], int]) -> None:
        names = {self._name(topic): topic for topic in TOPICS}
        for name in names.keys() - set(self._admin.list_topics()):
            shape = {
                "num_partitions": 1 if names[name] == DEAD_LETTERS else partitions,
                "replication_factor": self._settings.kafka_replication,
                "configs": {"retention.ms": str(_RETENTION_MS), "segment.ms": str(_RETENTION_MS // 7)},
            }
            with suppress(kafka.errors.TopicAlreadyExistsError):
                self._admin.create_topics({name: shape})
        self._admin.wait_for_topics(list(names))
        for described in self._admin.describe_topics(list(names)):
            topic, count = names[described["name"]], len(described["partitions"])
            if count != partitions and topic not in (PHOTOS, DEAD_LETTERS):
                raise InvalidInput(
                    f"The topic {described['name']} has {count} partitions, but the store was made for "
                    f"{partitions}. Delete the topic, start Byway and run `byway rebuild`."
                )
            self._counts[topic] = count
            self._bases[topic] = generation(topic, str(described["topic_id"])) << _GENERATION_SHIFT

    @_reachable()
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
                for number, future in sent.items():
                    stored = future.get(timeout=3 * _TIMEOUT_MS / 1000)
                    offsets[number] = stored.offset + self._bases[messages[number].topic]
        except kafka.errors.KafkaError:
            # After a failed send the producer's sequence numbers may be beyond repair.
            self._close_producer(producer)
            raise
        return offsets

    def _send(self, producer: Any, message: Outgoing) -> Any:
        return producer.send(self._name(message.topic), message.value, partition=message.partition)

    def _open_producer(self) -> Any:
        with self._producer_lock:
            if self._producer is None:
                self._producer = kafka.KafkaProducer(
                    **self._options,
                    acks="all",
                    allow_auto_create_topics=False,
                    max_block_ms=_TIMEOUT_MS,
                    request_timeout_ms=_TIMEOUT_MS,
                    delivery_timeout_ms=2 * _TIMEOUT_MS,
                )
            return self._producer

    def _close_producer(self, producer: Any) -> None:
        with self._producer_lock:
            if producer is None or producer is not self._producer:
                return
            self._producer = None
        producer.close(timeout=0)

    def starts(self, topic: str) -> list[int]:
        return self._offsets(topic, OffsetSpec.EARLIEST)

    def ends(self, topic: str) -> list[int]:
        return self._offsets(topic, OffsetSpec.LATEST)

    @_reachable()
    def _offsets(self, topic: str, which: Any) -> list[int]:
        partitions = [TopicPartition(self._name(topic), number) for number in range(self._counts[topic])]
        found = self._admin.list_partition_offsets(dict.fromkeys(partitions, which), timeout_ms=_TIMEOUT_MS)
        return [found[partition].offset + self._bases[topic] for partition in partitions]

    @_reachable()
    def subscribe(self, topic: str, group: str) -> "KafkaSubscription":
        session_ms = int(self._settings.kafka_session_timeout_s * 1000)
        consumer = kafka.KafkaConsumer(
            **self._options,
            group_id=self._name(group),
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            auto_offset_reset="earliest",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 5,
            max_poll_records=20_000,
            max_partition_fetch_bytes=8 << 20,
        )
        return KafkaSubscription(consumer, self._name(topic), self._bases[topic])

    def close(self) -> None:
        self._close_producer(self._producer)
        self._admin.close()


class KafkaSubscription(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """The listener runs on the client's I/O thread, so it only takes notes and pauses."""

    def __init__(self, consumer: Any, topic: str, base: int) -> None:
        self._consumer, self._topic, self._base = consumer, topic, base
        self._lock = threading.Lock()
        self._held: dict[int, bool] = {}  # whether each partition is started
        self._unreported: dict[int, Any] = {}
        self._report_at = 0.0
        consumer.subscribe([topic], listener=self)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        with self._lock:
            self._consumer.pause(*assigned)
            self._held |= {partition.partition: False for partition in assigned}

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        with self._lock:
            for partition in revoked:
                self._held.pop(partition.partition, None)

    @_reachable()
    def poll(self, timeout_s: float) -> list[Message]:
        self._report()
        if (group := self._consumer._coordinator).rejoining:
            # kafka-python 3.0 abandons a rejoin that new metadata set off, if a poll ends during it.
            group.request_rejoin()
        batches = self._consumer.poll(timeout_ms=timeout_s * 1000)
        held = self.held()
        return [
            Message(record.partition, record.offset + self._base, record.value or b"")
            for partition, records in batches.items()
            if held.get(partition.partition)
            for record in records
        ]

    def held(self) -> dict[int, bool]:
        with self._lock:
            return dict(self._held)

    def start(self, partition: int, offset: int) -> None:
        with self._lock:
            if partition in self._held:
                self._consumer.seek(TopicPartition(self._topic, partition), max(0, offset - self._base))
                self._consumer.resume(TopicPartition(self._topic, partition))
                self._held[partition] = True

    def stop(self, partition: int) -> None:
        with self._lock:
            if partition in self._held:
                self._consumer.pause(TopicPartition(self._topic, partition))
                self._held[partition] = False

    def commit(self, partition: int, offset: int) -> None:
        self._unreported[partition] = OffsetAndMetadata(max(0, offset - self._base))

    def _report(self) -> None:
        if self._unreported and time.monotonic() > self._report_at:
            held = filter(self.held().get, self._unreported)
            self._consumer.commit_async({TopicPartition(self._topic, n): self._unreported[n] for n in held})
            self._unreported, self._report_at = {}, time.monotonic() + _REPORT_S

    def close(self) -> None:
        with suppress(kafka.errors.KafkaError):
            self._consumer.close(autocommit=False, timeout_ms=2000)
