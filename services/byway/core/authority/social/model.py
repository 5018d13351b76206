"""Each city's social score, warm-started when friendships or seeds change."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.rows import latest_rows, live
from byway.core.arrays.table import Keys, Rows
from byway.core.authority.social.network import HOME, Network, Snapshot
from byway.core.model import MAIN, CityModel, Results
from byway.geo.cities import City

FOLDS = 4
_WARM_TOLERANCE = 1e-4
# A held-out score is only evidence for the ensembles, which read its logarithm or its rank.
_FOLD_TOLERANCE = 0.05


@dataclass(frozen=True)
class Solution:
    """Scores by the network's rows, before normalising. Empty if the city has no seeds."""

    snapshot: Snapshot
    home: NDArray[np.float32]  # for the snapshot's homes: 1 here, 0 elsewhere, NaN unsure
    scores: NDArray[np.float32]
    # For each seed's row, their score from the other folds' seeds alone.
    held_out: dict[int, float]

    @cached_property
    def total(self) -> float:
        """Summed in order of size, which does not depend on the order of the rows."""
        return float(np.sort(self.scores[self.scores > 0]).sum(dtype=np.float64))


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
    from byway.core.authority.social.propagation import propagate

    graph, rows = snapshot.canonical
    fold = (snapshot.people[seeds] % np.uint64(FOLDS)).astype(np.int64)
    at = np.searchsorted(snapshot.people[rows], snapshot.people[seeds])
    bias = np.zeros((len(rows), FOLDS), order="F")
    bias[at, fold] = 1
    by_fold = propagate(graph, bias, tolerance=_FOLD_TOLERANCE)
    scores = np.zeros(len(snapshot.people), np.float32)
    scores[rows] = propagate(graph, bias.sum(1, keepdims=True), by_fold.sum(1, keepdims=True))[:, 0]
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
    from byway.core.authority.social.propagation import propagate

    bias, start = np.zeros((2, len(snapshot.people), 1))
    bias[seeds], start[: len(last.scores), 0] = 1, last.scores
    scores = propagate(snapshot.graph, bias, start, _WARM_TOLERANCE)[:, 0].astype(np.float32)
    return Solution(
        snapshot,
        home,
        scores,
        {seed: last.held_out.get(seed, float(start[seed, 0])) for seed in seeds.tolist()},
    )


class SocialModel(CityModel):
    def __init__(self, network: Network, city: City) -> None:
        self._city, self._network = city, network
        self._members = pl.DataFrame(schema={"key": pl.UInt64, "user_id": pl.String, "source": pl.String})
        self._generation = 0
        self._solution: Solution
        # While the solution that was last written stands, only those who joined since need rows.
        self._written: Solution | None = None
        self._joined: list[Keys] = []

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        members = live(latest_rows([self._members.with_columns(gone=pl.lit(False)), rows]))
        self._members = members.select(self._members.columns)
        self._joined.append(rows["key"].to_numpy())
        if rows["gone"].any():
            self._written = None

    def fit(self, lane: str) -> Callable[[], Any]:
        self._network.refresh()
        generation, work = self._network.generation, partial(solve, self._city, self._network.snapshot())
        return lambda: (generation, work())

    def install(self, lane: str, fitted: Any) -> None:
        self._generation, self._solution = fitted

    def needs_fit(self) -> bool:
        self._network.refresh()
        return self._generation != self._network.generation

    def score(self, results: Results) -> None:
        if self.needs_fit():
            self.install(MAIN, self.fit(MAIN)())
        if (snapshot := self._network.snapshot()) is not self._solution.snapshot:
            self._solution = follow(self._city, self._solution, snapshot)
        members, rows = self._members, self._network.people.find(self._members["key"].to_numpy())
        if self._written is not self._solution:
            results.write("social", members.with_columns(**_evidence(self._solution, rows)))
            results.write("friends", _friendships(snapshot, rows))
        elif self._joined:
            new = np.isin(members["key"].to_numpy(), np.concatenate(self._joined))
            results.update("social", members.filter(new).with_columns(**_evidence(self._solution, rows[new])))
            results.update(
                "friends", _friendships(snapshot, rows, snapshot.edges_of(rows[new & (rows >= 0)]))
            )
        self._written, self._joined = self._solution, []


def _evidence(solution: Solution, rows: Rows) -> dict[str, NDArray[Any]]:
    """The columns of the people at these rows of the network. Those at -1 are not in it."""
    known = rows >= 0

    def of_members(values: NDArray[Any]) -> NDArray[Any]:
        found = np.zeros(len(rows), values.dtype)
        found[known] = values[rows[known]]
        return found

    def looked_up(keys: Any, values: Any, absent: Any) -> NDArray[Any]:
        return (
            pl.Series(rows).replace_strict(keys, values, default=absent, return_dtype=pl.Float64).to_numpy()
        )

    social = held_out = np.full(len(rows), np.nan)
    if len(solution.scores):
        social = of_members(solution.scores).astype(np.float64)
        held_out = looked_up(list(solution.held_out), list(solution.held_out.values()), pl.Series(social))
        social, held_out = social / solution.total, held_out / solution.total
    in_degree, out_degree = map(of_members, solution.snapshot.degrees)
    home = looked_up(solution.snapshot.homes["row"], solution.home, np.nan)
    return {
        "social": social,
        "social_held_out": held_out,
        "in_degree": in_degree,
        "out_degree": out_degree,
        "home": home,
    }


def _friendships(snapshot: Snapshot, members: Rows, edges: Rows | None = None) -> pl.DataFrame:
    """The friendships among the members, out of these edges or of all."""
    member = np.zeros(len(snapshot.people), bool)
    member[members[members >= 0]] = True
    if edges is None:
        edges = np.flatnonzero(member[snapshot.listers]) if len(members) else members
    edges = edges[member[snapshot.listers[edges]] & member[snapshot.friends[edges]]]
    person, friend = (snapshot.people[ends[edges]] for ends in (snapshot.listers, snapshot.friends))
    return pl.DataFrame({"key": snapshot.edge_keys[edges], "person": person, "friend": friend})
