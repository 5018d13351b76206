"""The spot worker: keeps each city's atlas current, and stores what the API answers from."""

from collections.abc import Callable

import numpy as np
import polars as pl

from byway.geo.cities import City
from byway.runtime.city_model import CityModel, CityWorkerSpec
from byway.runtime.node import Node
from byway.runtime.results import Output, Results
from byway.runtime.settling import MAIN
from byway.runtime.table import Rows, Table
from byway.spot import obscurity
from byway.spot.atlas import PLACE, Atlas
from byway.spot.curation import MARKS, of_kind
from byway.spot.levels import id_texts
from byway.spot.photos import COLUMNS, Photos
from byway.spot.privacy import Floors, head_counts
from byway.spot.survey import Context
from byway.spot.vocabulary import load_vocabulary


class SpotModel(CityModel):
    def __init__(self, context: Context) -> None:
        self._context = context
        self._photos, self._marks = Photos(), MARKS.to_frame()
        self._scores = Table({"authority": np.float64})
        self._atlas: Atlas | None = None
        # The photo rows that the atlas has yet to count, and those that a running fit has not seen.
        self._uncounted: list[Rows] = []
        self._since_snapshot: list[Rows] | None = None
        self._lent: Photos | None = None
        # How many of the atlas's cells are stored; None for an atlas that has stored nothing.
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

    def fit(self, lane: str) -> Callable[[], Atlas]:
        # The snapshot is copied only if a photo arrives while the fit runs.
        photos, marks = self._photos, self._marks
        self._lent, self._since_snapshot = photos, []
        return lambda: Atlas(self._context, photos, marks)

    def install(self, lane: str, fitted: Atlas) -> None:
        self._adopt(fitted, self._since_snapshot or [])
        self._lent = self._since_snapshot = None

    def score(self, results: Results) -> None:
        atlas = self._current_atlas()
        rows = self._scores.find(self._photos.people["key"])
        known = np.where(self._scores["live"], self._scores["authority"], np.nan)
        authority = np.append(known, np.nan)[rows]
        spots, baselines = atlas.spots(authority)
        results.write("spots", spots)
        summary = atlas.evidence(authority) | {f"baseline_{n}": share for n, share in enumerate(baselines)}
        results.write("summary", pl.DataFrame([summary]).with_columns(key=pl.lit(0, pl.UInt64)))

        details = atlas.take_details()
        results.update("details", details.drop(PLACE))
        results.retain("details", spots["key"].to_numpy())
        # Never removed, so that an old id resolves. It holds published centres, and no photo's own place.
        results.update("former", details.select("key", *PLACE))
        results.write(
            "curated",
            atlas.located.select("key", spot=atlas.layout.spots["key"][atlas.located["spot"].to_numpy()]),
        )
        if self._cells_stored is None:
            results.write("cells", atlas.cells())
        elif self._cells_stored < len(atlas.layout.cells):
            results.update("cells", atlas.cells(self._cells_stored))
        self._cells_stored = len(atlas.layout.cells)

    def _current_atlas(self) -> Atlas:
        # An excluded area must not wait for the next settling.
        if self._atlas is None or (
            self._atlas.marks is not self._marks
            and not self._atlas.exclusions.equals(of_kind(self._marks, "exclude"))
        ):
            return self._adopt(Atlas(self._context, self._photos, self._marks), [])
        rows = np.unique(np.concatenate([np.zeros(0, np.int64), *self._uncounted]))
        self._atlas.update(self._photos, rows, self._marks)
        self._uncounted = []
        return self._atlas

    def _adopt(self, atlas: Atlas, uncounted: list[Rows]) -> Atlas:
        self._atlas, self._uncounted, self._cells_stored = atlas, uncounted, None
        return atlas


def _model(node: Node, city: City) -> SpotModel:
    return SpotModel(Context(city, Floors.of(node.settings), load_vocabulary(node.settings.vocabulary)))


def _documents(spots: pl.DataFrame) -> pl.DataFrame:
    named = spots.with_columns(
        *obscurity.verdicts(), *head_counts(exact=True), spot_id=id_texts(spots["key"])
    )
    return named.drop("key", "parent", "gone", "version", strict=False)


WORKER = CityWorkerSpec(
    name="spot",
    model=_model,
    facts={"photos": COLUMNS, "marks": MARKS.names()[1:]},
    upstream={
        "ensemble": {
            "scores": ["authority", "social", "temporal", "span"],
            "published": ["location", "svm", "dwe"],
        }
    },
    outputs={
        "spots": Output(documents=_documents),
        **dict.fromkeys(("summary", "details", "former", "curated", "cells"), Output()),
    },
    lanes={MAIN: ("photos", "marks")},
    stored_only=("published",),
)
