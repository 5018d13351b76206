"""How a gRPC handler reads its service's tables: wait as asked, then read through a cache kept by version."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import polars as pl

from byway.errors import NotFound
from byway.geo.cities import City, slug
from byway.runtime.call import Call
from byway.runtime.city_records import city_from_row
from byway.runtime.frames import latest_rows, live
from byway.runtime.keys import city_partition
from byway.runtime.ledger import Delta, read_ledger
from byway.runtime.node import Node
from byway.runtime.progress import Progress
from byway.runtime.settling import MAIN
from byway.runtime.store import Document
from byway.v1.common_pb2 import Freshness, Wait

Value = TypeVar("Value")
_CACHE_ENTRIES = 512
_NAMES_SHOWN = 8


@dataclass
class _Entry:
    version: Hashable = None
    value: Any = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Reader:
    def __init__(self, node: Node, worker: str) -> None:
        self.node, self.worker = node, worker
        self.progress = Progress(node, worker)
        self._cache: OrderedDict[Hashable, _Entry] = OrderedDict()
        self._lock = threading.Lock()

    def city(self, call: Call, name: str, wait: Wait, lane: str = MAIN) -> "View":
        """A tracked city, by id or any name, once it is as fresh as `wait` asks. Only `lane` settles."""
        target = self.progress.target(wait)

        def tracked(city: str) -> View | None:
            [head] = self.progress.wait(call, target, lane if wait.settled else None, city)
            if head.get("cities", {}).get(city, {}).get("tracked"):
                return View(self, head, city, self.progress.freshness([head], lane, city))
            return None

        if view := tracked(slug(name[:200])):
            return view
        entries = (
            entry for head in self.progress.wait(call, target) for entry in head.get("cities", {}).values()
        )
        names = [entry["name"] for entry in entries if entry["tracked"]]
        if (alias := known_as(name)) and (view := tracked(alias)):
            return view
        raise untracked(name, names)

    def shards(self, call: Call, wait: Wait) -> tuple[list[Document], Freshness]:
        """The heads of a worker that is sharded by person, once they are as fresh as `wait` asks."""
        heads = self.progress.wait(call, self.progress.target(wait))
        return heads, self.progress.freshness(heads)

    def follow(self, call: Call, view: "View") -> Iterator["View"]:
        """A newer view whenever the city's tables change, until the call ends. Versions may be skipped."""
        partition = city_partition(view.city_id, self.node.partitions)
        for [head] in self.progress.looks(math.inf, lambda: self.progress.heads(partition)):
            if not call.active():
                return
            if not head["cities"][view.city_id]["tracked"]:
                raise NotFound(f"{view.city.name} is no longer tracked. Add it with `byway cities add`.")
            newer = View(self, head, view.city_id, self.progress.freshness([head], MAIN, view.city_id))
            if newer.manifests != view.manifests:
                yield (view := newer)
                time.sleep(0.1)

    def manifests(self, head: Document) -> dict[tuple[str, str], Document]:
        """The manifests of a shard's ledgers by city and table, at least as new as `head`."""

        def read(
            older: tuple[int, dict[tuple[str, str], Document]] | None,
        ) -> tuple[int, dict[tuple[str, str], Document]]:
            since, known = older if older and head["born"] <= older[0] else (0, {})
            found = (
                self.node.store.find(f"{self.worker}.ledgers", head["_id"], since)
                if head["changed"] > since
                else []
            )
            return max(since, head["changed"]), known | {
                (each["city"], each["table"]): each for each in found
            }

        return self.cached(("manifests", head["_id"]), head["changed"], read)[1]

    def table(self, manifest: Document | None, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """The live rows of a ledger, or None if it has none. Only its changes are fetched."""
        if manifest is None:
            return None

        def read(older: Delta | None) -> Delta:
            if older and older.version >= manifest["version"]:
                return older
            delta = read_ledger(
                self.node.store, self.worker, manifest, older.version if older else 0, columns
            )
            held = older.rows if older and not delta.reset else None
            frames = [rows for rows in (held, delta.rows) if rows is not None]
            return delta._replace(rows=live(latest_rows(frames)).rechunk() if frames else None)

        rows = self.cached((manifest["_id"], *columns), manifest["version"], read).rows
        return None if rows is None or rows.is_empty() else rows

    def cached(self, key: Hashable, version: Hashable, build: Callable[[Any], Value]) -> Value:
        """The value for `key` at `version`. `build` gets the value of the version before, or None."""
        with self._lock:
            entry = self._cache.setdefault(key, _Entry())
            self._cache.move_to_end(key)
            if len(self._cache) > _CACHE_ENTRIES:
                self._cache.popitem(last=False)
        with entry.lock:
            if entry.version != version:
                entry.value, entry.version = build(entry.value), version
            return entry.value


@dataclass
class View:
    """One city's tables at one moment."""

    reader: Reader
    head: Document
    city_id: str
    freshness: Freshness

    @cached_property
    def manifests(self) -> dict[str, Document]:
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
        """A table's live rows in no order, with `key`, `gone` and `version`; None if it has none."""
        return self.reader.table(self.manifests.get(name), columns)

    def changes(self, name: str, since: int, columns: Sequence[str] = ()) -> Delta:
        """A table's rows that changed after the `version` of an earlier delta, or from 0 all. Not cached."""
        manifest = self.manifests.get(name)
        if manifest is None or manifest["version"] <= since:
            return Delta(None, False, since)
        return read_ledger(self.reader.node.store, self.reader.worker, manifest, since, columns)

    def cached(self, key: Hashable, tables: Sequence[str], build: Callable[[Any], Value]) -> Value:
        """A value that is rebuilt when one of `tables` has changed. `build` gets the last value, or None."""
        versions = tuple(self.manifests.get(table, {}).get("version", 0) for table in tables)
        return self.reader.cached((self.city_id, key), versions, build)


def known_as(name: str) -> str | None:
    """The id of the gazetteer's city that has this name."""
    from byway.geo.gazetteer import find_city

    city = find_city(name)
    return city.id if city else None


def untracked(name: str, tracked: Sequence[str]) -> NotFound:
    if not tracked:
        return NotFound("No city is tracked yet. Import photos first, with `byway import FILE`.")
    shown = ", ".join(sorted(tracked)[:_NAMES_SHOWN]) + (", …" if len(tracked) > _NAMES_SHOWN else "")
    return NotFound(
        f"No city {name[:100]!r} is tracked. Ask about {shown}, or add it with `byway cities add`."
    )
