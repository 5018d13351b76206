"""YFCC100M: tab-separated, without a header, in 23 or 25 columns, with percent-encoded text."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_plus

import polars as pl

from byway.runtime.records import TAG_SEPARATOR

_FIELDS = {
    0: "photo_id",
    1: "user_id",
    3: "taken_at",
    6: "title",
    8: "tags",
    10: "lon",
    11: "lat",
    12: "accuracy",
    13: "url",
    15: "license",
}


def column_names(lines: Sequence[str]) -> list[str] | None:
    """The names of the columns, if these first lines are YFCC100M's."""
    for cells in (line.split("\t") for line in lines[:5]):
        if len(cells) == 23:
            fields = _FIELDS
        elif len(cells) == 25:
            # A line number comes before the photo's id, and a hash after it.
            fields = {index + 2 if index else 1: field for index, field in _FIELDS.items()}
        else:
            continue
        names = [fields.get(index, str(index + 1)) for index in range(len(cells))]
        if not cells[0].isdigit():
            return None
        if re.fullmatch(r"[0-9]+@N[0-9]+", cells[names.index("user_id")]):
            return names
    return None


def decode(batch: pl.DataFrame) -> pl.DataFrame:
    # Tags are split before decoding, since a tag may hold an encoded comma. The closing separator shows
    # that a lone tag's spaces do not split it.
    tags = batch["tags"].str.replace_all("(?i)%3B", "+").str.replace_all(",", TAG_SEPARATOR) + TAG_SEPARATOR
    return batch.with_columns(_unquote(batch["title"]), _unquote(tags))


def _unquote(texts: pl.Series) -> pl.Series:
    escaped = texts.str.contains("%", literal=True).arg_true()
    decoded = pl.Series([unquote_plus(text) for text in texts.gather(escaped)], dtype=pl.String)
    return texts.str.replace_all("+", " ", literal=True).scatter(escaped, decoded)
