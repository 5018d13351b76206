"""How a service reads its workers' tables: wait as asked, then read through a cache kept by version."""

import math
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import polars as pl

from byway.core.arrays.cache import Cache
from byway.core.arrays.keys import city_partition
from byway.core.arrays.rows import Delta, latest_rows, live
from byway.core.model import MAIN, SLOW
from byway.engine.commit.facts import Tables
from byway.engine.commit.heads import Head
from byway.engine.node import Node
from byway.engine.reading.city_records import city_from_row
from byway.engine.reading.interface import Writes
from byway.engine.reading.progress import Progress
from byway.engine.scheduling.city_head import CityHead
from byway.engine.store.manifests import Manifest, Superseded, find_manifests, read_ledger, read_version
from byway.errors import NotReady
from byway.geo.cities import City, slug
from byway.geo.tracked import known_as, no_longer_tracked, untracked
from byway.rpc.call import Call
from byway.v1.common_pb2 import Freshness, Wait

Manifests = dict[tuple[str, str], Manifest]  # by scope and table


class Reader:
    """`Reading` of a worker's tables in the store. A read of a version that has gone raises `Superseded`."""

    def __init__(self, node: Node, worker: str, slow_methods: Collection[str] = ()) -> None:
        self.node, self.worker, self._slow_methods = node, worker, set(slow_methods)
        self.progress = Progress(node, worker)
        self.cache = Cache()  # a key that begins with a scope is dropped when that scope's rows are erased
        self._manifests = Cache()
        self._shards_read: set[str] = set()

    def city(self, call: Call, name: str, wait: Wait, methods: Collection[str] = ()) -> View:
        lane = SLOW if self._slow_methods.intersection(methods) else MAIN
        target = self.progress.target(wait)
        # A slow method has no score for anyone who came after its last fit.
        if_busy = self.progress.if_busy(wait, target) if lane == MAIN else None

        def tracked(city: str) -> View | None:
            while True:
                [head] = self.progress.wait(
                    call, target, lane if wait.settled else None, city, if_busy=if_busy
                )
                if not (isinstance(head, CityHead) and city in head.tracked):
                    return None
                with suppress(Superseded):
                    return self.view(call, head, city, lane)
                if time.monotonic() > call.deadline:
                    raise Superseded

        if view := tracked(slug(name[:200])):
            return view
        heads = self.progress.wait(call, target, in_cities=False)
        names = [
            head.cities[city].name for head in heads if isinstance(head, CityHead) for city in head.tracked
        ]
        if (alias := known_as(name)) and (view := tracked(alias)):
            return view
        raise untracked(name, names)

    def view(self, call: Call, head: CityHead, city: str, lane: str = MAIN) -> View:
        """The city as the commit of `head` left it."""
        at, manifests = self._of_one_commit(head, city)
        if at is not head:
            raise Superseded
        tables = {table: manifest for (_, table), manifest in manifests.items()}
        erased_at = max(each.replaced_at for each in tables.values())
        writes = Writes(city in head.busy, city in head.urgent, erased_at)
        freshness = self.progress.freshness([head], lane, city)
        view = View(self, call, city, head.cities[city].name, tables, freshness, writes)
        # Reading these first keeps a slow call from losing the same race at every try.
        for name, columns in list(call.missed):
            view.table(name, columns)
        return view

    def shards(self, call: Call, wait: Wait) -> tuple[list[Head], Freshness]:
        """The heads of a worker that is sharded by person, once they are as fresh as `wait` asks."""
        heads = self.progress.wait(call, self.progress.target(wait))
        return heads, self.progress.freshness(heads)

    def in_each_city(
        self, call: Call, wait: Wait, person: int, table: str, columns: Sequence[str]
    ) -> tuple[dict[str, pl.DataFrame | None], Freshness]:
        heads, freshness = self.shards(call, wait)
        manifests = self.manifests(heads[person % self.node.partitions]).values()
        return {each.scope: self.table(each, columns) for each in manifests if each.table == table}, freshness

    def manifests(self, head: Head) -> Manifests:
        """The manifests of a shard's ledgers as one commit left them: that of `head`, or a later one."""
        return self._of_one_commit(head)[1]

    def changes(self, manifest: Manifest | None, since: int, columns: Sequence[str]) -> Delta:
        """From version `since` to just the manifest's."""
        return self._delta(read_version, manifest, since, columns)

    def shard_changes(
        self, head: Head, scopes: Sequence[str], tables: Tables, since: int
    ) -> Iterator[tuple[str, str, Delta]]:
        """The changes of a shard's tables after its version `since`. With no such version, all are resets.

        Some may be newer than `head`. They come again next time, which does a follower no harm.
        """
        whole = not 0 < head.first_version <= since <= head.version
        manifests = self._at_least(head)
        for scope, table in product(scopes, tables):
            delta = self._delta(
                read_ledger, manifests.get((scope, table)), 0 if whole else since, tables[table]
            )
            yield scope, table, delta._replace(reset=delta.reset or whole)

    def table(self, manifest: Manifest | None, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows of a ledger at the manifest's version, or None. Only its changes are fetched."""
        if manifest is None:
            return None

        def read(older: Delta | None) -> Delta:
            if older and older.version >= manifest.version:
                return older
            delta = self.changes(manifest, older.version if older else 0, columns)
            held = older.rows if older and not delta.reset else None
            frames = [rows for rows in (held, delta.rows) if rows is not None]
            return delta._replace(rows=live(latest_rows(frames)).rechunk() if frames else None)

        cached = self.cache.get((manifest.scope, manifest.id, *columns), manifest.version, read)
        rows = (cached if cached.version == manifest.version else read(None)).rows
        return None if rows is None or rows.is_empty() else rows

    def tidy(self) -> None:
        """Frees what has been erased or removed since it was read, and what no call has read for long."""
        if self.cache.drop_idle(self.node.settings.idle_s):
            self.node.memory.note_freed()
        for shard in list(self._shards_read):
            self._at_least(self.progress.head(shard))

    def _delta(
        self, read: Callable[..., Delta], manifest: Manifest | None, since: int, columns: Sequence[str]
    ) -> Delta:
        if manifest is None or manifest.version <= since:
            return Delta(None, False, since)
        rows, reset, version = read(self.node.store, self.worker, manifest, since, columns)
        return Delta(None if rows is None else self.node.typed(manifest.table, rows), reset, version)

    def _of_one_commit(self, head: Head, scope: str | None = None) -> tuple[Head, Manifests]:
        """A head, this or a later one, and its commit's manifests: those of a `scope`, or all."""
        while True:
            manifests = {key: each for key, each in self._at_least(head).items() if scope in (None, key[0])}
            # A search that runs during a commit may see a part of it.
            if all(each.version <= head.ledgers_version for each in manifests.values()):
                return head, manifests
            if (newer := self.progress.head(head.id)).version == head.version:
                return head, manifests
            head = newer

    def _at_least(self, head: Head) -> Manifests:
        """Each of a shard's manifests, at least as new as `head`."""

        def read(older: tuple[int, Manifests] | None) -> tuple[int, Manifests]:
            since, known = older if older and 0 < head.first_version <= older[0] else (0, {})
            if head.ledgers_version <= since:
                return since, known
            found = find_manifests(self.node.store, self.worker, head.id, since)
            erased = {each.scope for each in found.values() if each.replaced_at > since}
            if erased and self.cache.drop(lambda key: key[0] in erased):
                self.node.memory.note_freed()
            return head.ledgers_version, known | found

        self._shards_read.add(head.id)
        return self._manifests.get(head.id, head.ledgers_version, read)[1]


@dataclass
class View:
    """`CityView` in the store. All its tables are of one commit."""

    reader: Reader
    call: Call
    city_id: str
    city_name: str
    manifests: dict[str, Manifest]
    freshness: Freshness
    writes: Writes
    _tables: dict[tuple[str, ...], pl.DataFrame | None] = field(default_factory=dict)
    # The cache holds one version of each value, and a newer view may replace it while this one is in use.
    _values: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def city(self) -> City:
        def read(_: object) -> City:
            rows = self.table("city")
            assert rows is not None
            return city_from_row(rows.row(0, named=True))

        return self.cached("city", ["city"], read)

    @property
    def stamp(self) -> int:
        return max(each.version for each in self.manifests.values())

    def table(self, name: str, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        if (key := (name, *columns)) not in self._tables:
            try:
                self._tables[key] = self.reader.table(self.manifests.get(name), columns)
            except Superseded:
                self.call.missed.add((name, tuple(columns)))
                raise
        return self._tables[key]

    def follow(self, call: Call) -> Iterator[View]:
        city, progress, seen = self.city_id, self.reader.progress, self.manifests
        # The caller may hold this view for as long as it follows.
        self._tables.clear()
        self._values.clear()
        for [head] in progress.looks(math.inf, city_partition(city, self.reader.node.partitions)):
            if not call.active():
                return
            if not (isinstance(head, CityHead) and city in head.tracked):
                raise no_longer_tracked(self.city_name)
            if city in progress.unreadable([head]):
                if failure := head.failure_of(city):
                    raise NotReady(failure.problem)
                continue
            try:
                newer = self.reader.view(call, head, city)
            except Superseded:
                continue
            if newer.manifests != seen:
                seen = newer.manifests
                yield newer
                time.sleep(0.1)

    def version(self, name: str) -> int:
        return self.manifests[name].version if name in self.manifests else 0

    def changes(self, name: str, since: int, columns: Sequence[str] = ()) -> Delta:
        if since > self.version(name):
            raise Superseded
        return self.reader.changes(self.manifests.get(name), since, columns)

    def cached[Value](self, key: Hashable, tables: Sequence[str], build: Callable[[Any], Value]) -> Value:
        if (value := self._values.get(key)) is None:
            versions = tuple(map(self.version, tables))
            value = self._values[key] = self.reader.cache.get((self.city_id, key), versions, build)
        return value
