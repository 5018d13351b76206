"""What every format is read into: batches of text cells that remember where they came from."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from byway.sources.osm.vicinity import Vicinity

BATCH_ROWS = 100_000
MAX_ROW_CHARS = 1_000_000
MAX_COLUMNS = 2000
# A wide table's batches have fewer rows.
MAX_CELLS = 8_000_000

# Two columns that a batch carries beside the file's own. No header can spell them.
POSITION = "\0position"
FAULT = "\0fault"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@dataclass(frozen=True)
class Options:
    """What the user settled. `columns` maps a field to its column, or to "" to leave it unread.

    `vicinity` gives the part of the world whose places to keep from OpenStreetMap, or None for all of them.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    encoding: str = "utf-8-sig"
    vicinity: Callable[[], Vicinity | None] = lambda: None


@dataclass(frozen=True)
class Table:
    """One file, sheet or export. `batches` starts a fresh pass each time that it is called.

    A batch has String columns, POSITION (counted in `unit`s, from 1) and FAULT (why the row could not
    be split into cells, or null). Later batches may have columns that earlier ones lack.

    A `finished` table's columns are fields, whose cells need no interpreting. `left_out` counts, by reason,
    what never became a row.
    """

    name: str
    format: str
    unit: str
    batches: Callable[[], Iterator[pl.DataFrame]]
    finished: bool = False
    left_out: Counter[str] = field(default_factory=Counter)


def column_names(batch: pl.DataFrame) -> list[str]:
    return [name for name in batch.columns if name not in (POSITION, FAULT)]


def numbered(cells: pl.DataFrame, first: int) -> pl.DataFrame:
    """Makes a batch of sound rows at consecutive positions."""
    positions = pl.int_range(first, first + cells.height, eager=True).alias(POSITION)
    return cells.with_columns(positions, pl.lit(None, pl.String).alias(FAULT))


def without_blank_rows(batch: pl.DataFrame) -> pl.DataFrame:
    columns = batch.drop(POSITION).get_columns()
    # The first column clears nearly every batch, at a fraction of the cost. Spaces sort before "!".
    if (columns[0] >= "!").all(ignore_nulls=False):
        return batch
    empty = pl.repeat(True, batch.height, eager=True)
    for cells in filter(pl.Series.count, columns):
        empty &= cells.str.strip_chars().fill_null("") == ""
        if not empty.any():
            return batch
    return batch.filter(~empty)
