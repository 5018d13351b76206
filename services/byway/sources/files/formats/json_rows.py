"""JSON, JSON Lines and GeoJSON: finds the records, wherever a reply or a script has wrapped them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import polars as pl

from byway.core.records.fields import FIELDS
from byway.sources.files.columns.choice import OtherTable, required_found
from byway.sources.files.columns.composed import POINT_NAMES
from byway.sources.files.columns.names import REQUIRED, simplify
from byway.sources.files.formats.json_stream import DECODER, JsonStream, Path
from byway.sources.files.formats.objects import MAX_DEPTH, Row, batches_of, flatten
from byway.sources.files.formats.opening import File
from byway.sources.files.table import BATCH_ROWS, FAULT, MAX_ROW_CHARS, Options, Table

_MAX_WAITING_LISTS = 100


class _Finder:
    """Picks the records out of one pass over a file.

    An object is a record if its keys name the required fields. Its neighbours in the same list are
    records too, however poor, so that they are set aside with a reason and not lost.
    """

    def __init__(self, name: str, kind: str, choices: Mapping[str, str]) -> None:
        self._name = name
        self.keeps_shapes = "geometry" in FIELDS[kind]

        @lru_cache(1024)
        def is_record(keys: tuple[str, ...]) -> bool:
            point = "lat" in REQUIRED[kind] and any(simplify(key) in POINT_NAMES for key in keys)
            return required_found(kind, keys, choices) + point >= max(2, len(REQUIRED[kind]) - 1)

        self._is_record = is_record
        self._lists: set[Path] = set()
        self._waiting: dict[Path, list[tuple[int, Row]]] = {}
        self._found = 0

    def rows(self, path: Path, value: Any, line: int) -> Iterator[tuple[int, Row]]:
        if isinstance(value, list) and len(path) < MAX_DEPTH:
            for item in value:
                yield from self.rows((*path, "[]"), item, line)
        if not isinstance(value, dict) or not value or len(path) >= MAX_DEPTH:
            return
        row = flatten(value)
        if self.keeps_shapes and "geometry" in value:
            row = _with_shape(row, value)
        # A wrapper's flattened keys start with its own key, so they name no field.
        if self._is_record(tuple(row)):
            self._found += 1
            self._lists.add(path)
            yield from self._waiting.pop(path, ())
            yield line, row
            return
        found_before = self._found
        for key, inner in value.items():
            yield from self.rows((*path, key), inner, line)
        if self._found > found_before:
            return
        if path in self._lists:
            yield line, row
        elif path in self._waiting or len(self._waiting) < _MAX_WAITING_LISTS:
            waiting = self._waiting.setdefault(path, [])
            waiting.append((line, row))
            del waiting[BATCH_ROWS:]

    def leftovers(self) -> list[tuple[int, Row]]:
        """If nothing was a record, the longest list of objects, whose keys may yet be usable."""
        if self._found or not self._waiting:
            return []
        rows = self._waiting[max(self._waiting, key=lambda path: (len(self._waiting[path]), -len(path)))]
        scattered = len(self._waiting) >= (3 if len(rows) == 1 else _MAX_WAITING_LISTS)
        if scattered or len(rows) >= BATCH_ROWS:
            raise OtherTable(
                f"{self._name} has no list of records with known keys, only keys such as "
                f"{', '.join(list(rows[0][1])[:8])[:300]}. Name the fields with --column FIELD=NAME, or save "
                'one object for each row; in pandas, use orient="records".'
            )
        return rows


def json_table(kind: str, file: File, options: Options) -> Table:
    with file.text(options.encoding) as text:
        lines = (line.strip() for line in iter(lambda: text.readline(MAX_ROW_CHARS), ""))
        first = list(islice(filter(None, lines), 2))
    # The first line may be a comment or cut short. A list with one object on each line is still one document.
    by_line = len(first) > 1 and (
        _is_object(first[0]) or (first[0][-1] not in "[{,:" and first[0][0] != "[" and _is_object(first[1]))
    )

    def batches() -> Iterator[pl.DataFrame]:
        rows = (_line_rows if by_line else _document_rows)(
            file, options.encoding, _Finder(file.name, kind, options.columns)
        )
        return batches_of(file.name, rows if by_line else enumerate((row for _, row in rows), 1))

    return Table(file.name, *(("JSON Lines", "line") if by_line else ("JSON", "record")), batches)


def _with_shape(row: Row, record: Mapping[str, Any]) -> Row:
    from byway.sources.files.formats.features import is_feature, shape_of

    if not is_feature(record) or not record["geometry"]:
        return row
    shape = shape_of(record)
    return row | {"geometry": str(record["geometry"])[:200] if shape is None else shape.wkt}


def _is_object(line: str) -> bool:
    try:
        return isinstance(DECODER.decode(line), dict)
    except ValueError, RecursionError:
        return False


def _line_rows(file: File, encoding: str, finder: _Finder) -> Iterator[tuple[int, Row]]:
    with file.text(encoding) as text:
        for number, line in enumerate(text, 1):
            try:
                value = DECODER.decode(line.strip()) if line.strip() else None
            except ValueError, RecursionError:
                yield number, {FAULT: "not valid JSON"}
            else:
                yield from finder.rows((), value, number)
    yield from finder.leftovers()


def _document_rows(file: File, encoding: str, finder: _Finder) -> Iterator[tuple[int, Row]]:
    whole = ("features", "[]") if finder.keeps_shapes else None
    with file.text(encoding) as text:
        for path, value in JsonStream(file.name, text, whole).values():
            yield from finder.rows(path, value, 0)
    yield from finder.leftovers()
