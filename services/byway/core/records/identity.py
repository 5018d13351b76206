"""Each record's identity, and which of several records with one identity stands."""

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix, person_keys, text_key, text_keys
from byway.core.arrays.rows import has_repeats, latest_rows
from byway.core.arrays.table import Keys
from byway.geo.cities import slug
from byway.geo.tracked import known_as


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


def standing(records: pl.DataFrame) -> pl.DataFrame:
    """What keyed records, in the order sent, leave: the last of each with the highest `revision`."""
    if "revision" in records.columns and has_repeats(records):
        records = records.sort("revision", maintain_order=True)
    return latest_rows([records]).filter(~pl.col("deleted"))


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
