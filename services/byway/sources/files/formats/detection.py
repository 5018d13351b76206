"""Tells each file's format from its content, and each member's kind from its name."""

import codecs
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from byway.errors import InvalidInput
from byway.sources.files.columns.choice import OtherTable
from byway.sources.files.formats import darwin_core, gis
from byway.sources.files.formats.account_export import split_exports
from byway.sources.files.formats.apart import Apart
from byway.sources.files.formats.delimited import delimited_table
from byway.sources.files.formats.graphs import GRAPH_FORMATS, graph_table
from byway.sources.files.formats.json_rows import json_table
from byway.sources.files.formats.json_stream import JSONP_CALL
from byway.sources.files.formats.opening import File, find_files, reading
from byway.sources.files.formats.typed import COLUMNAR, columnar_table, sheet_tables
from byway.sources.files.table import Options, Table
from byway.sources.osm.signatures import HEAD_BYTES, format_of

_JSON_START = re.compile(r"\{|\[\s*[\[{\]]|" + re.escape(JSONP_CALL))
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson", ".geojsonl", ".geojsonseq")
_EXTRACT_SUFFIXES = (".pbf", ".osm")
_MEMBER_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".edges", ".edgelist"),
    *(".parquet", ".arrow", ".arrows", ".feather", ".xlsx", ".xls", ".ods"),
    *(".zip", ".tar", ".tgz", ".kmz"),
    *gis.FORMATS,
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
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19]|\0\0")


@dataclass(frozen=True)
class Found:
    kind: str
    table: Table


def find_tables(
    kind: str, path: Path, options: Options, scratch: Path, apart: Apart | None = None
) -> Iterator[Found]:
    """The tables at `path`. Each can be read until the next is asked for. Several paths may share `apart`."""
    with ExitStack() as held:
        apart = apart or held.enter_context(closing(Apart()))
        files = find_files(path, scratch, held, _may_hold_records)
        if not files:
            raise OtherTable(f"{path} holds no table in a format that Byway reads. Check the path.")
        several = len(files) > 1
        if kind == "photos":
            exports, files = split_exports(str(path), files)
            cores, files = _split_darwin_core(files, options)
            yield from (Found(kind, table) for table in (*exports, *cores))
        kinds = [_member_kind(file) if several and kind == "photos" else kind for file in files]
        # Which places are kept depends on where the photos are.
        for own_kind, file in sorted(zip(kinds, files, strict=True), key=lambda pair: pair[0] == "places"):
            with reading(file.name):
                tables = _tables(own_kind, file, options, scratch, apart)
            yield from (Found(own_kind, table) for table in tables)


def _split_darwin_core(files: list[File], options: Options) -> tuple[list[Table], list[File]]:
    """Beside an archive's core, other tables of photos repeat it or add to its rows, so they are strays."""
    tables = []
    for descriptor in [file for file in files if file.plain_name.name == darwin_core.DESCRIPTOR]:
        if cores := darwin_core.core_tables(descriptor, files, options):
            folder, read = Path(descriptor.name).parent, {descriptor.name, *(core.name for core in cores)}
            own = [
                file for file in files if Path(file.name).parent == folder and _member_kind(file) == "photos"
            ]
            tables += [
                *cores,
                *(_stray(file, "is not its archive's core.") for file in own if file.name not in read),
            ]
            read |= {file.name for file in own}
            files = [file for file in files if file.name not in read]
    return tables, files


def _may_hold_records(file: File) -> bool:
    name = file.plain_name
    return name.suffix in _MEMBER_SUFFIXES or name.name.startswith(
        ("yfcc100m_dataset", darwin_core.DESCRIPTOR)
    )


def _member_kind(file: File) -> str:
    name = file.plain_name
    if name.suffix in _EXTRACT_SUFFIXES:
        return "places"
    return "friendships" if name.suffix in GRAPH_FORMATS else _KINDS_BY_STEM.get(name.stem, "photos")


def _tables(kind: str, file: File, options: Options, scratch: Path, apart: Apart) -> list[Table]:
    head = file.head(HEAD_BYTES)
    magic = head[:4]
    if form := format_of(head):
        if kind != "places":
            raise InvalidInput(f"{file.name} is OpenStreetMap data. Import it with --places.")
        from byway.sources.files.formats.maps import extract_table

        return [extract_table(file, file.on_disk(scratch), form == "pbf", options, apart)]
    if file.plain_name.suffix == ".pbf":
        raise InvalidInput(f"{file.name} does not start as OpenStreetMap's PBF files do. Download it again.")
    if magic in COLUMNAR:
        return [columnar_table(kind, file, COLUMNAR[magic], file.on_disk(scratch), apart)]
    if suffix := gis.suffix_of(head) if file.plain_name.suffix != ".shx" else None:
        return gis.layer_tables(kind, file, suffix, options, scratch, apart)
    if magic in _SPREADSHEET_MAGIC:
        return sheet_tables(kind, file, file.on_disk(scratch), options, apart)
    if file.plain_name.suffix in GRAPH_FORMATS:
        if kind != "friendships":
            raise InvalidInput(f"{file.name} is a graph. Import it with --friends.")
        return [graph_table(file)]
    if file.plain_name.suffix in gis.SHAPEFILE_PARTS:
        return [_stray(file, "is one part of a Shapefile. Import the .shp file.")]
    if _is_binary(head) and options.encoding == Options.encoding:
        return [_stray(file, "is in no format that Byway reads. Export it as CSV, JSON or Parquet.")]
    with file.text(options.encoding) as text:
        start = text.read(4096).lstrip()
    if start.startswith("<"):
        return [_stray(file, "is XML or HTML, which Byway does not read. Export it as CSV, JSON or GeoJSON.")]
    if _JSON_START.match(start) or file.plain_name.suffix in _JSON_SUFFIXES:
        if kind == "places":
            from byway.sources.files.formats.maps import tagged_json_table

            if table := tagged_json_table(file, start, options):
                return [table]
        return [json_table(kind, file, options)]
    return [delimited_table(kind, file, options)]


def _is_binary(head: bytes) -> bool:
    """UTF-16 has control characters too, as halves of its own. A text may have a stray one."""
    marked = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return head.startswith(b"%PDF") or (not marked and len(_CONTROLS.findall(head)) > len(head) / 50)


def _stray(file: File, why: str) -> Table:
    """Stands for a file that is no table, so that among several it is passed over."""

    def refuse() -> NoReturn:
        raise OtherTable(f"{file.name} {why}")

    return Table(file.name, "", "", refuse)
