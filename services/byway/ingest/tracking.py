"""The cities that an ingest shard routes its records to, and what a change to one of them sends out."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from byway.core.records.routing import Fact, Router, as_changes
from byway.engine.reading.city_records import city_from_message, city_from_row, city_message, city_row
from byway.engine.store.ledger import Ledgers
from byway.geo.cities import City
from byway.ingest.archive import Archive
from byway.ingest.outbox import Outbox
from byway.v1.events_pb2 import CityChange


class Tracking:
    """`cities` has each city's last change, be it a removal."""

    def __init__(self, ledgers: Ledgers, archive: Archive) -> None:
        self._ledger, self._archive = ledgers.get("", "cities"), archive
        stored = self._ledger.read()
        self.cities = {
            row["id"]: CityChange(
                city=city_message(city_from_row(row)), revision=row["revision"], tracked=row["tracked"]
            )
            for row in (stored.iter_rows(named=True) if stored is not None else ())
        }
        self.router = self._make_router()

    def _make_router(self) -> Router:
        tracked = (change.city for _, change in sorted(self.cities.items()) if change.tracked)
        return Router(map(city_from_message, tracked))

    def change(self, change: CityChange, position: int, outbox: Outbox) -> None:
        city = change.city.id
        if change.revision <= self.cities.get(city, CityChange()).revision:
            return
        self.cities[city] = change
        self._ledger.append(city_row(change))
        outbox.announce(change, position)
        before, self.router = self.router, self._make_router()
        outbox.send(self._rerouted(city, before, position), position, position)

    def _rerouted(self, city: str, before: Router, position: int) -> Iterator[Fact]:
        shapes = [router.cities[city] for router in (before, self.router) if city in router.cities]
        for kind, source in self._archive.shelves():
            if (rows := self._concerned(kind, source, shapes)) is not None:
                routed = [
                    *before.route(kind, source, as_changes(rows, position, gone=True)),
                    *self.router.route(kind, source, as_changes(rows, position)),
                ]
                yield from (fact for fact in routed if fact.city in ("", city) or kind == "labels")

    def _concerned(self, kind: str, source: str, shapes: Sequence[City]) -> pl.DataFrame | None:
        """The records that a city of one of these shapes might hold."""
        if kind in ("users", "friendships"):
            return None
        if kind != "photos":
            return self._archive.records(kind, source)

        def inside(rows: pl.DataFrame) -> np.ndarray:
            return np.any(
                [shape.contains(rows["lat"].to_numpy(), rows["lon"].to_numpy()) for shape in shapes], axis=0
            )

        places = self._archive.records(kind, source, "lat", "lon")
        if places is None or not inside(places).any():
            return None
        photos = self._archive.records(kind, source)
        return None if photos is None else photos.filter(inside(photos))
