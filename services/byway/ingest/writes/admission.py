"""Validates records, and shares them out over the input topic by person."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from google.protobuf.message import Message

from byway.core.arrays.table import order_of
from byway.core.records.fields import SCHEMAS, TAG_SEPARATOR, conform
from byway.core.records.validation import check, parse_iso, tidy
from byway.engine import metrics
from byway.engine.bus.log import MAX_PAYLOAD, Outgoing
from byway.engine.store.encoding import FORMAT, encode_pieces
from byway.topology import INPUT
from byway.v1.events_pb2 import Input


def record_frame(kind: str, records: Sequence[Message]) -> pl.DataFrame:
    """Messages of one kind as a frame."""
    if not records:
        return SCHEMAS[kind].to_frame()
    declared = records[0].DESCRIPTOR.fields_by_name
    columns: list[pl.Series] = []
    for name, dtype in SCHEMAS[kind].items():
        if name == "clock":
            continue  # It is read with `taken_at`, from the spelling.
        if declared[name].has_presence:
            values = [getattr(record, name) if record.HasField(name) else None for record in records]
        elif declared[name].is_repeated:
            values = [TAG_SEPARATOR.join(getattr(record, name)) for record in records]
        else:
            values = [getattr(record, name) for record in records]
        if name == "taken_at":
            columns.extend(parse_iso(pl.Series(values)))
        elif name == "uploaded_at":
            columns.append(parse_iso(pl.Series(values))["taken_at"].alias(name))
        else:
            columns.append(pl.Series(name, values, dtype))
    return pl.DataFrame(columns)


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
    shards = (rows["person"].to_numpy() % np.uint64(partitions)).astype(np.int64)
    counts = np.bincount(shards)
    rows, starts = (
        rows[order_of(shards)] if counts.max(initial=0) < rows.height else rows,
        np.cumsum(counts) - counts,
    )
    for partition in np.flatnonzero(counts).tolist():
        for _, data in encode_pieces(rows.slice(starts[partition], counts[partition]), MAX_PAYLOAD):
            event = Input(format=FORMAT, kind=kind, source=source, rows=data, origin=origin)
            yield Outgoing(INPUT, partition, event.SerializeToString())
