"""A shard that scores its cities as rows arrive, and refits them off the hot path. `plan` says when."""

import logging
import os
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from byway.core.arrays.rows import latest_rows, tombstones
from byway.core.model import MAIN, SLOW, CityModel
from byway.engine import metrics
from byway.engine.commit.facts import FactShard
from byway.engine.commit.mirror import Mirror
from byway.engine.commit.results import StoredResults
from byway.engine.frontier import Frontier, covers, earliest, latest
from byway.engine.node import Node
from byway.engine.reading.city_records import city_from_row, city_row
from byway.engine.scheduling import plan
from byway.engine.scheduling.city_head import CityEntry, CityHead, DueFit
from byway.engine.scheduling.plan import Due, Fit
from byway.engine.store.encoding import decode
from byway.errors import Lagging, Unavailable
from byway.v1.events_pb2 import CityChange, Settle
from byway.v1.internal_pb2 import ChangesRequest, ChangesResponse, Selection
from byway.v1.internal_pb2_grpc import InternalServiceStub

if TYPE_CHECKING:
    from byway.engine.scheduling.city_spec import CityWorkerSpec

log = logging.getLogger(__name__)

# How long a pull waits for a service upstream to catch up.
PATIENCE_S = 0.25
_UPSTREAM_RETRY_S, _PULL_TIMEOUT_S = 0.5, 60.0
_FIT_NICENESS = 10


@dataclass
class _Loaded(plan.Loaded):
    model: CityModel
    results: StoredResults
    waiting: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    jobs: dict[str, Future[Any]] = field(default_factory=dict)  # the running fit of each lane


class CityShard(FactShard):
    head: CityHead
    head_type = CityHead

    def __init__(self, node: Node, spec: "CityWorkerSpec", number: int) -> None:
        super().__init__(node, spec, number, spec.facts)
        self.spec, head, now = spec, self.head, time.monotonic()
        fits = {(each.city, each.lane): Due(each.through, each.dirty, now, now) for each in head.due_fits}
        self._schedule = plan.Schedule(node.settings.settle_quiet_s, node.settings.settle_max_age_s, fits)
        self._mirror = Mirror(self, spec.outputs)
        self._loaded: dict[str, _Loaded] = {}
        self._pulled_once = False
        self._goal = head.frontier
        head.outdated, head.revision = head.outdated_for(spec.revision, self.name), spec.revision
        for city in head.outdated:
            self._start_afresh(city)
        for city, table in head.mirroring:
            if city not in head.outdated:
                self._mirror.start_over(city, table)

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        super().record(city, table, rows)
        if rows["gone"].any():
            _note(self.head.erased, city)
        if table not in self.spec.stored_only:
            if city in self._loaded:
                self._loaded[city].waiting[table].append(rows)
                self._loaded[city].rows += rows.height
            self.touch(city, table)

    def touch(self, city: str, table: str | None = None) -> None:
        """Notes that a city needs scoring, and the fits that a change to `table`, or to all, makes due."""
        if city in self.head.tracked:
            _note(self.head.unscored, city)
            for lane, tables in self.spec.lanes.items():
                if table is None or table in tables:
                    due = self._schedule.fits.setdefault((city, lane), Due(self.head.frontier))
                    due.last_change = time.monotonic()
                    if not due.dirty:
                        due.dirty, due.first_change = True, due.last_change

    def change_city(self, change: CityChange) -> None:
        city, known = change.city.id, self.head.cities
        if city in known and change.revision <= known[city].revision:
            return
        known[city] = CityEntry(name=change.city.name, revision=change.revision, tracked=change.tracked)
        self.ledgers.get(city, "city").replace(city_row(change))
        self._start_afresh(city)
        if not change.tracked:
            self._drop_tables(city)
            for lane in (MAIN, SLOW):
                self._schedule.fits.pop((city, lane), None)
                self._schedule.upstream.pop((city, lane), None)

    def settle(self, request: Settle) -> None:
        wanted = list(request.frontier)
        for lane in plan.lanes_within(request.lane):
            if (due := self._schedule.fits.get((request.city, lane))) and not covers(due.through, wanted):
                due.asked = latest([due.asked or wanted, wanted])

    def score_in_s(self) -> float:
        return plan.next_look(self.head, self._schedule, self.rest_until) - time.monotonic()

    def due_in_s(self) -> float:
        return min(self._mirror.due_in_s(), self.score_in_s())

    def advance(self) -> None:
        super().advance()
        self._mirror.flush(busy=self.ledgers.changed or self.head.frontier != self.head.recorded)
        self.head.mirroring = list(self._mirror.backlog)
        self.head.due_fits = [
            DueFit(city=city, lane=lane, through=due.through, dirty=due.dirty or bool(due.running))
            for (city, lane), due in self._schedule.fits.items()
        ]

    def score(self) -> None:
        head, schedule = self.head, self._schedule
        # The goal stands until the services upstream reach it, so that newer input cannot keep it away.
        if covers(head.frontier, self._goal):
            self._goal = list(head.recorded)
        if self.spec.fits_alone:
            # This may take seconds, in which the services upstream can do their part.
            for city in plan.unscored(head):
                self._load(city)
        try:
            reached = latest([head.frontier, self.pull(self._goal) if head.tracked else head.recorded])
        except (Unavailable, Lagging) as error:
            log.warning("%s waits: %s", self.name, error)
            schedule.retry_at = time.monotonic() + _UPSTREAM_RETRY_S
            return
        if not covers(reached, self._goal):
            return
        if head.purge_at and covers(reached, head.purge_at):
            # A model may hold an erased person's words in its fit, so it starts afresh.
            for city in head.erased:
                self.unload(city)
                self.touch(city, "")
        self._follow_plan(reached)
        schedule.fits, schedule.looked_at = plan.still_due(schedule, head.frontier, reached), time.monotonic()
        head.frontier = reached

    def purge(self) -> None:
        self.ledgers.purge(self.head.erased)
        self.head.erased = []

    def pull(self, goal: Frontier) -> Frontier:
        """Records what changed upstream, after a short wait for `goal`. Returns how far all is recorded."""
        head, schedule, tracked = self.head, self._schedule, self.head.tracked
        held_up = schedule.upstream or any(not (due.dirty or due.running) for due in schedule.fits.values())
        if self._pulled_once and head.frontier == head.recorded and not held_up:
            return list(head.recorded)
        unpulled = [city for city in tracked if city in head.unpulled]
        followed = [city for city in tracked if city not in unpulled]
        reached, unsettled = [head.recorded], dict[Fit, Frontier]()
        for service in self.spec.upstream:
            news = self._pull_from(service, followed, head.cursors.get(service, {}), goal)
            head.cursors[service] = {str(shard): version for shard, version in news.versions.items()}
            if unpulled:
                self._pull_from(service, unpulled, {}, [])
            reached.append(list(news.frontier))
            for due in (due for due in news.unsettled if due.city in tracked):
                fit = due.city, due.lane
                unsettled[fit] = earliest([due.frontier, unsettled.get(fit, due.frontier)])
        head.unpulled, schedule.upstream, self._pulled_once = [], unsettled, True
        return earliest(reached)

    def unload(self, city: str) -> None:
        """Drops a city's model. Its running fits are ignored, and so are due again."""
        for lane in self._loaded.pop(city).jobs if city in self._loaded else ():
            due = self._schedule.fits[city, lane]
            due.running, due.dirty = None, True

    def _start_afresh(self, city: str) -> None:
        self.unload(city)
        _note(self.head.unpulled, city)
        self.touch(city)

    def _drop_tables(self, city: str, kept: Collection[str] = ()) -> None:
        """Empties the city's tables but for its facts and those `kept`, and copies its documents afresh."""
        for table in self.ledgers.tables(city):
            if table not in ("city", *self.spec.facts, *kept):
                self.ledgers.get(city, table).replace(None)
            self._mirror.start_over(city, table)

    def _pull_from(
        self, service: str, cities: list[str], since: dict[str, int], goal: Frontier
    ) -> ChangesResponse:
        request = ChangesRequest(service=service, partition=self.number, cities=cities, frontier=goal)
        request.since.update({int(shard): version for shard, version in since.items()})
        tables = self.spec.upstream[service]
        request.tables.extend(Selection(table=table, columns=columns) for table, columns in tables.items())
        request.patience_s = PATIENCE_S
        news, *pieces = self.node.peers[service].stub(InternalServiceStub, _PULL_TIMEOUT_S).Changes(request)
        by_table = defaultdict(list)
        for piece in pieces:
            by_table[piece.city, piece.table].append(piece)
        for (city, table), parts in by_table.items():
            frames = [decode(p.rows).with_columns(origin=pl.lit(p.shard, pl.UInt8)) for p in parts if p.rows]
            # These shards sent all their rows, which take the place of those held from them.
            resets = [part.shard for part in parts if part.reset]
            if resets and (held := self.ledgers.get(city, table).read()) is not None:
                frames = [tombstones(held.filter(pl.col("origin").is_in(resets))), *frames]
            if frames and (changed := latest_rows(frames)).height:
                self.record(city, table, changed)
        return news

    def _follow_plan(self, reached: Frontier) -> None:
        head, schedule = self.head, self._schedule
        done = [
            (city, lane)
            for city, each in self._loaded.items()
            for lane, job in each.jobs.items()
            if job.done()
        ]
        todo = plan.plan(head, schedule, self._loaded, done, reached, time.monotonic())
        cities = {city: self._load(city) for city in todo.score}
        began = time.monotonic()
        for city, loaded in cities.items():
            for table in list(loaded.waiting):
                loaded.model.apply(table, self.node.typed(table, latest_rows(loaded.waiting.pop(table))))
            for lane in (lane for each, lane in done if each == city):
                loaded.model.install(lane, loaded.jobs.pop(lane).result())
                due = schedule.fits[city, lane]
                due.through, due.running = latest([due.through, due.running or due.through]), None
            loaded.results.exact, loaded.results.revising = city in todo.exact, city in head.outdated
            loaded.model.score(loaded.results)
            loaded.scored = True
            if city in head.outdated:
                self._drop_tables(city, kept=(*self.spec.pulled, *self.spec.outputs))
        head.approximate = sorted(todo.score.union(head.approximate).intersection(head.tracked) - todo.exact)
        head.unscored, head.outdated = [], []
        self.rest_after(began)
        for city, lane in todo.refit:
            self._loaded[city].jobs[lane] = _in_background(self._snapshot(city, lane), f"fit-{lane}")
            schedule.fits[city, lane].running = plan.settled_input(schedule, (city, lane), reached)

    def _load(self, city: str) -> _Loaded:
        if city not in self._loaded:
            definition = self.ledgers.get(city, "city").read()
            assert definition is not None
            model = self.spec.model(self.node, city_from_row(definition.row(0, named=True)))
            results = StoredResults(self.ledgers, city, self.spec.outputs, self._mirror.add)
            self._loaded[city] = loaded = _Loaded(model, results)
            for table, columns in {**self.spec.facts, **self.spec.pulled}.items():
                if (
                    table not in self.spec.stored_only
                    and (rows := self.ledgers.get(city, table).read(columns)) is not None
                ):
                    model.apply(table, self.node.typed(table, rows))
                    loaded.rows += rows.height
            # Outdated tables are all rewritten at once, those of the slow lane too.
            for lane in plan.lanes_within(SLOW if city in self.head.outdated else MAIN):
                if lane in self.spec.lanes:
                    model.install(lane, self._snapshot(city, lane)())
        return self._loaded[city]

    def _snapshot(self, city: str, lane: str) -> Callable[[], Any]:
        """The work of fitting the city as it is now."""
        loaded = self._loaded[city]
        if lane == MAIN:
            loaded.fitted_rows = loaded.rows
        if due := self._schedule.fits.get((city, lane)):
            due.dirty = False
        work = loaded.model.fit(lane)

        def timed() -> Any:
            with metrics.REFIT_SECONDS.labels(self.name, lane).time():
                return work()

        return timed


def _in_background(work: Callable[[], Any], name: str) -> Future[Any]:
    job = Future[Any]()

    def run() -> None:
        if sys.platform == "linux":
            # On Linux each thread has its own priority. New photos come before refits.
            os.nice(_FIT_NICENESS)
        try:
            job.set_result(work())
        except Exception as error:
            job.set_exception(error)

    # Not an executor, whose threads would hold up the process's exit.
    threading.Thread(target=run, name=name, daemon=True).start()
    return job


def _note(cities: list[str], city: str) -> None:
    if city not in cities:
        cities.append(city)
