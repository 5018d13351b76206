"""Adds the columns that a table holds in pieces, or two to a cell. Each is named after where it came from."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from byway.sources.files.columns import choice, names, values
from byway.sources.files.table import column_names

_NUMBER = r"([-+]?[0-9]+(?:\.[0-9]+)?)"
_WKT = rf"(?i)^\s*(?:SRID=4326;)?POINT ?Z? ?\( ?{_NUMBER} {_NUMBER}[ )]"
# Without its points, a pair may be one number with a decimal comma.
_DECIMAL = r"([-+]?[0-9]+\.[0-9]+)"
_PAIR = rf"^\s*[(\[]?{_DECIMAL}(?:[,;] ?| ){_DECIMAL}[)\];]?\s*$"
_LAT_FIRST = ("latlon", "latlng", "latlong", "coordinates", "coords", "gps", "gpsposition", "point")
_LON_FIRST = ("lonlat", "lnglat", "longlat", "wkt", "geometry", "geom", "thegeom")
POINT_NAMES = (*_LON_FIRST, *_LAT_FIRST)
_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")
_DATE_PREFIXES = ("datetaken", "taken", "date", "")


def extended(kind: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> pl.DataFrame:
    found = column_names(batch)
    simple = {names.simplify(name): batch[name] for name in found}

    def lacks(field: str) -> bool:
        return field in names.GROUPS[kind] and all(names.rank(kind, field, name) is None for name in found)

    added = [
        *(_point(simple) or _no_point(kind, batch, choices) if lacks("lat") else ()),
        *(_date(simple) if lacks("taken_at") else ()),
        *(_home(simple, found) if kind == "users" else ()),
    ]
    if kind == "places" and lacks("tags"):
        from byway.sources.files.columns.places import composed_tags

        added += composed_tags(batch.to_dict())
    return batch.with_columns(added) if added else batch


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


def _date(simple: dict[str, pl.Series]) -> Iterable[pl.Series]:
    for prefix in _DATE_PREFIXES:
        pieces = {part: simple[prefix + part] for part in _DATE_PARTS if prefix + part in simple}
        if {"year", "month", "day"} <= set(pieces):
            part = {part: values.ids(cells).str.zfill(2) for part, cells in pieces.items()}
            text = part["year"] + "-" + part["month"] + "-" + part["day"]
            if "hour" in part and "minute" in part:
                seconds = (":" + part["second"]).fill_null("") if "second" in part else ""
                text += (" " + part["hour"] + ":" + part["minute"] + seconds).fill_null("")
            return [text.alias(f"date ({', '.join(cells.name for cells in pieces.values())})")]
    return ()


def _home(simple: dict[str, pl.Series], found: list[str]) -> Iterator[pl.Series]:
    """London in Canada is not London."""
    pieces = [simple[name] for name in ("city", "state", "province", "region", "country") if name in simple]
    if "city" in simple and pieces[1:] and all(names.rank("users", "location", name) != 0 for name in found):
        joined = pl.concat_str(map(values.present, pieces), separator=", ", ignore_nulls=True)
        yield pl.select(joined).to_series().alias(f"location ({', '.join(cells.name for cells in pieces)})")
