"""A city's model in memory. Reading its tables and fitting it run on other threads."""

import math
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from byway.core.arrays.rows import latest_rows
from byway.core.model import MAIN
from byway.engine import metrics
from byway.engine.commit.results import StoredResults, Written
from byway.engine.reading.city_records import city_from_row
from byway.engine.scheduling.failures import FAULTS
from byway.engine.scheduling.plan import Loaded
from byway.engine.store.ledger import Ledger

if TYPE_CHECKING:
    from byway.engine.scheduling.city_shard import CityShard

_REFIT_NICENESS = 10
# A busy city is scored in full for this share of the time, but at least so often, and in haste between.
_FULL_SHARE, _LONGEST_HASTE_S = 0.05, 5.0
# What haste has left is done once nothing has needed scoring for so long.
_PAUSE_S = 2.0


class CityMemory:
    """It is read, then fitted, then scored. After any failure of its methods it must be dropped."""

    def __init__(self, shard: CityShard, city: str) -> None:
        self._node, self._spec, self._ledgers, self._city = shard.node, shard.spec, shard.ledgers, city
        definition = shard.ledgers.get(city, "city").read()
        assert definition is not None
        self._model = shard.spec.model(shard.node, city_from_row(definition.row(0, named=True)))
        self._written: list[Written] = []
        self._results = StoredResults(shard.ledgers, city, shard.spec.outputs, self._written)
        self._rows = self._fitted_rows = 0
        self.scored = False
        self.began_with = shard.head.frontier
        self.began_at = self._used_at = self._haste_until = time.monotonic()
        self._owed_at = math.inf
        self.waiting: dict[str, list[pl.DataFrame]] = defaultdict(list)  # rows that the model has yet to take
        self.fits: dict[str, Future[Any]] = {}  # by lane, until they are installed
        ledgers = {table: shard.ledgers.get(city, table).copy() for table in shard.spec.inputs}
        self.reading: Future[int] | None = _in_background(partial(self._read, ledgers), "load")

    @property
    def state(self) -> Loaded:
        jobs = [self.reading] if self.reading else self.fits.values()
        working = not all(job.done() for job in jobs)
        ready = self.scored or not (working or self.reading)
        return Loaded(
            self._rows, self._fitted_rows, self.scored, ready, working, self._used_at, self._owed_at
        )

    def add(self, table: str, rows: pl.DataFrame) -> None:
        self.waiting[table].append(rows)
        self._rows += rows.height

    def end_reading(self) -> None:
        assert self.reading
        self._rows += self.reading.result()
        self.reading = None
        self._take_waiting()

    def start_fit(self, lane: str) -> None:
        """Fits the city as the model now has it."""
        if lane == MAIN:
            self._fitted_rows = self._rows
        self.began_at = time.monotonic() if self.scored else self.began_at
        work, seconds = self._model.fit(lane), metrics.REFIT_SECONDS.labels(self._spec.name, lane)

        def timed() -> Any:
            with seconds.time():
                return work()

        # New photos come before refits, but they wait for a first fit.
        self.fits[lane] = _in_background(timed, f"fit-{lane}", _REFIT_NICENESS * self.scored)

    def score(
        self, finished: Collection[str], exact: bool, revising: bool, busy: bool
    ) -> list[Written] | None:
        """Installs the fits of the `finished` lanes, and writes all of the results or none.

        Returns the tables and rows written, or None if the model must be fitted afresh first.
        """
        may_hurry = busy and not exact and bool(self.waiting)
        self._take_waiting()
        for lane in finished:
            self._model.install(lane, self.fits[lane].result())
        if self._model.needs_fit():
            return None
        self._results.exact, self._results.revising = exact, revising
        with self._ledgers.all_or_nothing(self._city, self._spec.outputs):
            self._score(may_hurry)
        self.fits = {lane: job for lane, job in self.fits.items() if lane not in finished}
        self.scored, self._used_at = True, time.monotonic()
        written = self._written.copy()
        self._written.clear()
        return written

    @property
    def tables_written(self) -> Collection[str]:
        return self._results.written

    def _score(self, may_hurry: bool) -> None:
        began, unfinished = time.monotonic(), False
        if may_hurry and began < self._haste_until:
            unfinished = self._model.score_in_haste(self._results)
        else:
            self._model.score(self._results)
            self._haste_until = began + min((time.monotonic() - began) / _FULL_SHARE, _LONGEST_HASTE_S)
        self._owed_at = time.monotonic() + _PAUSE_S if unfinished else math.inf

    def _read(self, ledgers: dict[str, Ledger]) -> int:
        # A ledger may hold rows that came after it was copied. They are `waiting` too, and so count last.
        count = 0
        for table, columns in self._spec.inputs.items():
            if (rows := ledgers.pop(table).read(columns)) is not None:
                self._model.apply(table, self._node.typed(table, rows))
                count += rows.height
        return count

    def _take_waiting(self) -> None:
        waiting, self.waiting = self.waiting, defaultdict(list)
        for table in list(waiting):
            self._model.apply(table, self._node.typed(table, latest_rows(waiting.pop(table))))


def _in_background(work: Callable[[], Any], name: str, niceness: int = 0) -> Future[Any]:
    job = Future[Any]()

    def run() -> None:
        # Only on Linux does each thread have its own priority.
        if sys.platform == "linux":
            os.nice(niceness)
        try:
            job.set_result(work())
        except FAULTS as error:
            job.set_exception(error)

    # Not an executor, whose threads would hold up the process's exit.
    threading.Thread(target=run, name=name, daemon=True).start()
    return job
