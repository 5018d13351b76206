"""A city's photos in memory: numbers in NumPy columns, text in one frame."""

from copy import deepcopy

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Rows, Table
from byway.core.arrays.tally import Indices
from byway.core.records.fields import CITY_ACCURACY, DAY_S
from byway.core.spots.clustering.levels import CELL_M
from byway.core.visits.visits import Visits
from byway.geo.grid import cell_keys

REACTIONS = ("views", "favorites", "comments")
LINK_COLUMNS = ("url", "thumbnail_url", "license", "author")
_TEXT = ("title", "tags", *LINK_COLUMNS)
# What the service reads of a photo.
COLUMNS = ("person", "lat", "lon", "local_s", "timed", "uploaded_at", "accuracy", *REACTIONS, *_TEXT)
_LINK = r"(?i)^https?://[^\s<>\x22]+$"
_COLUMNS = {
    "person": np.int32,  # a row of `people`
    "cell": np.uint64,
    "lat": np.float64,
    "lon": np.float64,
    "local_s": np.int64,
    "uploaded_s": np.int64,  # 0 if not known
    "month": np.int32,  # counted from January 1970
    "timed": np.bool_,
    "tagged": np.bool_,
    "worded": np.bool_,
    "linked": np.bool_,
    "caption": np.int32,  # a row of the text frame
    **dict.fromkeys(REACTIONS, np.float32),
}


class Photos:
    """The photos that say where they were taken; one with a coarse geotag is never live here."""

    def __init__(self) -> None:
        self.table = Table(_COLUMNS)
        self.people = Table()
        self._text = pl.DataFrame(schema=dict.fromkeys(_TEXT, pl.String))
        self._chunks: list[pl.DataFrame] = []

    def apply(self, frame: pl.DataFrame) -> Rows:
        """Adds, replaces and removes photos. Returns the rows that may have changed."""
        dropped = frame["gone"] | frame["accuracy"].is_between(1, CITY_ACCURACY).fill_null(False)
        removed = self.table.find(frame["key"].filter(dropped).to_numpy())
        removed = removed[removed >= 0]
        self.table["live"][removed] = False
        return np.concatenate([removed, self._add(frame, ~dropped)])

    def frame(self, rows: Rows, *columns: str) -> pl.DataFrame:
        """The named columns of some rows, after `row` itself. A missing number is null."""
        return pl.DataFrame(
            {"row": rows, **{name: self.table[name][rows] for name in columns}}, nan_to_null=True
        )

    def text(self, rows: Rows, *columns: str) -> pl.DataFrame:
        """Text columns of some rows, after `row` itself. A link that is not http or https is null."""
        return self._text.select(columns)[self.table["caption"][rows]].insert_column(
            0, pl.Series("row", rows)
        )

    def visits(self, groups: Indices, rows: Rows) -> Visits:
        """The user-days of some rows, each in one of `groups`."""
        return Visits.of(groups, self.table["person"][rows], self.table["local_s"][rows] // DAY_S)

    def copy(self) -> Photos:
        """A snapshot that another thread may read."""
        twin = Photos()
        twin.table, twin.people = deepcopy(self.table), deepcopy(self.people)
        twin._text, twin._chunks = self._text.clone(), list(self._chunks)
        return twin

    def _add(self, given: pl.DataFrame, kept: pl.Series) -> Rows:
        if not kept.any():
            return np.zeros(0, np.int64)
        # A column at a time, so that a whole city's text is not held three times over.
        links = [pl.when(pl.col(name).str.contains(_LINK)).then(name) for name in ("url", "thumbnail_url")]
        text = pl.DataFrame([each.filter(kept).rechunk() for each in given.select(_TEXT)]).with_columns(links)
        tagged, frame = (pl.col("tags") != "").fill_null(False), given.drop(_TEXT).filter(kept)
        numbers = frame.with_columns(
            *text.select(
                tagged=tagged,
                worded=tagged | (pl.col("title") != "").fill_null(False),
                linked=pl.coalesce("url", "thumbnail_url").is_not_null(),
            ),
            uploaded_s=pl.col("uploaded_at").cast(pl.Int64).fill_null(0),
            person=self.people.add(frame["person"].to_numpy()),
            cell=cell_keys(frame["lat"].to_numpy(), frame["lon"].to_numpy(), CELL_M),
            month=months_of(frame["local_s"].to_numpy()),
            caption=np.arange(frame.height) + self._text.height,
        )
        rows = self.table.upsert(numbers)
        self._append_text(text)
        return rows

    def _append_text(self, chunk: pl.DataFrame) -> None:
        # Chunks at least halve in size, so a gather crosses few of them and a row is copied few times.
        while self._chunks and self._chunks[-1].height <= 2 * chunk.height:
            chunk = pl.concat([self._chunks.pop(), chunk])
        self._chunks.append(chunk.rechunk())
        self._text = pl.concat(self._chunks)
        if self._text.height > 2 * len(self.table):
            self._text = self._text[self.table["caption"]]
            self._chunks = [self._text]
            self.table["caption"][:] = np.arange(len(self.table))


def months_of(local_s: NDArray[np.int64]) -> NDArray[np.int32]:
    """Months since January 1970."""
    return local_s.astype("datetime64[s]").astype("datetime64[M]").astype(np.int32)


def has_time_of_day(photos: Photos, rows: Rows) -> NDArray[np.bool_]:
    """Midnight exactly is how many exports write a date alone."""
    return photos.table["timed"][rows] & (photos.table["local_s"][rows] % DAY_S != 0)


def is_late() -> pl.Expr:
    """Whether `local_s` is in the evening or the night."""
    return ~(pl.col("local_s") % DAY_S // 3600).is_between(6, 18)


def is_weekend() -> pl.Expr:
    # Day 0 was a Thursday.
    return (pl.col("local_s") // DAY_S + 3) % 7 >= 5
