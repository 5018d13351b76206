"""Shapefiles, GeoPackages, KML and FlatGeobuf, which GDAL reads. Such a file is held in memory whole."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from xml.parsers import expat

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.formats.apart import Apart, Frames
from byway.sources.files.formats.opening import File
from byway.sources.files.formats.typed import as_text
from byway.sources.files.table import BATCH_ROWS, Options, Table, numbered

FORMATS = {".shp": "Shapefile", ".gpkg": "GeoPackage", ".kml": "KML", ".fgb": "FlatGeobuf"}
_SIGNATURES = {
    ".shp": rb"\0\0\x27\x0a.{24}\xe8\x03\0\0",
    ".gpkg": rb"SQLite format 3\0.{52}GP(KG|1[0-9])",
    ".kml": rb"(\xef\xbb\xbf)?\s*(<\?[^>]*>\s*|<!--((?!-->).)*-->\s*)*<(\w+:)?kml[\s>]",
    ".fgb": rb"fgb\x03fgb",
}
_NEEDED_PARTS, _OTHER_PARTS = (".dbf", ".shx"), (".prj", ".cpg")
SHAPEFILE_PARTS = (*_NEEDED_PARTS, *_OTHER_PARTS)
_DEGREES = "EPSG:4326"


def suffix_of(head: bytes) -> str | None:
    """The usual suffix of a file that starts so, if it is in one of these formats."""
    return next((suffix for suffix, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def layer_tables(
    kind: str, file: File, suffix: str, options: Options, scratch: Path, apart: Apart
) -> list[Table]:
    """One table for each layer."""
    form = FORMATS[suffix]
    if not (find_spec("pyogrio") and find_spec("pyproj")):
        raise InvalidInput(
            f'{file.name} is in the {form} format, which needs an extra. Run `pip install ".[gis]"` in '
            "Byway's folder, or export the file as GeoJSON or CSV."
        )
    parts = {part: found for part in SHAPEFILE_PARTS * (suffix == ".shp") if (found := file.beside(part))}
    if suffix == ".shp" and (missing := [part for part in _NEEDED_PARTS if part not in parts]):
        raise InvalidInput(
            f"{file.name} is one part of a Shapefile. Put its {' and '.join(missing)} beside it."
        )
    encoding = options.encoding.removesuffix("-sig") if suffix == ".shp" and ".cpg" not in parts else None
    # GDAL gets a plain name in a folder of its own, since it finds addresses and other files in names.
    with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
        for part, each in (parts | {suffix: file}).items():
            with each.open() as stream, Path(folder, f"layer{part}").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        layers = apart.read(file, form, read_layers, Path(folder, f"layer{suffix}"), kind, encoding)
    return [
        Table(
            file.name if len(layers) == 1 else f"{file.name}, layer {name}",
            form,
            "feature",
            partial(_batches, rows),
        )
        for name, rows in layers.items()
    ]


def read_layers(path: Path, kind: str, encoding: str | None) -> Frames:
    """Each layer as text, with its shapes in degrees."""
    import pyogrio.raw

    if path.suffix == ".kml":
        # A second root element could name another source for GDAL to read. This refuses one.
        with path.open("rb") as stream:
            expat.ParserCreate().ParseFile(stream)
    layers = {}
    for name, _ in pyogrio.list_layers(path):
        with pyogrio.raw.open_arrow(path, name, encoding, datetime_as_string=True) as (about, stream):
            rows = pl.DataFrame(stream)
        if about["geometry_type"]:
            shapes = rows[about["geometry_name"] or "wkb_geometry"].ext.storage()
            rows = rows.drop(shapes.name).with_columns(geometry=_in_degrees(shapes, about["crs"]))
        layers[name] = as_text(kind, rows)
    return layers


def _in_degrees(wkb: pl.Series, crs: str | None) -> pl.Series:
    if crs in (None, _DEGREES):
        return wkb
    import pyproj
    import shapely

    own = pyproj.CRS(crs)
    if own.is_engineering:
        return wkb  # A GeoPackage's way to say that it does not know.
    to_degrees = pyproj.Transformer.from_crs(own, _DEGREES, always_xy=True).transform
    shapes = shapely.from_wkb(wkb.to_list(), on_invalid="ignore")
    moved = shapely.transform(shapes, to_degrees, interleaved=False)
    # To a centimetre, below which the digits are the projection's noise.
    rounded = shapely.transform(moved, lambda points: points.round(7))
    return pl.Series(shapely.to_wkb(rounded).tolist(), dtype=pl.Binary)


def _batches(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    return (numbered(rows.slice(start, BATCH_ROWS), start + 1) for start in range(0, rows.height, BATCH_ROWS))
