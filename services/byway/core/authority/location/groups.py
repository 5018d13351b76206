"""Two latent groups of photos, by collapsed Gibbs sampling (Zhuang et al. 2017, Algorithm 3).

A region is a mix of the groups, and a group is a mix of people. The sampler does not know which group is
the one familiar with the city: 0 and 1 are arbitrary names.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from byway.errors import InvalidInput

Indices = NDArray[np.int32]
Groups = NDArray[np.int8]
# Narrow counts stay in the cache, which takes a fifth off a sweep.
Tally = NDArray[np.int32]

ALPHA = 0.01  # Smooths each group's people.
BETA = 25.0  # Smooths each region's groups.
_FOLD_IN_SWEEPS = 50


def sample_groups(
    person: Indices, region: Indices, people: int, regions: int, sweeps: int = 1000, seed: int = 0
) -> Groups:
    """The group of each photo after `sweeps` passes from a random start. Costs O(photos × sweeps)."""
    counts = Counts(np.zeros((people, 2), np.int32), np.zeros((regions, 2), np.int32))
    return counts.fold_in(person, region, seed, sweeps)


@dataclass
class Counts:
    """The sampler's state: photos in each group, by person in `psi` (people, 2) and by region in `omega`."""

    psi: Tally
    omega: Tally

    @classmethod
    def from_assignments(
        cls, person: Indices, region: Indices, group: Groups, people: int, regions: int
    ) -> Self:
        return cls(_tally(person, group, people), _tally(region, group, regions))

    def grow(self, people: int) -> None:
        """Make room for at least this many people."""
        if people > len(self.psi):
            self.psi = np.pad(self.psi, ((0, people - len(self.psi)), (0, 0)))

    def fold_in(
        self, person: Indices, region: Indices, seed: int = 0, sweeps: int = _FOLD_IN_SWEEPS
    ) -> Groups:
        """Sample and count the groups of new photos, with all others held fixed. People may be new."""
        random = np.random.default_rng(seed)
        group = random.integers(2, size=len(person), dtype=np.int8)
        self.grow(int(person.max(initial=-1)) + 1)
        self._add(person, region, group, 1)
        # Any fixed order samples the same posterior. In a shuffled one, successive photos seldom share a
        # count, so the processor can work on several at once.
        order = random.permutation(len(person))
        shuffled = group[order]
        _sweep(
            person[order].astype(np.uint32),
            region[order].astype(np.uint32),
            shuffled,
            self.psi,
            self.omega,
            sweeps,
            random.integers(2**64, dtype=np.uint64),
        )
        group[order] = shuffled
        return group

    def withdraw(self, person: Indices, region: Indices, group: Groups) -> None:
        """Stop counting photos that were counted in these groups."""
        self._add(person, region, group, -1)

    def shares(self) -> NDArray[np.float64]:
        """Each person's share of photos in each group, (people, 2). NaN for a person without photos."""
        with np.errstate(invalid="ignore"):
            return self.psi / self.psi.sum(axis=1, keepdims=True)

    def region_mixes(self) -> NDArray[np.float64]:
        """Each region's mix of the groups, (regions, 2): ϑ in Equation 8."""
        return (self.omega + BETA) / (self.omega.sum(axis=1, keepdims=True) + 2 * BETA)

    def _add(self, person: Indices, region: Indices, group: Groups, sign: int) -> None:
        change = self.from_assignments(person, region, group, len(self.psi), len(self.omega))
        self.psi, self.omega = self.psi + sign * change.psi, self.omega + sign * change.omega


def _tally(rows: Indices, group: Groups, size: int) -> Tally:
    if len(rows) and not 0 <= rows.min() <= rows.max() < size:
        raise InvalidInput(f"A photo's person or region is not among the {size} known. Number them from 0.")
    return np.bincount(2 * rows + group, minlength=2 * size).astype(np.int32).reshape(size, 2)


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    person: NDArray[np.uint32],
    region: NDArray[np.uint32],
    group: Groups,
    psi: Tally,
    omega: Tally,
    sweeps: int,
    state: np.uint64,
) -> None:
    """Resample each photo's group by Equation 7, `sweeps` times. The counts include these photos."""
    smoothing = ALPHA * len(psi)
    others, ones = -1, 0
    for row in range(len(omega)):
        others += omega[row, 0] + omega[row, 1]
        ones += omega[row, 1]
    for _ in range(sweeps):
        for photo in range(len(group)):
            # SplitMix64: a call into NumPy's generators would cost more than the rest of the step.
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            draw = np.int64(bits >> np.uint64(11)) * 2.0**-53

            who, where, old = person[photo], region[photo], group[photo]
            psi_0, psi_1 = psi[who, 0] - (1 - old), psi[who, 1] - old
            omega_0, omega_1 = omega[where, 0] - (1 - old), omega[where, 1] - old
            ones -= old
            # Group 1 wins if for_0 / (others - ones + smoothing) < for_1 / (ones + smoothing). Every step
            # changes `ones`, so the test is solved for it, and the arithmetic need not wait for it.
            for_0 = draw * (psi_0 + ALPHA) * (omega_0 + BETA)
            for_1 = (1 - draw) * (psi_1 + ALPHA) * (omega_1 + BETA)
            new = np.int64(ones < for_1 * (others + 2 * smoothing) / (for_0 + for_1) - smoothing)
            ones += new
            psi[who, 0], psi[who, 1] = psi_0 + (1 - new), psi_1 + new
            omega[where, 0], omega[where, 1] = omega_0 + (1 - new), omega_1 + new
            group[photo] = new
