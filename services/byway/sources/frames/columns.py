"""Any frame as a Polars frame with plain types, where whatever stands for a missing value is null."""

import sys
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.formats.objects import flatten

# A pandas, GeoPandas or Polars frame. Byway does not depend on pandas, so it cannot name the type.
Frame = Any
_DEGREES = "EPSG:4326"
# How a float is written that is too long to have kept all its digits.
ROUNDED = r"^[0-9]\.[0-9]{16}e\+[0-9]+$"


def is_frame(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or is_instance(value, "pandas", "DataFrame")


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether `value` is of a class from a module that may not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def to_polars(frame: Frame, name: str) -> pl.DataFrame:
    """The same rows in the same order. A GeoDataFrame's shapes become `geometry`, as WKB in degrees."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    columns = frame.get_columns() if isinstance(frame, pl.DataFrame) else _pandas_columns(frame, name)
    return pl.DataFrame([plain for column in columns for plain in _plain(column)])


def from_values(name: str, values: Sequence[Any]) -> list[pl.Series]:
    """Python values of any types as one column, and one more for each key of those that are dicts."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        try:
            return [pl.Series(name, values, pl.String)]
        except TypeError, ValueError:
            pass  # Half of a surrogate pair, which is mended below.
    if kinds <= {bool, np.bool_}:
        return [pl.Series(name, [None if value is None else bool(value) for value in values], pl.Boolean)]
    values = list(map(_simple, values))
    if all(value is None or (type(value) is int and abs(value) < 2**63) for value in values):
        return [pl.Series(name, values, pl.Int64)]
    rows = [flatten({name: value}) for value in values]
    return [
        pl.Series(key, [_encoded(row.get(key)) for row in rows], pl.Binary).cast(pl.String)
        for key in dict.fromkeys(key for row in rows for key in row)
    ]


def _pandas_columns(frame: Any, name: str) -> list[pl.Series]:
    named = [(_label(label), cells) for label, cells in frame.items()]
    if is_instance(frame, "geopandas", "GeoDataFrame") and frame.active_geometry_name in frame:
        shapes = _shapes(frame, name)
        named = [
            (label, cells)
            for label, cells in named
            if label != "geometry" and not is_instance(cells, "geopandas", "GeoSeries")
        ]
    else:
        shapes = None
    for level, label in enumerate(frame.index.names):
        cells = frame.index.get_level_values(level)
        # Without a name, an index only numbers the rows, unless it holds their times.
        label = "datetime" if label is None and cells.dtype.kind == "M" else label
        if label is not None and _label(label) not in dict(named):
            named.append((_label(label), cells.to_series()))
    columns: dict[str, pl.Series] = {}
    for number, (label, cells) in enumerate(named, 1):
        for column in _from_pandas(f"{label} (column {number})" if label in columns else label, cells):
            columns[column.name] = column
    return [*columns.values(), *([] if shapes is None else [shapes])]


def _label(label: object) -> str:
    return ".".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)


def _shapes(frame: Any, name: str) -> pl.Series:
    shapes = frame.geometry
    if shapes.crs is not None:
        shapes = shapes.to_crs(_DEGREES)
    elif len(shapes) and shapes.bounds["minx"].abs().median() > 360:
        raise InvalidInput(f"{name} has no CRS, and its points are not in degrees. Name one with set_crs().")
    return pl.Series("geometry", shapes.to_wkb().to_numpy(object, na_value=None).tolist(), pl.Binary)


def _from_pandas(name: str, cells: Any) -> list[pl.Series]:
    dtype = cells.dtype
    if dtype.name == "category":
        codes = pl.Series(cells.cat.codes.to_numpy(np.int64)).replace(-1, None)
        return [column.gather(codes) for column in _from_pandas(name, dtype.categories.to_series())]
    if getattr(dtype, "tz", None):
        instants = cells.dt.tz_convert(None).to_numpy("datetime64[us]")
        return [pl.Series(name, instants).dt.replace_time_zone("UTC")]
    if isinstance(dtype, np.dtype) and dtype.kind in "biufM":
        return [pl.Series(name, cells.to_numpy("datetime64[us]" if dtype.kind == "M" else None))]
    values = cells.to_numpy(object, copy=True)
    values[cells.isna().to_numpy()] = None
    return from_values(name, values.tolist())


def _plain(column: pl.Series) -> list[pl.Series]:
    dtype = column.dtype
    if dtype == pl.Object:
        return from_values(column.name, column.to_list())
    if isinstance(dtype, pl.Categorical | pl.Enum):
        return [column.cast(pl.String)]
    if isinstance(dtype, pl.Array):
        return [column.arr.to_list()]
    return [_without_needless_floats(column.fill_nan(None)) if dtype.is_float() else column]


def _without_needless_floats(numbers: pl.Series) -> pl.Series:
    """One missing value makes floats of a pandas column of integers, and rounds those that are too long."""
    if not (numbers.is_finite() & (numbers == numbers.floor())).all():
        return numbers
    exact = numbers.abs() <= (2**24 if numbers.dtype == pl.Float32 else 2**53)
    if exact.all():
        return numbers.cast(pl.Int64)
    texts = [
        None if number is None else str(int(number)) if whole else _rounded(number)
        for number, whole in zip(numbers, exact, strict=True)
    ]
    return pl.Series(numbers.name, texts, pl.String)


def _rounded(number: float) -> str:
    """In this form it is refused as an id, which might otherwise merge two people."""
    return f"{number:.16e}"


def _simple(value: Any) -> Any:
    """The value as JSON would hold it, or else as something whose `str` says what it is."""
    if isinstance(value, list | tuple | np.ndarray):
        return list(map(_simple, value))
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, dict):
        return {str(key): _simple(inner) for key, inner in value.items()}
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating):
        number = float(value)
        if not number.is_integer():
            return None if np.isnan(number) else number
        return int(number) if abs(number) <= 2**53 else _rounded(number)
    return int(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="replace")
