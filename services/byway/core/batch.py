"""Every model, run once over a fixed set of records. The services settle to these same results."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from byway.core.arrays.cache import Cache
from byway.core.arrays.rows import Delta
from byway.core.model import MAIN, SLOW, CityModel, Frames, ResultsInMemory
from byway.core.privacy.floors import Floors
from byway.core.records.routing import Router, as_changes
from byway.geo.cities import City

if TYPE_CHECKING:
    from byway.core.authority.social.network import Network

# For a kind of record, each source's name and standing records, with their keys, whole or in pieces.
Records = Callable[[str], Iterable[tuple[str, pl.DataFrame]]]


class Kept(Protocol):
    """Results that outlast the process. They must be dropped when a record that they rest on changes."""

    def has(self, city: str, step: str) -> bool: ...

    def read(self, city: str, step: str) -> Frames | None: ...

    def write(self, city: str, step: str, tables: Frames) -> None: ...


class Step(NamedTuple):
    """One model's run. Its `inputs` are routed records, or the `outputs` of other steps.

    Those that are also `unfitted` have no part in its fit, so another thread works them out meanwhile.
    """

    model: Callable[[Batch, City], CityModel]
    lane: str | None
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    unfitted: tuple[str, ...] = ()


# Models are imported when they are run, since kept results need none of them.
def _social(batch: Batch, city: City) -> CityModel:
    from byway.core.authority.social.model import SocialModel

    return SocialModel(batch.network_for(city), city)


def _location(batch: Batch, city: City) -> CityModel:
    from byway.core.authority.location.model import LocationModel

    return LocationModel(city)


def _authority(ensembles: bool) -> Callable[[Batch, City], CityModel]:
    def make(batch: Batch, city: City) -> CityModel:
        from byway.core.authority.model import AuthorityModel

        return AuthorityModel(ensembles)

    return make


def load_libraries() -> None:
    """Loads SciPy and Numba's runtime, which takes about a second. A caller may do so ahead of time."""
    import scipy.spatial  # noqa: F401

    from byway.core.spots.clustering.linkage import cut_tree

    cut_tree(np.zeros((1, 2)), [1.0])


def _spots(batch: Batch, city: City) -> CityModel:
    # Two threads are about to use them, and SciPy's parts cannot be imported by both at once.
    load_libraries()

    from byway.core.spots.context import Context
    from byway.core.spots.model import SpotModel
    from byway.core.spots.text.vocabulary import load_vocabulary

    return SpotModel(Context(city, batch.floors, load_vocabulary(batch.vocabulary)))


_PUBLISHED = ("history", "social", "groups", "labels"), ("published", "fit")
STEPS = {
    "social": Step(_social, MAIN, ("history",), ("social", "friends")),
    "visits": Step(_location, None, ("photos",), ("visits",)),
    "groups": Step(_location, SLOW, ("photos",), ("groups", "regions")),
    "scores": Step(
        _authority(False), MAIN, ("history", "visits", "social", "friends", "labels"), ("scores",)
    ),
    "location": Step(_authority(False), SLOW, *_PUBLISHED),
    "ensembles": Step(_authority(True), SLOW, *_PUBLISHED),
    "spots": Step(
        _spots,
        MAIN,
        ("photos", "marks", "scores"),
        (
            "spots",
            "summary",
            "details",
            "former",
            "curated",
            "struck",
            "muted",
            "cells",
            "voices",
            "districts",
        ),
        unfitted=("scores",),
    ),
}
# The kinds of record that each routed table comes from.
_KINDS = {"photos": ("photos",), "labels": ("labels",), "marks": ("places", "marks")}


def kinds_by_step() -> dict[str, set[str]]:
    """The kinds of record that each step's results rest on."""
    # Histories come straight from the photos, and the social model also reads the network.
    steps = {"history": {"photos"}, "social": {"users", "friendships"}}
    tables = {table: set(kinds) for table, kinds in _KINDS.items()} | {"history": steps["history"]}
    for name, step in STEPS.items():
        steps[name] = steps.get(name, set()).union(*(tables[table] for table in step.inputs))
        tables |= dict.fromkeys(step.outputs, steps[name])
    return steps


class Batch:
    """Nothing is read or computed until a table is asked for, and nothing twice. Threads may share it."""

    def __init__(
        self,
        records: Records,
        cities: Iterable[City],
        floors: Floors,
        vocabulary: Path | None = None,
        kept: Kept | None = None,
    ) -> None:
        self.floors, self.vocabulary = floors, vocabulary
        self._records, self._kept = records, kept
        self._router = Router(sorted(cities, key=lambda city: city.id))
        self.cities = self._router.cities
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}
        # By kind of record, city and table. A table that is let go of is routed again if it is asked for.
        self._facts: dict[tuple[str, str, str], pl.DataFrame | None] = {}
        self._network: Network | None = None
        self._without_network = {*self.cities}
        self.answers = Cache()

    def tables(self, city: str, methods: Collection[str] = ()) -> BatchTables:
        """A city's tables. Of the slow methods, they have scores for those among `methods`, or kept."""
        steps = {"ensembles": {"svm", "dwe"}, "location": {"location"}}
        fitted = (
            step
            for step, scored in steps.items()
            if scored & {*methods} or (self._kept and self._kept.has(city, step))
        )
        return BatchTables(self, self.cities[city], next(fitted, None))

    def settle(self, city: str) -> None:
        """Works out a city's spots in the least memory, for a caller who has no question about its photos."""
        self.once((city, "step", "spots"), lambda: self._run(city, "spots", sparing=True))

    def table(self, city: str, name: str, published: str | None = None) -> pl.DataFrame | None:
        """The table's rows, or None if it has none. `published` names the step for the slow methods."""
        if name in _KINDS:
            frames = [rows for kind in _KINDS[name] if (rows := self._routed(kind, city, name)) is not None]
            return pl.concat(frames, how="diagonal") if frames else None
        if name == "history":
            return self._result(city, "history", name)
        if name in _PUBLISHED[1]:
            return self._result(city, published, name) if published else None
        return self._result(city, next(step for step in STEPS if name in STEPS[step].outputs), name)

    def once[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        with self._lock(key):
            if key not in self._values:
                self._values[key] = build()
            return self._values[key]

    def network_for(self, city: City) -> Network:
        """The network, which is held until every city has had it."""
        with self._lock("network"):
            network = self._network or self._read_network()
            self._without_network.discard(city.id)
            self._network = network if self._without_network else None
        return network

    def read_ahead(self, city: str) -> None:
        """Reads the network, if the city's scores will need it. That needs neither the photos nor SciPy."""
        if self._kept and (self._kept.has(city, "social") or self._kept.read(city, "history") == {}):
            return
        with self._lock("network"):
            if city in self._without_network:
                self._network = self._network or self._read_network()

    def _lock(self, key: Hashable) -> threading.Lock:
        return self._locks.setdefault(key, threading.Lock())

    def _read_network(self) -> Network:
        from byway.core.authority.social.network import Network, with_homes

        network = Network()
        for rows in self._route("friendships").values():
            network.apply("friendships", rows)
        for rows in self._route("users").values():
            network.apply("users", with_homes(rows))
        return network

    def _result(self, city: str, step: str, table: str) -> pl.DataFrame | None:
        def read() -> pl.DataFrame | None:
            rows = self.once((city, "step", step), lambda: self._run(city, step)).get(table)
            return None if rows is None or rows.is_empty() else rows.with_columns(gone=pl.lit(False))

        return self.once((city, step, table), read)

    def _run(self, city: str, name: str, sparing: bool = False) -> Frames:
        if self._kept and (kept := self._kept.read(city, name)) is not None:
            return kept
        if name == "history":
            histories = self.once("histories", self._histories)
            results = {name: histories[city]} if city in histories else {}
        else:
            with ThreadPoolExecutor(1) as beside:
                if "scores" in STEPS[name].unfitted:
                    beside.submit(self.read_ahead, city)  # If it fails, so will the social model.
                if self.table(city, "history") is None:
                    # With no photos, no model has anything to say.
                    return {}
                results = self._run_model(city, STEPS[name], sparing, beside)
        if self._kept:
            self._kept.write(city, name, results)
        return results

    def _run_model(self, city: str, step: Step, sparing: bool, beside: Executor) -> Frames:
        if sparing:
            self.table(city, "visits")  # It reads the photos too, and must do so before they are let go of.
        model, results = step.model(self, self.cities[city]), ResultsInMemory()

        def apply(table: str, rows: pl.DataFrame | None) -> None:
            if rows is not None:
                model.apply(table, rows)

        unfitted = {table: beside.submit(self.table, city, table) for table in step.unfitted}
        for table in step.inputs:
            if table not in unfitted:
                apply(table, self.table(city, table))
        if sparing:
            self._let_go("photos", city, "photos")
        if step.lane:
            model.install(step.lane, model.fit(step.lane)())
        for table, rows in unfitted.items():
            apply(table, rows.result())
        model.score(results)
        return {table: results.tables[table] for table in step.outputs if table in results.tables}

    def _let_go(self, kind: str, city: str, table: str) -> None:
        with self._lock(kind):
            self._facts.pop((kind, city, table), None)

    def _histories(self) -> dict[str, pl.DataFrame]:
        from byway.core.authority.temporal.photo_days import PhotoDays

        days = PhotoDays()
        if (rows := self._routed("photos", "", "days")) is not None:
            days.apply(rows)
        self._let_go("photos", "", "days")
        return days.renew()[0]

    def _routed(self, kind: str, city: str, table: str) -> pl.DataFrame | None:
        with self._lock(kind):
            if (kind, city, table) not in self._facts:
                blank = dict.fromkeys((each, table) for each in (city, *self.cities))
                for name, rows in (blank | self._route(kind)).items():
                    self._facts.setdefault((kind, *name), rows)
            return self._facts[kind, city, table]

    def _route(self, kind: str) -> dict[tuple[str, str], pl.DataFrame]:
        """By city and table."""
        facts = defaultdict(list)
        for source, records in self._records(kind):
            for city, table, rows in self._router.route(kind, source, as_changes(records)):
                facts[city, table].append(rows)
        return {name: pl.concat(frames, how="diagonal_relaxed") for name, frames in facts.items()}


@dataclass(frozen=True)
class BatchTables:
    """`CityTables` of a batch. They never change."""

    batch: Batch
    city: City
    published: str | None

    def table(self, name: str, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        return self.batch.table(self.city.id, name, self.published)

    def version(self, name: str) -> int:
        return 1

    def changes(self, name: str, since: int, columns: Sequence[str] = ()) -> Delta:
        return Delta(None if since else self.table(name), False, 1)

    def cached[Value](self, key: Hashable, tables: Sequence[str], build: Callable[[Any], Value]) -> Value:
        published = self.published if {*tables} & {*_PUBLISHED[1]} else None
        return self.batch.answers.get((self.city.id, key, published), 1, build)
