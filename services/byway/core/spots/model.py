"""Keeps a city's spots current, and writes the tables that questions are answered from."""

from collections.abc import Callable

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows, Table
from byway.core.model import CityModel, Results
from byway.core.spots.city_spots import PLACE, CitySpots
from byway.core.spots.curation import MARKS, of_kind
from byway.core.spots.describing import Context
from byway.core.spots.photos import Photos


class SpotModel(CityModel):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._photos, self._marks = Photos(), MARKS.to_frame()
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
            kept = self._marks.join(rows, on="key", how="anti")
            added = rows.filter(~pl.col("gone")).select(MARKS.names()).cast(MARKS)
            self._marks = pl.concat([kept, added]).sort("key")
        else:
            if self._lent is self._photos:
                self._photos = self._photos.copy()
            self._uncounted.append(self._photos.apply(rows))
            if self._since_snapshot is not None:
                self._since_snapshot.append(self._uncounted[-1])

    def fit(self, lane: str) -> Callable[[], CitySpots]:
        # The snapshot is copied only if a photo arrives while the fit runs.
        photos, marks = self._photos, self._marks
        self._lent, self._since_snapshot = photos, []
        return lambda: CitySpots(self._context, photos, marks)

    def install(self, lane: str, fitted: CitySpots) -> None:
        self._adopt(fitted, self._since_snapshot or [])
        self._lent = self._since_snapshot = None

    def score(self, results: Results) -> None:
        current = self._current_spots()
        rows = self._scores.find(self._photos.people["key"])
        known = np.where(self._scores["live"], self._scores["authority"], np.nan)
        authority = np.append(known, np.nan)[rows]
        spots, baselines = current.spots(authority)
        results.write("spots", spots)
        summary = current.evidence(authority) | {f"baseline_{n}": share for n, share in enumerate(baselines)}
        results.write("summary", pl.DataFrame([summary]).with_columns(key=pl.lit(0, pl.UInt64)))

        details = current.take_details()
        results.update("details", details.drop(PLACE))
        results.retain("details", spots["key"].to_numpy())
        # Never removed, so that an old id resolves. It holds published centres, and no photo's own place.
        results.update("former", details.select("key", *PLACE))
        results.write(
            "curated",
            current.located.select("key", spot=current.tree.spots["key"][current.located["spot"].to_numpy()]),
        )
        if self._cells_stored is None:
            results.write("cells", current.cells())
        elif self._cells_stored < len(current.tree.cells):
            results.update("cells", current.cells(self._cells_stored))
        self._cells_stored = len(current.tree.cells)

    def _current_spots(self) -> CitySpots:
        # An excluded area must not wait for the next settling.
        if self._spots is None or (
            self._spots.marks is not self._marks
            and not self._spots.exclusions.equals(of_kind(self._marks, "exclude"))
        ):
            return self._adopt(CitySpots(self._context, self._photos, self._marks), [])
        rows = np.unique(np.concatenate([np.zeros(0, np.int64), *self._uncounted]))
        self._spots.update(self._photos, rows, self._marks)
        self._uncounted = []
        return self._spots

    def _adopt(self, current: CitySpots, uncounted: list[Rows]) -> CitySpots:
        self._spots, self._uncounted, self._cells_stored = current, uncounted, None
        return current
