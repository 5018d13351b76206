"""A city's photos as the API holds them, for the questions that stored results cannot answer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.runtime.table import Rows, Table
from byway.spot.catalog import Catalog
from byway.spot.levels import LEVELS
from byway.spot.obscurity import Floats
from byway.spot.photos import COLUMNS, LINK_COLUMNS, Photos
from byway.spot.tally import padded
from byway.spot.word_index import WordIndex

Places = tuple[NDArray[np.int32], NDArray[np.bool_]]
_READ = [name for name in COLUMNS if name not in LINK_COLUMNS]


class Corpus:
    """It follows the photo ledger, so a later call costs what has changed. Use it through `open_corpus`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._start_over()

    def _start_over(self) -> None:
        self.photos, self._index, self._cells = Photos(), WordIndex(), Table()
        self._unindexed: list[Rows] = []
        self._version = 0
        self._places: tuple[object, Places] | None = None
        self._cell_of = np.zeros(0, np.int64)  # by photo: a row of `_cells`

    def catch_up(self, catalog: Catalog) -> None:
        delta = catalog.view.changes("photos", self._version, _READ)
        if delta.reset:
            self._start_over()
        if delta.rows is not None:
            rows = self.photos.apply(
                delta.rows.with_columns(**dict.fromkeys(LINK_COLUMNS, pl.lit(None, pl.String)))
            )
            self._cell_of = padded(self._cell_of, len(self.photos.table))
            self._cell_of[rows] = self._cells.add(self.photos.table["cell"][rows])
            self._unindexed.append(rows)
        self._version = delta.version

    def index(self) -> WordIndex:
        if self._unindexed:
            self._index.update(self.photos, pl.Series(np.concatenate(self._unindexed)).unique().to_numpy())
            self._unindexed = []
        return self._index

    def places(self, catalog: Catalog, level: int) -> Places:
        """By photo: its spot's row in `catalog.stored`, or that frame's height; and whether it may count.

        A photo in an excluded area or at a picked point may not, nor one in a spot that `catalog` hides.
        """
        versions = [catalog.view.manifests.get(table, {}).get("version") for table in ("spots", "cells")]
        state = self._version, *versions, level, catalog.spots.height
        if self._places is None or self._places[0] != state:
            self._places = state, self._place(catalog, level)
        return self._places[1]

    def _place(self, catalog: Catalog, level: int) -> Places:
        stored = catalog.stored
        spot_of, usable = np.full(len(self._cells), stored.height, np.int32), np.zeros(len(self._cells), bool)
        if (cells := catalog.view.table("cells")) is not None and stored.height:
            rows = self._cells.find(cells["key"].to_numpy())
            cells, rows = cells.filter(rows >= 0), rows[rows >= 0]
            withheld = np.append(stored["hidden"].to_numpy() & (catalog.spots.height < stored.height), False)
            muted = np.zeros(len(rows), bool)
            for depth in LEVELS if withheld.any() else [level]:
                keys = cells[f"level_{depth}"]
                held = keys.replace_strict(
                    stored["key"], np.arange(stored.height), default=stored.height
                ).to_numpy()
                # The finest spot that is stored decides, since a curator may show a part of a hidden one.
                muted = np.where(held < stored.height, withheld[held], muted)
                if depth == level:
                    spot_of[rows] = held
            usable[rows] = ~muted
        return spot_of[self._cell_of], usable[self._cell_of] & self.photos.table["live"]

    def by_person(self, scores: pl.DataFrame | None, column: str) -> Floats:
        """A column of a table of people, in the order of `photos.people`. NaN is no score."""
        values = np.full(len(self.photos.people), np.nan)
        if scores is not None:
            rows = self.photos.people.find(scores["key"].to_numpy())
            values[rows[rows >= 0]] = scores[column].cast(pl.Float64).to_numpy()[rows >= 0]
        return values


@contextmanager
def open_corpus(catalog: Catalog) -> Iterator[Corpus]:
    """The city's corpus, up to date and for this thread alone."""
    corpus = catalog.view.cached("corpus", [], lambda _: Corpus())
    with corpus.lock:
        corpus.catch_up(catalog)
        yield corpus
