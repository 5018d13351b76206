"""Keeps a city's spots current, and writes the tables that questions are answered from."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows, Table
from byway.core.model import CityModel, Results
from byway.core.records.fields import with_all
from byway.core.records.marks import MARKS
from byway.core.records.routing import PLACE_COLUMNS
from byway.core.spots.city_spots import CitySpots
from byway.core.spots.context import Context
from byway.core.spots.curation.locating import of_kind
from byway.core.spots.photos import Photos
from byway.core.spots.places.city_map import CityMap
from byway.core.spots.tables import POSITION

_PLACES = pl.Schema({name: MARKS[name] for name in ("key", "text", "lat", "lon")} | PLACE_COLUMNS)


class SpotModel(CityModel):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._photos, self._marks = Photos(), MARKS.to_frame()
        self._set_places(_PLACES.to_frame())
        self._scores = Table({"authority": np.float64})
        self._spots: CitySpots | None = None
        # The photo rows that the spots have yet to count, and those that a running fit has not seen.
        self._uncounted: list[Rows] = []
        self._since_snapshot: list[Rows] | None = None
        self._lent: Photos | None = None
        # How many of the tree's cells are stored; None for a tree that has stored nothing.
        self._cells_stored: int | None = None

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        if table == "scores":
            self._scores.upsert(rows)
        elif table == "marks":
            is_place = pl.col("kind") == "place"
            self._marks = _changed(self._marks, rows, ~is_place)
            if (places := _changed(self._places, rows, is_place)) is not self._places:
                self._set_places(places)
        else:
            if self._lent is self._photos:
                self._photos = self._photos.copy()
            self._uncounted.append(self._photos.apply(rows))
            if self._since_snapshot is not None:
                self._since_snapshot.append(self._uncounted[-1])

    def fit(self, lane: str) -> Callable[[], CitySpots]:
        # The snapshot is copied only if a photo arrives while the fit runs.
        photos, marks, city_map = self._photos, self._marks, self._map
        self._lent, self._since_snapshot = photos, []
        return lambda: CitySpots(self._context, photos, marks, city_map())

    def install(self, lane: str, fitted: CitySpots) -> None:
        self._adopt(fitted, self._since_snapshot or [])
        self._lent = self._since_snapshot = None

    def score(self, results: Results) -> None:
        self._score(results, hasty=False)

    def score_in_haste(self, results: Results) -> bool:
        self._score(results, hasty=True)
        return True

    def _score(self, results: Results, hasty: bool) -> None:
        current = self._current_spots(hasty)
        rows = self._scores.find(self._photos.people["key"])
        known = np.where(self._scores["live"], self._scores["authority"], np.nan)
        authority = np.append(known, np.nan)[rows]
        spots, baselines = current.spots(authority, self._photos, hasty)
        results.write("spots", spots)
        summary = current.evidence(authority) | baselines
        results.write("summary", pl.DataFrame([summary]).with_columns(key=pl.lit(0, pl.UInt64)))

        details = current.take_details()
        results.update("details", details.drop(POSITION))
        results.retain("details", spots["key"].to_numpy())
        # Never removed, so that an old id resolves. It holds published centres, and no photo's own place.
        results.update("former", details.select("key", *POSITION))
        results.write("curated", current.curation.undone_at())
        results.write("struck", current.curation.struck)
        results.write("muted", current.muted())
        results.write("voices", current.voices(self._photos))
        if self._cells_stored is None:
            results.write("cells", cells := current.cells())
            results.write("districts", current.districts(cells))
        elif self._cells_stored < len(current.tree.cells):
            results.update("cells", current.cells(self._cells_stored))
        self._cells_stored = len(current.tree.cells)

    def needs_fit(self) -> bool:
        # An excluded area must not wait for the next settling.
        return self._spots is None or (
            self._spots.curation.marks is not self._marks
            and not self._spots.exclusions.equals(of_kind(self._marks, "exclude"))
        )

    def _current_spots(self, hasty: bool) -> CitySpots:
        if self._spots is None or self.needs_fit():
            return self._adopt(CitySpots(self._context, self._photos, self._marks, self._map()), [])
        rows = np.unique(np.concatenate([np.zeros(0, np.int64), *self._uncounted]))
        if self._spots.curation.marks is not self._marks:
            self._cells_stored = None
        self._spots.update(self._photos, rows, self._marks, hasty)
        self._uncounted = []
        return self._spots

    def _set_places(self, places: pl.DataFrame) -> None:
        """The map is made by the next fit, and then stands until the places change."""
        self._places, context = places, self._context

        def city_map() -> CityMap:
            # Where two sources disagree about a place, their names, which are in its keys, must not decide.
            records = places.drop("key").rename({"text": "name"}).sort(pl.all())
            return CityMap(records, context.city, context.vocabulary)

        self._map = cache(city_map)

    def _adopt(self, current: CitySpots, uncounted: list[Rows]) -> CitySpots:
        self._spots, self._uncounted, self._cells_stored = current, uncounted, None
        return current


def _changed(held: pl.DataFrame, rows: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
    """`held` after taking the `wanted` changes in `rows`. It is the same frame if none concerns it."""
    kept = held.join(rows, on="key", how="anti")
    added = with_all(held.schema, rows.filter(~pl.col("gone"), wanted)).select(held.columns).cast(held.schema)
    return held if added.is_empty() and kept.height == held.height else pl.concat([kept, added]).sort("key")
