"""Turns JSON objects into batches of text cells."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.errors import InvalidInput
from byway.sources.files.table import FAULT, MAX_COLUMNS, POSITION

MAX_DEPTH = 16
# A row as Python objects takes ten times the memory of a row in a frame.
_BATCH_OBJECTS = 20_000
# In a list of objects, the keys that may hold each one's word.
TAG_KEYS = ("raw", "tag", "_content", "name", "text", "title", "label", "value")

Row = dict[str, str | None]


def flatten(record: Mapping[str, Any]) -> Row:
    """Nested keys are joined by dots and lists by TAG_SEPARATOR. A GeoJSON feature gives its point too."""
    if record.get("type") == "Feature" and "geometry" in record:
        record = _feature(record)
    row: Row = {}
    _add(row, "", record, 1)
    return row


def batches_of(name: str, rows: Iterable[tuple[int, Row]]) -> Iterator[pl.DataFrame]:
    """Batches from (position, row). A row that could not be read holds only FAULT."""
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH_OBJECTS)):
        keys = dict.fromkeys(key for _, row in batch for key in row) | {FAULT: None}
        if len(keys) > MAX_COLUMNS:
            raise InvalidInput(
                f"{name} has over {MAX_COLUMNS} different keys. Keep one record in each object."
            )
        columns = [text_column(key, [row.get(key) for _, row in batch]) for key in keys]
        yield pl.DataFrame([*columns, pl.Series(POSITION, [position for position, _ in batch])])


def text_column(name: str, cells: list[str | None]) -> pl.Series:
    # A title cut in the middle of an emoji leaves half of a surrogate pair.
    encoded = [None if cell is None else cell.encode(errors="replace") for cell in cells]
    return pl.Series(name, encoded, pl.Binary).cast(pl.String)


def _add(row: Row, prefix: str, record: Mapping[str, Any], depth: int) -> None:
    if depth > MAX_DEPTH:
        row[FAULT] = f"nested over {MAX_DEPTH} levels deep"
        return
    match record:
        case {"type": "Point", "coordinates": [lon, lat, *_]}:
            record = {"lat": lat, "lon": lon}
    for key, value in record.items():
        # Flickr and MongoDB wrap a value in an object of one key.
        name = prefix[:-1] if prefix and (key == "_content" or key[:1] == "$") else prefix + key
        if value is None or isinstance(value, str):
            row[name] = value
        elif isinstance(value, dict):
            _add(row, name + ".", value, depth + 1)
        elif isinstance(value, list):
            items = (_item(item) for item in value)
            # Every item is closed, so that a list of one is still seen to be split by the separator.
            row[name] = "".join(f"{item}{TAG_SEPARATOR}" for item in items if item is not None)
        else:
            row[name] = str(value)


def _item(item: Any) -> Any:
    if isinstance(item, dict):
        item = next((item[key] for key in TAG_KEYS if key in item), None)
    return None if isinstance(item, dict | list) else item


def _feature(feature: Mapping[str, Any]) -> dict[str, Any]:
    properties, geometry = feature.get("properties"), feature["geometry"]
    record = {"id": feature["id"]} if "id" in feature else {}
    record |= properties if isinstance(properties, dict) else {}
    match geometry:
        case {"type": "Point", "coordinates": [lon, lat, *_]}:
            return record | {"geometry.lat": lat, "geometry.lon": lon}
        case {"type": "MultiPoint", "coordinates": [[lon, lat, *_]]}:
            return record | {"geometry.lat": lat, "geometry.lon": lon}
    return record
