"""A frame as a table of text cells, so that the importer's rules read it as they would a file."""

from collections.abc import Iterator

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.sources.files.formats.typed import as_text
from byway.sources.files.set_aside import iso_times
from byway.sources.files.table import BATCH_ROWS, Table, numbered
from byway.sources.frames.columns import Frame, to_polars


def frame_table(kind: str, name: str, frame: Frame) -> Table:
    """Its rows count from 0, as a frame's do."""
    rows = to_polars(frame, name)
    if kind == "photos" and all(
        rows.schema.get(each, pl.String).is_integer() for each in ("taken_at", "clock")
    ):
        # Byway's own records, in which the clock says what kind of time it is, and a tag may have spaces.
        rows = rows.with_columns(taken_at=iso_times()).drop("clock")
        if rows.schema.get("tags") == pl.String:
            rows = rows.with_columns(pl.col("tags") + TAG_SEPARATOR)

    def batches() -> Iterator[pl.DataFrame]:
        for start in range(0, rows.height, BATCH_ROWS):
            yield numbered(as_text(kind, rows.slice(start, BATCH_ROWS)), start)

    return Table(name, "frame", "row", batches)
