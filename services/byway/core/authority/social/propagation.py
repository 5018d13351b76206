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

from byway.core.arrays.parallel import in_parallel
from byway.errors import InvalidInput

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Indices = NDArray[np.uint32]
Positions = NDArray[np.uint8]
Degrees = NDArray[np.int32]

DECAY = 0.85
MAX_ROUNDS = 1000
# As a share of the bias. Without it, the score of someone cut off from every seed would shrink for ever.
_NEGLIGIBLE = 1e-20
# People pass on their residuals a block at a time. One long loop over a block's edges is much faster than
# a loop for each person, whose length the processor cannot predict.
_BLOCK = 64


@dataclass(frozen=True)
class Graph:
    """Who lists whom. Edges `starts[b]` to `starts[b + 1]` leave block `b` of people.

    Along an edge, the person at position `listers[edge]` in that block lists person `friends[edge]`.
    """

    starts: Indices
    listers: Positions
    friends: Indices
    in_degree: Degrees
    out_degree: Degrees

    @property
    def edges(self) -> tuple[Indices, Positions, Indices, Degrees]:
        """The arrays that a round reads."""
        return self.starts, self.listers, self.friends, self.out_degree


def build(sources: Integers, targets: Integers, size: int) -> Graph:
    """Index distinct edges, in any order, among `size` people. A source lists its target. Costs O(edges)."""
    if len(sources) != len(targets) or any(
        len(ends) and not 0 <= ends.min() <= ends.max() < size for ends in (sources, targets)
    ):
        raise InvalidInput(f"A friendship lacks an end among the {size} people. Number them from 0.")
    starts = np.zeros(-(-size // _BLOCK) + 1, np.uint32)
    listers, friends = np.empty(len(sources), np.uint8), np.empty(len(sources), np.uint32)
    in_degree, out_degree = np.zeros((2, size), np.int32)
    _index(
        sources.astype(np.uint32), targets.astype(np.uint32), starts, listers, friends, in_degree, out_degree
    )
    return Graph(starts, listers, friends, in_degree, out_degree)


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

    def solve(column: int) -> None:
        score = scores[column]
        residual = (1 - DECAY) * np.asarray(bias[:, column], np.float64)
        seeds = np.flatnonzero(residual > 0)
        if not len(seeds):
            return
        supply = residual[seeds]
        if start is not None:
            _pass_on(*graph.edges, np.array(start[:, column], np.float64), score, residual, 0.0, 0.0)
        _converge(graph, score, residual, seeds, supply, tolerance)

    in_parallel(solve, range(len(scores)))
    return np.maximum(scores, 0, out=scores).T


def _converge(
    graph: Graph, score: Floats, residual: Floats, seeds: Integers, supply: Floats, tolerance: float
) -> None:
    """Run rounds until no residual is worth passing on.

    The slowest error to fade is in the total. So after each round the seeds' supply is rescaled to make the
    residuals sum to zero, and linearity undoes that scale at the end.
    """
    total, scale = supply.sum(), 1.0
    # Residuals of at most this share of each score leave an L1 error of tolerance / 2, which normalising
    # can at most double.
    slack = tolerance * (1 - DECAY) / 2
    for _ in range(MAX_ROUNDS):
        if not _pass_on(*graph.edges, residual, score, residual, slack, _NEGLIGIBLE * total * scale):
            break
        # The scale stays positive even when a start is far from the answer.
        excess = min(residual.sum() / total, scale / 2)
        residual[seeds] -= excess * supply
        scale -= excess
    score /= scale


@njit(cache=True, nogil=True)
def _index(
    sources: Indices,
    targets: Indices,
    starts: Indices,
    listers: Positions,
    friends: Indices,
    in_degree: Degrees,
    out_degree: Degrees,
) -> None:
    """A counting sort of the edges by their source's block."""
    for edge in range(len(sources)):
        starts[sources[edge] // _BLOCK] += 1
        out_degree[sources[edge]] += 1
        in_degree[targets[edge]] += 1
    for block in range(1, len(starts)):
        starts[block] += starts[block - 1]
    for edge in range(len(sources)):
        block = sources[edge] // _BLOCK
        starts[block] -= 1
        listers[starts[block]], friends[starts[block]] = sources[edge] % _BLOCK, targets[edge]


@njit(cache=True, nogil=True, error_model="numpy")
def _pass_on(
    starts: Indices,
    listers: Positions,
    friends: Indices,
    out_degree: Degrees,
    due: Floats,
    score: Floats,
    residual: Floats,
    slack: float,
    floor: float,
) -> bool:
    """Move what is `due` from each person's residual to their score, and credit those whom they list.

    With the residuals themselves due, this is a Gauss-Seidel round. Skips the blocks in which nothing due
    matters, and returns whether any score moved.
    """
    moved = False
    shares = np.empty(_BLOCK)
    for block in range(len(starts) - 1):
        first, last = np.uint64(block * _BLOCK), np.uint64(min((block + 1) * _BLOCK, len(score)))
        matters = False
        for person in range(first, last):
            matters |= abs(due[person]) > slack * abs(score[person]) + floor
        if not matters:
            continue
        moved = True
        for person in range(first, last):
            amount = due[person]
            score[person] += amount
            residual[person] -= amount
            shares[person - first] = DECAY * amount / out_degree[person]
        for edge in range(starts[block], starts[block + 1]):
            residual[friends[edge]] += shares[listers[edge]]
    return moved
