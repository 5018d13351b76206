"""A city's photos as the API holds them, for the questions that stored results cannot answer."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Rows, Table
from byway.core.arrays.tally import padded
from byway.core.model import CityTables
from byway.core.records.fields import DAY_S
from byway.core.spots.clustering.levels import ALL_LEVELS, PLACES, level_name
from byway.core.spots.curation.struck import STRUCK, Telltales
from byway.core.spots.photos import COLUMNS, LINK_COLUMNS, Photos
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring.obscurity import Floats
from byway.core.spots.text.word_index import WordIndex
from byway.core.visits.seasons import Sample

Places = tuple[NDArray[np.int32], NDArray[np.bool_]]
_REMEMBERED = 16
_HOLDERS = [level_name(level) for level in ALL_LEVELS]
_READ = [name for name in COLUMNS if name not in LINK_COLUMNS]


class SearchablePhotos:
    """It follows the photo table, so a later call costs what has changed. Get it from `open_searchable`."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._start_over()

    def _start_over(self) -> None:
        self.photos, self._index = Photos(), WordIndex()
        # A cell is live while it is in a spot, and then has that spot's row in `_spots` for each level.
        self._cells = Table(
            dict.fromkeys(_HOLDERS, np.int32) | dict.fromkeys(("patch", "district"), np.uint64)
        )
        self._spots = Table()
        self._cell_of = np.zeros(0, np.int64)  # by photo: a row of `_cells`
        self._unindexed: list[Rows] = []
        self._telltales, self._unread = Telltales(), np.zeros(0, bool)
        self._photos_version = self._cells_version = 0
        self._state: object = None
        self._recent: dict[Hashable, Any] = {}

    def catch_up(self, tables: CityTables) -> None:
        rows, reset, version = tables.changes("photos", self._photos_version, _READ)
        if reset:
            self._start_over()
        self._photos_version = version
        if rows is not None:
            unlinked = rows.with_columns(**dict.fromkeys(LINK_COLUMNS, pl.lit(None, pl.String)))
            changed = self.photos.apply(unlinked)
            self._cell_of = padded(self._cell_of, len(self.photos.table))
            self._cell_of[changed] = self._cells.add(self.photos.table["cell"][changed])
            self._unindexed.append(changed)
            self._unread = padded(self._unread, len(self.photos.table))
            self._unread[changed] = True

        cells, reset, self._cells_version = tables.changes("cells", self._cells_version)
        if reset:
            self._cells["live"][:] = False
        if cells is not None:
            holders = {name: self._spots.add(cells[name].fill_null(0).to_numpy()) for name in _HOLDERS}
            self._cells.upsert(cells.with_columns(**holders))

    def index(self) -> WordIndex:
        if self._unindexed:
            self._index.update(self.photos, pl.Series(np.concatenate(self._unindexed)).unique().to_numpy())
            self._unindexed = []
        return self._index

    def places(self, stored: StoredSpots, level: int) -> Places:
        """By photo: its spot's row in `stored.all`, or that frame's height; and whether it may count.

        A photo in an excluded area or at a picked point may not, nor one at a spot that `stored` hides.
        """
        return self.remember(stored, level, lambda: self._place(stored, level))

    def districts(self, stored: StoredSpots) -> Rows:
        """By photo: its district's row in `stored.districts`, or that frame's height."""
        known = Table()
        known.add(stored.districts["key"].to_numpy())
        rows = known.find(self._cells["district"])
        return np.where(rows >= 0, rows, len(known))[self._cell_of]

    def sample(self, stored: StoredSpots) -> Sample:
        """How much the city was photographed in each month."""

        def build() -> Sample:
            table, usable = self.photos.table, self.places(stored, PLACES)[1]
            return Sample.of(table["person"][usable], table["local_s"][usable] // DAY_S)

        return self.remember(stored, "sample", build)

    def telltales(self, stored: StoredSpots) -> NDArray[np.bool_]:
        """By photo: whether its words name a place that `stored` hides, so that it is on no topic."""
        if stored.with_hidden:
            return np.zeros(len(self.photos.table), bool)
        struck = stored.tables.table("struck")
        struck = STRUCK.to_frame() if struck is None else struck.select(STRUCK.names()).sort("key")
        self._telltales.update(self.photos, np.flatnonzero(self._unread), struck)
        self._unread[:] = False
        return self._telltales.flags

    def remember[Value](self, stored: StoredSpots, key: Hashable, build: Callable[[], Value]) -> Value:
        """Keeps a few values until the photos or spots change, since a topic is asked for again."""
        versions = [stored.tables.version(name) for name in ("spots", "muted", "struck")]
        state = self._photos_version, self._cells_version, versions, stored.with_hidden
        if state != self._state:
            self._state, self._recent = state, {}
        value = self._recent[key] = self._recent.pop(key) if key in self._recent else build()
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return value

    def _place(self, stored: StoredSpots, level: int) -> Places:
        spots = stored.all
        rows = self._spots.add(spots["key"].to_numpy())
        position = np.full(len(self._spots) + 1, spots.height, np.int32)
        position[rows] = np.arange(spots.height)
        spot_of, usable = position[self._cells[_HOLDERS[level]]], self._cells["live"]
        if (muted := stored.tables.table("muted")) is not None:
            seen = np.append(spots["hidden"].to_numpy() & stored.with_hidden, False)[spot_of]
            usable = usable & (seen | ~np.isin(self._cells["patch"], muted["key"].to_numpy()))
        return spot_of[self._cell_of], usable[self._cell_of] & self.photos.table["live"]

    def support(self, stored: StoredSpots) -> Floats:
        """Each person's support, in the order of `photos.people`."""
        return np.nan_to_num(self.by_person(stored.tables.table("voices"), "support"))

    def by_person(self, scores: pl.DataFrame | None, column: str) -> Floats:
        """A column of a table of people, in the order of `photos.people`. NaN is no score."""
        values = np.full(len(self.photos.people), np.nan)
        if scores is not None:
            rows = self.photos.people.find(scores["key"].to_numpy())
            values[rows[rows >= 0]] = scores[column].cast(pl.Float64).to_numpy()[rows >= 0]
        return values


@contextmanager
def open_searchable(stored: StoredSpots) -> Iterator[SearchablePhotos]:
    """The city's searchable, up to date and for this thread alone."""
    searchable = stored.tables.cached("searchable", [], lambda _: SearchablePhotos())
    with searchable.lock:
        searchable.catch_up(stored.tables)
        yield searchable
