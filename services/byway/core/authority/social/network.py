"""The whole friendship graph and the stated homes, which all cities share."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.rows import live
from byway.core.arrays.table import Keys, Rows, Table, order_of

if TYPE_CHECKING:
    from byway.core.authority.social.propagation import Graph

HOME = ("lat", "lon", "radius_m")
_EDGES = pl.Schema({"key": pl.UInt64, "lister": pl.Int32, "friend": pl.Int32})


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
    def graph(self) -> Graph:
        from byway.core.authority.social.propagation import build

        return build(self.listers, self.friends, len(self.people))

    @cached_property
    def canonical(self) -> tuple[Graph, Rows]:
        """The graph in an order that depends on its contents alone, and the row of each of its people."""
        from byway.core.authority.social.propagation import build

        present = np.add(*self.degrees) > 0
        present[self.homes["row"].to_numpy()] = True
        rows = np.flatnonzero(present)
        rows = rows[order_of(self.people[rows])]
        number = np.zeros(len(self.people), np.uint64)
        number[rows] = np.arange(len(rows))
        pairs = np.sort(number[self.listers] << np.uint64(32) | number[self.friends])
        return build(pairs >> np.uint64(32), pairs.astype(np.uint32), len(rows)), rows


class Network:
    """A person keeps their row until `generation` changes."""

    def __init__(self) -> None:
        self.generation = 0
        self.clear()

    def clear(self) -> None:
        self.generation += 1
        self.people = Table(dict.fromkeys(HOME, np.float64))
        self._edges = _EDGES.to_frame()
        self._snapshot: Snapshot | None = None

    def refresh(self) -> None:
        """Takes in changes that were made elsewhere, if the network follows any."""

    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            people = self.people
            housed = np.flatnonzero(~np.isnan(people["lat"]))
            homes = pl.DataFrame({"row": housed, **{name: people[name][housed] for name in HOME}})
            self._edges = self._edges.rechunk()
            keys, listers, friends = (column.to_numpy() for column in self._edges)
            self._snapshot = Snapshot(people["key"].copy(), keys, listers, friends, homes)
        return self._snapshot

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        """Takes changed "friendships", or "users" from `with_homes`."""
        self._snapshot = None
        if table == "users":
            self.people.upsert(rows)
            return
        kept, added = self._edges, live(rows)
        if kept.height:
            kept = kept.filter(~pl.col("key").is_in(rows["key"].implode()))
        lister, friend = (self.people.add(added[name].to_numpy()) for name in ("person", "friend"))
        self._edges = kept.vstack(added.select("key", lister=lister, friend=friend).cast(_EDGES))


def with_homes(users: pl.DataFrame) -> pl.DataFrame:
    """Profiles with the columns of `HOME` in place of their `location`."""
    from byway.geo.homes import locate

    homes = [(text, *home) for text in users["location"].drop_nulls().unique() if (home := locate(text))]
    places = pl.DataFrame(homes, {"location": pl.String} | dict.fromkeys(HOME, pl.Float64), orient="row")
    return users.join(places, on="location", how="left").drop("location")
