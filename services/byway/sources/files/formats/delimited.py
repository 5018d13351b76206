"""CSV, TSV and edge lists, read a chunk at a time.

Polars splits every chunk that follows RFC 4180. A chunk with stray quotes or surplus cells goes through
the standard library row by row, so that one broken line costs only itself.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import IO

import numpy as np
import polars as pl

from byway.core.arrays.parallel import one_ahead
from byway.errors import InvalidInput
from byway.sources.files.formats import yfcc
from byway.sources.files.formats.header import SEARCHED_ROWS, Header, distinct, find_header
from byway.sources.files.formats.opening import File
from byway.sources.files.table import (
    BATCH_ROWS,
    FAULT,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROW_CHARS,
    POSITION,
    Options,
    Table,
    numbered,
    without_blank_rows,
)

CHUNK_CHARS = 4_000_000
# Pieces that fit the processor's cache are read in half the time.
_PIECE_CHARS = 32_000
_FORMATS = {
    ",": "CSV",
    "\t": "tab-separated",
    ";": "CSV with semicolons",
    "|": "CSV with bars",
    " ": "edge list",
}
_SURPLUS = "\0surplus"
# Tab-separated files often never quote, and two stray quotes would make one cell of the rows between them.
_SWALLOWED_ROWS = r"\n.*\t|\t.*\n"
_TOO_WIDE = "more cells than the header has"
_CUT_SHORT = "last row cut short"

csv.field_size_limit(CHUNK_CHARS + 3 * MAX_ROW_CHARS)


def delimited_table(kind: str, file: File, options: Options) -> Table:
    with file.text(options.encoding) as text:
        lines = [line for _ in range(SEARCHED_ROWS) if (line := _line(file, text))]
    if lines and lines[0].count("\0") > 1:
        raise InvalidInput(
            f"{file.name} is not a table that Byway reads. Save it as CSV; if it is UTF-16 text, "
            "add --encoding utf-16-le."
        )
    separators = [mark for mark in _FORMATS if mark != " " or kind == "friendships"]
    rows = {
        mark: [_cells(_spaced(line) if mark == " " else line, mark) for line in lines] for mark in separators
    }
    for mark in separators if kind == "photos" else ():
        if layout := yfcc.find_layout(rows[mark]):
            batches = partial(_batches, file, options.encoding, mark, layout)
            return Table(file.name, "YFCC100M", "line", partial(yfcc.decoded, batches))
    headers = {mark: find_header(kind, rows[mark], options.columns) for mark in separators}
    separator = max(separators, key=lambda mark: headers[mark].score[:: -1 if kind == "friendships" else 1])
    return _table(file, options, separator, headers[separator])


def described_table(file: File, options: Options, separator: str, names: Mapping[int, str]) -> Table:
    """A table without a header, some of whose columns have `names` by their place, from 0."""
    with file.text(options.encoding) as text:
        width = len(_cells(_line(file, text), separator))
    return _table(
        file, options, separator, Header(distinct([names.get(at, "") for at in range(width)]), 0, (0, 0))
    )


def _table(file: File, options: Options, separator: str, header: Header) -> Table:
    if len(header.names) > MAX_COLUMNS:
        raise InvalidInput(f"{file.name} has over {MAX_COLUMNS} columns. Keep one record in each row.")
    return Table(
        file.name, _FORMATS[separator], "line", partial(_batches, file, options.encoding, separator, header)
    )


def _batches(file: File, encoding: str, separator: str, header: Header) -> Iterator[pl.DataFrame]:
    batches = _split(file, encoding, separator, header)
    # The members of an archive share a stream, which only one thread may read.
    return one_ahead(batches) if file.path else batches


def _split(file: File, encoding: str, separator: str, header: Header) -> Iterator[pl.DataFrame]:
    with file.text(encoding) as text:
        for _ in range(header.first_row):
            text.readline()
        first_line = header.first_row + 1
        while chunk := _chunk(file, text, min(MAX_CELLS // len(header.names), 2 * BATCH_ROWS)):
            cut = _is_cut_short(chunk, separator)
            chunk = _spaced(chunk.decode()).encode() if separator == " " else chunk
            chunk = chunk if chunk.endswith(b"\n") else chunk + b"\n"
            lines = _line_ends(chunk)
            batch = _split_fast(chunk, separator, header.names, first_line, lines)
            if batch is None:
                batch = _split_carefully(chunk.decode(), separator, header.names, first_line)
            batch = without_blank_rows(batch)
            if cut:
                last = pl.col(POSITION) == first_line + lines - 1
                batch = batch.with_columns(
                    pl.when(last).then(pl.lit(_CUT_SHORT)).otherwise(FAULT).alias(FAULT)
                )
            yield batch
            first_line += lines


def _line(file: File, text: IO[str]) -> str:
    line = text.readline(MAX_ROW_CHARS + 1)
    if len(line) > MAX_ROW_CHARS:
        raise InvalidInput(
            f"{file.name} has a line of over {MAX_ROW_CHARS:,} characters. Remove or shorten it."
        )
    return line


def _chunk(file: File, text: IO[str], most_lines: int) -> bytes:
    """Whole lines that end outside quotes, unless a stray quote never closes.

    Each line becomes a whole row of cells, however short it is, so their number is limited too.
    """
    piece, parts, lines = min(_PIECE_CHARS, CHUNK_CHARS, most_lines), list[bytes](), 0
    while len(parts) * piece < CHUNK_CHARS and lines < most_lines:
        parts.append(text.read(piece).encode())
        lines += _line_ends(parts[-1])
    parts.append(_line(file, text).encode())
    quotes, extra = sum(part.count(b'"') for part in parts if b'"' in part), 0
    end = len(parts) + most_lines
    while quotes % 2 and extra < MAX_ROW_CHARS and len(parts) < end and (line := _line(file, text)):
        parts.append(line.encode())
        quotes += line.count('"')
        extra += len(line)
    return b"".join(parts)


def _line_ends(data: bytes) -> int:
    # Several times as fast as `bytes.count`.
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def _is_cut_short(chunk: bytes, separator: str) -> bool:
    """True if the file stops within a row, as a broken download does: 135.76 may have become 13."""
    if chunk.endswith(b"\n") or separator == " ":
        return False
    *_, before, last = ["", *chunk.decode().rsplit("\n", 2)]
    return len(_cells(last, separator)) < len(_cells(before, separator))


def _spaced(chunk: str) -> str:
    """In an edge list, one space between cells, and no comments or networkx attributes."""
    text = pl.Series([chunk]).str.replace_all(r"(?m)^[ \t]*[#%].*|[ \t]+[{#].*|^[ \t]+|[ \t]+$", "")
    return text.str.replace_all(r"[ \t]{2,}|\t", " ").item()


def _split_fast(
    chunk: bytes, separator: str, names: list[str], first_line: int, lines: int
) -> pl.DataFrame | None:
    if b'"' in chunk:
        mark = re.escape(separator) if separator == "|" else separator
        if (
            not pl.Series([chunk])
            .cast(pl.String)
            .str.contains(f'^(?:(?:"(?:[^"]|"")*"|[^"{mark}\n]*)[{mark}\n])*$')
            .item()
        ):
            return None
    try:
        cells = pl.read_csv(
            chunk,
            has_header=False,
            separator=separator,
            schema=dict.fromkeys([*names, _SURPLUS], pl.String),
            missing_columns="insert",
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    batch = numbered(cells, first_line)
    if cells.height != lines:
        breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))).to_series()
        if cells.height + breaks.sum() != lines:
            return None
        if separator == "\t" and any(column.str.contains(_SWALLOWED_ROWS).any() for column in cells):
            return None
        batch = batch.with_columns(batch[POSITION] + breaks.cum_sum() - breaks)
    if not cells[_SURPLUS].count():
        return batch.drop(_SURPLUS)
    surplus = pl.col(_SURPLUS).str.strip_chars() != ""
    return batch.with_columns(pl.when(surplus).then(pl.lit(_TOO_WIDE)).alias(FAULT)).drop(_SURPLUS)


def _split_carefully(chunk: str, separator: str, names: list[str], first_line: int) -> pl.DataFrame:
    lines = [line + "\n" for line in chunk.split("\n")[:-1]]
    width, start = len(names), 0
    rows = []
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error:
            cells, taken = [], 0
        if not taken or (separator == "\t" and any(re.search(_SWALLOWED_ROWS, cell) for cell in cells)):
            # The quote is part of the text, as in files that never quote.
            cells, taken = lines[start][:-1].split(separator), 1
            if len(cells) != width:
                cells = _cells(lines[start], separator)
        fault = _TOO_WIDE if any(map(str.strip, cells[width:])) else None
        rows.append([*cells[:width], *[None] * (width - len(cells)), first_line + start, fault])
        start += taken
    schema = dict.fromkeys(names, pl.String) | {POSITION: pl.Int64, FAULT: pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))
