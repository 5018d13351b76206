import networkx as nx
import numpy as np
import pytest

from byway.core.authority.social.propagation import build, propagate
from byway.errors import InvalidInput

SIZE = 400


def random_edges(seed, count=1200):
    """Hubs, people who list no one, and people whom no one lists."""
    random = np.random.default_rng(seed)
    ends = (random.random((count, 2)) ** 2 * SIZE * 0.8).astype(int)
    ends[:, 1] = (ends[:, 1] + 100) % SIZE
    return random.permutation(np.unique(ends, axis=0))


def random_bias(seed, columns=1):
    seeds = np.random.default_rng(seed).random((SIZE, columns)) < 0.05
    return seeds / seeds.sum()


def solve_directly(edges, bias):
    listing = np.zeros((len(bias), len(bias)))
    listing[edges[:, 1], edges[:, 0]] = 1
    transition = listing / np.maximum(listing.sum(axis=0), 1)
    return np.linalg.solve(np.eye(len(bias)) - 0.85 * transition, 0.15 * bias)


@pytest.mark.parametrize("seed", range(5))
def test_normalised_scores_equal_networkxs_personalised_pagerank(seed):
    edges, bias = random_edges(seed), random_bias(seed)
    reference = nx.empty_graph(SIZE, nx.DiGraph)
    reference.add_edges_from(edges.tolist())
    ranks = nx.pagerank(reference, personalization=dict(enumerate(bias[:, 0])), tol=1e-14, max_iter=1000)
    scores = propagate(build(*edges.T, SIZE), bias)[:, 0]
    assert np.abs(scores / scores.sum() - [ranks[person] for person in range(SIZE)]).sum() <= 1e-6


def test_authority_flows_to_those_listed_and_leaks_where_no_one_is():
    scores = propagate(build(np.array([0, 0, 3]), np.array([1, 2, 0]), 4), np.array([[1.0], [0], [0], [0]]))
    np.testing.assert_allclose(scores[:, 0], [0.15, 0.15 * 0.85 / 2, 0.15 * 0.85 / 2, 0], rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_every_score_in_every_column_is_relatively_accurate(seed):
    edges, bias = random_edges(seed), random_bias(seed, columns=4)
    scores = propagate(build(*edges.T, SIZE), bias)
    np.testing.assert_allclose(scores, solve_directly(edges, bias), rtol=1e-5, atol=1e-16)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("size", [2, 3, 10, 150])
def test_a_ring_converges_down_to_its_smallest_score(size, step):
    edges = np.column_stack([np.arange(size), (np.arange(size) + step) % size])
    bias = np.eye(size, 1)
    np.testing.assert_allclose(propagate(build(*edges.T, size), bias), solve_directly(edges, bias), rtol=1e-4)


def test_edge_order_does_not_matter():
    edges, bias = random_edges(0), random_bias(0)
    forward, backward = (propagate(build(*order.T, SIZE), bias) for order in (edges, edges[::-1]))
    np.testing.assert_allclose(forward, backward, rtol=1e-12)


@pytest.mark.parametrize("factor", [1, 1e-6, 1e4])
@pytest.mark.parametrize("seed", range(4))
def test_a_warm_start_reaches_the_same_scores_after_edges_and_seeds_change(seed, factor):
    edges, bias = random_edges(seed), random_bias(seed + 1, columns=2)
    start = factor * propagate(build(*edges.T, SIZE), random_bias(seed, columns=2))
    scores = propagate(build(*edges[200:].T, SIZE), bias, start)
    np.testing.assert_allclose(scores, solve_directly(edges[200:], bias), rtol=1e-5, atol=1e-11)
    assert scores.min() >= 0


def test_a_column_without_seeds_is_zero_whatever_the_start():
    assert not propagate(build(*random_edges(0).T, SIZE), np.zeros((SIZE, 1)), np.ones((SIZE, 1))).any()


@pytest.mark.parametrize("size", [0, 3])
def test_without_friendships_seeds_keep_their_own_share(size):
    nobody = np.empty(0, np.int64)
    scores = propagate(build(nobody, nobody, size), np.ones((size, 2)))
    np.testing.assert_allclose(scores, np.full((size, 2), 0.15))


def test_degrees_count_each_direction():
    graph = build(np.array([2, 0, 0]), np.array([1, 1, 2]), 4)
    assert graph.out_degree.tolist() == [2, 0, 1, 0]
    assert graph.in_degree.tolist() == [0, 2, 1, 0]


@pytest.mark.parametrize("targets", [[2], [-1], [0, 1]])
def test_an_edge_without_two_known_ends_is_refused(targets):
    with pytest.raises(InvalidInput):
        build(np.array([0]), np.array(targets), 2)


def test_a_bias_for_another_graph_is_refused():
    with pytest.raises(InvalidInput):
        propagate(build(np.array([0]), np.array([1]), 2), np.ones((1, 1)))
