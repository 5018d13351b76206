"""Tells each file's format from its content, and each member's kind from its name."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from byway.errors import InvalidInput
from byway.sources.files.formats.account_export import split_exports
from byway.sources.files.formats.delimited import delimited_table
from byway.sources.files.formats.graphs import GRAPH_FORMATS, graph_table
from byway.sources.files.formats.json_rows import json_table
from byway.sources.files.formats.json_stream import JSONP_CALL
from byway.sources.files.formats.opening import File, find_files, reading
from byway.sources.files.formats.typed import parquet_table, sheet_tables
from byway.sources.files.table import Options, Table
from byway.sources.osm.signatures import HEAD_BYTES, format_of

_JSON_START = re.compile(r"\{|\[\s*[\[{\]]|" + re.escape(JSONP_CALL))
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".geojsonseq")
_EXTRACT_SUFFIXES = (".pbf", ".osm")
_MEMBER_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".edges", ".edgelist"),
    *(".parquet", ".xlsx", ".xls", ".ods", ".zip", ".tar", ".tgz"),
    *_JSON_SUFFIXES,
    *_EXTRACT_SUFFIXES,
    *GRAPH_FORMATS,
}
_KINDS_BY_STEM = {
    "users": "users",
    "friends": "friendships",
    "friendships": "friendships",
    "labels": "labels",
    "places": "places",
}
_SPREADSHEET_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Found:
    """A table and its kind. One of several in a folder, archive or workbook may be something else."""

    kind: str
    table: Table
    one_of_several: bool


def find_tables(kind: str, path: Path, options: Options, scratch: Path) -> Iterator[Found]:
    """The tables at `path`. Each can be read until the next is asked for."""
    with ExitStack() as archives:
        files = find_files(path, scratch, archives, _may_hold_records)
        if not files:
            raise InvalidInput(f"{path} holds no CSV, JSON, Parquet or spreadsheet file. Check the path.")
        several = len(files) > 1
        if kind == "photos":
            exports, files = split_exports(str(path), files)
            yield from (Found(kind, table, False) for table in exports)
        kinds = [_member_kind(file) if several and kind == "photos" else kind for file in files]
        # Which places are kept depends on where the photos are.
        for own_kind, file in sorted(zip(kinds, files, strict=True), key=lambda pair: pair[0] == "places"):
            with reading(file.name):
                tables = _tables(own_kind, file, options, scratch)
            yield from (Found(own_kind, table, several or len(tables) > 1) for table in tables)


def _may_hold_records(file: File) -> bool:
    name = file.plain_name
    return name.suffix in _MEMBER_SUFFIXES or name.name.startswith("yfcc100m_dataset")


def _member_kind(file: File) -> str:
    name = file.plain_name
    if name.suffix in _EXTRACT_SUFFIXES:
        return "places"
    return "friendships" if name.suffix in GRAPH_FORMATS else _KINDS_BY_STEM.get(name.stem, "photos")


def _tables(kind: str, file: File, options: Options, scratch: Path) -> list[Table]:
    head = file.head(HEAD_BYTES)
    magic = head[:4]
    if form := format_of(head):
        if kind != "places":
            raise InvalidInput(f"{file.name} is OpenStreetMap data. Import it with --places.")
        from byway.sources.files.formats.maps import extract_table

        return [extract_table(file, file.on_disk(scratch), form == "pbf", options)]
    if file.plain_name.suffix == ".pbf":
        raise InvalidInput(f"{file.name} does not start as OpenStreetMap's PBF files do. Download it again.")
    if magic == b"PAR1":
        return [parquet_table(kind, file.name, file.on_disk(scratch))]
    if magic in _SPREADSHEET_MAGIC:
        return sheet_tables(kind, file.name, file.on_disk(scratch), options)
    if file.plain_name.suffix in GRAPH_FORMATS:
        if kind != "friendships":
            raise InvalidInput(f"{file.name} is a graph. Import it with --friends.")
        return [graph_table(file)]
    with file.text(options.encoding) as text:
        start = text.read(4096).lstrip()
    if start.startswith("<"):
        raise InvalidInput(
            f"{file.name} is XML or HTML, which Byway does not read. Export it as CSV, JSON or GeoJSON."
        )
    if _JSON_START.match(start) or file.plain_name.suffix in _JSON_SUFFIXES:
        if kind == "places":
            from byway.sources.files.formats.maps import tagged_json_table

            if table := tagged_json_table(file, start, options):
                return [table]
        return [json_table(kind, file, options)]
    return [delimited_table(kind, file, options)]
