"""The models of one shard's cities: it loads, scores, refits and unloads them, and lets each fail alone."""

import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import polars as pl

from byway.core.model import MAIN, SLOW
from byway.engine.frontier import Frontier, latest
from byway.engine.scheduling import plan
from byway.engine.scheduling.city_head import WHOLE, note
from byway.engine.scheduling.city_memory import CityMemory
from byway.engine.scheduling.failures import FAULTS, OUTAGES, report_failure
from byway.engine.scheduling.plan import Due, Loaded, Setback

if TYPE_CHECKING:
    from byway.engine.scheduling.city_shard import CityShard


class Models:
    def __init__(self, shard: CityShard) -> None:
        self._shard, self._head, self._schedule = shard, shard.head, shard.schedule
        self._cities: dict[str, CityMemory] = {}

    def states(self) -> dict[str, Loaded]:
        return {city: each.state for city, each in self._cities.items()}

    def is_loading(self, city: str) -> bool:
        return city in self._cities and not self._cities[city].scored

    def add(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if city in self._cities:
            self._cities[city].add(table, rows)

    def unload(self, city: str) -> None:
        """Its running fits are ignored, and so are due again."""
        if each := self._cities.pop(city, None):
            for lane in each.fits:
                self._owe_fit(city, lane)
            self._shard.node.memory.note_freed()

    def idle_in_s(self) -> float:
        return min(plan.idle_at(self._schedule, self.states()).values(), default=math.inf) - time.monotonic()

    def unload_idle(self) -> None:
        for city, at in plan.idle_at(self._schedule, self.states()).items():
            if at <= time.monotonic():
                self.unload(city)

    def load(self, wanted: Collection[str]) -> None:
        """Starts to read those cities that may be, and to fit those that have been read."""
        held = set() if self._shard.spec.fits_alone else self._schedule.behind_upstream
        for city in plan.to_load(
            self._head, self._schedule, self.states(), {*wanted} - held, time.monotonic()
        ):
            with self._alone(city):
                self._cities[city] = CityMemory(self._shard, city)
        for city, each in list(self._cities.items()):
            if each.reading and each.reading.done() and city not in held:
                with self._alone(city):
                    each.end_reading()
                # Outdated tables are all rewritten at once, those of the slow lane too.
                slow = city in self._head.outdated and (city, SLOW) not in self._schedule.setbacks
                for lane in plan.lanes_within(SLOW if slow else MAIN):
                    if lane in self._shard.spec.lanes:
                        self._start_fit(city, lane)

    def follow_plan(self, reached: Frontier) -> set[str]:
        """Does the work that takes the results to `reached`. Returns the cities that still lack theirs."""
        head, schedule, began = self._head, self._schedule, time.monotonic()
        # In this order, no city seems ready before its fits count as finished.
        states, finished = self.states(), self._finished_fits()
        states = {city: state for city, state in states.items() if city in self._cities}
        todo = plan.plan(head, schedule, states, finished, reached, began)
        scored = {
            city
            for city in sorted(todo.score)
            if self._score(city, [lane for each, lane in finished if each == city], city in todo.exact)
        }
        done = scored | head.cities.keys() - {*head.tracked}
        head.approximate = sorted(
            scored.union(head.approximate).intersection(head.tracked) - (todo.exact & scored)
        )
        for cities in (head.unscored, head.outdated, head.urgent, head.withheld):
            cities[:] = [city for city in cities if city not in done and city in head.cities]
        self._shard.rest_after(began)
        for city, lane in todo.refit:
            self._start_fit(city, lane, plan.settled_input(schedule, (city, lane), reached))
        waiting = todo.waiting | (todo.score - scored)
        self.load(waiting)
        return waiting

    def _finished_fits(self) -> list[plan.Fit]:
        """Those that succeeded. The others become setbacks."""
        finished = []
        for city, each in list(self._cities.items()):
            for lane, job in [(lane, job) for lane, job in each.fits.items() if job.done()]:
                if not (error := job.exception()):
                    finished.append((city, lane))
                elif city in self._cities:
                    self._fail(city, lane, error)
                    each.fits.pop(lane)
        return [fit for fit in finished if fit[0] in self._cities]

    def _score(self, city: str, lanes: list[str], exact: bool) -> bool:
        shard, each, revising = self._shard, self._cities[city], city in self._head.outdated
        written = None
        # If it was not the slow fit's fault, the city fails again without that.
        with self._alone(city, SLOW if SLOW in lanes else WHOLE):
            written = each.score(lanes, exact, revising, city in self._head.busy)
        if written is None:
            self.unload(city)
            note(self._head.unscored, city)
            return False
        for change in written:
            shard.mirror.add(city, change)
        for lane in (WHOLE, *lanes):
            self._schedule.setbacks.pop((city, lane), None)
            if due := self._schedule.fits.get((city, lane)):
                due.through, due.running = latest([due.through, due.running or due.through]), None
                if due.asked_fit_at is not None:
                    self._schedule.rested_at[city, lane] = plan.rested_after(
                        self._schedule, (city, lane), due.asked_fit_at, time.monotonic()
                    )
        if revising:
            shard.drop_tables(city, kept=(*shard.spec.pulled, *shard.spec.lasting, *each.tables_written))
        return True

    def _start_fit(self, city: str, lane: str, settling: Frontier | None = None) -> None:
        """A first fit settles nothing by itself: its first score does, if no rows have come since."""
        if city in self._cities:
            self._schedule.waiting_since = time.monotonic()
            if due := self._schedule.fits.get((city, lane)):
                due.dirty, due.running = False, settling or due.through
                due.asked_fit_at = time.monotonic() if settling and due.asked else None
            with self._alone(city, lane):
                self._cities[city].start_fit(lane)

    def _owe_fit(self, city: str, lane: str) -> None:
        due = self._schedule.fits.setdefault((city, lane), Due(self._head.frontier_of(city)))
        due.running, due.dirty = None, True

    @contextmanager
    def _alone(self, city: str, lane: str = WHOLE) -> Iterator[None]:
        """Keeps a failure to the city. The model may be left half changed, so it is dropped."""
        try:
            yield
        except FAULTS as error:
            self._fail(city, lane, error)
            self.unload(city)

    def _fail(self, city: str, lane: str, error: BaseException) -> None:
        if isinstance(error, OUTAGES):
            raise error
        head, now, each = self._head, time.monotonic(), self._cities.get(city)
        tried, renewed = (each.began_with, bool(each.waiting)) if each else (head.frontier, False)
        if lane != WHOLE:
            if due := self._schedule.fits.get((city, lane)):
                tried, renewed = latest([tried, due.running or tried]), due.dirty
            self._owe_fit(city, lane)
        # Without its first fit a city has no results at all.
        if lane == WHOLE or (lane == MAIN and self.is_loading(city)):
            lane = WHOLE
            self.unload(city)
            note(head.unscored, city)
        earlier = self._schedule.setbacks.get((city, lane))
        self._schedule.setbacks[city, lane] = Setback(
            report_failure(f"The {self._shard.name} service", head.cities[city].name, lane, error),
            tried,
            renewed,
            count=earlier.count + 1 if earlier else 1,
            at=now,
            took_s=now - each.began_at if each and (lane != WHOLE or not each.scored) else 0,
        )
