"""The spot tree: exact centroid linkage (Zhuang et al. 2017, Definition 4), cut at several distances.

Merging runs in stages whose radius at most doubles. A stage starts with no two clusters closer than half
its radius, so a grid of that radius holds a few clusters a cell and a neighbour is found in constant time.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from byway.errors import InvalidInput

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]

_NONE = -1
_CROWDED = 3  # Points that share a point's cell, on average, above which the first stage is made finer.
_FINEST_M = 0.01


def cut_tree(xy: Floats, distances_m: Sequence[float]) -> Indices:
    """Cluster distinct points `xy` (n, 2), in metres, at each of the ascending `distances_m`.

    Returns labels (levels, n), each the lowest index in its cluster. The two nearest centroids merge first,
    and among equally near pairs the one with the lowest labels. A level stops at the first merge beyond its
    distance, so levels nest. Costs O(n log n) time and O(n) memory.
    """
    centers = np.array(xy, np.float64, order="C")
    if not np.isfinite(centers).all():
        raise InvalidInput("A point of the spot tree is not finite. Drop points without coordinates.")
    if not (np.diff(distances_m, prepend=0) > 0).all():
        raise InvalidInput(f"Spot distances {distances_m} must be positive and ascending. Sort them.")
    sizes = np.ones(len(centers))
    parents = np.arange(len(centers), dtype=np.int32)
    labels = np.empty((len(distances_m), len(centers)), np.int32)
    radius_m = 0.0
    for level, distance_m in enumerate(map(float, distances_m)):
        while radius_m < distance_m:
            radius_m = min(2 * radius_m, distance_m) if radius_m else _first_radius_m(centers, distance_m)
            _merge_within(radius_m, centers, sizes, parents)
        labels[level] = parents
    return labels


def _first_radius_m(xy: Floats, radius_m: float) -> float:
    """Halve the radius until few points share a cell. This affects only speed."""
    while radius_m > _FINEST_M:
        cells = np.floor(xy / radius_m).astype(np.int64)
        counts = np.unique_counts((cells[:, 0] << 32) + cells[:, 1]).counts
        if counts @ counts <= _CROWDED * len(xy):
            break
        radius_m /= 2
    return radius_m


def _merge_within(radius_m: float, centers: Floats, sizes: Floats, parents: Indices) -> None:
    """Merge until no two centroids are within the radius. A cluster that was absorbed has size 0."""
    live = np.flatnonzero(sizes).astype(np.int32)
    # Packing the live clusters keeps their order, so ties break as before, and keeps late stages in cache.
    live_centers, live_sizes = centers.take(live, axis=0), sizes[live]
    roots = np.arange(len(live), dtype=np.int32)
    heads = np.full(2 << len(live).bit_length(), _NONE, np.int32)
    links, gaps, pairs = np.empty_like(roots), np.empty(len(live)), np.empty(len(live), np.int64)
    _merge(radius_m, live_centers, live_sizes, roots, heads, links, gaps, pairs)
    centers[live], sizes[live], parents[live] = live_centers, live_sizes, live[roots]
    parents[:] = parents[parents]


@njit(cache=True, nogil=True, error_model="numpy")
def _merge(
    radius_m: float,
    centers: Floats,
    sizes: Floats,
    roots: Indices,
    heads: Indices,
    links: Indices,
    gaps: Floats,
    pairs: NDArray[np.int64],
) -> None:
    """One stage. `heads` and `links` chain the clusters of each grid bucket; `gaps` and `pairs` are a heap.

    A heap entry is the nearest pair that one cluster, its owner, saw when it last searched. Of any two
    clusters one searched after both took their places, so the top entry bounds every pair from below: if
    it still holds, it is the next merge, and otherwise its owner searches again.
    """
    # Cells are a hair wider than the radius, so that rounding cannot put a neighbour two cells away.
    cells_per_m = 0.999999 / radius_m
    mask = len(heads) - 1

    def bucket(cluster: int, north: int) -> int:
        # Rows are scattered by a hash, while the cells of a row stay side by side in memory.
        row = int(np.floor(centers[cluster, 1] * cells_per_m)) + north
        return ((row * 0x61C8864680B583EB >> 32) + int(np.floor(centers[cluster, 0] * cells_per_m))) & mask

    def squared_gap(one: int, other: int) -> float:
        east, north = centers[one, 0] - centers[other, 0], centers[one, 1] - centers[other, 1]
        return east * east + north * north

    def nearest(owner: int) -> tuple[float, int]:
        """The pair is packed as lower label, higher label, and whether the higher is the owner."""
        gap, partner = radius_m * radius_m, len(sizes)
        for north in range(-1, 2):
            middle = bucket(owner, north)
            for east in range(-1, 2):
                other = heads[(middle + east) & mask]
                while other != _NONE:
                    found = squared_gap(owner, other)
                    if found <= gap and other != owner and (found < gap or other < partner):
                        gap, partner = found, other
                    other = links[other]
        if partner == len(sizes):
            return gap, _NONE
        return gap, min(owner, partner) << 32 | max(owner, partner) << 1 | (owner > partner)

    def enter(cluster: int) -> None:
        home = bucket(cluster, 0)
        links[cluster], heads[home] = heads[home], cluster

    def leave(cluster: int) -> None:
        home = bucket(cluster, 0)
        before = heads[home]
        if before == cluster:
            heads[home] = links[cluster]
        else:
            while links[before] != cluster:
                before = links[before]
            links[before] = links[cluster]

    count = 0
    for cluster in range(len(sizes)):
        gaps[count], pairs[count] = nearest(cluster)
        count += pairs[count] != _NONE
        enter(cluster)
    for slot in range(count // 2 - 1, -1, -1):
        _sift_down(gaps, pairs, count, slot)

    while count:
        low, high = pairs[0] >> 32, (pairs[0] & 0xFFFFFFFF) >> 1
        owner = high if pairs[0] & 1 else low
        if sizes[low] and sizes[high] and squared_gap(low, high) == gaps[0]:
            for cluster in (low, high):
                leave(cluster)
            size = sizes[low] + sizes[high]
            for axis in range(2):
                moment = centers[low, axis] * sizes[low] + centers[high, axis] * sizes[high]
                centers[low, axis] = moment / size
            sizes[low], sizes[high], roots[high], owner = size, 0, low, low
            enter(low)
        pairs[0] = _NONE
        if sizes[owner]:
            gaps[0], pairs[0] = nearest(owner)
        if pairs[0] == _NONE:
            count -= 1
            gaps[0], pairs[0] = gaps[count], pairs[count]
        _sift_down(gaps, pairs, count, 0)

    for cluster in range(len(roots)):
        roots[cluster] = roots[roots[cluster]]


@njit(cache=True, nogil=True)
def _sift_down(gaps: Floats, pairs: NDArray[np.int64], count: int, slot: int) -> None:
    gap, pair = gaps[slot], pairs[slot]
    while 2 * slot + 1 < count:
        left, right = 2 * slot + 1, min(2 * slot + 2, count - 1)
        tied = gaps[right] == gaps[left]
        child = left + ((gaps[right] < gaps[left]) | (tied & (pairs[right] < pairs[left])))
        if gap < gaps[child] or (gap == gaps[child] and pair <= pairs[child]):
            break
        gaps[slot], pairs[slot] = gaps[child], pairs[child]
        slot = child
    gaps[slot], pairs[slot] = gap, pair
