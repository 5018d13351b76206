"""Ledgers: keyed tables kept in the store as runs of packed rows, which readers follow by version.

A ledger's manifest, in `<worker>.ledgers`, lists its segments, in `<worker>.segments`. Each row has a `key`,
`gone`, and the `version` of the commit that wrote it. The last row of a key counts.
"""

import uuid
from collections.abc import Collection, Sequence

import polars as pl

from byway.core.arrays.keys import count_of, sketched
from byway.core.arrays.rows import Delta, latest_rows, live
from byway.engine.store.documents import Changes, Document, Store
from byway.engine.store.encoding import decode, encode_pieces
from byway.errors import Unavailable

_SEGMENT_BYTES = 4 << 20
# A commit carries at most this much; larger segments are staged first.
_INLINE_BYTES = 1 << 20
# This many small segments in a row are merged, so a steady trickle costs O(log n) writes a row.
_MERGE_COUNT = 12
_MERGE_BELOW_ROWS = 16_384
_MIN_WASTE = 20_000
# All segments are merged once most of their rows have been replaced.
_ROWS_A_KEY = 3
_READ_TRIES = 10


def ledger_id(city: str, table: str, shard: int) -> str:
    return f"{city}/{table}/{shard}"


def read_ledger(
    store: Store, worker: str, manifest: Document, since: int = 0, columns: Sequence[str] = ()
) -> Delta:
    """The last row of each key that changed after version `since`. From 0, the live rows."""
    wanted = ["key", "gone", "version", *(name for name in columns if name != "key")] if columns else None
    for _ in range(_READ_TRIES):
        reset = 0 < since < manifest["floor"]
        start = 0 if reset else since
        ids = [segment["id"] for segment in manifest["segments"] if segment["version"] > start]
        found = {doc["_id"]: doc["data"] for doc in store.get(f"{worker}.segments", ids)} if ids else {}
        if len(found) == len(ids):
            rows = latest_rows([decode(found.pop(i), wanted) for i in ids]) if ids else None
            if rows is not None:
                rows = rows.filter(rows["version"] > start) if start else live(rows)
            return Delta(rows, reset, manifest["version"])
        # The writer merged segments after the manifest was read.
        [manifest] = store.get(f"{worker}.ledgers", [manifest["_id"]])
    raise Unavailable(
        f"The table {manifest['_id']} of {worker} lacks a segment. Try again, or restore a backup."
    )


class Ledger:
    """The writing side of one ledger. Nothing is stored until `flush` joins a commit."""

    def __init__(self, store: Store, worker: str, manifest: Document) -> None:
        self._store, self._worker = store, worker
        self.manifest = manifest
        self._pending: list[pl.DataFrame] = []
        self._replacing = False

    @property
    def changed(self) -> bool:
        return bool(self._pending) or self._replacing

    @property
    def used(self) -> bool:
        """Whether it has or had rows, since it was last replaced."""
        return bool(self.manifest["sketch"])

    def append(self, rows: pl.DataFrame) -> None:
        """Adds or replaces rows."""
        if rows.is_empty():
            return
        if "gone" not in rows.columns:
            rows = rows.with_columns(gone=pl.lit(False))
        self.manifest["sketch"] = sketched(self.manifest["sketch"], rows["key"].to_numpy())
        self.manifest["tombstones"] += int(rows["gone"].sum())
        self._pending.append(rows.drop("version", strict=False))

    def replace(self, rows: pl.DataFrame | None) -> None:
        """Makes `rows` the whole table, and leaves no trace of the rest. Followers start again."""
        self._pending, self._replacing = [], True
        self.manifest |= {"sketch": b"", "tombstones": 0}
        if rows is not None:
            self.append(rows)

    def read(self, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows, unflushed ones included, or None if there are none."""
        frames = [rows.select(pl.col("key", "gone"), *columns) if columns else rows for rows in self._pending]
        if not self._replacing:
            stored = read_ledger(self._store, self._worker, self.manifest, columns=columns).rows
            frames = frames if stored is None else [stored.drop("version"), *frames]
        rows = live(latest_rows(frames)) if frames else None
        return None if rows is None or rows.is_empty() else rows

    def purge(self) -> None:
        """Erases what is left of removed and replaced rows."""
        self.replace(self.read())

    def flush(self, version: int, changes: Changes) -> None:
        stored_rows = sum(segment["rows"] for segment in self.manifest["segments"])
        if self.manifest["tombstones"] > max(_MIN_WASTE, stored_rows // 2):
            self.purge()
        frames = [rows.with_columns(version=pl.lit(version, pl.Int64)) for rows in self._pending]
        segments = self.manifest["segments"]
        if self._replacing:
            self.manifest["floor"], keep = version, 0
        elif stored_rows > _MIN_WASTE + _ROWS_A_KEY * count_of(self.manifest["sketch"]):
            keep = 0
        else:
            keep = len(segments) - _small_tail(segments)
        dropped = [segment["id"] for segment in segments[keep:]]
        if dropped and not self._replacing:
            found = {doc["_id"]: doc["data"] for doc in self._store.get(f"{self._worker}.segments", dropped)}
            frames = [*(decode(found.pop(segment)) for segment in dropped), *frames]
        written = self._write(latest_rows(frames), changes) if frames else []
        self.manifest |= {"version": version, "segments": segments[:keep] + written}
        changes.delete(f"{self._worker}.segments", dropped)
        changes.put(f"{self._worker}.ledgers", [self.manifest])
        self._pending, self._replacing = [], False

    def _write(self, rows: pl.DataFrame, changes: Changes) -> list[Document]:
        collection, segments = f"{self._worker}.segments", []
        for piece, data in encode_pieces(rows, _SEGMENT_BYTES):
            document = {"_id": uuid.uuid4().hex, "group": self.manifest["group"], "data": data}
            if len(data) + sum(len(doc["data"]) for doc in changes.puts.get(collection, ())) > _INLINE_BYTES:
                self._store.stage(collection, [document])
            else:
                changes.put(collection, [document])
            segments.append({"id": document["_id"], "rows": piece.height, "version": piece["version"][-1]})
        return segments


def _small_tail(segments: Sequence[Document]) -> int:
    """How many segments at the end to merge: the longest run of small ones that no single one dominates."""
    best = total = largest = 0
    for count, segment in enumerate(reversed(segments), 1):
        if segment["rows"] >= _MERGE_BELOW_ROWS:
            break
        total, largest = total + segment["rows"], max(largest, segment["rows"])
        if count >= _MERGE_COUNT and 2 * largest <= total:
            best = count
    return best


class Ledgers:
    """All the ledgers of one shard."""

    def __init__(self, store: Store, worker: str, shard: int) -> None:
        self._store, self._worker, self._shard = store, worker, shard
        self._ledgers: dict[tuple[str, str], Ledger] = {}
        for manifest in store.find(f"{worker}.ledgers", str(shard)):
            self._ledgers[manifest["city"], manifest["table"]] = Ledger(store, worker, manifest)
        self._purging = False

    def get(self, city: str, table: str) -> Ledger:
        """The city's table, or with an empty city the shard's own."""
        if (city, table) not in self._ledgers:
            manifest: Document = {"_id": ledger_id(city, table, self._shard), "group": str(self._shard)}
            manifest |= {"city": city, "table": table, "segments": [], "sketch": b""}
            manifest |= dict.fromkeys(("version", "floor", "tombstones"), 0)
            self._ledgers[city, table] = Ledger(self._store, self._worker, manifest)
        return self._ledgers[city, table]

    def cities(self, table: str) -> list[str]:
        return [city for city, name in self._ledgers if name == table]

    @property
    def changed(self) -> bool:
        return self._purging or any(ledger.changed for ledger in self._ledgers.values())

    def purge(self, cities: Collection[str] = ()) -> None:
        """Erases removed rows, the replaced rows of `cities`, and segments that a crashed worker staged."""
        for (city, _), ledger in self._ledgers.items():
            if city in cities or ledger.manifest["tombstones"]:
                ledger.purge()
        self._purging = True

    def flush(self, version: int, changes: Changes) -> None:
        if self._purging:
            listed = {part["id"] for ledger in self._ledgers.values() for part in ledger.manifest["segments"]}
            stored = self._store.ids(f"{self._worker}.segments", str(self._shard))
            changes.delete(f"{self._worker}.segments", [i for i in stored if i not in listed])
            self._purging = False
        for ledger in self._ledgers.values():
            if ledger.changed:
                ledger.flush(version, changes)
