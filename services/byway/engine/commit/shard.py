"""One partition of one worker: its stored state, and the commit that moves it on."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from google.protobuf.message import DecodeError

from byway.engine import metrics
from byway.engine.bus.generations import split
from byway.engine.bus.log import FILLER, Bookmark, Message, Outgoing, Subscription
from byway.engine.commit.heads import Head
from byway.engine.node import Node
from byway.engine.store.documents import Changes
from byway.engine.store.encoding import FORMAT
from byway.engine.store.ledger import Ledgers
from byway.errors import NotReady
from byway.topology import DEAD_LETTERS, WORKERS
from byway.v1.events_pb2 import DeadLetter, Facts, Input


@dataclass(frozen=True)
class WorkerSpec:
    """What a worker's module supplies. The topology has its service and topic."""

    name: str
    shard: Callable[[Node, Any, int], Shard]  # is given this spec and the shard's number
    # Most of a round's cost is fixed, so a round goes on gathering messages while they keep coming: for
    # `linger_s` or, if the worker `paces` those after it, until it has rested from the last round.
    linger_s: float = 0.15
    paces: bool = False
    # Raise it when the results change their columns or meaning. Every stored one is then made again.
    revision: int = 1

    @property
    def topic(self) -> str:
        return WORKERS[self.name].topic

    def open(self, node: Node, number: int) -> Shard:
        return self.shard(node, self, number)


class Shard:
    """After any error the object is dropped, and a new one starts from the store."""

    head_type = Head

    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        self.node, self.name, self.topic, self.number = node, spec.name, spec.topic, number
        claimed = node.store.claim(self.name, number)
        self.head = self.head_type.model_validate({"frontier": [0] * node.partitions} | claimed)
        self._stored_head = self.head.document()
        if not self.head.first_version:
            # Versions start from the clock, so that followers notice a shard that was dropped and rebuilt.
            self.head.first_version = self.head.version = time.time_ns() // 1000
        self.ledgers = Ledgers(node.store, self.name, number)
        self.outgoing: list[Outgoing] = []
        self.changes = Changes()

    def consume(self, messages: Sequence[Message]) -> None:
        """Takes messages into memory."""
        raise NotImplementedError

    def advance(self) -> None:
        """Does the work that is due, and adds to `outgoing`, the ledgers, the head and `changes`."""

    def due_in_s(self) -> float:
        """How soon `advance` has work even if no message comes."""
        return math.inf

    def start(self, subscription: Subscription) -> None:
        """Reads on from the stored offset, or from as near to it as the bus can."""
        offset, stamp = subscription.start(self.number, Bookmark(self.head.offset, self.head.stamp))
        if offset > self.head.offset:
            self.note_gap(offset)
        self.head.offset, self.head.stamp = offset, stamp
        self.step([], subscription)
        subscription.commit(self.number, offset)

    def note_gap(self, offset: int) -> None:
        """Deals with the loss of the messages from the head's offset up to this one."""
        raise NotImplementedError

    def note_hole(self, offset: int) -> None:
        """The same, for offsets that a running subscription passed over."""
        self.note_gap(offset)

    def step(self, messages: Sequence[Message], subscription: Subscription) -> None:
        for _ in self.stages(messages, subscription):
            pass

    def stages(self, messages: Sequence[Message], subscription: Subscription) -> Iterator[None]:
        """The commit protocol. It pauses on either side of publishing, so that shards can do that together.

        After a crash at any point, the messages are read again from the stored offset.
        """
        # 1. Work in memory.
        if messages:
            if messages[0].offset > self.head.offset:
                self.note_hole(messages[0].offset)
            self.consume(messages)
            self.head.offset = messages[-1].offset + 1
            self.head.stamp = max(self.head.stamp, *(message.stamp for message in messages))
        self.advance()
        changes, self.changes = self.changes, Changes()
        yield
        # 2. Publish, and wait until the bus has it. Consumers drop what a repeat sends again.
        if self.outgoing:
            self.node.bus.publish(self.outgoing)
            self.outgoing = []
        yield
        if self.head.document() == self._stored_head and not self.ledgers.changed and changes == Changes():
            return
        # 3. Stage large segments. Nothing points at them yet.
        self.head.version += 1
        self.head.updated_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        if self.ledgers.changed:
            self.head.ledgers_version = self.head.version
            self.ledgers.flush(self.head.version, changes)
        # 4. Commit the offset, the frontier and the results as one, unless another worker has the shard.
        self._stored_head = self.head.document()
        self.node.store.commit(self.name, self._stored_head, changes)
        # 5. Tell the bus, which only then may remove the messages.
        if messages:
            subscription.commit(self.number, self.head.offset)
        self.node.commits.announce(self.name, self.number, self.head.frontier)

    def unwrap[Event: (Input, Facts)](self, message: Message, kind: type[Event]) -> Event | None:
        """The event in a message, or None if it has none. An unreadable one is set aside."""
        if message.value == FILLER:
            return None
        try:
            event = kind.FromString(message.value)
        except DecodeError:
            event = kind()
        if event.format > FORMAT:
            raise NotReady(
                f"The topic {self.topic} has events of the newer format {event.format}. Upgrade Byway."
            )
        if not event.format:
            self.set_aside(message, "not one of Byway's events")
            return None
        return event

    def set_aside(self, message: Message, reason: str) -> None:
        letter = DeadLetter(
            format=FORMAT,
            topic=f"{self.node.settings.namespace}.{self.topic}",
            partition=message.partition,
            offset=split(message.offset)[1],
            reason=reason,
        )
        self.outgoing.append(Outgoing(DEAD_LETTERS, 0, letter.SerializeToString()))
        self.head.dead_letters += 1
        metrics.DEAD_LETTERS.inc()
