"""Reading ledgers: keyed tables kept in the store as runs of packed rows, which readers follow by version.

A ledger's manifest, in `<worker>.ledgers`, lists its segments, in `<worker>.segments`. Each row has a `key`,
`gone`, and the `version` of the commit that wrote it. The last row of a key counts.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from byway.core.arrays.parallel import in_parallel
from byway.core.arrays.rows import Delta, latest_rows, live, stands
from byway.engine.store.documents import Store, Stored
from byway.engine.store.encoding import decode
from byway.errors import NotReady, Unavailable

_READ_TRIES = 10
_BYTES_FOR_THREADS = 8 << 20
_SEGMENTS_A_PIECE = 8


class Superseded(Unavailable):
    """The version that was being read is no longer there. A newer one is."""

    def __init__(self) -> None:
        super().__init__("The tables kept changing while they were read. Try again.")


class Segment(BaseModel):
    id: str
    rows: int
    version: int  # of its last row


class Manifest(Stored):
    id: str
    group: str  # the shard's number
    scope: str  # whose table it is: a city's, a source's or, if empty, the shard's own
    table: str
    segments: list[Segment] = Field(default_factory=list)
    version: int = 0
    replaced_at: int = 0  # a follower from before this version must start again
    tombstones: int = 0
    sketch: bytes = b""  # counts the distinct keys


@dataclass(frozen=True)
class Packed:
    """A ledger's segments as they are stored, in a fraction of the memory that its rows take."""

    segments: list[bytes]

    def pieces(self) -> Iterator[pl.DataFrame]:
        """The live rows, some at a time."""
        if not self.segments:
            return
        standing = stands(pl.concat(_decoded(self.segments, ["key", "gone"])))
        for some in batched(self.segments, _SEGMENTS_A_PIECE, strict=False):
            rows = pl.concat(_decoded(some), how="diagonal_relaxed").drop("version")
            own, standing = np.split(standing, [rows.height])
            if own.any():
                yield rows.filter(own)


def find_manifests(store: Store, worker: str, shard: str, since: int = 0) -> dict[tuple[str, str], Manifest]:
    """By scope and table, those of a shard's ledgers that were written after its version `since`."""
    found = map(Manifest.model_validate, store.find(f"{worker}.ledgers", shard, since))
    return {(each.scope, each.table): each for each in found}


def read_version(
    store: Store, worker: str, manifest: Manifest, since: int = 0, columns: Sequence[str] = ()
) -> Delta:
    """The last row of each key that changed from version `since` to the manifest's. From 0, the live rows."""
    wanted = ["key", "gone", "version", *columns] if columns else None
    reset = 0 < since < manifest.replaced_at
    start = 0 if reset else since
    try:
        frames = read_segments(store, worker, [s for s in manifest.segments if s.version > start], wanted)
    except Superseded:
        frames = _from_merged(store, worker, manifest, start, wanted)
    rows = latest_rows(frames) if frames else None
    if rows is not None:
        rows = rows.filter(rows["version"] > start) if start else live(rows)
    return Delta(rows, reset, manifest.version)


def read_ledger(
    store: Store, worker: str, manifest: Manifest, since: int = 0, columns: Sequence[str] = ()
) -> Delta:
    """As `read_version`, but it goes on to a newer version if that one is superseded."""
    for _ in range(_READ_TRIES):
        with suppress(Superseded):
            return read_version(store, worker, manifest, since, columns)
        manifest = _newest(store, worker, manifest)
    raise Superseded


def read_segments(
    store: Store, worker: str, segments: Sequence[Segment], columns: Sequence[str] | None = None
) -> list[pl.DataFrame]:
    return _decoded(fetch_segments(store, worker, segments), columns)


def fetch_segments(store: Store, worker: str, segments: Sequence[Segment]) -> list[bytes]:
    ids = [segment.id for segment in segments]
    found = {doc["_id"]: doc["data"] for doc in store.get(f"{worker}.segments", ids)} if ids else {}
    if len(found) < len(ids):
        raise Superseded
    return [found[each] for each in ids]


def _decoded(segments: Sequence[bytes], columns: Sequence[str] | None = None) -> list[pl.DataFrame]:
    spread = in_parallel if sum(map(len, segments)) > _BYTES_FOR_THREADS else map
    return list(spread(partial(decode, columns=columns), segments))


def _from_merged(
    store: Store, worker: str, manifest: Manifest, start: int, columns: Sequence[str] | None
) -> list[pl.DataFrame]:
    """A version's rows after its segments were merged. They are still there, unless some were replaced."""
    newer = _newest(store, worker, manifest)
    lost = [segment for segment in manifest.segments if segment not in newer.segments]
    if not lost:
        raise NotReady(f"The table {manifest.id} of {worker} lacks a segment. Restore a backup.")
    if newer.replaced_at > manifest.version:
        raise Superseded
    merged = read_segments(store, worker, [s for s in newer.segments if s not in manifest.segments], columns)
    merged = [rows.filter(pl.col("version") <= manifest.version) for rows in merged]
    if sum(rows.height for rows in merged) < sum(segment.rows for segment in lost):
        raise Superseded
    kept = [segment for segment in manifest.segments if segment.version > start and segment not in lost]
    return read_segments(store, worker, kept, columns) + merged


def _newest(store: Store, worker: str, manifest: Manifest) -> Manifest:
    if not (found := store.get(f"{worker}.ledgers", [manifest.id])):
        raise Superseded
    return Manifest.model_validate(found[0])
