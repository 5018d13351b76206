"""Temporal's worker: a new photo renews one person's history, in every city that they have been to."""

import math
import time

import numpy as np
import polars as pl

from byway.core.authority.temporal.photo_days import PhotoDays
from byway.engine.commit.facts import FactShard
from byway.engine.commit.heads import FactHead
from byway.engine.commit.results import Output, StoredResults
from byway.engine.commit.shard import WorkerSpec
from byway.engine.node import Node

_TABLES = {"days": ("person", "user_id", "source", "city", "day")}
# `members` changes only when someone comes or goes, which spares its readers the rest.
_OUTPUTS = {"history": Output(), "members": Output()}


class TemporalHead(FactHead):
    unscored: bool = False  # whether the results lack some recorded rows


class TemporalShard(FactShard):
    head: TemporalHead
    head_type = TemporalHead

    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, _TABLES)
        self._days: PhotoDays | None = None
        self._results: dict[str, StoredResults] = {}
        self._idle_at, self._lost_rows = math.inf, False
        self.head.unscored |= self.head.is_before(spec.revision, self.name)
        self.head.revision = spec.revision

    def record(self, scope: str, table: str, rows: pl.DataFrame) -> None:
        if self._days is None and not self.head.unscored:
            self._days = self._read_days()
            self._days.rest()
        super().record(scope, table, rows)
        if self._days:
            self._days.apply(rows)
        self._lost_rows |= rows["gone"].any()
        self.head.unscored = True

    def score(self) -> None:
        if self.head.unscored:
            began = time.monotonic()
            # After a restart with rows unscored, whose they were is unknown, so everyone is renewed.
            everyone = self._days is None
            self._days = self._days or self._read_days()
            histories, left = self._days.renew()
            for city, rows in histories.items():
                self._of(city).update("history", rows)
                self._of(city).update("members", rows.select("key", "user_id", "source"))
            for table in _OUTPUTS:
                for city, rows in left.items():
                    self._of(city).remove(table, rows["key"].to_numpy())
                for city in self.ledgers.scopes(table) if everyone else ():
                    self._of(city).retain(
                        table,
                        histories[city]["key"].to_numpy() if city in histories else np.zeros(0, np.uint64),
                    )
            for city in left:
                if self._of(city).empty:
                    del self._results[city]
            self.head.unscored, self._idle_at = False, time.monotonic() + self.node.settings.idle_s
            self.rest_after(began)
        super().score()

    def score_in_s(self) -> float:
        return self.rest_until - time.monotonic() if self.head.unscored else super().score_in_s()

    def due_in_s(self) -> float:
        return min(super().due_in_s(), self._idle_at - time.monotonic())

    def advance(self) -> None:
        super().advance()
        if self._idle_at <= time.monotonic():
            self._unload()

    def purge(self) -> None:
        # The tables in memory never shrink, and still hold the ids of those erased.
        if self._lost_rows:
            self._unload()
        super().purge()

    def _unload(self) -> None:
        self._days, self._results = None, {}
        self._idle_at, self._lost_rows = math.inf, False
        self.node.memory.note_freed()

    def _read_days(self) -> PhotoDays:
        days = PhotoDays()
        if (rows := self.ledgers.get("", "days").read()) is not None:
            days.apply(rows)
        return days

    def _of(self, city: str) -> StoredResults:
        if city not in self._results:
            self._results[city] = StoredResults(self.ledgers, city, _OUTPUTS)
        return self._results[city]


WORKER = WorkerSpec("temporal", TemporalShard, linger_s=0, revision=2)
