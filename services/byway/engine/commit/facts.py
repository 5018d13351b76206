"""Shards that read ingest's facts: each row takes effect once, and is kept in a ledger."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from byway.core.arrays.rows import latest_rows, tombstones
from byway.engine.bus.log import Message
from byway.engine.commit.heads import FactHead
from byway.engine.commit.shard import Shard, WorkerSpec
from byway.engine.frontier import UNCONCERNED, covers
from byway.engine.node import Node
from byway.engine.store.encoding import decode
from byway.topology import PEOPLE, WORKERS
from byway.v1.events_pb2 import CityChange, Facts, Settle

# The columns to keep of each table. The rest are never decoded.
Tables = Mapping[str, Sequence[str]]
# A pass over more new rows than this earns a rest as long as itself, so that a bulk load takes few passes.
_BULK_ROWS = 10_000


class FactShard(Shard):
    head: FactHead
    head_type = FactHead

    def __init__(self, node: Node, spec: WorkerSpec, number: int, tables: Tables) -> None:
        super().__init__(node, spec, number)
        self._tables = tables
        self._sources = [number] if spec.topic == PEOPLE else list(range(node.partitions))
        if not self.head.recorded:
            start = [0 if source in self._sources else UNCONCERNED for source in range(node.partitions)]
            self.head.recorded, self.head.frontier = start, list(start)
        self._batch: dict[tuple[str, str], list[pl.DataFrame]] = defaultdict(list)
        self._new_rows, self.rest_until = 0, 0.0

    def record(self, scope: str, table: str, rows: pl.DataFrame, /) -> None:
        """Stores changed rows, one for each key."""
        self.ledgers.get(scope, table).append(rows)
        self._new_rows += rows.height

    def change_city(self, change: CityChange) -> None: ...

    def settle(self, request: Settle) -> None: ...

    def score(self) -> None:
        """Brings the results and the frontier up to what is recorded."""
        self.head.frontier = list(self.head.recorded)

    def purge(self) -> None:
        self.ledgers.purge()

    def consume(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if facts := self.unwrap(message, Facts):
                self._take(facts)
        self._record_batch()

    def advance(self) -> None:
        if self.score_in_s() <= 0:
            self.score()
        if self.head.purge_at and covers(self.head.frontier, self.head.purge_at):
            self.purge()
            self.head.purge_at = None

    def due_in_s(self) -> float:
        return self.score_in_s()

    def score_in_s(self) -> float:
        return math.inf if self.head.frontier == self.head.recorded else self.rest_until - time.monotonic()

    def rest_after(self, began: float) -> None:
        now = time.monotonic()
        self.rest_until = now + (now - began) * (self._new_rows > _BULK_ROWS)
        self._new_rows = 0

    def note_gap(self, offset: int) -> None:
        self._miss(self._sources)

    def _miss(self, sources: Sequence[int]) -> None:
        self.head.gaps = sorted({*self.head.gaps, *sources})
        self.head.rebuilding = [source for source in self.head.rebuilding if source not in sources]

    def _take(self, facts: Facts) -> None:
        if facts.HasField("settle"):
            self.settle(facts.settle)
            return
        seen = self.head.recorded[facts.source]
        if facts.position < seen and facts.through <= seen:
            return
        if facts.follows > seen:
            # The bus lost facts before anyone had read them, which leaves no hole in its offsets.
            self._miss([facts.source])
        if not facts.only_for or facts.only_for == WORKERS[self.name].service:
            self._take_news(facts, seen)
        self.head.recorded[facts.source] = max(seen, facts.through)

    def _take_news(self, facts: Facts, seen: int) -> None:
        for change in facts.cities:
            self.change_city(change)
        for rows in facts.rows:
            if rows.table in self._tables:
                frame = decode(rows.data, ["key", "gone", "position", *self._tables[rows.table]])
                if facts.position < seen:
                    frame = frame.filter(pl.col("position") >= seen)
                self._batch[rows.city, rows.table].append(
                    frame.with_columns(origin=pl.lit(facts.source, pl.UInt8))
                )
        if facts.purge:
            self.head.purge_at = self.head.purge_at or [0] * self.node.partitions
            self.head.purge_at[facts.source] = facts.position + 1
        if facts.rebuild_begins:
            self.head.rebuilding = sorted({*self.head.rebuilding, facts.source})
        if facts.rebuild_ends and facts.source in self.head.rebuilding:
            self._sweep(facts.source, facts.position)

    def _record_batch(self) -> None:
        for (scope, table), frames in self._batch.items():
            if (rows := latest_rows(frames)).height:
                self.record(scope, table, rows)
        self._batch.clear()

    def _sweep(self, source: int, position: int) -> None:
        """Ends a rebuild: removes the source's rows that were not sent again."""
        self._record_batch()
        for table in self._tables:
            for scope in self.ledgers.scopes(table):
                if (rows := self.ledgers.get(scope, table).read()) is not None:
                    missed = rows.filter(pl.col("origin") == source, pl.col("position") < position)
                    if missed.height:
                        self.record(scope, table, tombstones(missed))
        self.head.gaps = [other for other in self.head.gaps if other != source]
        self.head.rebuilding.remove(source)
