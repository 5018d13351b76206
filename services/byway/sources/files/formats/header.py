"""Finds the header among a table's first rows, below any titles and notes, and again further down."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.columns.choice import required_found
from byway.sources.files.columns.names import FRIEND_FLAGS, REQUIRED, simplify
from byway.sources.files.table import FAULT, POSITION, Table

SEARCHED_ROWS = 50
# Numbers, dates and times, and Flickr's ids.
_VALUE = re.compile(r"[-+]?[0-9][-+0-9.,:/ TZ]*|[0-9]+@N[0-9]+")


@dataclass(frozen=True)
class Header:
    """`first_row` is the index of the first row of data. `score` ranks rival ways of splitting the rows."""

    names: list[str]
    first_row: int
    score: tuple[int, int]


def find_header(kind: str, rows: Sequence[Sequence[str]], choices: Mapping[str, str]) -> Header:
    """The row that names the most required fields. Columns without a header are numbered from 1."""
    rows = [[cell.strip() for cell in row] for row in rows]
    data = {index: row for index, row in enumerate(rows) if any(row) and not row[0].startswith(("#", "%"))}
    width, regular = Counter(map(len, data.values())).most_common(1)[0] if data else (1, 0)
    regular *= width > 1
    named = {field: column for field, column in choices.items() if not column.isdigit()}
    found = [required_found(kind, row, named) if len(row) >= min(width, 2) else 0 for row in rows]
    if kind == "friendships":
        found = [
            0 if count and _names_people(row, data.values()) else count
            for count, row in zip(found, rows, strict=True)
        ]
    if max(found, default=0) >= 2:
        index = found.index(max(found))
        names = [rows[index][0].lstrip("#% "), *rows[index][1:]]
        return Header(distinct(names), index + 1, (found[index], regular))
    full_rows = (index for index, row in data.items() if len(row) == width and sum(map(bool, row)) > 1)
    index = next(full_rows, next(iter(data), len(rows)))
    # A row of numbers is no title, whatever its length.
    index = min(
        [index, *(at for at, row in data.items() if len(row) > 1 and all(map(_VALUE.fullmatch, row)))]
    )
    below = [row for later, row in data.items() if later > index]
    if index < len(rows) and _is_header(kind, rows[index], below):
        return Header(distinct(rows[index]), index + 1, (0, regular))
    return Header(distinct([""] * width), index, (0, regular))


def repeated_headers(
    kind: str, table: Table, batch: pl.DataFrame, mapping: Mapping[str, str]
) -> pl.Series | None:
    """The rows that repeat the header, as in files joined end to end. Raises if their columns differ."""
    # The names that Byway gives to columns are numbers, or end in parentheses.
    written = [name for name in mapping.values() if name in batch and not re.search(r"^[0-9]+$|\)$", name)]
    marks = [mapping[field] for field in REQUIRED[kind] if mapping[field] in written][:2]
    if len(marks) < 2:
        return None
    cells = pl.col(pl.String).exclude(FAULT)
    if not batch.select(pl.any_horizontal(cells == marks[1]).any()).item():
        return None
    batch = batch.with_columns(cells.str.strip_chars("\ufeff "))
    headers = batch.select(pl.all_horizontal(pl.any_horizontal(cells == mark) for mark in marks)).to_series()
    for row in batch.filter(headers).iter_rows(named=True):
        if any(row[name] != name for name in written):
            raise InvalidInput(
                f"{table.name}: {table.unit} {row[POSITION]} is a second header, with other columns. "
                "Save each table as a file of its own, and import them together."
            )
    return headers


def _is_header(kind: str, row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    if row[:3] == ["", "0", "1"]:
        # What pandas calls columns that have no names.
        return True
    if any(_VALUE.fullmatch(cell) for cell in row):
        return False
    if kind != "friendships":
        return True
    # Ids can be words, so the first row of an edge list is a header only if it is unlike the others.
    numeric_below = bool(below) and all(_VALUE.fullmatch(other[0]) for other in below)
    named = required_found(kind, row, {}) > 0 or any(simplify(cell) in FRIEND_FLAGS for cell in row[2:])
    return numeric_below or (named and not _names_people(row, below))


def _names_people(row: Sequence[str], others: Iterable[Sequence[str]]) -> bool:
    """True if the row's first cells turn up as ids in other rows, as "user1" and "user2" may."""
    return any(other != row and not set(row[:2]).isdisjoint(other[:2]) for other in others)


def distinct(names: Sequence[str]) -> list[str]:
    """Numbers the blank names, and marks repeats in a way that leaves them recognisable."""
    seen: Counter[str] = Counter()
    unique = []
    for number, name in enumerate(names, 1):
        name = name.replace("\0", "") or str(number)
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} (column {number})")
    return unique
