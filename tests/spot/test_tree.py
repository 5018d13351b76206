import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage

from byway.core.spots.clustering.linkage import cut_tree
from byway.errors import InvalidInput

DISTANCES_M = (60, 150, 400, 1000, 2500)


def clumps(count, seed):
    random = np.random.default_rng(seed)
    centers, spreads = random.normal(0, 2000, (12, 2)), np.geomspace(1, 900, 12)
    clump = random.integers(12, size=count)
    return centers[clump] + random.normal(size=(count, 2)) * spreads[clump, None]


def cut_by_scipy(xy, distance_m):
    labels, names = np.arange(len(xy)), list(range(len(xy)))
    for one, other, height, _ in linkage(xy, "centroid"):
        if height > distance_m:
            break
        low, high = sorted((names[int(one)], names[int(other)]))
        labels[labels == high] = low
        names.append(low)
    return labels


def cut_by_comparing_all_pairs(xy, distance_m):
    centers, labels = xy.copy(), np.arange(len(xy))
    while True:
        live = np.unique(labels)
        gaps = ((centers[live, None] - centers[live]) ** 2).sum(axis=2)
        np.fill_diagonal(gaps, np.inf)
        if gaps.min() > distance_m**2:
            return labels
        low, high = live[list(np.unravel_index(gaps.argmin(), gaps.shape))]
        lows, highs = (labels == low).sum(), (labels == high).sum()
        centers[low] = (centers[low] * lows + centers[high] * highs) / (lows + highs)
        labels[labels == high] = low


@pytest.mark.parametrize("seed", range(6))
def test_every_level_equals_scipys_centroid_linkage(seed):
    xy = np.vstack([clumps(1500, seed), [[9e6, -4e6], [9e6 + 70, -4e6]]])
    expected = [cut_by_scipy(xy, distance_m) for distance_m in DISTANCES_M]
    np.testing.assert_array_equal(cut_tree(xy, DISTANCES_M), expected)


@pytest.mark.parametrize("seed", range(12))
def test_ties_on_a_grid_go_to_the_lowest_labels(seed):
    cells = np.random.default_rng(seed).choice(16 * 16, 150, replace=False)
    xy = np.column_stack(np.divmod(cells, 16)) * 5.0 - 40
    distances_m = (5, 7.5, 10, 25)
    expected = [cut_by_comparing_all_pairs(xy, distance_m) for distance_m in distances_m]
    np.testing.assert_array_equal(cut_tree(xy, distances_m), expected)


def test_a_level_stops_at_the_first_merge_beyond_it_though_the_next_is_nearer():
    # The base merges at 100 m, and its centroid is then only 90 m from the apex.
    triangle = np.array([[0.0, 0], [100, 0], [50, 90]])
    assert cut_tree(triangle, (95, 100)).tolist() == [[0, 1, 2], [0, 0, 0]]


def test_a_level_does_not_depend_on_which_others_are_asked_for():
    xy = np.unique(np.round(clumps(30_000, 0) / 5) * 5, axis=0)
    for distance_m, labels in zip(DISTANCES_M, cut_tree(xy, DISTANCES_M), strict=True):
        np.testing.assert_array_equal(cut_tree(xy, [distance_m])[0], labels)


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_points_to_merge_keep_their_own_labels(count):
    labels = cut_tree(np.zeros((count, 2)), DISTANCES_M)
    assert labels.dtype == np.int32
    assert labels.tolist() == [[0] * count] * len(DISTANCES_M)


def test_the_points_are_left_as_they_were():
    xy = clumps(50, 0)
    cut_tree(xy, DISTANCES_M)
    np.testing.assert_array_equal(xy, clumps(50, 0))


@pytest.mark.parametrize(("x", "distances_m"), [(np.nan, (60,)), (0, (150, 60)), (0, (0, 60))])
def test_missing_coordinates_and_disordered_distances_are_refused(x, distances_m):
    with pytest.raises(InvalidInput):
        cut_tree(np.array([[x, 0.0]]), distances_m)
