"""Tells OpenStreetMap's data from a plain list of places, and reads it as a table of finished records."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import shapely

from byway.core.records import geometry
from byway.errors import InvalidInput
from byway.sources.files.columns import names, values
from byway.sources.files.columns.choice import OtherTable
from byway.sources.files.formats.apart import Apart
from byway.sources.files.formats.features import shape_of
from byway.sources.files.formats.json_stream import JsonStream
from byway.sources.files.formats.opening import File, expands_too_far
from byway.sources.files.table import Options, Table, column_names, numbered
from byway.sources.osm import SOURCES, blocks, exports, overpass_json
from byway.sources.osm.collecting import FAR, Element, place_batches
from byway.sources.osm.extract import Extract
from byway.sources.osm.vicinity import Vicinity

# With no photos or cities to keep near, no more than a large city's places are taken.
MOST_PLACES_ANYWHERE = 500_000
MOST_BYTES_ANYWHERE = 64 << 20
_JUDGED_OBJECTS = 2000
# An extract's blocks unpack to 2 or 3 times its size. One that is well beyond that is tried out first.
_USUAL_EXPANSION = 6
_OVERPASS = re.compile(
    r'\s*\{.*?"elements"\s*:\s*\[(\s*\]|\s*\{[^{]*"type"\s*:\s*"(node|way|relation)")', re.S
)

Batches = Callable[[Vicinity | None, Counter[str]], Iterable[pl.DataFrame]]


def extract_table(file: File, path: Path, is_pbf: bool, options: Options, apart: Apart) -> Table:
    def batches(near: Vicinity | None, left_out: Counter[str]) -> Iterable[pl.DataFrame]:
        if near is None and is_pbf and path.stat().st_size > MOST_BYTES_ANYWHERE:
            raise _too_large(file.name)
        if is_pbf:
            _refuse_expanding(file, path, apart)
        return Extract(path, file.name, near, left_out)

    return _table(file.name, "PBF" if is_pbf else "XML", options, batches)


def tagged_json_table(file: File, start: str, options: Options) -> Table | None:
    """The places in an Overpass answer or a GeoJSON export, or None if the file is neither."""
    if _OVERPASS.match(start):
        return overpass_table(file, options)

    def features() -> Iterator[Element]:
        for each in _objects(file, options.encoding, "features"):
            each = each if isinstance(each, dict) else {}
            properties = each.get("properties")
            yield Element(exports.tags_of(properties if isinstance(properties, dict) else {}), shape_of(each))

    if '"Feature' not in start or not _are_tagged(_before_any_fault(features()), options):
        return None
    return _table(file.name, "GeoJSON", options, partial(_collected, features))


def overpass_table(file: File, options: Options) -> Table:
    def elements() -> Iterator[Element]:
        return overpass_json.elements(file.name, _objects(file, options.encoding, "elements"))

    return _table(file.name, "Overpass JSON", options, partial(_collected, elements))


def as_map(table: Table, options: Options) -> Table:
    """The places in a table whose columns are OpenStreetMap's tags. Any other table is returned as it is."""

    def rows() -> Iterator[Element]:
        for batch in table.batches():
            cells = pl.DataFrame([values.present(batch[name]) for name in column_names(batch)])
            if (shapes := _shapes(cells)) is None:
                return
            yield from map(Element, map(exports.tags_of, cells.iter_rows(named=True)), shapes, strict=True)

    if table.finished or not _are_tagged(rows(), options):
        return table
    return _table(table.name, table.format, options, partial(_collected, rows))


def _refuse_expanding(file: File, path: Path, apart: Apart) -> None:
    if (size := blocks.unpacked_size(path)) > file.most_bytes:
        raise expands_too_far(file.name)
    if size > _USUAL_EXPANSION * path.stat().st_size:
        apart.read(file, "OpenStreetMap file", blocks.try_reading, path, file.most_bytes)


def _are_tagged(elements: Iterable[Element], options: Options) -> bool:
    named = (tags for tags, _ in elements if "name" in tags)
    keys = {key for tags in islice(named, _JUDGED_OBJECTS) for key in tags}
    return "name" not in options.columns and exports.are_tags(keys)


def _before_any_fault(elements: Iterator[Element]) -> Iterator[Element]:
    """Whichever reader gets the file will report the fault in its own way."""
    try:
        yield from elements
    except InvalidInput:
        return


def _shapes(cells: pl.DataFrame) -> geometry.Shapes | None:
    """Each row's geometry or else its point, or None if the table has neither."""
    lat, lon, wkt = (names.surest("places", field, cells.columns) for field in ("lat", "lon", "geometry"))
    shapes = geometry.parse(cells[wkt]) if wkt else None
    if not (lat and lon):
        return shapes
    points = shapely.points(values.degrees(cells[lon], "EW"), values.degrees(cells[lat], "NS"))
    if shapes is not None:
        drawn = geometry.in_degrees(shapes)
        points[drawn] = shapes[drawn]
    return points


def _objects(file: File, encoding: str, key: str) -> Iterator[Any]:
    """The objects in the document's list of this name, or the documents themselves if there are many."""
    with file.text(encoding) as text:
        for path, value in JsonStream(file.name, text, whole=(key, "[]")).values():
            document = value if isinstance(value, dict) and not path else {}
            if remark := (value if path == ("remark",) else document.get("remark")):
                raise overpass_json.Incomplete(file.name, remark)
            if isinstance(document.get(key), list):
                yield from document[key]
            elif path in ((key,), ()) and isinstance(value, list):
                yield from value
            elif path in ((key, "[]"), ("[]",)) or document:
                yield value


def _collected(
    elements: Callable[[], Iterable[Element]], near: Vicinity | None, left_out: Counter[str]
) -> Iterable[pl.DataFrame]:
    return place_batches(elements(), near, left_out)


def _table(name: str, form: str, options: Options, read: Batches) -> Table:
    left_out: Counter[str] = Counter()

    def batches() -> Iterator[pl.DataFrame]:
        near, count = options.vicinity(), 0
        left_out.clear()
        for places in read(near, left_out):
            yield numbered(places.drop("deleted").cast(pl.String), count + 1)
            count += places.height
            if near is None and count > MOST_PLACES_ANYWHERE:
                raise _too_large(name)
        if not count:
            raise _no_places(name, left_out)

    return Table(name, f"OpenStreetMap, {form}", "place", batches, finished=True, left_out=left_out)


def _too_large(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name} is too large to keep whole, and there are no photos or cities to say which part is wanted. "
        "Import it together with the photos, or first add the city with `byway cities add NAME`."
    )


def _no_places(name: str, left_out: Counter[str]) -> OtherTable:
    if left_out[FAR]:
        return OtherTable(
            f"{name} has no place near the photos being imported or, with none, in a tracked city. Import it "
            f"together with the photos of its region, or get the right extract from {SOURCES}."
        )
    causes = "".join(f" Passed over: {count:,} {reason}." for reason, count in left_out.items())
    return OtherTable(f"{name} has no named place.{causes} Check the export that made it.")
