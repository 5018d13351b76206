"""A curator's marks as records: their fields, their identity, and which are fit to store."""

import math

import numpy as np
import polars as pl

from byway.core.arrays.keys import text_key
from byway.errors import InvalidInput
from byway.geo.cities import MAX_NAME_LENGTH, MAX_RADIUS_KM

# `ground` is WKT, in metres east and north of the mark's point, and `radius_m` reaches around it.
# `subject` is the name that the marked place had of its own. Marks of 0.1.0 and 0.2.0 have neither.
MARKS = pl.Schema(
    {
        "key": pl.UInt64,
        "kind": pl.String,
        "lat": pl.Float64,
        "lon": pl.Float64,
        "level": pl.Int64,
        "radius_m": pl.Float64,
        "text": pl.String,
        "ground": pl.String,
        "subject": pl.String,
    }
)
MAX_GROUND_CHARS = 400_000
_MAX_SUBJECT_CHARS = 500
# Of two marks on one matter, at one point and level, the later replaces the earlier.
_MATTERS = {"name": "name", "hide": "visibility", "show": "visibility", "exclude": "exclude"}


def mark_key(city: str, kind: str, level: int, lat: float, lon: float) -> int:
    return text_key(f"{city}/{_MATTERS[kind]}/{level}/{lat:.7f}/{lon:.7f}")


def mark_record(
    *,
    city: str,
    kind: str,
    lat: float,
    lon: float,
    level: int,
    radius_m: float,
    text: str,
    deleted: bool,
    ground: str,
    subject: str,
    key: int,
) -> pl.DataFrame:
    """The mark as the archive keeps it. Raises `InvalidInput` for one that no model could use."""
    if kind not in _MATTERS or not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InvalidInput(f"A mark needs a place on Earth and one of the kinds {', '.join(_MATTERS)}.")
    if not 0 <= radius_m < math.inf:
        raise InvalidInput(f"The mark's radius is {radius_m}. Give a positive number of metres.")
    check_name(text)
    if len(subject) > _MAX_SUBJECT_CHARS:
        raise InvalidInput(f"A mark's subject is a name of at most {_MAX_SUBJECT_CHARS} characters.")
    if key and not deleted:
        raise InvalidInput("A mark's `key` says which to withdraw. Set `deleted` too, or leave it out.")
    if ground and kind == "exclude":
        raise InvalidInput("An excluded area is a circle. Give its `radius_m`, and no `ground`.")
    key = key or mark_key(city, kind, level, lat, lon)
    row = (key, kind, lat, lon, level, _reach_m(ground) if ground else radius_m, text)
    return pl.DataFrame([(*row, ground or None, subject or None)], MARKS, orient="row").with_columns(
        city=pl.lit(city), deleted=deleted, person="key"
    )


def check_name(name: str) -> None:
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInput(f"Give the spot a name of at most {MAX_NAME_LENGTH} printable characters.")


def with_replaced(standing: pl.DataFrame | None, sent: pl.DataFrame) -> pl.DataFrame:
    """The changes that `sent` marks make: each takes the one that it replaces from wherever that reached."""
    rows = pl.concat([sent] if standing is None else [standing, sent], how="diagonal").with_row_index("order")
    successor = pl.col("order", "position").shift(-1).over("key")
    left = rows.with_columns(successor, gone=True).filter(pl.col("order").is_not_null(), ~pl.col("deleted"))
    arrived = rows.tail(sent.height).filter(~pl.col("deleted")).with_columns(gone=False)
    return pl.concat([left, arrived]).sort("order", maintain_order=True).drop("order")


def _reach_m(ground: str) -> float:
    """How far the ground lies from the mark's point, at most."""
    import shapely

    with np.errstate(all="ignore"):
        shape = shapely.from_wkt(ground, on_invalid="ignore") if _is_polygon_text(ground) else None
    if shape is not None and not shape.is_empty and shape.is_valid:
        reach_m = float(np.hypot(*shapely.get_coordinates(shape).T).max())
        if reach_m <= MAX_RADIUS_KM * 1000:
            return reach_m
    raise InvalidInput(
        f"A mark's ground is a valid POLYGON or MULTIPOLYGON as WKT, of at most {MAX_GROUND_CHARS:,} "
        f"characters, in metres east and north of its point and within {MAX_RADIUS_KM} km of it."
    )


def _is_polygon_text(text: str) -> bool:
    return len(text) <= MAX_GROUND_CHARS and text.isascii() and text.startswith(("POLYGON", "MULTIPOLYGON"))
