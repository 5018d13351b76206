"""Counts repeated records and samples distinct ones, by hash, so that neither keeps the rows."""

import polars as pl

from byway.core.arrays.table import distinct
from byway.errors import InvalidInput
from byway.sources.files.columns.choice import option

_SHOT = ("user_id", "taken_at", "lat", "lon")
_IDENTITIES = {
    "users": ("user_id",),
    "friendships": ("user_id", "friend_id"),
    "labels": ("user_id", "city"),
    "places": ("name", "lat", "lon"),
}


class Repeats:
    """Hashes of each record's identity and, for photos, of its identity with its time and place."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._identities: list[pl.Series] = []
        self._versions: list[pl.Series] = []
        self._rows = 0
        # Photos whose id a later row gives to another time or place.
        self.replaced = 0

    def add(self, records: pl.DataFrame) -> None:
        self._rows += records.height
        if self._kind != "photos":
            self._identities.append(records.select(_IDENTITIES[self._kind]).hash_rows())
            return
        shot = records.select(_SHOT).hash_rows()
        by_id = records.select("user_id", "photo_id").hash_rows()
        identity = by_id.zip_with(records["photo_id"].is_not_null(), shot)
        self._identities.append(identity)
        # A log of edits means to repeat its ids.
        edit = records["deleted"] | records["revision"].is_not_null()
        self._versions.append(identity ^ shot.set(edit, 0).hash())

    def count(self) -> int:
        """How many rows repeat an earlier one's identity. Call it once, after the last `add`."""
        identities = _count_distinct(self._identities)
        if self._versions and identities < self._rows:
            self.replaced = _count_distinct(self._versions) - identities
        return self._rows - identities

    def refuse_shared_ids(self, columns: dict[str, str]) -> None:
        """Refuses an id that many different photos share, since each would replace the one before.

        `columns` has the column of ids in each table.
        """
        if self.replaced > max(4, 0.1 * self._rows):
            table, column = next(reversed(columns.items()))
            versions = "If two files are versions of the same photos, import only one. " * (len(columns) > 1)
            raise InvalidInput(
                f"{table}: {column!r} does not tell photos apart. {self.replaced:,} rows share it with a "
                "photo by the same person at another time or place, and would replace that photo. "
                f"{versions}If they are all different photos, add --column photo_id= to leave it unread; if "
                f"they are corrections, {option('photo_id', column)}."
            )


class Sample:
    """Up to `size` distinct rows, drawn evenly and without regard to their order."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._parts: list[pl.DataFrame] = []
        self._ceiling = 2**64 - 1

    @property
    def rows(self) -> pl.DataFrame:
        return self._shrink().drop("hash") if self._parts else pl.DataFrame()

    def add(self, rows: pl.DataFrame) -> None:
        hashes = rows.hash_rows()
        low = rows.with_columns(hash=hashes).filter(hashes <= self._ceiling)
        # The copy lets go of the batch, whose buffers the kept text would otherwise hold on to.
        self._parts.append(low.with_columns(pl.col(pl.String) + ""))
        if sum(map(len, self._parts)) > 2 * self._size:
            self._shrink()

    def _shrink(self) -> pl.DataFrame:
        kept = pl.concat(self._parts).unique("hash").bottom_k(self._size, by="hash")
        self._parts = [kept]
        if kept.height == self._size:
            self._ceiling = kept["hash"].to_numpy().max()
        return kept


def _count_distinct(parts: list[pl.Series]) -> int:
    """Counts the distinct hashes, and frees them."""
    hashes = pl.concat([pl.Series(dtype=pl.UInt64), *parts], rechunk=True)
    parts.clear()
    return len(distinct(hashes.to_numpy()))
