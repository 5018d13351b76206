"""A shard that scores its cities as rows arrive, and refits them off the hot path."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from byway.core.arrays.rows import latest_rows, tombstones
from byway.core.model import MAIN, CityModel
from byway.engine import metrics
from byway.engine.commit.facts import FactShard
from byway.engine.commit.heads import CityEntry, CityHead
from byway.engine.commit.mirror import Mirror
from byway.engine.commit.results import StoredResults
from byway.engine.frontier import Frontier, covers, earliest, latest
from byway.engine.node import Node
from byway.engine.reading.city_records import city_from_row, city_row
from byway.engine.reading.feed import Pulled, pull
from byway.engine.scheduling.settling import Fit, Settling
from byway.errors import Lagging, Unavailable
from byway.v1.events_pb2 import CityChange, Settle

if TYPE_CHECKING:
    from byway.engine.scheduling.city_spec import CityWorkerSpec

log = logging.getLogger(__name__)

_UPSTREAM_RETRY_S = 0.5
# A city is refitted once this many times its fitted rows have changed, so that a young stream soon has a fair
# fit.
_OUTGROWN = 4
_FEW_ROWS, _FAIR_ROWS = 2_000, 100_000


@dataclass
class _Loaded:
    model: CityModel
    results: StoredResults
    rows: int = 0
    fitted_rows: int = 0
    waiting: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))


class CityShard(FactShard):
    head: CityHead
    head_type = CityHead

    def __init__(self, node: Node, spec: "CityWorkerSpec", number: int) -> None:
        super().__init__(node, spec, number, spec.facts)
        self.spec = spec
        self._settling = Settling(self.head.due_fits, node.settings)
        self._mirror = Mirror(self, spec.outputs)
        for city, table in self.head.mirroring:
            self._mirror.start_over(city, table)
        self._loaded: dict[str, _Loaded] = {}
        self._retry_at = 0.0
        self._pulled_once = False
        self._goal: Frontier = self.head.frontier

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        super().record(city, table, rows)
        if rows["gone"].any():
            _note(self.head.erased, city)
        if table not in self.spec.stored_only:
            if city in self._loaded:
                self._loaded[city].waiting[table].append(rows)
            self.touch(city, table)

    def touch(self, city: str, table: str | None = None) -> None:
        """Notes that a city needs scoring, and the fits that a change to `table`, or to everything, makes
        due."""
        if city in self.head.tracked:
            _note(self.head.unscored, city)
            for lane, tables in self.spec.lanes.items():
                if table is None or table in tables:
                    self._settling.touch((city, lane), self.head.frontier)

    def change_city(self, change: CityChange) -> None:
        city = change.city.id
        if city in self.head.cities and change.revision <= self.head.cities[city].revision:
            return
        self.head.cities[city] = CityEntry(
            name=change.city.name, revision=change.revision, tracked=change.tracked
        )
        self.ledgers.get(city, "city").replace(city_row(change))
        self._unload(city)
        if change.tracked:
            _note(self.head.unpulled, city)
            self.touch(city)
            return
        self._settling.forget(city)
        for table in (*self.spec.pulled, *self.spec.outputs):
            self.ledgers.get(city, table).replace(None)
            self._mirror.start_over(city, table)

    def settle(self, request: Settle) -> None:
        self._settling.ask(request.city, request.lane, list(request.frontier))

    def score_in_s(self) -> float:
        behind = super().score_in_s()
        look = self._settling.look_in_s()
        # While rows wait out a rest, so does the look for fits.
        due = min(behind, look) if self.head.frontier == self.head.recorded else behind
        return max(due, self._retry_at - time.monotonic())

    def due_in_s(self) -> float:
        return min(self._mirror.due_in_s(), self.score_in_s())

    def advance(self) -> None:
        super().advance()
        self._mirror.flush(busy=self.ledgers.changed or self.head.frontier != self.head.recorded)
        self.head.due_fits, self.head.mirroring = self._settling.stored(), list(self._mirror.backlog)

    def score(self) -> None:
        before, seen = self.head.frontier, self.head.recorded
        # The goal stands until the services upstream reach it, so that newer input cannot keep it out of
        # reach.
        if covers(before, self._goal):
            self._goal = list(seen)
        if self.spec.fits_alone:
            # This may take seconds, in which the services upstream can do their part.
            for city in set(self.head.unscored) & set(self.head.tracked):
                self._load(city)
        try:
            frontier = latest([before, self.pull(self._goal) if self.head.tracked else seen])
        except (Unavailable, Lagging) as error:
            log.warning("%s waits: %s", self.name, error)
            self._retry_at = time.monotonic() + _UPSTREAM_RETRY_S
            return
        if not covers(frontier, self._goal):
            return
        if self.head.purge_at and covers(frontier, self.head.purge_at):
            # A model may hold an erased person's words in its fit, so it starts afresh.
            for city in self.head.erased:
                self._unload(city)
                self.touch(city, "")
        self._score_cities(frontier)
        self.head.frontier = frontier
        self._settling.reconcile(before, frontier)

    def purge(self) -> None:
        self.ledgers.purge(self.head.erased)
        self.head.erased = []

    def pull(self, goal: Frontier) -> Frontier:
        """Records what changed upstream, after a short wait for `goal`.

        Returns how far all input is recorded.
        """
        seen = self.head.recorded
        if self._pulled_once and self.head.frontier == seen and not self._settling.follows_upstream:
            return list(seen)
        reached, tracked = [seen], self.head.tracked
        unpulled = [city for city in tracked if city in self.head.unpulled]
        followed = [city for city in tracked if city not in unpulled]
        unsettled: dict[Fit, Frontier] = {}
        for service, tables in self.spec.upstream.items():
            news = pull(
                self.node, service, self.number, followed, tables, self.head.cursors.get(service, {}), goal
            )
            self._record_pulled(news)
            self.head.cursors[service] = news.versions
            if unpulled:
                self._record_pulled(pull(self.node, service, self.number, unpulled, tables, {}, ()))
            reached.append(news.frontier)
            for fit, through in news.unsettled.items():
                if fit[0] in tracked:
                    unsettled[fit] = earliest([through, unsettled.get(fit, through)])
        self.head.unpulled, self._settling.upstream, self._pulled_once = [], unsettled, True
        return earliest(reached)

    def _record_pulled(self, news: Pulled) -> None:
        for (city, table), (rows, resets) in news.tables.items():
            frames = [] if rows is None else [rows]
            if resets and (held := self.ledgers.get(city, table).read()) is not None:
                void = held.filter(pl.col("origin").is_in(resets))
                void = void if rows is None else void.join(rows, on="key", how="anti")
                frames.append(tombstones(void))
            if frames and (changed := latest_rows(frames)).height:
                self.record(city, table, changed)

    def _score_cities(self, frontier: Frontier) -> None:
        tracked = self.head.tracked
        due = {city: self._load(city) for city in self.head.unscored if city in tracked}
        began = time.monotonic()
        for loaded in due.values():
            self._apply_waiting(loaded)
        for (city, lane), fitted in self._settling.finished():
            due[city] = self._loaded[city]
            due[city].model.install(lane, fitted)
            due[city].results.exact = True
        rough = {*self.head.approximate, *due} & set(tracked)
        for city in rough:
            if self._settling.moves_on((city, MAIN), self.head.frontier, frontier):
                due[city] = self._load(city)
                due[city].results.exact = True
        self.head.approximate = sorted(rough - {city for city, loaded in due.items() if loaded.results.exact})
        for city, loaded in due.items():
            loaded.model.score(loaded.results)
            loaded.results.exact = False
            if loaded.fitted_rows < _FAIR_ROWS and loaded.rows > _OUTGROWN * max(
                loaded.fitted_rows, _FEW_ROWS
            ):
                self._settling.hurry((city, MAIN))
        self.head.unscored = []
        self.rest_after(began)
        for city, lane in self._settling.ripe(frontier):
            fresh = city not in self._loaded
            loaded = self._load(city)
            if fresh:
                loaded.model.score(loaded.results)
                loaded.results.exact = False
            if not (fresh and lane == MAIN):
                self._settling.start((city, lane), self._fit(loaded, lane), frontier)

    def _apply_waiting(self, loaded: _Loaded) -> None:
        for table, frames in loaded.waiting.items():
            rows = latest_rows(frames)
            loaded.model.apply(table, rows)
            loaded.rows += rows.height
        loaded.waiting.clear()

    def _load(self, city: str) -> _Loaded:
        if city not in self._loaded:
            definition = self.ledgers.get(city, "city").read()
            assert definition is not None
            results = StoredResults(self.ledgers, city, self.spec.outputs, self._mirror.add)
            loaded = _Loaded(
                self.spec.model(self.node, city_from_row(definition.row(0, named=True))), results
            )
            for table in (*self.spec.facts, *self.spec.pulled):
                if (
                    table not in self.spec.stored_only
                    and (rows := self.ledgers.get(city, table).read()) is not None
                ):
                    loaded.model.apply(table, rows)
                    loaded.rows += rows.height
            if MAIN in self.spec.lanes:
                loaded.model.install(MAIN, self._fit(loaded, MAIN)())
                self._settling.fitted_in_place((city, MAIN))
            results.exact = True
            self._loaded[city] = loaded
        return self._loaded[city]

    def _unload(self, city: str) -> None:
        self._loaded.pop(city, None)
        self._settling.abandon(city)

    def _fit(self, loaded: _Loaded, lane: str) -> Callable[[], Any]:
        if lane == MAIN:
            loaded.fitted_rows = loaded.rows
        work = loaded.model.fit(lane)

        def timed() -> Any:
            with metrics.REFIT_SECONDS.labels(self.name, lane).time():
                return work()

        return timed


def _note(cities: list[str], city: str) -> None:
    if city not in cities:
        cities.append(city)
