"""Ingest's worker: archives the input in order, and tells the other services what each offset changed."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys
from byway.core.records.fields import SCHEMAS
from byway.core.records.routing import as_changes
from byway.engine import metrics
from byway.engine.bus.log import MAX_PAYLOAD, Message, Outgoing, Subscription
from byway.engine.commit.heads import Head
from byway.engine.commit.shard import Shard, WorkerSpec
from byway.engine.frontier import UNCONCERNED
from byway.engine.node import Node
from byway.engine.store.encoding import FORMAT, decode
from byway.ingest import erasures
from byway.ingest.archive import Archive
from byway.ingest.barring import sealed_by
from byway.ingest.outbox import NoOutbox, Outbox
from byway.ingest.tracking import Tracking
from byway.topology import INPUT
from byway.v1 import common_pb2
from byway.v1.events_pb2 import CityChange, Command, Input

# Shard 0 relays each command, so most come twice. A repeat does no harm, and this only spares its work.
_COMMANDS_REMEMBERED = 256

# Prometheus misses the first increase of a counter that it has not seen at zero.
for _kind in SCHEMAS:
    metrics.RECORDS.labels(_kind)
    metrics.REJECTED.labels(_kind)


class IngestHead(Head):
    commands: list[str] = []  # the ids of the last ones obeyed
    origins: dict[str, int] = {}  # the next offset of each partition of the photos topic
    marks_shared: bool = False  # releases before 0.3.0 sent a mark only to the city that it was made in


class IngestShard(Shard):
    head: IngestHead
    head_type = IngestHead
    outbox_type = Outbox

    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number)
        self._archive = Archive(self.ledgers, node.secret)
        self._tracking = Tracking(self.ledgers, self._archive)
        self._reach(self.head.frontier[number])

    def start(self, subscription: Subscription) -> None:
        if len(barred := self._archive.barred.sealed):
            # The topic may be newer than some of the erasures.
            self.outgoing += erasures.copies(np.setdiff1d(barred, erasures.copied(self.node.bus)))
        if not self.head.marks_shared and self._archive.records("marks", "", "kind") is not None:
            event = Input(format=FORMAT, command=Command(id="resend-marks", resend_marks=True))
            self.outgoing.append(Outgoing(INPUT, self.number, event.SerializeToString()))
        self.head.marks_shared = True
        super().start(subscription)

    def note_gap(self, offset: int) -> None:
        if not self.head.gaps:
            self.head.missed_after = self.head.stamp
        self.head.gaps, self.head.missed_before = [self.number], 0
        self._close(self._outbox(), offset)

    def consume(self, messages: Sequence[Message]) -> None:
        if self.head.gaps and not self.head.missed_before:
            self.head.missed_before = messages[0].stamp
        outbox = self._outbox()
        for run in self._runs(messages):
            (first, event), through = run[0], run[-1][0] + 1
            if event.HasField("command"):
                self._obey(event, first, outbox)
            else:
                # Batches from before and after a field was added may be neighbours.
                batches = [self._new_rows(each) for _, each in run]
                positions = np.repeat([position for position, _ in run], [each.height for each in batches])
                rows = pl.concat(batches, how="diagonal", rechunk=True).with_columns(position=positions)
                changes = self._archive.take(event.kind, event.source, rows)
                if changes.height:
                    outbox.send(
                        self._tracking.router.route(event.kind, event.source, changes), first, through
                    )
        self._close(outbox, messages[-1].offset + 1)

    def _outbox(self) -> Outbox:
        return self.outbox_type(self.number, self.node.partitions, self.head.frontier[self.number])

    def _close(self, outbox: Outbox, through: int) -> None:
        self.outgoing += outbox.close(through)
        self._reach(through)

    def _reach(self, offset: int) -> None:
        self.head.frontier = [
            offset if n == self.number else UNCONCERNED for n in range(self.node.partitions)
        ]

    def _runs(self, messages: Sequence[Message]) -> Iterator[list[tuple[int, Input]]]:
        """Neighbouring batches of one kind and source, which are worked on as one. A command stands alone."""
        run: list[tuple[int, Input]] = []
        size = 0
        for message in messages:
            if not (event := self.unwrap(message, Input)):
                continue
            size += len(message.value)
            alike = run and event.kind and (event.kind, event.source) == (run[0][1].kind, run[0][1].source)
            if run and not (alike and size <= MAX_PAYLOAD):
                yield run
                run, size = [], len(message.value)
            run.append((message.offset, event))
        if run:
            yield run

    def _new_rows(self, event: Input) -> pl.DataFrame:
        rows = decode(event.rows)
        if "origin_offset" in rows.columns:
            # The intake forwards a message of the photos topic again if it crashed before its commit.
            offsets, start = rows["origin_offset"], self.head.origins.get(str(event.origin), 0)
            self.head.origins[str(event.origin)] = max(start, offsets[-1] + 1)
            rows = rows.filter(offsets >= start).drop("origin_offset")
        return rows

    def _obey(self, event: Input, position: int, outbox: Outbox) -> None:
        command: Command = event.command
        if command.id in self.head.commands:
            return
        self.head.commands = [*self.head.commands, command.id][-_COMMANDS_REMEMBERED:]
        if self.number == 0:
            # The sender may have died before it told the other shards.
            self.outgoing += [
                Outgoing(INPUT, n, event.SerializeToString()) for n in range(1, self.node.partitions)
            ]
        if command.HasField("set_city"):
            self._tracking.change(
                CityChange(city=command.set_city, revision=command.issued_ns, tracked=True), position, outbox
            )
        elif command.remove_city:
            city = common_pb2.City(id=command.remove_city)
            self._tracking.change(CityChange(city=city, revision=command.issued_ns), position, outbox)
        elif command.forget_sealed or command.HasField("forget"):
            self._forget(sealed_by(command, self.node.secret), position, outbox)
        elif command.remove_source:
            before = command.before[self.number] if command.before else None
            self._erase(self._archive.remove_source(command.remove_source, before), position, outbox)
        elif command.rebuild:
            self._rebuild("" if command.rebuild == "all" else command.rebuild, position, outbox)
        elif command.resend_marks and (marks := self._archive.records("marks", "")) is not None:
            outbox.send(
                self._tracking.router.route("marks", "", as_changes(marks, position)), position, position
            )

    def _forget(self, sealed: Keys, position: int, outbox: Outbox) -> None:
        if len(new := sealed[~self._archive.barred.has(sealed)]):
            self._erase(self._archive.forget(new), position, outbox)
            self.outgoing += erasures.copies(new) if self.number == 0 else []
        self.changes.put("meta", [erasures.tally(self.number, len(self._archive.barred), position + 1)])

    def _erase(self, lost: Iterable[tuple[str, str, pl.DataFrame]], position: int, outbox: Outbox) -> None:
        for kind, source, rows in lost:
            outbox.send(
                self._tracking.router.route(kind, source, as_changes(rows, position, gone=True)),
                position,
                position,
            )
        outbox.tell_all(position, purge=True)
        self.ledgers.purge()

    def _rebuild(self, service: str, position: int, outbox: Outbox) -> None:
        if service in ("", "ingest"):
            self.head.gaps = []
        outbox.tell_all(position, rebuild_begins=True, only_for=service)
        for change in self._tracking.cities.values():
            outbox.announce(change, position, service)
        for kind, source in self._archive.shelves():
            if (rows := self._archive.records(kind, source)) is not None:
                outbox.send(
                    self._tracking.router.route(kind, source, as_changes(rows, position)),
                    position,
                    position,
                    service,
                )
        # Among the events that were missed there may have been an erasure.
        outbox.tell_all(position, rebuild_ends=True, purge=True, only_for=service)


class ArchivingShard(IngestShard):
    """Only archives, as commands do in a data folder."""

    outbox_type = NoOutbox


ARCHIVER = WorkerSpec("ingest", ArchivingShard)
WORKER = WorkerSpec("ingest", IngestShard, paces=True)
