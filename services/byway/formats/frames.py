"""The API's messages as frames."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from google.protobuf.descriptor import FieldDescriptor

_TYPES: dict[int, type[pl.DataType]] = {
    FieldDescriptor.TYPE_STRING: pl.String,
    FieldDescriptor.TYPE_DOUBLE: pl.Float64,
    FieldDescriptor.TYPE_INT32: pl.Int64,
    FieldDescriptor.TYPE_INT64: pl.Int64,
    FieldDescriptor.TYPE_BOOL: pl.Boolean,
}


def frame_of(message: Any, rows: Sequence[Any]) -> pl.DataFrame:
    """A column for each plain field of the messages. An unset optional field is null."""

    def column(field: Any) -> pl.Series:
        name, dtype = field.name, _TYPES[field.type]
        if field.is_repeated:
            return pl.Series(name, [getattr(row, name)[:] for row in rows], pl.List(dtype))
        unset = field.has_presence
        return pl.Series(
            name, [None if unset and not row.HasField(name) else getattr(row, name) for row in rows], dtype
        )

    return pl.DataFrame([column(field) for field in message.DESCRIPTOR.fields if not field.message_type])
