"""Validates records, gives them their keys, and shares them out over the input topic by person."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from byway.geo.cities import slug
from byway.runtime import metrics
from byway.runtime.bus import INPUT, MAX_PAYLOAD, Outgoing
from byway.runtime.frames import FORMAT, encode_pieces
from byway.runtime.keys import mix, person_keys, text_key, text_keys
from byway.runtime.reader import known_as
from byway.runtime.records import TAG_SEPARATOR, conform
from byway.runtime.table import Keys
from byway.runtime.validation import check, parse_iso, tidy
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


def with_keys(kind: str, source: str, records: pl.DataFrame) -> pl.DataFrame:
    """The records as they are archived. `key` is a record's identity, and `person` decides its shard."""
    if kind == "places":
        key = mix(mix(text_keys(records["name"]), text_key(source)), _point_keys(records))
        return records.with_columns(key=key, person=key)
    person = person_keys(source, records["user_id"])
    if kind == "photos":
        key = mix(person, _photo_identities(records))
        return records.with_columns(pl.col("revision").fill_null(0), key=key, person=person)
    records = records.drop("user_id").with_columns(person=person)
    if kind == "users":
        return records.with_columns(key=person)
    if kind == "friendships":
        friend = person_keys(source, records["friend_id"])
        return records.drop("friend_id").with_columns(key=mix(person, friend), friend=friend)
    names = records["city"].unique()
    named = records["city"].replace_strict(names, [slug(name) for name in names])
    known = records["city"].replace_strict(names, [known_as(name) or slug(name) for name in names])
    return records.drop("city").with_columns(key=mix(person, text_keys(known)), named=named, known=known)


def input_messages(
    kind: str, source: str, rows: pl.DataFrame, partitions: int, origin: int = 0
) -> Iterator[Outgoing]:
    shards = rows["person"].to_numpy() % np.uint64(partitions)
    for partition in np.flatnonzero(np.bincount(shards.astype(np.int64))).tolist():
        for _, data in encode_pieces(rows.filter(shards == partition), MAX_PAYLOAD):
            event = Input(format=FORMAT, kind=kind, source=source, rows=data, origin=origin)
            yield Outgoing(INPUT, partition, event.SerializeToString())


def _photo_identities(photos: pl.DataFrame) -> Keys:
    ids = photos["photo_id"]
    if not ids.has_nulls():
        return text_keys(ids)
    identities = mix(photos["taken_at"].fill_null(0).to_numpy().view(np.uint64), _point_keys(photos))
    identities[ids.is_not_null().to_numpy()] = text_keys(ids.drop_nulls())
    return identities


def _point_keys(records: pl.DataFrame) -> Keys:
    # To about a centimetre, so that a point is the same however many digits a file gave it.
    lat, lon = (
        (records[name].fill_nan(0).fill_null(0) * 1e7).round().cast(pl.Int64, strict=False).fill_null(0)
        for name in ("lat", "lon")
    )
    return mix(lat.to_numpy().view(np.uint64), lon.to_numpy().view(np.uint64))
