"""The log that carries events between services."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

# Leaves room for an envelope under Kafka's default limit of 1 MiB.
MAX_PAYLOAD = 900_000


class Outgoing(NamedTuple):
    topic: str
    partition: int
    value: bytes


class Message(NamedTuple):
    partition: int
    offset: int
    value: bytes


class Subscription(Protocol):
    """One member of a consumer group, used by one thread."""

    def poll(self, timeout_s: float) -> list[Message]:
        """The next messages of the started partitions, in order within each."""

    def held(self) -> dict[int, bool]:
        """This member's partitions, and whether each is started. A reassigned one is waiting again."""

    def start(self, partition: int, offset: int) -> None:
        """Reads a waiting partition from `offset`, or from the oldest message kept if that is later."""

    def stop(self, partition: int) -> None:
        """Makes a partition wait again."""

    def commit(self, partition: int, offset: int) -> None:
        """Reports progress. Only monitoring and clean-up rely on it."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Every method raises `Unavailable` when the log is out of reach."""

    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        """Returns each message's offset once all are kept. On failure each partition has a prefix."""

    def starts(self, topic: str) -> list[int]:
        """The oldest offset kept in each partition."""

    def ends(self, topic: str) -> list[int]:
        """The next offset of each partition."""

    def subscribe(self, topic: str, group: str) -> Subscription: ...
