"""The whole friendship graph, held once in a process and shared by its cities."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.graph.edges import HOME
from byway.runtime.feed import shard_changes
from byway.runtime.node import Node
from byway.runtime.progress import Progress
from byway.runtime.table import Keys, Rows, Table

if TYPE_CHECKING:
    from byway.graph.social import Graph

_TABLES = {"friendships": ("person", "friend"), "users": HOME}


@dataclass(frozen=True)
class Snapshot:
    """The network at one moment, which any thread may read. People are rows of `people`."""

    people: Keys
    edge_keys: Keys
    listers: NDArray[np.int32]
    friends: NDArray[np.int32]
    homes: pl.DataFrame  # `row` and the columns of `HOME`

    @cached_property
    def degrees(self) -> tuple[Rows, Rows]:
        """In and out."""
        return np.bincount(self.friends, minlength=len(self.people)), np.bincount(
            self.listers, minlength=len(self.people)
        )

    def edges_of(self, people: Rows) -> Rows:
        """The edges that have one of these people at either end."""
        return np.union1d(*(by_end[people].data for by_end in self._edge_numbers)).astype(np.int64)

    @cached_property
    def _edge_numbers(self) -> tuple[Any, Any]:
        from scipy.sparse import csr_array

        numbers, shape = np.arange(len(self.listers), dtype=np.int32), (len(self.people),) * 2
        by_lister = csr_array((numbers, (self.listers, self.friends)), shape)
        return by_lister, by_lister.T.tocsr()

    @cached_property
    def graph(self) -> "Graph":
        from byway.graph.social import build

        return build(self.listers, self.friends, len(self.people))

    @cached_property
    def canonical(self) -> tuple["Graph", Rows]:
        """The graph in an order that depends on its contents alone, and the row of each of its people."""
        from byway.graph.social import build

        present = np.add(*self.degrees) > 0
        present[self.homes["row"].to_numpy()] = True
        rows = np.flatnonzero(present)
        rows = rows[np.argsort(self.people[rows])]
        number = np.zeros(len(self.people), np.uint64)
        number[rows] = np.arange(len(rows))
        pairs = np.sort(number[self.listers] << np.uint64(32) | number[self.friends])
        return build(pairs >> np.uint64(32), pairs.astype(np.uint32), len(rows)), rows


class Network:
    """A person keeps their row until `generation` changes."""

    def __init__(self, node: Node) -> None:
        self.progress = Progress(node, "graph_edges")
        self.generation = 0
        self._clear()

    def _clear(self) -> None:
        self.generation += 1
        self.people = Table(dict.fromkeys(HOME, np.float64))
        self._edges = Table({"lister": np.int32, "friend": np.int32})
        self._versions: dict[str, int] = {}
        self._snapshot: Snapshot | None = None

    def refresh(self) -> None:
        """Reads what has changed in the store."""
        for head in self.progress.heads():
            since = self._versions.get(head["_id"], 0)
            for _, table, delta in shard_changes(self.progress, head, [""], _TABLES, since):
                if delta.reset and since:
                    self._clear()
                    return self.refresh()
                if delta.rows is not None:
                    self._apply(table, delta.rows)
            self._versions[head["_id"]] = head["version"]
        return None

    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            edges, people = self._edges, self.people
            live = edges["live"]
            housed = np.flatnonzero(~np.isnan(people["lat"]))
            homes = pl.DataFrame({"row": housed, **{name: people[name][housed] for name in HOME}})
            self._snapshot = Snapshot(
                people["key"].copy(), edges["key"][live], edges["lister"][live], edges["friend"][live], homes
            )
        return self._snapshot

    def _apply(self, table: str, rows: pl.DataFrame) -> None:
        self._snapshot = None
        if table == "users":
            self.people.upsert(rows)
            return
        ends = np.concatenate([rows[name].fill_null(0).to_numpy() for name in ("person", "friend")])
        lister, friend = self.people.add(ends).reshape(2, -1)
        self._edges.upsert(rows.select("key", "gone", lister=lister, friend=friend))
