"""Graph's worker: each city's social score, warm-started when friendships or seeds change."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.geo.cities import City
from byway.graph.edges import HOME
from byway.graph.network import Network, Snapshot
from byway.runtime.city_model import CityModel, CityWorkerSpec
from byway.runtime.city_shard import CityShard
from byway.runtime.feed import PATIENCE_S
from byway.runtime.frames import latest_rows, live
from byway.runtime.frontier import Frontier, earliest
from byway.runtime.node import Node
from byway.runtime.progress import applied
from byway.runtime.results import Output, Results
from byway.runtime.settling import MAIN

FOLDS = 4
_WARM_TOLERANCE = 1e-4


class Solution(NamedTuple):
    """Scores by the network's rows, before normalising. Empty if the city has no seeds."""

    snapshot: Snapshot
    home: NDArray[np.float32]  # for the snapshot's homes: 1 here, 0 elsewhere, NaN unsure
    scores: NDArray[np.float32]
    # For each seed's row, their score from the other folds' seeds alone.
    held_out: dict[int, float]


def _seeds(city: City, snapshot: Snapshot) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    if snapshot.homes.is_empty():
        return np.zeros(0, np.float32), np.zeros(0, np.int64)
    from byway.geo.homes import lives_in

    home = lives_in(city, *(snapshot.homes[name].to_numpy() for name in HOME)).astype(np.float32)
    return home, snapshot.homes["row"].to_numpy()[home == 1]


def solve(city: City, snapshot: Snapshot) -> Solution:
    """From scratch, and the same whatever order the records came in."""
    home, seeds = _seeds(city, snapshot)
    if not len(seeds):
        return Solution(snapshot, home, np.zeros(0, np.float32), {})
    from byway.graph.social import propagate

    graph, rows = snapshot.canonical
    fold = (snapshot.people[seeds] % np.uint64(FOLDS)).astype(np.int64)
    at = np.searchsorted(snapshot.people[rows], snapshot.people[seeds])
    bias = np.zeros((len(rows), FOLDS))
    bias[at, fold] = 1
    by_fold = propagate(graph, bias)
    scores = np.zeros(len(snapshot.people), np.float32)
    scores[rows] = by_fold.sum(axis=1)
    others = len(seeds) - np.bincount(fold, minlength=FOLDS)[fold]
    from_others = (by_fold[at] * (bias[at] == 0)).sum(axis=1) * len(seeds) / np.maximum(others, 1)
    return Solution(
        snapshot,
        home,
        scores,
        dict(zip(seeds.tolist(), from_others.astype(np.float32).tolist(), strict=True)),
    )


def follow(city: City, last: Solution, snapshot: Snapshot) -> Solution:
    """From the last solution. A new seed's held-out score is the one that they had before."""
    home, seeds = _seeds(city, snapshot)
    if not len(seeds):
        return Solution(snapshot, home, np.zeros(0, np.float32), {})
    from byway.graph.social import propagate

    bias, start = np.zeros((2, len(snapshot.people), 1))
    bias[seeds], start[: len(last.scores), 0] = 1, last.scores
    scores = propagate(snapshot.graph, bias, start, _WARM_TOLERANCE)[:, 0].astype(np.float32)
    return Solution(
        snapshot, home, scores, {seed: last.held_out.get(seed, start[seed, 0]) for seed in seeds.tolist()}
    )


class SocialModel(CityModel):
    def __init__(self, node: Node, city: City) -> None:
        self._city, self._network = city, _network_of(node)
        self._members = pl.DataFrame(schema={"key": pl.UInt64, "user_id": pl.String, "source": pl.String})
        self._generation = 0
        self._solution: Solution

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        members = live(latest_rows([self._members.with_columns(gone=pl.lit(False)), rows]))
        self._members = members.select(self._members.columns)

    def fit(self, lane: str) -> Callable[[], Any]:
        self._network.refresh()
        generation, work = self._network.generation, partial(solve, self._city, self._network.snapshot())
        return lambda: (generation, work())

    def install(self, lane: str, fitted: Any) -> None:
        self._generation, self._solution = fitted

    def score(self, results: Results) -> None:
        self._network.refresh()
        snapshot = self._network.snapshot()
        if self._generation != self._network.generation:
            self.install(MAIN, self.fit(MAIN)())
        elif snapshot is not self._solution.snapshot:
            self._solution = follow(self._city, self._solution, snapshot)
        snapshot, home, scores, held_out = self._solution
        rows = self._network.people.find(self._members["key"].to_numpy())
        known = rows >= 0

        def of_members(values: NDArray[Any], absent: float = 0) -> NDArray[Any]:
            found = np.full(len(rows), absent, values.dtype)
            found[known] = values[rows[known]]
            return found

        homes, member = np.full(len(snapshot.people), np.nan), np.zeros(len(snapshot.people), bool)
        homes[snapshot.homes["row"].to_numpy()], member[rows[known]] = home, True
        social = without_own = np.full(len(rows), np.nan)
        if len(scores):
            # Summed in order of size, which does not depend on the order of the rows.
            total, others = np.sort(scores[scores > 0]).sum(dtype=np.float64), scores.copy()
            others[list(held_out)] = list(held_out.values())
            social, without_own = of_members(scores) / total, of_members(others) / total
        in_degree, out_degree = map(of_members, snapshot.degrees)
        results.write(
            "social",
            self._members.with_columns(
                social=social,
                social_held_out=without_own,
                in_degree=in_degree,
                out_degree=out_degree,
                home=of_members(homes, np.nan),
            ),
        )
        edges = np.flatnonzero(member[snapshot.listers])
        edges = edges[member[snapshot.friends[edges]]]
        ends = {
            "person": snapshot.people[snapshot.listers[edges]],
            "friend": snapshot.people[snapshot.friends[edges]],
        }
        results.write("friends", pl.DataFrame({"key": snapshot.edge_keys[edges], **ends}))


def _network_of(node: Node) -> Network:
    return node.shared("network", lambda: Network(node))


class GraphShard(CityShard):
    def pull(self) -> Frontier:
        """Also notes changes to the network, which concern every city."""
        reached = super().pull()
        heads = _network_of(self.node).progress.reach(self.head["seen"], PATIENCE_S)
        if (versions := [head["changed"] for head in heads]) != self.head.get("network"):
            self.head["network"] = versions
            for city in self.tracked:
                self.touch(city)
        return earliest([reached, applied(heads)])


class _Spec(CityWorkerSpec):
    def open(self, node: Node, number: int) -> GraphShard:
        return GraphShard(node, self, number)


WORKER = _Spec(
    name="graph",
    model=SocialModel,
    facts={},
    upstream={"temporal": {"members": ("user_id", "source")}},
    outputs={"social": Output(relative=True), "friends": Output()},
    lanes={MAIN: ()},
)
