"""Keyed rows. Each has a `key`; the last row of a key counts, and one that is `gone` removes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray


class Delta(NamedTuple):
    """What changed in a table. With `reset`, `rows` is all of it, and what the reader holds is void."""

    rows: pl.DataFrame | None
    reset: bool
    version: int


def latest_rows(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """The last row of each key. A `gone` row may lack the other columns."""
    whole = frames[0] if len(frames) == 1 else pl.concat(frames, how="diagonal_relaxed")
    return whole.filter(whole["key"].is_last_distinct()) if has_repeats(whole) else whole


def stands(rows: pl.DataFrame) -> NDArray[np.bool_]:
    """Whether each row is the last of its key, and is not `gone`."""
    return (~rows["gone"] & rows["key"].is_last_distinct() if has_repeats(rows) else ~rows["gone"]).to_numpy()


def selected(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Just these columns. One that the frame lacks is all null, and of the type Null, which casts to any."""
    return frame.with_columns(**dict.fromkeys({*columns} - {*frame.columns})).select(*dict.fromkeys(columns))


def has_repeats(frame: pl.DataFrame) -> bool:
    """Whether two rows share a key. Sorting tells that far sooner than hashing."""
    keys = np.sort(frame["key"].to_numpy())
    return bool((keys[1:] == keys[:-1]).any())


def tombstones(frame: pl.DataFrame, *kept: str) -> pl.DataFrame:
    """Rows that remove those of `frame`. They have its columns, all null but for `key` and those `kept`."""
    blanks = [
        pl.lit(None, dtype).alias(name) for name, dtype in frame.schema.items() if name not in ("key", *kept)
    ]
    return frame.with_columns(blanks).with_columns(gone=pl.lit(True))


def live(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(~frame["gone"]) if frame["gone"].any() else frame
