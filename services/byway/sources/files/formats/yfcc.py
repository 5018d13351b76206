"""YFCC100M: tab-separated, without a header, in 23 or 25 columns, with percent-encoded text."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote_plus

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.sources.files.formats.header import Header

_FIELDS = {
    0: "photo_id",
    1: "user_id",
    2: "author",
    3: "taken_at",
    4: "uploaded_at",
    6: "title",
    8: "tags",
    10: "lon",
    11: "lat",
    12: "accuracy",
    13: "url",
    15: "license",
}
# In the wider layout a line number comes before the photo's id, and a hash after it.
_LAYOUTS = {23: _FIELDS, 25: {index + 2 if index else 1: field for index, field in _FIELDS.items()}}


def find_layout(rows: Sequence[Sequence[str]]) -> Header | None:
    """The names of the columns, if these first rows are YFCC100M's, below any title or added header."""
    for cells in rows:
        # The last column marks a photo or a video, and is never empty.
        width = len(cells) - (cells[-1:] == [""])
        if width not in _LAYOUTS or cells[width - 1] not in ("0", "1", "0.0", "1.0"):
            continue
        names = [_LAYOUTS[width].get(index, str(index + 1)) for index in range(width)]
        person, _, taken, uploaded = cells[names.index("user_id") :][:4]
        if re.fullmatch(r"[0-9]+@N[0-9]+", person) and ":" in taken and uploaded[:1].isdigit():
            first_row = next(
                index for index, row in enumerate(rows) if row is cells or "".join(row)[:1].isdigit()
            )
            return Header(names, first_row, (0, 0))
    return None


def decoded(batches: Callable[[], Iterator[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
    for batch in batches():
        # Tags are split before decoding, since a tag may hold an encoded comma. The closing separator shows
        # that a lone tag's spaces do not split it.
        tags = batch["tags"].str.replace_all("(?i)%3B", "+").str.replace_all(",", TAG_SEPARATOR)
        yield batch.with_columns(
            _unquote(batch["title"]), _unquote(batch["author"]), _unquote(tags + TAG_SEPARATOR)
        )


def _unquote(texts: pl.Series) -> pl.Series:
    escaped = texts.str.contains("%", literal=True).arg_true()
    decoded = pl.Series([unquote_plus(text) for text in texts.gather(escaped)], dtype=pl.String)
    return texts.str.replace_all("+", " ", literal=True).scatter(escaped, decoded)
