"""One shard of the archive: the current records, in a ledger for each source and kind."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import polars as pl

from byway.core.arrays.rows import has_repeats, latest_rows, tombstones
from byway.core.arrays.table import Keys, Table
from byway.core.records.fields import SCHEMAS
from byway.core.records.marks import with_replaced
from byway.engine.store.ledger import Flags, Ledgers
from byway.ingest.barring import BARRED_LEDGER, PEOPLE_COLUMNS, Barred

KINDS = (*SCHEMAS, "marks")
# A kind, a source, and the records that an erasure took from them.
Lost = tuple[str, str, pl.DataFrame]


class Archive:
    def __init__(self, ledgers: Ledgers, secret: bytes) -> None:
        self._ledgers, self._secret = ledgers, secret

    def take(self, kind: str, source: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Archives rows, which are in the order sent. Returns what changed, in order, for `Router.route`."""
        if (barred := self.barred.named_in(kind, source, rows)).any():
            rows = rows.filter(~barred)
        if kind == "photos":
            return self._take_photos(source, rows)
        changes = rows.with_columns(gone=pl.col("deleted"))
        routed = with_replaced(self.records(kind, source), rows) if kind == "marks" else changes
        self._store(kind, source, changes)
        return routed

    def records(self, kind: str, source: str, *columns: str) -> pl.DataFrame | None:
        """The records that stand, or None."""
        rows = self._ledgers.get(source, kind).read([*columns, "deleted"] if columns else ())
        return None if rows is None else standing_rows(rows)

    def shelves(self) -> Iterator[tuple[str, str]]:
        """Each kind and source that has, or had, records."""
        return ((kind, source) for kind in KINDS for source in self._ledgers.scopes(kind))

    @cached_property
    def barred(self) -> Barred:
        rows = self._ledgers.get(*BARRED_LEDGER).read()
        return Barred(self._secret, None if rows is None else rows["key"].to_numpy())

    def forget(self, sealed: Keys) -> list[Lost]:
        """Removes all that names the people with these hashes, and bars their return."""
        new = Barred(self._secret, sealed[~self.barred.has(sealed)])
        if not new:
            return []
        self.barred = self.barred.including(new.sealed)
        self._ledgers.get(*BARRED_LEDGER).append(pl.DataFrame({"key": new.sealed}))
        lost = []
        for kind, source in [shelf for shelf in self.shelves() if shelf[0] in PEOPLE_COLUMNS]:
            lost += self._erase(kind, source, partial(new.named_in, kind, source), PEOPLE_COLUMNS[kind])
        return lost

    def remove_source(self, source: str, before: int | None = None) -> list[Lost]:
        """Removes the records that were archived before an input position, or all of them."""

        def old(rows: pl.DataFrame) -> Flags:
            # Earlier releases stored no position.
            positions = rows["position"].cast(pl.Int64).fill_null(0).to_numpy()
            return positions < (np.inf if before is None else before)

        kinds = [kind for kind in SCHEMAS if (kind, source) in self.shelves()]
        return [lost for kind in kinds for lost in self._erase(kind, source, old, ["position"])]

    def _erase(
        self, kind: str, source: str, which: Callable[[pl.DataFrame], Flags], columns: Sequence[str]
    ) -> list[Lost]:
        if (erased := self._ledgers.get(source, kind).erase(which, columns)) is None:
            return []
        self.__dict__.pop("_photos", None)
        return [(kind, source, standing_rows(erased))]

    @cached_property
    def _photos(self) -> Table:
        """Each photo's revision, and its place unless it is deleted."""
        table = Table({"revision": np.int64, "lat": np.float64, "lon": np.float64})
        for source in self._ledgers.scopes("photos"):
            if (rows := self._ledgers.get(source, "photos").read(["revision", "lat", "lon"])) is not None:
                table.upsert(rows)
        return table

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
        rows = latest_rows([changes])
        if rows["gone"].any():
            rows = pl.concat([rows.filter(~pl.col("gone")), tombstones(rows.filter("gone"))])
        self._ledgers.get(source, kind).append(rows)


def standing_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """A ledger's rows as records: without the deletions, or the position at which each was archived."""
    return rows.drop("position", strict=False).filter(~pl.col("deleted"))
