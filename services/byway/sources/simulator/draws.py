"""Random draws that NumPy lacks in vectorised form."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from byway.geo.grid import METRES_PER_DEGREE, Floats

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]


def pick(rng: Generator, weights: Floats, rows: Ints) -> Ints:
    """For each of `rows`, a column of `weights` (rows, columns), drawn in proportion to that row."""
    ladder = np.cumsum(weights / weights.sum(axis=1, keepdims=True))
    columns = weights.shape[1]
    return np.clip(
        ladder.searchsorted(rows + rng.random(len(rows)), "right") - rows * columns, 0, columns - 1
    )


def runs(rng: Generator, owner: Ints, chance: Floats) -> tuple[Ints, Ints]:
    """Cuts items, sorted by owner, into runs: each item starts a new one with its `chance`.

    Returns each item's run and each run's first item. No run spans two owners.
    """
    starts = (rng.random(len(owner)) < chance) | (np.diff(owner, prepend=-1) != 0)
    return np.cumsum(starts) - 1, np.flatnonzero(starts)


def scatter(rng: Generator, lat: Floats, lon: Floats, spread_m: Floats | float) -> tuple[Floats, Floats]:
    """Moves each point by a normal error of `spread_m` in each direction."""
    north, east = rng.standard_normal((2, len(lat))) * (spread_m / METRES_PER_DEGREE)
    return lat + north, lon + east / np.cos(np.radians(lat))
