"""The log that carries events between services."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

# Leaves room for an envelope under Kafka's default limit of 1 MiB.
MAX_PAYLOAD = 900_000
# A member that has not polled for this long loses its partitions.
LONGEST_POLL_GAP_S = 600.0
# The value of a message that the bus adds for its own sake. It only takes up an offset.
FILLER = b"\0byway"


class Outgoing(NamedTuple):
    topic: str
    partition: int
    value: bytes
    key: bytes | None = None  # a compacted topic needs one


class Message(NamedTuple):
    partition: int
    offset: int
    value: bytes
    stamp: int = 0  # when the log took it, in milliseconds since 1970; 0 in a log that keeps no times


class Bookmark(NamedTuple):
    """How far a partition has been read. The stamp shows a log that lost its end and has grown again."""

    offset: int  # of the next message
    stamp: int = 0  # no earlier message has a later one


class Subscription(Protocol):
    """One member of a consumer group, used by one thread."""

    def poll(self, timeout_s: float) -> list[Message]:
        """The next messages of the started partitions, in order within each."""

    def held(self) -> dict[int, bool]:
        """This member's partitions, and whether each is started.

        One that was reassigned, or has lost messages that were read, is waiting again.
        """

    def start(self, partition: int, bookmark: Bookmark) -> Bookmark:
        """Reads a waiting partition, and returns from where: a higher offset if messages were lost."""

    def stop(self, partition: int) -> None:
        """Makes a partition wait again."""

    def commit(self, partition: int, offset: int) -> None:
        """Says that the messages before `offset` are stored for good, so that the bus may remove them."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Offsets only ever rise. Every method raises `Unavailable` when the log is out of reach."""

    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        """Returns each message's offset once all are kept. On failure each partition has a prefix."""

    def partitions(self, topic: str) -> int:
        """How many are read."""

    def ends(self, topic: str) -> list[int]:
        """The next offset of each partition."""

    def read_all(self, topic: str) -> list[bytes]:
        """The values in a topic of one partition."""

    def subscribe(self, topic: str, group: str) -> Subscription: ...

    def refresh(self) -> None:
        """Notices what others have done to the topics. Raises `NotReady` if one is unfit for use."""
