"""A city as a message and as a ledger row."""

from dataclasses import asdict, fields
from typing import Any

import polars as pl

from byway.core.arrays.keys import text_key
from byway.geo.cities import City
from byway.v1 import common_pb2
from byway.v1.events_pb2 import CityChange

_FIELDS = [field.name for field in fields(City)]


def city_message(city: City) -> common_pb2.City:
    return common_pb2.City(**asdict(city))


def city_from_message(message: common_pb2.City) -> City:
    return City(*(getattr(message, name) for name in _FIELDS))


def city_row(change: CityChange) -> pl.DataFrame:
    row = asdict(city_from_message(change.city)) | {"revision": change.revision, "tracked": change.tracked}
    return pl.DataFrame([row]).with_columns(key=pl.lit(text_key(change.city.id), pl.UInt64))


def city_from_row(row: dict[str, Any]) -> City:
    return City(*(row[name] for name in _FIELDS))
