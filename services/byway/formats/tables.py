"""Frames as CSV in which people's text stays text."""

import polars as pl


def to_csv(frame: pl.DataFrame) -> str:
    lists = [name for name, dtype in frame.schema.items() if dtype == pl.List]
    frame = frame.with_columns(pl.col(lists).cast(pl.List(pl.String)).list.join(" "))
    # A spreadsheet runs a cell that starts with one of these. A plain negative number is harmless.
    text = pl.col(pl.String)
    risky = text.str.contains(r"^\s*[=+\-@]|^[\t\r]") & ~text.str.contains(r"^-[0-9.]+$")
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep()).write_csv()
