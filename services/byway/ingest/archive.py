"""One shard of the archive: the current records, in a ledger for each source and kind."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.core.arrays.rows import has_repeats, latest_rows, tombstones
from byway.core.arrays.table import Keys, Table
from byway.core.records.fields import SCHEMAS
from byway.core.records.marks import with_replaced
from byway.engine.store.ledger import Ledgers

KINDS = (*SCHEMAS, "marks")


class Archive:
    def __init__(self, ledgers: Ledgers, secret: bytes) -> None:
        self._ledgers = ledgers
        self._secret = np.frombuffer(secret, np.uint64)

    def take(self, kind: str, source: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Archives rows, which are in the order sent. Returns what changed, in order, for `Router.route`."""
        if len(self._forgotten):
            for name in _people_columns(kind):
                rows = rows.filter(~np.isin(self._seal(rows[name].to_numpy()), self._forgotten))
        if kind == "photos":
            return self._take_photos(source, rows)
        changes = rows.with_columns(gone=pl.col("deleted"))
        routed = with_replaced(self.records(kind, source), rows) if kind == "marks" else changes
        self._store(kind, source, changes)
        return routed

    def records(self, kind: str, source: str, *columns: str) -> pl.DataFrame | None:
        """The records that stand, or None."""
        rows = self._ledgers.get(source, kind).read([*columns, "deleted"] if columns else ())
        return None if rows is None else rows.filter(~pl.col("deleted"))

    def shelves(self) -> Iterator[tuple[str, str]]:
        """Each kind and source that has, or had, records."""
        return ((kind, source) for kind in KINDS for source in self._ledgers.scopes(kind))

    def forget(self, person: int) -> Iterator[tuple[str, str, pl.DataFrame]]:
        """Removes all that names the person, and bars their return.

        Yields each kind, source and lost records.
        """
        sealed = self._seal(np.array([person], np.uint64))
        self._forgotten = np.union1d(self._forgotten, sealed)
        self._ledgers.get("", "forgotten").append(pl.DataFrame({"key": sealed}))
        for kind, source in list(self.shelves()):
            ledger, columns = self._ledgers.get(source, kind), _people_columns(kind)
            theirs = pl.any_horizontal(pl.col(columns) == pl.lit(person, pl.UInt64))
            if (names := ledger.read(columns)) is not None and names.filter(theirs).height:
                rows = ledger.read()
                assert rows is not None
                ledger.replace(rows.filter(~theirs))
                yield kind, source, rows.filter(theirs, ~pl.col("deleted"))
        self.__dict__.pop("_photos", None)

    def remove_source(self, source: str) -> Iterator[tuple[str, str, pl.DataFrame]]:
        for kind in SCHEMAS:
            if (kind, source) in self.shelves():
                rows = self.records(kind, source)
                self._ledgers.get(source, kind).replace(None)
                if rows is not None:
                    yield kind, source, rows
        self.__dict__.pop("_photos", None)

    @cached_property
    def _forgotten(self) -> Keys:
        rows = self._ledgers.get("", "forgotten").read()
        return np.zeros(0, np.uint64) if rows is None else rows["key"].to_numpy()

    @cached_property
    def _photos(self) -> Table:
        """Each photo's revision, and its place unless it is deleted."""
        table = Table({"revision": np.int64, "lat": np.float64, "lon": np.float64})
        for source in self._ledgers.scopes("photos"):
            if (rows := self._ledgers.get(source, "photos").read(["revision", "lat", "lon"])) is not None:
                table.upsert(rows)
        return table

    def _seal(self, people: Keys) -> Keys:
        return mix(mix(people, self._secret[0]), self._secret[1])

    def _take_photos(self, source: str, photos: pl.DataFrame) -> pl.DataFrame:
        index = self._photos
        rows = index.add(photos["key"].to_numpy())
        known = index["live"][rows]
        place = {f"old_{name}": pl.Series(index[name][rows], nan_to_null=True) for name in ("lat", "lon")}
        photos = photos.with_columns(floor=index["revision"][rows] * known, **place)
        revision, deleted = pl.col("revision"), pl.col("deleted")
        if photos["deleted"].any():
            identity = ("key", "person", "revision", "deleted", "position", "floor", *place)
            photos = photos.with_columns(pl.when(~deleted).then(pl.exclude(identity)))
        photos = photos.filter(revision >= pl.col("floor"))
        if has_repeats(photos):
            first = pl.col("key").is_first_distinct()
            photos = photos.filter(revision >= revision.cum_max().over("key")).with_columns(
                pl.when(first).then(old).otherwise(pl.col(old.removeprefix("old_")).shift().over("key"))
                for old in place
            )
        # A deletion with a revision stays, to turn away a late copy of the photo.
        stored = photos.drop("floor", *place).with_columns(gone=deleted & (revision == 0))
        if stored.height:
            index.upsert(latest_rows([stored]))
            self._store("photos", source, stored)
        if (
            not known.any()
            and photos["old_lat"].null_count() == photos.height
            and not photos["deleted"].any()
        ):
            return stored
        order = photos.with_row_index("order")
        left = order.filter(pl.col("old_lat").is_not_null()).with_columns(
            lat="old_lat", lon="old_lon", gone=pl.lit(True)
        )
        arrived = order.filter(~deleted).with_columns(gone=pl.lit(False))
        return pl.concat([left, arrived]).sort("order", maintain_order=True).select(stored.columns)

    def _store(self, kind: str, source: str, changes: pl.DataFrame) -> None:
        if changes.is_empty():
            return
        rows = latest_rows([changes]).drop("position")
        if rows["gone"].any():
            rows = pl.concat([rows.filter(~pl.col("gone")), tombstones(rows.filter("gone"))])
        self._ledgers.get(source, kind).append(rows)


def _people_columns(kind: str) -> list[str]:
    return ["person", "friend"] if kind == "friendships" else ["person"]
