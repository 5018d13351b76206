"""Validates records, and shares them out over the input topic by person."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from byway.core.records.fields import TAG_SEPARATOR, conform
from byway.core.records.validation import check, parse_iso, tidy
from byway.engine import metrics
from byway.engine.bus.log import INPUT, MAX_PAYLOAD, Outgoing
from byway.engine.store.encoding import FORMAT, encode_pieces
from byway.v1.events_pb2 import Input
from byway.v1.records_pb2 import Photo

_PHOTO_TEXTS = ("user_id", "photo_id", "title", "url", "thumbnail_url", "license")
_PHOTO_NUMBERS = {"lat": pl.Float64, "lon": pl.Float64} | dict.fromkeys(
    ("accuracy", "views", "favorites", "comments"), pl.Int64
)


def photo_frame(photos: Sequence[Photo]) -> pl.DataFrame:
    columns = [
        pl.Series(name, [getattr(photo, name) for photo in photos], pl.String) for name in _PHOTO_TEXTS
    ]
    for name, dtype in _PHOTO_NUMBERS.items():
        values = [getattr(photo, name) if photo.HasField(name) else None for photo in photos]  # type: ignore[arg-type]
        columns.append(pl.Series(name, values, dtype))
    return pl.DataFrame(columns).with_columns(
        *parse_iso(pl.Series([photo.taken_at for photo in photos], dtype=pl.String)),
        tags=pl.Series([TAG_SEPARATOR.join(photo.tags) for photo in photos], dtype=pl.String),
        revision=pl.Series([photo.revision for photo in photos], dtype=pl.Int64),
        deleted=pl.Series([photo.deleted for photo in photos], dtype=pl.Boolean),
    )


def validate(kind: str, frame: pl.DataFrame) -> tuple[pl.DataFrame, list[tuple[int, str]]]:
    """The good records, and the position and reason of each bad one."""
    records = tidy(kind, conform(kind, frame))
    reasons = check(kind, records)
    bad = reasons.is_not_null()
    if not bad.any():
        return records, []
    metrics.REJECTED.labels(kind).inc(int(bad.sum()))
    return records.filter(~bad), list(zip(bad.arg_true(), reasons.drop_nulls(), strict=True))


def input_messages(
    kind: str, source: str, rows: pl.DataFrame, partitions: int, origin: int = 0
) -> Iterator[Outgoing]:
    shards = rows["person"].to_numpy() % np.uint64(partitions)
    for partition in np.flatnonzero(np.bincount(shards.astype(np.int64))).tolist():
        for _, data in encode_pieces(rows.filter(shards == partition), MAX_PAYLOAD):
            event = Input(format=FORMAT, kind=kind, source=source, rows=data, origin=origin)
            yield Outgoing(INPUT, partition, event.SerializeToString())
