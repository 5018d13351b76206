"""A shard that scores its cities as rows arrive, and loads and fits them off the hot path. `plan` says when.

A city that cannot be scored yet falls behind by itself, and the shard goes on without it.
"""

import logging
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

import polars as pl

from byway.core.model import MAIN, SLOW
from byway.engine.commit.facts import FactShard
from byway.engine.commit.mirror import Mirror
from byway.engine.frontier import Frontier, covers, latest
from byway.engine.node import Node
from byway.engine.reading.city_records import city_row
from byway.engine.scheduling import plan
from byway.engine.scheduling.arrivals import Arrivals
from byway.engine.scheduling.city_head import WHOLE, CityEntry, CityHead, DueFit, note
from byway.engine.scheduling.erasure import begin_erasing, end_erasing
from byway.engine.scheduling.models import Models
from byway.engine.scheduling.plan import Due, Setback
from byway.engine.scheduling.upstream import pull_upstream
from byway.errors import Lagging, Unavailable
from byway.v1.events_pb2 import CityChange, Settle

if TYPE_CHECKING:
    from byway.engine.scheduling.city_spec import CityWorkerSpec

log = logging.getLogger(__name__)

_UPSTREAM_RETRY_S = 0.5


class CityShard(FactShard):
    head: CityHead
    head_type = CityHead

    def __init__(self, node: Node, spec: CityWorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, spec.facts)
        self.spec, head, settings, now = spec, self.head, node.settings, time.monotonic()
        fits = {(each.city, each.lane): Due(each.through, each.dirty, now, now) for each in head.due_fits}
        self.schedule = plan.Schedule(
            settings.settle_quiet_s, settings.settle_max_age_s, settings.idle_s, fits
        )
        self.schedule.setbacks = {
            (each.city, each.lane): Setback(each.problem, each.tried) for each in head.failures if each.own
        }
        self._arrivals = Arrivals(settings.settle_quiet_s)
        self.mirror = Mirror(self, spec.outputs)
        self.models = Models(self)
        self._pulled_once = False
        self._goals: list[Frontier] = []
        head.outdated, head.revision = head.outdated_for(spec.revision, self.name), spec.revision
        for city in head.outdated:
            self.start_afresh(city)
        for city, table in head.mirroring:
            if city not in head.outdated or city in head.withheld:
                self.mirror.start_over(city, table)

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        super().record(city, table, rows)
        if rows["gone"].any():
            note(self.head.erased, city)
        if table in self.spec.written:
            self._arrivals.note(city, self.head.version, time.monotonic())
            self.mirror.pace.note_written(rows.height)
        if table in self.spec.urgent:
            note(self.head.urgent, city)
        if table not in self.spec.stored_only:
            self.models.add(city, table, rows)
            self.touch(city, table)

    def touch(self, city: str, table: str | None = None) -> None:
        """Notes that a city needs scoring, and the fits that a change to `table`, or to all, makes due."""
        if city not in self.head.tracked:
            return
        note(self.head.unscored, city)
        self.schedule.waiting_since = time.monotonic()
        lanes = [lane for lane, tables in self.spec.lanes.items() if table is None or table in tables]
        for lane in lanes:
            due = self.schedule.fits.setdefault((city, lane), Due(self.head.frontier_of(city)))
            due.last_change = time.monotonic()
            if not due.dirty:
                due.dirty, due.first_change = True, due.last_change
        for lane in (WHOLE, *lanes):
            if setback := self.schedule.setbacks.get((city, lane)):
                setback.renewed = True

    def change_city(self, change: CityChange) -> None:
        city, known, schedule = change.city.id, self.head.cities, self.schedule
        if city in known and change.revision <= known[city].revision:
            return
        known[city] = CityEntry(name=change.city.name, revision=change.revision, tracked=change.tracked)
        self.ledgers.get(city, "city").replace(city_row(change))
        self.start_afresh(city)
        if not change.tracked:
            self.drop_tables(city)
            schedule.behind_upstream.discard(city)
            for by_fit in (schedule.fits, schedule.upstream, schedule.setbacks, schedule.failed_upstream):
                for lane in (WHOLE, MAIN, SLOW):
                    by_fit.pop((city, lane), None)

    def settle(self, request: Settle) -> None:
        wanted = list(request.frontier)
        for lane in plan.lanes_within(request.lane):
            if (due := self.schedule.fits.get((request.city, lane))) and not covers(due.through, wanted):
                if not due.asked:
                    self.schedule.waiting_since = time.monotonic()
                due.asked = latest([due.asked or wanted, wanted])

    def score_in_s(self) -> float:
        return (
            plan.next_look(self.head, self.schedule, self.models.states(), self.rest_until) - time.monotonic()
        )

    def due_in_s(self) -> float:
        calm_in_s = self._arrivals.calm_at() - time.monotonic()
        return min(self.mirror.due_in_s(), self.score_in_s(), self.models.idle_in_s(), calm_in_s)

    def advance(self) -> None:
        super().advance()
        self.models.unload_idle()
        self.mirror.flush(busy=self.ledgers.changed or self.head.frontier != self.head.recorded)
        self.head.busy = self._arrivals.busy(time.monotonic())
        self.head.mirroring = list(self.mirror.backlog)
        self.head.due_fits = [
            DueFit(city=city, lane=lane, through=due.through, dirty=due.dirty or bool(due.running))
            for (city, lane), due in self.schedule.fits.items()
        ]

    def score(self) -> None:
        head = self.head
        self._goals = plan.goals(head, self._goals)
        goal = self._goals[0]
        if self.spec.fits_alone:
            # This may take seconds, in which the services upstream can do their part.
            self.models.load(plan.unscored(head).difference(head.erased if head.purge_at else ()))
        try:
            reached = latest([head.frontier, self.pull(goal) if head.tracked else head.recorded])
        except (Unavailable, Lagging) as error:
            log.warning("%s waits: %s", self.name, error)
            self.schedule.retry_at = time.monotonic() + _UPSTREAM_RETRY_S
            return
        if covers(reached, goal):
            begin_erasing(self, reached)
            waiting = self.models.follow_plan(reached)
            end_erasing(self, head.unscored)
            self._move_on(reached, waiting)

    def purge(self) -> None:
        self.ledgers.purge(but=[*self.head.erasing, *self.head.purging])

    def pull(self, goal: Frontier) -> Frontier:
        """Records what changed upstream, after a short wait for `goal`. Returns how far all is recorded."""
        head, schedule = self.head, self.schedule
        held_up = schedule.upstream or schedule.behind_upstream or head.unpulled
        clean = any(not (due.dirty or due.running) for due in schedule.fits.values())
        if self._pulled_once and head.frontier == head.recorded and not (held_up or clean):
            return list(head.recorded)
        reached, self._pulled_once = pull_upstream(self, goal), True
        return reached

    def unload(self, city: str) -> None:
        self.models.unload(city)

    def start_afresh(self, city: str) -> None:
        self.unload(city)
        note(self.head.unpulled, city)
        self.touch(city)

    def drop_tables(self, city: str, kept: Collection[str] = ()) -> None:
        """Empties the city's tables but for its facts and those `kept`, and copies its documents afresh."""
        for table in self.ledgers.tables(city):
            if table not in ("city", *self.spec.facts, *kept):
                self.ledgers.get(city, table).replace(None)
            self.mirror.start_over(city, table)

    def _move_on(self, reached: Frontier, waiting: set[str]) -> None:
        """Takes the frontier to `reached`, and leaves behind the cities whose work is not done."""
        head, schedule = self.head, self.schedule
        unfinished = {*head.erasing, *head.purging, *self.mirror.delete_some()}
        behind = sorted({*head.unscored, *schedule.behind_upstream, *unfinished})
        schedule.fits = plan.still_due(head, schedule, reached, waiting.union(head.unscored))
        head.failures = plan.failures(head, schedule, reached, unfinished)
        schedule.looked_at = time.monotonic()
        if reached != head.frontier:
            schedule.waiting_since = schedule.looked_at
        head.behind, head.frontier = {city: head.frontier_of(city) for city in behind}, reached
