"""Writes the rows that were set aside to CSV files, which can be mended and imported again."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from byway.core.records.fields import SCHEMAS, TAG_SEPARATOR, Clock
from byway.errors import InvalidInput
from byway.sources.files.table import POSITION, column_names

REASON = "set_aside_because"
PLACE = "set_aside_from"
# A spreadsheet would run text that starts with one of these. Negative numbers are left alone.
_FORMULA = r"^('*(?:[=+@\t\r]|-[^0-9]|-[0-9.]+[^0-9.]))"


def mendable(
    kind: str, records: pl.DataFrame, cells: pl.DataFrame, reasons: pl.Series, where: str
) -> pl.DataFrame:
    """Rejected rows under Byway's own column names: what was understood, else the cell as it stood.

    `where` is the start of each row's place, such as "photos.csv, line".
    """
    understood = records.with_columns(pl.all().cast(pl.String))
    if kind == "photos":
        # The closing separator keeps a lone tag's spaces from splitting it when it is read again.
        understood = understood.with_columns(
            records.select(pl.col("tags") + TAG_SEPARATOR, taken_at=iso_times())
        )
    fields = [field for field in SCHEMAS[kind] if field != "clock"]
    rows = [
        understood[field].fill_null(cells[field]) if field in cells.columns else understood[field]
        for field in fields
    ]
    places = f"{where} " + cells[POSITION].cast(pl.String)
    return pl.DataFrame([*rows, reasons.alias(REASON), places.alias(PLACE)])


def iso_times() -> pl.Expr:
    """Photos' `taken_at` as the ISO 8601 text that reads back with the same `clock`."""
    iso, clock = pl.from_epoch("taken_at").dt.to_string("%Y-%m-%dT%H:%M:%S"), pl.col("clock")
    day_or_instant = pl.when(clock == Clock.DATE.value).then(iso.str.head(10)).when(clock == Clock.UTC.value)
    return day_or_instant.then(iso + "Z").otherwise(iso)


def destination(path: Path, kind: str, first: bool) -> Path:
    """The first kind goes to the path given, and each other kind beside it."""
    return path if first else path.with_name(f"{path.stem}.{kind}{path.suffix}")


def write(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    try:
        with path.open("wb") as file:
            for number, batch in enumerate(batches):
                safe = batch.with_columns(pl.all().str.replace(_FORMULA, "'$1"))
                safe.write_csv(file, include_header=number == 0, include_bom=number == 0)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}. Choose another path.") from error


def unescape(batch: pl.DataFrame) -> pl.DataFrame:
    """Undoes the guard against formulas, if this batch is from a file that `write` made."""
    if REASON not in batch.columns:
        return batch
    return batch.with_columns(
        batch[name].str.replace("^'" + _FORMULA[1:], "$1") for name in column_names(batch)
    )
