"""Makes Byway's topics, and holds them to the settings that keep an acknowledged write."""

import logging
from typing import Any, NamedTuple

from kafka import errors
from kafka.admin import ConfigResource

from byway.errors import InvalidInput, NotReady
from byway.settings import Settings
from byway.topology import DEAD_LETTERS, FORGOTTEN, INPUT, PHOTOS, TOPICS

log = logging.getLogger(__name__)

# These hold the only copy of a write, so their reader trims them, and Kafka's clock does not.
KEPT_UNTIL_READ = (PHOTOS, INPUT)
_DAY_MS = 24 * 3600 * 1000
_COPIES = 3
_RIGHTS = {"READ", "WRITE", "DESCRIBE_CONFIGS"}
# A higher value of these does no harm.
_AT_LEAST = ("min.insync.replicas", "max.message.bytes")
_BY_HAND = "docs/operations.md says how to make the topics by hand."


class Topic(NamedTuple):
    id: str  # new whenever it is made again
    partitions: int  # that Byway reads
    copies: int


class KafkaTopics:
    def __init__(self, admin: Any, settings: Settings, partitions: int) -> None:
        self._admin, self._settings = admin, settings
        self._partitions = dict.fromkeys(TOPICS, partitions) | {DEAD_LETTERS: 1, FORGOTTEN: 1}
        self._topics = {self.name(topic): topic for topic in TOPICS}
        self._configured: set[str] = set()
        self.retention_ms = int(settings.kafka_retention_days * _DAY_MS)

    def name(self, name: str) -> str:
        """Kafka's name for one of Byway's topics or groups."""
        return f"{self._settings.namespace}.{name}"

    def create(self) -> None:
        """Creates those that are missing."""
        described = self._admin.describe_topics(list(self._topics))
        if not (missing := [self._topics[each["name"]] for each in described if each["error_code"]]):
            return
        copies = self._settings.kafka_replication
        if copies < 1:
            copies = min(_COPIES, len(self._admin.describe_cluster()["brokers"]))
        shapes = {
            self.name(topic): {
                "num_partitions": self._partitions[topic],
                "replication_factor": copies,
                "configs": self._configs(topic, copies) | {"segment.ms": str(self.retention_ms // 7)},
            }
            for topic in missing
        }
        results = self._admin.create_topics(shapes, raise_errors=False)["topics"]
        for result in results:
            error = errors.for_code(result["error_code"])
            if error.retriable:
                raise error
            if error not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise InvalidInput(
                    f"Kafka refuses to create {', '.join(shapes)}: "
                    f"{(result['error_message'] or error.__name__).rstrip('.')}. {_BY_HAND}"
                )
        self._admin.wait_for_topics(list(shapes))

    def describe(self) -> dict[str, Topic]:
        """The topics as they are now. One that is seen for the first time is checked and configured."""
        topics = {}
        for described in self._admin.describe_topics(list(self._topics)):
            topic, found = self._topics[described["name"]], self._read(described)
            if found.id not in self._configured:
                self._check_rights(topic, described["authorized_operations"])
                self._configure(topic, found.copies)
                self._configured.add(found.id)
            topics[topic] = found
        return topics

    def _read(self, described: dict[str, Any]) -> Topic:
        name, partitions = described["name"], described["partitions"]
        error, wanted = errors.for_code(described["error_code"]), self._partitions[self._topics[name]]
        if error is errors.UnknownTopicOrPartitionError:
            raise NotReady(f"The topic {name} is gone. Restart a service, which makes it again.")
        if error is not errors.NoError:
            raise error
        if self._topics[name] == PHOTOS:
            wanted = len(partitions)
        if len(partitions) < wanted:
            raise NotReady(f"The topic {name} has {len(partitions)} partitions. Raise them to {wanted}.")
        copies = min(len(each["replica_nodes"]) for each in partitions)
        return Topic(str(described["topic_id"]), wanted, copies)

    def _check_rights(self, topic: str, granted: list[str] | None) -> None:
        needed = _RIGHTS | {"DELETE"} if topic in KEPT_UNTIL_READ else _RIGHTS
        if granted and (lacking := needed.difference(granted)):
            raise NotReady(
                f"Byway's Kafka account lacks {' and '.join(sorted(lacking))} on the topic "
                f"{self.name(topic)}. Grant that, and start again."
            )

    def _configure(self, topic: str, copies: int) -> None:
        name = self.name(topic)
        wanted = self._configs(topic, copies) | {
            "unclean.leader.election.enable": "false",
            "max.message.bytes": "1000000",
        }
        stored = self._admin.describe_configs([ConfigResource("topic", name)], config_filter="all")
        if not (found := {key: each["value"] for key, each in stored["topic"][name].items()}):
            # The broker that was asked has yet to hear of the topic.
            raise errors.UnknownTopicOrPartitionError
        changes = {
            key: value
            for key, value in wanted.items()
            if (int(found[key]) < int(value) if key in _AT_LEAST else found[key] != value)
        }
        if changes:
            altered = self._admin.alter_configs(
                [ConfigResource("topic", name, changes)], raise_on_unknown=False
            )
            if (why := altered["topic"][name]) != "OK":
                listed = ", ".join(f"{key}={value}" for key, value in changes.items())
                raise NotReady(f"Kafka refuses to set {listed} on the topic {name} ({why}). {_BY_HAND}")
        if copies == 1 and len(self._admin.describe_cluster()["brokers"]) > 1:
            log.warning("The topic %s has one copy. Reassign it to %d brokers.", name, _COPIES)

    def _configs(self, topic: str, copies: int) -> dict[str, str]:
        configs = {"min.insync.replicas": str(copies // 2 + 1), "message.timestamp.type": "LogAppendTime"}
        if topic == FORGOTTEN:
            return configs | {"cleanup.policy": "compact"}
        if topic in KEPT_UNTIL_READ:
            return configs | {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
        return configs | {"cleanup.policy": "delete", "retention.ms": str(self.retention_ms)}
