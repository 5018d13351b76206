"""Frames as the API's `Column` messages."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from byway.errors import InvalidInput
from byway.v1.records_pb2 import Column

_LISTS: dict[str, pl.DataType] = {
    "texts": pl.String(),
    "numbers": pl.Float64(),
    "integers": pl.Int64(),
    "flags": pl.Boolean(),
}
_PACKING = {"numbers": "<f8", "integers": "<i8", "flags": "u1"}


def to_columns(frame: pl.DataFrame, packed: bool = False) -> list[Column]:
    """One message for each column. In the `packed` form, for requests, empty columns are left out."""
    columns = []
    for series in frame:
        if packed and series.null_count() == len(series):
            continue
        field = _field(series.dtype)
        column = Column(name=series.name)
        if series.has_nulls() and field == "texts":
            series = series.fill_null("")
        elif series.has_nulls():
            column.missing.extend(series.is_null().arg_true().to_list())
            series = series.fill_null(strategy="zero")
        if packed and (data := _packed(series, field)):
            column.packed = data
        else:
            getattr(column, field).extend(series.to_list())
        columns.append(column)
    return columns


def from_columns(columns: Iterable[Column], schema: Mapping[str, pl.DataType] | None = None) -> pl.DataFrame:
    """The frame that the messages hold. With a `schema`, each must be one of its fields, and of that type."""
    series: dict[str, pl.Series] = {}
    for column in columns:
        name = column.name[:80]
        if name in series or (schema is not None and name not in schema):
            raise InvalidInput(
                f"The column {name!r} is repeated or unknown. The fields are: {', '.join(schema or ())}."
            )
        filled = [field for field in _LISTS if getattr(column, field)]
        field = _field(schema[name]) if schema else next(iter(filled), "texts")
        if filled not in ([], [field]) or (filled and column.packed):
            raise InvalidInput(f"The column {name!r} must fill `{field}` or `packed`, and nothing else.")
        series[name] = _values(column, field).alias(name)
    if len({len(each) for each in series.values()}) > 1:
        lengths = ", ".join(f"{name} {len(each)}" for name, each in series.items())
        raise InvalidInput(f"The columns differ in length ({lengths}). Give each a value for every record.")
    return pl.DataFrame(series)


def _field(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "numbers" if dtype.is_float() else "integers"
    return "flags" if dtype == pl.Boolean else "texts"


def _packed(series: pl.Series, field: str) -> bytes | None:
    """None for texts with a NUL character, since that ends each."""
    if field != "texts":
        return series.to_numpy().astype(_PACKING[field]).tobytes()
    data: bytes = series.str.join("\0").cast(pl.Binary).item() + b"\0"
    return data if data.count(0) == len(series) else None


def _values(column: Column, field: str) -> pl.Series:
    try:
        values = (
            _unpack(column.packed, field)
            if column.packed
            else pl.Series(getattr(column, field)[:], dtype=_LISTS[field])
        )
    except ValueError:
        raise InvalidInput(
            f"The packed column {column.name!r} is cut short, is not UTF-8, or has a flag over 1."
        ) from None
    if column.missing:
        missing = np.array(column.missing[:])
        if missing.max() >= len(values):
            raise InvalidInput(
                f"The column {column.name!r} lists a missing row beyond its {len(values)} values."
            )
        values = values.scatter(np.unique(missing), None)
    return values


def _unpack(data: bytes, field: str) -> pl.Series:
    if field != "texts":
        numbers = np.frombuffer(data, _PACKING[field])
        if field == "flags" and numbers.max() > 1:
            raise ValueError
        return pl.Series(numbers).cast(_LISTS[field])
    if not data.endswith(b"\0"):
        raise ValueError
    return pl.Series([data[:-1].decode()]).str.split("\0").item()
