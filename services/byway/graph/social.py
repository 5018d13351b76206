"""The social score: biased authority propagation (Zhuang et al. 2017, Algorithm 1).

The score is the fixed point of F = 0.85 N F + 0.15 d. Where the paper recomputes everyone in each round,
a round here passes on only the authority that a person has received and not yet passed on, their
*residual*. The fixed point is the same, and a small change to the graph disturbs few people.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from byway.errors import InvalidInput

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Indices = NDArray[np.uint32]

DECAY = 0.85
MAX_ROUNDS = 1000
# As a share of the bias. Without it, the score of someone cut off from every seed would shrink for ever.
_NEGLIGIBLE = 1e-20


@dataclass(frozen=True)
class Graph:
    """Who lists whom: person `i` lists `friends[starts[i]:starts[i + 1]]`."""

    starts: Indices
    friends: Indices
    in_degree: NDArray[np.int32]
    out_degree: NDArray[np.int32]


def build(sources: Integers, targets: Integers, size: int) -> Graph:
    """Index distinct edges, in any order, among `size` people. A source lists its target. Costs O(edges)."""
    if len(sources) != len(targets) or any(
        len(ends) and not 0 <= ends.min() <= ends.max() < size for ends in (sources, targets)
    ):
        raise InvalidInput(f"A friendship lacks an end among the {size} people. Number them from 0.")
    starts, friends = np.zeros(size + 1, np.uint32), np.empty(len(sources), np.uint32)
    in_degree = np.zeros(size, np.int32)
    _index(sources.astype(np.uint32), targets.astype(np.uint32), starts, friends, in_degree)
    return Graph(starts, friends, in_degree, np.diff(starts).astype(np.int32))


def propagate(graph: Graph, bias: Floats, start: Floats | None = None, tolerance: float = 1e-6) -> Floats:
    """The scores (size, k) for each column of the non-negative `bias` (size, k).

    People who list no one leak authority and nothing is normalised, so scores are linear in the bias.
    Normalised, a column is within `tolerance` of the fixed point in L1. The stopping rule is relative to
    each person's own score, so small scores are accurate too. `start`, the answer to a similar question,
    saves rounds. A round costs O(size + edges) at most.
    """
    size = len(graph.out_degree)
    if bias.ndim != 2 or len(bias) != size or (start is not None and start.shape != bias.shape):
        raise InvalidInput(f"The bias and the start must both have shape ({size}, k). Give a row a person.")
    scores = np.zeros(bias.shape[::-1])
    # Residuals of at most this share of each score leave an L1 error of tolerance / 2, which normalising
    # can at most double.
    slack = tolerance * (1 - DECAY) / 2
    for column, score in enumerate(scores):
        residual = (1 - DECAY) * np.asarray(bias[:, column], np.float64)
        seeds = np.flatnonzero(residual > 0)
        if not len(seeds):
            continue
        supply = residual[seeds]
        if start is not None:
            score[:] = start[:, column]
            _deduct(graph.starts, graph.friends, score, residual)
        _converge(graph, score, residual, seeds, supply, slack)
    return np.maximum(scores, 0, out=scores).T


def _converge(
    graph: Graph, score: Floats, residual: Floats, seeds: Integers, supply: Floats, slack: float
) -> None:
    """Run rounds until no residual is worth passing on.

    The slowest error to fade is in the total. So after each round the seeds' supply is rescaled to make the
    residuals sum to zero, and linearity undoes that scale at the end.
    """
    total, scale = supply.sum(), 1.0
    for _ in range(MAX_ROUNDS):
        if not _pass_on(graph.starts, graph.friends, score, residual, slack, _NEGLIGIBLE * total * scale):
            break
        # The scale stays positive even when a start is far from the answer.
        excess = min(residual.sum() / total, scale / 2)
        residual[seeds] -= excess * supply
        scale -= excess
    score /= scale


@njit(cache=True, nogil=True)
def _index(
    sources: Indices, targets: Indices, starts: Indices, friends: Indices, in_degree: NDArray[np.int32]
) -> None:
    for edge in range(len(sources)):
        starts[sources[edge]] += 1
        in_degree[targets[edge]] += 1
    for person in range(1, len(starts)):
        starts[person] += starts[person - 1]
    for edge in range(len(sources)):
        starts[sources[edge]] -= 1
        friends[starts[sources[edge]]] = targets[edge]


@njit(cache=True, nogil=True, error_model="numpy")
def _deduct(starts: Indices, friends: Indices, score: Floats, residual: Floats) -> None:
    """Take out of the residuals what the standing scores already account for."""
    for person in range(len(score)):
        residual[person] -= score[person]
        share = DECAY * score[person] / (starts[person + 1] - starts[person])
        for edge in range(starts[person], starts[person + 1]):
            residual[friends[edge]] += share


@njit(cache=True, nogil=True, error_model="numpy")
def _pass_on(
    starts: Indices, friends: Indices, score: Floats, residual: Floats, slack: float, floor: float
) -> bool:
    """One Gauss-Seidel round. Returns whether any score moved."""
    moved = False
    for person in range(len(score)):
        received = residual[person]
        if abs(received) > slack * abs(score[person]) + floor:
            moved = True
            score[person] += received
            residual[person] = 0
            share = DECAY * received / (starts[person + 1] - starts[person])
            for edge in range(starts[person], starts[person + 1]):
                residual[friends[edge]] += share
    return moved
