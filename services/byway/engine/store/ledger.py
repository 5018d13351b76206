"""Writing ledgers. `manifests` has their stored form, and reads them."""

import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.keys import count_of, sketched
from byway.core.arrays.rows import latest_rows, live, selected, stands
from byway.engine.store.documents import Changes, Store
from byway.engine.store.encoding import encode_pieces
from byway.engine.store.manifests import (
    Manifest,
    Packed,
    Segment,
    fetch_segments,
    find_manifests,
    read_ledger,
    read_segments,
)

_SEGMENT_BYTES = 4 << 20
# A commit carries at most this much; larger segments are staged first.
_INLINE_BYTES = 1 << 20
# This many small segments in a row are merged, so a steady trickle costs O(log n) writes a row.
_MERGE_COUNT = 12
_MERGE_BELOW_ROWS = 16_384
_MIN_WASTE = 20_000
# All segments are merged once most of their rows have been replaced.
_ROWS_A_KEY = 3
_NO_ROWS = pl.DataFrame(schema={"key": pl.UInt64, "gone": pl.Boolean})

Flags = NDArray[np.bool_]


class Ledger:
    """The writing side of one ledger. Nothing is stored until `flush` joins a commit."""

    def __init__(self, store: Store, worker: str, manifest: Manifest) -> None:
        self._store, self._worker = store, worker
        self.manifest = manifest
        self._pending: list[pl.DataFrame] = []
        self._replacing = False
        self._dropped: frozenset[str] = frozenset()  # segments that have left the manifest, but not the store

    @property
    def changed(self) -> bool:
        return bool(self._pending) or self._replacing

    @property
    def used(self) -> bool:
        """Whether it has or had rows, since it was last replaced."""
        return bool(self.manifest.sketch)

    def copy(self) -> Ledger:
        """As it is now. Another thread may read it, and may then find rows that were committed since."""
        other = Ledger(self._store, self._worker, self.manifest.model_copy())
        other._pending, other._replacing = list(self._pending), self._replacing
        other._dropped = self._dropped
        return other

    def append(self, rows: pl.DataFrame) -> None:
        """Adds or replaces rows."""
        if rows.is_empty():
            return
        if "gone" not in rows.columns:
            rows = rows.with_columns(gone=pl.lit(False))
        self.manifest.sketch = sketched(self.manifest.sketch, rows["key"].to_numpy())
        self.manifest.tombstones += int(rows["gone"].sum())
        self._pending.append(rows.drop("version") if "version" in rows.columns else rows)

    def replace(self, rows: pl.DataFrame | None) -> None:
        """Makes `rows` the whole table, and leaves no trace of the rest. Followers start again."""
        self._start_again([])
        if rows is not None:
            self.append(rows)

    def read(self, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows, unflushed ones included, or None if there are none."""
        frames = [selected(rows, ["key", "gone", *columns]) if columns else rows for rows in self._pending]
        stored = read_ledger(self._store, self._worker, self.manifest, columns=columns).rows
        if stored is not None:
            frames.insert(0, stored.drop("version"))
        rows = live(latest_rows(frames)) if frames else None
        return None if rows is None or rows.is_empty() else rows

    def packed(self) -> Packed:
        """The rows that have been committed."""
        return Packed(fetch_segments(self._store, self._worker, self.manifest.segments))

    def purge(self) -> None:
        """Erases what is left of removed and replaced rows."""
        self._keep_only(*self._scan())

    def erase(self, which: Callable[[pl.DataFrame], Flags], columns: Sequence[str]) -> pl.DataFrame | None:
        """Purges the live rows that `which` picks by some `columns`, if any, and returns them."""
        rows, standing = self._scan(*columns)
        erased = np.zeros_like(standing)
        if standing.any():
            erased[standing] = which(rows.filter(standing))
        if not erased.any():
            return None
        rewritten, among = self._keep_only(rows, standing & ~erased)
        return rewritten.filter(erased[among])

    def _scan(self, *columns: str) -> tuple[pl.DataFrame, Flags]:
        """Some columns of every row that is stored or pending, in order, and whether each row stands."""
        wanted = ["key", "gone", *columns]
        stored = read_segments(self._store, self._worker, self.manifest.segments, wanted)
        frames = [selected(rows, wanted) for rows in (_NO_ROWS, *stored, *self._pending)]
        rows = pl.concat(frames, how="vertical_relaxed")
        return rows, stands(rows)

    def _keep_only(self, scanned: pl.DataFrame, kept: Flags) -> tuple[pl.DataFrame, Flags]:
        """Rewrites the segments that lose a row. Returns their rows, and where in `scanned` those are."""
        segments = self.manifest.segments
        *by_segment, pending = np.split(kept, np.cumsum([each.rows for each in segments], dtype=np.int64))
        losing = np.array([not each.all() for each in by_segment], bool)
        read = np.repeat([*losing, True], [*map(len, by_segment), len(pending)])
        stored = read_segments(self._store, self._worker, [*compress(segments, losing)])
        rows = pl.concat([_NO_ROWS, *stored, *self._pending], how="diagonal_relaxed")
        self._start_again([*compress(segments, ~losing)])
        self.manifest.sketch = sketched(b"", scanned["key"].to_numpy()[~read])
        self.append(rows.filter(kept[read]))
        return rows.drop("version", strict=False), read

    def _start_again(self, segments: list[Segment]) -> None:
        """Keeps only these segments, and nothing that is pending."""
        self._dropped |= {each.id for each in self.manifest.segments} - {each.id for each in segments}
        self._pending, self._replacing = [], True
        self.manifest.segments, self.manifest.sketch, self.manifest.tombstones = segments, b"", 0

    def flush(self, version: int, changes: Changes) -> None:
        stored_rows = sum(segment.rows for segment in self.manifest.segments)
        if self.manifest.tombstones > max(_MIN_WASTE, stored_rows // 2):
            self.purge()
        frames = [rows.with_columns(version=pl.lit(version, pl.Int64)) for rows in self._pending]
        segments = self.manifest.segments
        if self._replacing:
            self.manifest.replaced_at, keep = version, len(segments)
        elif stored_rows > _MIN_WASTE + _ROWS_A_KEY * count_of(self.manifest.sketch):
            keep = 0
        else:
            keep = len(segments) - _small_tail(segments)
        merged = segments[keep:]
        frames = [*read_segments(self._store, self._worker, merged), *frames]
        written = self._write(latest_rows(frames), changes) if frames else []
        self.manifest.version, self.manifest.segments = version, segments[:keep] + written
        changes.delete(f"{self._worker}.segments", [*self._dropped, *(segment.id for segment in merged)])
        changes.put(f"{self._worker}.ledgers", [self.manifest.document()])
        self._pending, self._replacing, self._dropped = [], False, frozenset()

    def _write(self, rows: pl.DataFrame, changes: Changes) -> list[Segment]:
        collection, segments = f"{self._worker}.segments", []
        for piece, data in encode_pieces(rows, _SEGMENT_BYTES):
            document = {"_id": (name := uuid.uuid4().hex), "group": self.manifest.group, "data": data}
            if len(data) + sum(len(doc["data"]) for doc in changes.puts.get(collection, ())) > _INLINE_BYTES:
                self._store.stage(collection, [document])
                changes.staged.setdefault(collection, []).append(name)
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

    @contextmanager
    def all_or_nothing(self, scope: str, tables: Collection[str]) -> Iterator[None]:
        """Takes back what was written to these ledgers, if the block fails."""
        before = {
            key: self._ledgers[key].copy() for table in tables if (key := (scope, table)) in self._ledgers
        }
        try:
            yield
        except BaseException:
            for table in tables:
                self._ledgers.pop((scope, table), None)
            self._ledgers |= before
            raise

    def purge(self, but: Collection[str] = ()) -> None:
        """Erases removed rows, but in some scopes, and the segments that a crashed worker staged."""
        for (scope, _), ledger in self._ledgers.items():
            if ledger.manifest.tombstones and scope not in but:
                ledger.purge()
        self._purging = True

    def purge_scope(self, scope: str) -> None:
        """The same in one scope, whose replaced rows go too."""
        for table in self.tables(scope):
            self._ledgers[scope, table].purge()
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
