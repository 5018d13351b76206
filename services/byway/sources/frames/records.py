"""Frames and dicts as the records that a client sends."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from byway.core.records.fields import SCHEMAS, TAG_SEPARATOR, Clock, Holds, conform, holding
from byway.core.records.validation import parse_iso
from byway.errors import InvalidInput
from byway.sources.files.checks.bursts import Bursts
from byway.sources.files.columns import values
from byway.sources.files.columns.convert import Converter
from byway.sources.files.columns.dates import moments
from byway.sources.files.table import POSITION, Options, Table
from byway.sources.frames.columns import ROUNDED, Frame, is_frame, to_polars
from byway.sources.frames.table import frame_table
from byway.sources.keywords import speaking_python

Records = Frame | Sequence[Mapping[str, Any]]


class Sendable(NamedTuple):
    records: pl.DataFrame
    positions: pl.Series  # each record's position among those given
    rejected: list[tuple[int, str]]  # the position and reason of each that is not among `records`


def sendable(kind: str, given: Records, options: Options) -> Sendable:
    """Byway's own columns are taken as they are, for the server to check. Others are read as in a file."""
    if kind not in SCHEMAS:
        raise InvalidInput(f"{kind!r} is not a kind of record. Use one of: {', '.join(SCHEMAS)}.")
    name = f"The frame of {kind}"
    try:
        frame = to_polars(given, name) if is_frame(given) else pl.DataFrame(given, infer_schema_length=None)
        unknown = [
            column
            for column, dtype in frame.schema.items()
            if column not in SCHEMAS[kind] or dtype == pl.Binary
        ]
        # With no date taken, the importer's rules say how to use the upload date in its place.
        only_uploads = "uploaded_at" in frame.columns and not {"taken_at", "deleted"} & {*frame.columns}
        # In anyone's table but Byway's own, which has a clock, an author may be the person.
        foreign = "author" in frame.columns and "clock" not in frame.columns
        if options != Options() or (
            is_frame(given) and (unknown or foreign or only_uploads or _has_rounded_ids(kind, frame))
        ):
            with speaking_python():
                return _detected(kind, frame_table(kind, name, frame), options, frame.height)
        if unknown:
            raise InvalidInput(
                f"{kind} have no field {unknown[0]!r}. The fields are: {', '.join(SCHEMAS[kind])}."
            )
        return _own(kind, frame)
    except (pl.exceptions.PolarsError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InvalidInput(f"A field of these {kind} has the wrong type: {cause}") from None


def _own(kind: str, frame: pl.DataFrame) -> Sendable:
    if frame.schema.get("tags") == pl.List:
        frame = frame.with_columns(pl.col("tags").cast(pl.List(pl.String)).list.join(TAG_SEPARATOR))
    if "taken_at" in frame.columns:
        frame = frame.with_columns(*_seconds(frame["taken_at"]))
    if "uploaded_at" in frame.columns:
        frame = frame.with_columns(_upload_seconds(frame["uploaded_at"]))
    positions, rejected = pl.int_range(frame.height, eager=True), list[tuple[int, str]]()
    for name in holding(kind, Holds.FLAG):
        if frame.schema.get(name, pl.Boolean) != pl.Boolean:
            # A cast would read 0.03, like any number but 0, as a yes.
            cells = values.present(frame[name].cast(pl.String))
            flags = values.booleans(cells)
            unclear = flags.is_null() & cells.is_not_null()
            rejected += [(at, f"{name} is neither true nor false") for at in positions.filter(unclear)]
            frame, positions = (
                frame.with_columns(flags.alias(name)).filter(~unclear),
                positions.filter(~unclear),
            )
    return Sendable(conform(kind, frame) if frame.height else SCHEMAS[kind].to_frame(), positions, rejected)


def _seconds(taken_at: pl.Series) -> list[pl.Series | pl.Expr]:
    dtype = taken_at.dtype
    if dtype == pl.String:
        return list(parse_iso(taken_at))
    if not dtype.is_temporal():
        return []
    clock = (
        Clock.DATE if dtype == pl.Date else Clock.UTC if getattr(dtype, "time_zone", None) else Clock.CAMERA
    )
    return [taken_at.dt.epoch("s"), pl.lit(clock.value).alias("clock")]


def _upload_seconds(uploads: pl.Series) -> pl.Series:
    if uploads.dtype in (pl.Date, pl.Datetime):
        return uploads.dt.epoch("s")
    if uploads.dtype == pl.String or uploads.dtype.is_numeric():
        return moments(uploads.cast(pl.String))
    return pl.Series(uploads.name, dtype=pl.Int64).clear(len(uploads))


def _has_rounded_ids(kind: str, frame: pl.DataFrame) -> bool:
    ids = frame.select(
        pl.selectors.by_name(holding(kind, Holds.ID), require_all=False) & pl.selectors.string()
    )
    return any(cells.str.contains(ROUNDED).any() for cells in ids)


def _detected(kind: str, table: Table, options: Options, rows: int) -> Sendable:
    if kind == "places":
        from byway.sources.files.formats.maps import as_map

        table = as_map(table, options)
    converter = Converter(kind, table, options)
    good, kept = [SCHEMAS[kind].to_frame()], [pl.Series(dtype=pl.Int64)]
    reasons: dict[int, str] = {}
    for converted in converter:
        positions, bad = converted.cells[POSITION], converted.reasons.is_not_null()
        good.append(converted.good)
        kept.append(positions.filter(~bad))
        reasons.update(zip(positions.filter(bad), converted.reasons.filter(bad), strict=True))
    sent, records = pl.concat(kept), pl.concat(good)
    if kind == "photos":
        (bursts := Bursts()).add(records, converter.mapping)
        records = bursts.numbered(records, converter.mapping)
    if table.finished:
        # Rows of OpenStreetMap's tags were merged, cut and sifted, so a position would name none of them.
        return Sendable(records, sent, [])
    left_out = f"left out: {' or '.join(converter.left_out)}"
    unsent = np.setdiff1d(np.arange(rows), sent.to_numpy()).tolist()
    return Sendable(records, sent, [(position, reasons.get(position, left_out)) for position in unsent])
