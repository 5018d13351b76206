"""Adds the columns that a table holds in pieces, or two to a cell. Each is named after where it came from."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import polars as pl

from byway.sources.files.columns import choice, names, nested, sites, values
from byway.sources.files.table import column_names

_NUMBER = r"([-+]?[0-9]+(?:\.[0-9]+)?)"
_WKT = rf"(?i)^\s*(?:SRID=4326;)?POINT ?Z? ?\( ?{_NUMBER} {_NUMBER}[ )]"
# Without its points, a pair may be one number with a decimal comma.
_DECIMAL = r"([-+]?[0-9]+\.[0-9]+)"
_PAIR = rf"^\s*[(\[]?{_DECIMAL}(?:[,;] ?| ){_DECIMAL}[)\];]?\s*$"
_LAT_FIRST = ("latlon", "latlng", "latlong", "coordinates", "coords", "gps", "gpsposition", "point")
# The list in a GeoJSON point, once pandas or Parquet has given it a column.
_GEOJSON = ("geometrycoordinates", "computedgeometrycoordinates", "geojsoncoordinates")
_LON_FIRST = ("lonlat", "lnglat", "longlat", "wkt", "geometry", "geom", "thegeom", *_GEOJSON)
POINT_NAMES = (*_LON_FIRST, *_LAT_FIRST)
_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
# What the names of a date's parts may start or end with, by field and the name that the whole is given.
_DATE_QUALIFIERS = {
    ("taken_at", "date"): ("datetaken", "taken", "date", "", "captured", "capture", "observed", "photo"),
    ("uploaded_at", "uploaded"): ("dateuploaded", "dateupload", "uploaded", "upload", "posted"),
}


def extended(
    kind: str, batch: pl.DataFrame, choices: Mapping[str, str], mapping: Mapping[str, str]
) -> pl.DataFrame:
    """`mapping` is that of the batches before this one, if any."""
    if kind in ("photos", "users"):
        batch = nested.opened(batch, partial(_is_wanted, kind, choices))
    found = column_names(batch)
    simple = {names.simplify(name): batch[name] for name in found}

    def lacks(field: str) -> bool:
        if field not in names.GROUPS[kind] or field in mapping:
            return field in mapping and mapping[field] not in found
        return not any(
            values.is_filled(batch[name]) for name in found if names.rank(kind, field, name) is not None
        )

    added = [
        *(_point(simple) or _no_point(kind, batch, choices) if lacks("lat") else ()),
        *(
            date
            for (field, name), words in _DATE_QUALIFIERS.items()
            if lacks(field)
            for date in _date(simple, name, words)
        ),
        *(_home(simple, found) if kind == "users" else ()),
        *(_captions(batch) if kind == "photos" else ()),
    ]
    if kind == "places" and lacks("tags"):
        from byway.sources.files.columns.places import composed_tags

        added += composed_tags(batch.to_dict())
    return batch.with_columns({each.name: each for each in added}.values()) if added else batch


def _point(simple: dict[str, pl.Series]) -> Iterable[pl.Series]:
    for name in (name for name in (*POINT_NAMES, "position", "location") if name in simple):
        cells = simple[name]
        wkt, pair = (cells.str.extract_groups(shape).struct.unnest().get_columns() for shape in (_WKT, _PAIR))
        if wkt[0].count() or pair[0].count():
            lat, lon = wkt[::-1] if wkt[0].count() else pair[::-1] if name in _LON_FIRST else pair
            return lat.alias(f"lat ({cells.name})"), lon.alias(f"lon ({cells.name})")
    return ()


def _no_point(kind: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> Iterable[pl.Series]:
    """Empty columns for a position that each row's outline or line will supply."""
    column = choice.geometry_column(kind, column_names(batch), choices)
    return [
        batch[column].clear(batch.height).alias(f"{axis} ({column})") for axis in ("lat", "lon") if column
    ]


def _date(simple: dict[str, pl.Series], name: str, qualifiers: Iterable[str]) -> Iterable[pl.Series]:
    for before, after in (pair for word in qualifiers for pair in ((word, ""), ("", word))):
        pieces = {part: simple[key] for part in _DATE_PARTS if (key := before + part + after) in simple}
        if {"year", "month", "day"} <= set(pieces):
            part = {part: values.ids(cells).str.zfill(2) for part, cells in pieces.items()}
            text = part["year"] + "-" + part["month"] + "-" + part["day"]
            # Under other names an hour needs its minute, since stored photos are known by that time.
            if "hour" in part and ("minute" in part or after):
                seconds = (":" + part["second"]).fill_null("") if "second" in part else ""
                text += (" " + part["hour"] + ":" + part.get("minute", "00") + seconds).fill_null("")
            return [text.alias(f"{name} ({', '.join(cells.name for cells in pieces.values())})")]
    return ()


def _captions(batch: pl.DataFrame) -> Iterator[pl.Series]:
    """A caption may be text in one row, null in the next, and an object that holds its text in a third."""
    for name in filter(_is_caption, column_names(batch)):
        outer = name.rpartition(".")[0]
        yield batch[name].fill_null(batch.get_column(outer, default=batch[name])).alias(outer)


def _is_caption(name: str) -> bool:
    outer, _, key = name.rpartition(".")
    return key in ("text", "content", "value") and names.rank("photos", "title", outer) is not None


def _is_wanted(kind: str, choices: Mapping[str, str], name: str) -> bool:
    named = any(names.rank(kind, field, name) is not None for field in names.GROUPS[kind])
    known = names.simplify(name) in (*POINT_NAMES, *sites.MARKS, *map(names.simplify, choices.values()))
    return named or known or _is_caption(name)


def _home(simple: dict[str, pl.Series], found: list[str]) -> Iterator[pl.Series]:
    """London in Canada is not London."""
    pieces = [simple[name] for name in ("city", "state", "province", "region", "country") if name in simple]
    if "city" in simple and pieces[1:] and all(names.rank("users", "location", name) != 0 for name in found):
        joined = pl.concat_str(map(values.present, pieces), separator=", ", ignore_nulls=True)
        yield pl.select(joined).to_series().alias(f"location ({', '.join(cells.name for cells in pieces)})")
