"""The records that Byway takes, as frames of columns."""

from enum import IntEnum

import polars as pl

DEFAULT_SOURCE = "default"
TAG_SEPARATOR = ";"
MAX_BATCH_RECORDS = 200_000
# On Flickr's scale of 1 to 16, a geotag this coarse says that someone was in the city, not where.
CITY_ACCURACY = 11


class Clock(IntEnum):
    """How to read a photo's `taken_at`, which counts seconds from 1970-01-01 00:00."""

    CAMERA = 0  # the camera's own clock, never converted
    UTC = 1  # an instant, whose day is the city's own
    DATE = 2  # a day with no time of day


# In every kind, `deleted` withdraws the record with the same identity.
SCHEMAS: dict[str, pl.Schema] = {
    "photos": pl.Schema(
        {
            "user_id": pl.String,
            "photo_id": pl.String,
            "taken_at": pl.Int64,
            "clock": pl.Int64,
            "lat": pl.Float64,
            "lon": pl.Float64,
            "title": pl.String,
            "tags": pl.String,
            "accuracy": pl.Int64,
            "views": pl.Int64,
            "favorites": pl.Int64,
            "comments": pl.Int64,
            "url": pl.String,
            "thumbnail_url": pl.String,
            "license": pl.String,
            "revision": pl.Int64,
            "deleted": pl.Boolean,
        }
    ),
    "users": pl.Schema({"user_id": pl.String, "location": pl.String, "deleted": pl.Boolean}),
    "friendships": pl.Schema({"user_id": pl.String, "friend_id": pl.String, "deleted": pl.Boolean}),
    "labels": pl.Schema(
        {"user_id": pl.String, "city": pl.String, "familiar": pl.Boolean, "deleted": pl.Boolean}
    ),
    "places": pl.Schema({"name": pl.String, "lat": pl.Float64, "lon": pl.Float64, "deleted": pl.Boolean}),
}


def conform(kind: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Gives `frame` exactly the columns of its kind; those that it lacks are null."""
    given = frame.to_dict()
    return pl.DataFrame(
        [
            given[name].cast(dtype) if name in given else pl.Series(name, dtype=dtype).clear(frame.height)
            for name, dtype in SCHEMAS[kind].items()
        ]
    )
