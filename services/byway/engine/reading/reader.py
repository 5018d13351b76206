"""How a service reads its workers' tables: wait as asked, then read through a cache kept by version."""

import math
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, TypeVar

import polars as pl

from byway.core.arrays.cache import Cache
from byway.core.arrays.keys import city_partition
from byway.core.arrays.rows import Delta, latest_rows, live
from byway.core.model import MAIN, SLOW
from byway.engine.commit.facts import Tables
from byway.engine.commit.heads import Head
from byway.engine.node import Node
from byway.engine.reading.city_records import city_from_row
from byway.engine.reading.progress import Progress
from byway.engine.scheduling.city_head import CityHead
from byway.engine.store.ledger import Manifest, find_manifests, read_ledger
from byway.geo.cities import City, slug
from byway.geo.tracked import known_as, no_longer_tracked, untracked
from byway.rpc.call import Call
from byway.v1.common_pb2 import Freshness, Wait

Value = TypeVar("Value")
Manifests = dict[tuple[str, str], Manifest]  # by scope and table


class Reader:
    """`Reading` of a worker's tables in the store."""

    def __init__(self, node: Node, worker: str, slow_methods: Collection[str] = ()) -> None:
        self.node, self.worker, self._slow_methods = node, worker, set(slow_methods)
        self.progress = Progress(node, worker)
        self.cache = Cache()

    def city(self, call: Call, name: str, wait: Wait, methods: Collection[str] = ()) -> "View":
        lane = SLOW if self._slow_methods.intersection(methods) else MAIN
        target = self.progress.target(wait)

        def tracked(city: str) -> View | None:
            [head] = self.progress.wait(call, target, lane if wait.settled else None, city)
            if isinstance(head, CityHead) and city in head.tracked:
                return View(self, head, city, self.progress.freshness([head], lane, city))
            return None

        if view := tracked(slug(name[:200])):
            return view
        heads = (head for head in self.progress.wait(call, target) if isinstance(head, CityHead))
        names = [head.cities[city].name for head in heads for city in head.tracked]
        if (alias := known_as(name)) and (view := tracked(alias)):
            return view
        raise untracked(name, names)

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
        """The manifests of a shard's ledgers, at least as new as `head`."""

        def read(older: tuple[int, Manifests] | None) -> tuple[int, Manifests]:
            since, known = older if older and 0 < head.first_version <= older[0] else (0, {})
            if head.ledgers_version <= since:
                return since, known
            return head.ledgers_version, known | find_manifests(self.node.store, self.worker, head.id, since)

        return self.cache.get(("manifests", head.id), head.ledgers_version, read)[1]

    def changes(self, manifest: Manifest | None, since: int, columns: Sequence[str]) -> Delta:
        if manifest is None or manifest.version <= since:
            return Delta(None, False, since)
        rows, reset, version = read_ledger(self.node.store, self.worker, manifest, since, columns)
        return Delta(None if rows is None else self.node.typed(manifest.table, rows), reset, version)

    def shard_changes(
        self, head: Head, scopes: Sequence[str], tables: Tables, since: int
    ) -> Iterator[tuple[str, str, Delta]]:
        """The changes of a shard's tables after its version `since`. With no such version, all are resets."""
        whole = not 0 < head.first_version <= since <= head.version
        manifests = self.manifests(head)
        for scope, table in product(scopes, tables):
            delta = self.changes(manifests.get((scope, table)), 0 if whole else since, tables[table])
            yield scope, table, delta._replace(reset=delta.reset or whole)

    def table(self, manifest: Manifest | None, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows of a ledger, or None if it has none. Only its changes are fetched."""
        if manifest is None:
            return None

        def read(older: Delta | None) -> Delta:
            if older and older.version >= manifest.version:
                return older
            delta = self.changes(manifest, older.version if older else 0, columns)
            held = older.rows if older and not delta.reset else None
            frames = [rows for rows in (held, delta.rows) if rows is not None]
            return delta._replace(rows=live(latest_rows(frames)).rechunk() if frames else None)

        rows = self.cache.get((manifest.id, *columns), manifest.version, read).rows
        return None if rows is None or rows.is_empty() else rows


@dataclass
class View:
    """`CityView` in the store."""

    reader: Reader
    head: Head
    city_id: str
    freshness: Freshness

    @cached_property
    def manifests(self) -> dict[str, Manifest]:
        every = self.reader.manifests(self.head)
        return {table: manifest for (city, table), manifest in every.items() if city == self.city_id}

    @property
    def city(self) -> City:
        def read(_: object) -> City:
            rows = self.table("city")
            assert rows is not None
            return city_from_row(rows.row(0, named=True))

        return self.cached("city", ["city"], read)

    def table(self, name: str, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        return self.reader.table(self.manifests.get(name), columns)

    def follow(self, call: Call) -> Iterator["View"]:
        view, progress = self, self.reader.progress
        partition = city_partition(self.city_id, self.reader.node.partitions)
        for [head] in progress.looks(math.inf, partition):
            if not call.active():
                return
            if not (isinstance(head, CityHead) and self.city_id in head.tracked):
                raise no_longer_tracked(view.city.name)
            newer = View(self.reader, head, self.city_id, progress.freshness([head], MAIN, self.city_id))
            if not progress.outdated([head], [self.city_id]) and newer.manifests != view.manifests:
                yield (view := newer)
                time.sleep(0.1)

    def version(self, name: str) -> int:
        return self.manifests[name].version if name in self.manifests else 0

    def changes(self, name: str, since: int, columns: Sequence[str] = ()) -> Delta:
        return self.reader.changes(self.manifests.get(name), since, columns)

    def cached(self, key: Hashable, tables: Sequence[str], build: Callable[[Any], Value]) -> Value:
        return self.reader.cache.get((self.city_id, key), tuple(map(self.version, tables)), build)
