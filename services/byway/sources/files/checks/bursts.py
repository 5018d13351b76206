"""Tells apart photos that have no id, and share their person, time and place.

Byway knows such a photo by those three, so one of a burst stays as it is and the others get numbered ids.
Numbers, unlike ids made of a link or title, leave no second copy when a newer export has changed those.
"""

from collections.abc import Collection
from functools import cached_property

import polars as pl

_TELLING = ("url", "thumbnail_url", "title", "tags")
_MOMENT = (pl.col("taken_at"), *((pl.col(axis) * 1e7).round().cast(pl.Int64) for axis in ("lat", "lon")))


class Bursts:
    """Is shown all of an import's good photos, and can then give them their ids."""

    def __init__(self) -> None:
        self._seen: list[pl.DataFrame] = []

    def add(self, photos: pl.DataFrame, fields: Collection[str]) -> None:
        """`fields` are those that their table has. Tables with other fields may describe the same photos."""
        if set(fields).isdisjoint(_TELLING) or not photos["photo_id"].has_nulls():
            return
        photos = photos.filter(pl.col("photo_id").is_null())
        self._seen.append(
            _hashes(photos, fields).with_columns(photos["deleted"], edit=photos["revision"].is_not_null())
        )
        self.__dict__.pop("_numbers", None)

    def __bool__(self) -> bool:
        return bool(self._seen) and not self._numbers.is_empty()

    def numbered(self, photos: pl.DataFrame, fields: Collection[str]) -> pl.DataFrame:
        if not self:
            return photos
        number = _hashes(photos, fields).join(self._numbers, ["shot", "look"], "left", maintain_order="left")[
            "number"
        ]
        given = pl.format("{},{},{}#{}", *_MOMENT, pl.lit(number))
        return photos.with_columns(pl.col("photo_id").fill_null(given))

    @cached_property
    def _numbers(self) -> pl.DataFrame:
        rows = pl.concat(self._seen).filter(pl.col("shot").is_duplicated())
        # In a log of edits and deletions, the rows are versions of one photo.
        versions = (pl.col("edit").any() | (pl.col("deleted").n_unique() > 1)).over("shot")
        rows = rows.filter(~versions).unique(["shot", "look"])
        return rows.select("shot", "look", number=pl.col("look").rank("ordinal").over("shot")).filter(
            pl.col("number") > 1
        )


def _hashes(photos: pl.DataFrame, fields: Collection[str]) -> pl.DataFrame:
    layout = pl.lit(" ".join(sorted(set(fields) & set(_TELLING)))).alias("layout")
    # A link names one photo, whose title may have been edited between two pages of an export.
    look = photos.select("url", pl.when(pl.col("url").is_null()).then(pl.col(_TELLING[1:])))
    return pl.DataFrame(
        {"shot": photos.select("user_id", *_MOMENT, layout).hash_rows(), "look": look.hash_rows()}
    )
