"""Ledgers: keyed tables kept in the store as runs of packed rows, which readers follow by version.

A ledger's manifest, in `<worker>.ledgers`, lists its segments, in `<worker>.segments`. Each row has a `key`,
`gone`, and the `version` of the commit that wrote it. The last row of a key counts.
"""

import uuid
from collections.abc import Collection, Sequence

import polars as pl
from pydantic import BaseModel

from byway.core.arrays.keys import count_of, sketched
from byway.core.arrays.rows import Delta, latest_rows, live, selected
from byway.engine.store.documents import Changes, Store, Stored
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


class Segment(BaseModel):
    id: str
    rows: int
    version: int  # of its last row


class Manifest(Stored):
    id: str
    group: str  # the shard's number
    scope: str  # whose table it is: a city's, a source's or, if empty, the shard's own
    table: str
    segments: list[Segment] = []
    version: int = 0
    replaced_at: int = 0  # a follower from before this version must start again
    tombstones: int = 0
    sketch: bytes = b""  # counts the distinct keys


def find_manifests(store: Store, worker: str, shard: str, since: int = 0) -> dict[tuple[str, str], Manifest]:
    """By scope and table, those of a shard's ledgers that were written after its version `since`."""
    found = map(Manifest.model_validate, store.find(f"{worker}.ledgers", shard, since))
    return {(each.scope, each.table): each for each in found}


def read_ledger(
    store: Store, worker: str, manifest: Manifest, since: int = 0, columns: Sequence[str] = ()
) -> Delta:
    """The last row of each key that changed after version `since`. From 0, the live rows."""
    wanted = ["key", "gone", "version", *columns] if columns else None
    for _ in range(_READ_TRIES):
        reset = 0 < since < manifest.replaced_at
        start = 0 if reset else since
        ids = [segment.id for segment in manifest.segments if segment.version > start]
        found = {doc["_id"]: doc["data"] for doc in store.get(f"{worker}.segments", ids)} if ids else {}
        if len(found) == len(ids):
            rows = latest_rows([decode(found.pop(i), wanted) for i in ids]) if ids else None
            if rows is not None:
                rows = rows.filter(rows["version"] > start) if start else live(rows)
            return Delta(rows, reset, manifest.version)
        # The writer merged segments after the manifest was read.
        [manifest] = map(Manifest.model_validate, store.get(f"{worker}.ledgers", [manifest.id]))
    raise Unavailable(f"The table {manifest.id} of {worker} lacks a segment. Try again, or restore a backup.")


class Ledger:
    """The writing side of one ledger. Nothing is stored until `flush` joins a commit."""

    def __init__(self, store: Store, worker: str, manifest: Manifest) -> None:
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
        return bool(self.manifest.sketch)

    def append(self, rows: pl.DataFrame) -> None:
        """Adds or replaces rows."""
        if rows.is_empty():
            return
        if "gone" not in rows.columns:
            rows = rows.with_columns(gone=pl.lit(False))
        self.manifest.sketch = sketched(self.manifest.sketch, rows["key"].to_numpy())
        self.manifest.tombstones += int(rows["gone"].sum())
        self._pending.append(rows.drop("version", strict=False))

    def replace(self, rows: pl.DataFrame | None) -> None:
        """Makes `rows` the whole table, and leaves no trace of the rest. Followers start again."""
        self._pending, self._replacing = [], True
        self.manifest.sketch, self.manifest.tombstones = b"", 0
        if rows is not None:
            self.append(rows)

    def read(self, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows, unflushed ones included, or None if there are none."""
        frames = [selected(rows, ["key", "gone", *columns]) if columns else rows for rows in self._pending]
        if not self._replacing:
            stored = read_ledger(self._store, self._worker, self.manifest, columns=columns).rows
            frames = frames if stored is None else [stored.drop("version"), *frames]
        rows = live(latest_rows(frames)) if frames else None
        return None if rows is None or rows.is_empty() else rows

    def purge(self) -> None:
        """Erases what is left of removed and replaced rows."""
        self.replace(self.read())

    def flush(self, version: int, changes: Changes) -> None:
        stored_rows = sum(segment.rows for segment in self.manifest.segments)
        if self.manifest.tombstones > max(_MIN_WASTE, stored_rows // 2):
            self.purge()
        frames = [rows.with_columns(version=pl.lit(version, pl.Int64)) for rows in self._pending]
        segments = self.manifest.segments
        if self._replacing:
            self.manifest.replaced_at, keep = version, 0
        elif stored_rows > _MIN_WASTE + _ROWS_A_KEY * count_of(self.manifest.sketch):
            keep = 0
        else:
            keep = len(segments) - _small_tail(segments)
        dropped = [segment.id for segment in segments[keep:]]
        if dropped and not self._replacing:
            found = {doc["_id"]: doc["data"] for doc in self._store.get(f"{self._worker}.segments", dropped)}
            frames = [*(decode(found.pop(segment)) for segment in dropped), *frames]
        written = self._write(latest_rows(frames), changes) if frames else []
        self.manifest.version, self.manifest.segments = version, segments[:keep] + written
        changes.delete(f"{self._worker}.segments", dropped)
        changes.put(f"{self._worker}.ledgers", [self.manifest.document()])
        self._pending, self._replacing = [], False

    def _write(self, rows: pl.DataFrame, changes: Changes) -> list[Segment]:
        collection, segments = f"{self._worker}.segments", []
        for piece, data in encode_pieces(rows, _SEGMENT_BYTES):
            document = {"_id": (name := uuid.uuid4().hex), "group": self.manifest.group, "data": data}
            if len(data) + sum(len(doc["data"]) for doc in changes.puts.get(collection, ())) > _INLINE_BYTES:
                self._store.stage(collection, [document])
            else:
                changes.put(collection, [document])
            segments.append(Segment(id=name, rows=piece.height, version=piece["version"][-1]))
        return segments


def _small_tail(segments: Sequence[Segment]) -> int:
    """How many segments at the end to merge: the longest run of small ones that no single one dominates."""
    best = total = largest = 0
    for count, segment in enumerate(reversed(segments), 1):
        if segment.rows >= _MERGE_BELOW_ROWS:
            break
        total, largest = total + segment.rows, max(largest, segment.rows)
        if count >= _MERGE_COUNT and 2 * largest <= total:
            best = count
    return best


class Ledgers:
    """All the ledgers of one shard."""

    def __init__(self, store: Store, worker: str, shard: int) -> None:
        self._store, self._worker, self._shard = store, worker, str(shard)
        stored = find_manifests(store, worker, self._shard)
        self._ledgers = {name: Ledger(store, worker, manifest) for name, manifest in stored.items()}
        self._purging = False

    def get(self, scope: str, table: str) -> Ledger:
        if (scope, table) not in self._ledgers:
            blank = Manifest(id=f"{scope}/{table}/{self._shard}", group=self._shard, scope=scope, table=table)
            self._ledgers[scope, table] = Ledger(self._store, self._worker, blank)
        return self._ledgers[scope, table]

    def tables(self, scope: str) -> list[str]:
        return [table for each, table in self._ledgers if each == scope]

    def scopes(self, table: str) -> list[str]:
        return [scope for scope, name in self._ledgers if name == table]

    @property
    def changed(self) -> bool:
        return self._purging or any(ledger.changed for ledger in self._ledgers.values())

    def purge(self, scopes: Collection[str] = ()) -> None:
        """Erases removed rows, the replaced rows of `scopes`, and segments that a crashed worker staged."""
        for (scope, _), ledger in self._ledgers.items():
            if scope in scopes or ledger.manifest.tombstones:
                ledger.purge()
        self._purging = True

    def flush(self, version: int, changes: Changes) -> None:
        if self._purging:
            listed = {part.id for ledger in self._ledgers.values() for part in ledger.manifest.segments}
            stored = self._store.ids(f"{self._worker}.segments", self._shard)
            changes.delete(f"{self._worker}.segments", [i for i in stored if i not in listed])
            changes.erasing, self._purging = True, False
        for ledger in self._ledgers.values():
            if ledger.changed:
                ledger.flush(version, changes)
