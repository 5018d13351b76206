"""Byway's four numerical kernels beside their peers.

Both sides get their input ready in memory, in their own form, and run on one thread. Byway's compilation is
left out.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import fastcluster
import igraph
import networkx as nx
import numpy as np
import polars as pl
import tomotopy
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln, logsumexp
from scipy.stats import multivariate_normal
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, Scale, timed
from byway.core.arrays.keys import text_keys
from byway.core.authority.location.groups import ALPHA, BETA, Counts, sample_groups
from byway.core.authority.location.regions import Regions, fit_regions
from byway.core.authority.social import propagation as social
from byway.core.spots.clustering.linkage import cut_tree
from byway.geo.grid import project
from byway.sources.simulator import Simulation, simulate

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]

_TOLERANCE = 1e-6
_COMPONENTS = 100
_SWEEPS = 1000
_DISTANCES_M = (60, 150, 400, 1000, 2500)
_CITY_RADIUS_M = 20_000


def rows(_: Path, scale: Scale, seed: int) -> Iterator[Row]:
    scale = scale._replace(photos=min(scale.photos, 100_000))
    # Spare photos make up for those taken in other cities or at one and the same point.
    simulation = simulate(2 * scale.photos, scale.people, scale.friendships, seed)
    photos = simulation.photos.sample(fraction=1, shuffle=True, seed=seed)
    lat, lon = photos["lat"].to_numpy(), photos["lon"].to_numpy()
    xy = project(lat, lon, (np.median(lat), np.median(lon)))
    inside = np.hypot(*xy.T) < _CITY_RADIUS_M
    xy, person = xy[inside], _number(photos["user_id"].filter(inside).head(scale.photos))
    points = np.random.default_rng(seed).permutation(np.unique(xy, axis=0))[: scale.photos]
    known, held_out = np.array_split(xy[: scale.photos], 2)
    with threadpool_limits(1):
        yield from _social(simulation)
        yield _regions(known, held_out, seed)
        yield _groups(person, fit_regions(known, _COMPONENTS, seed).assign(xy[: scale.photos]), seed)
        yield _tree(np.unique(points, axis=0))


def _number(ids: pl.Series) -> Indices:
    """Number people in the order of their hashed ids, as the services do."""
    return np.unique(text_keys(ids), return_inverse=True)[1].astype(np.int32)


def _social(simulation: Simulation) -> Iterator[Row]:
    edges = simulation.friendships
    stated = simulation.users.drop_nulls("location").join(simulation.truth.filter("familiar"), on="user_id")
    numbers = _number(pl.concat([edges["user_id"], edges["friend_id"], stated["user_id"]]))
    sources, targets, seeds = np.split(numbers, [len(edges), 2 * len(edges)])
    size = int(numbers.max()) + 1
    bias = np.bincount(seeds, minlength=size) / len(seeds)

    graph = social.build(sources, targets, size)
    social.propagate(graph, bias[:, None])
    byway_s, scores = timed(lambda: social.propagate(graph, bias[:, None], tolerance=_TOLERANCE))

    matrix = sparse.csr_array((social.DECAY / graph.out_degree[sources], (targets, sources)), (size, size))
    pairs = np.column_stack([sources, targets]).tolist()
    for_igraph, for_networkx = igraph.Graph(size, pairs, directed=True), nx.empty_graph(size, nx.DiGraph)
    for_networkx.add_edges_from(pairs)
    # A round that changes the scores by less than this leaves them within the tolerance.
    change = _TOLERANCE * (1 - social.DECAY) / social.DECAY
    weights, restart = bias.tolist(), dict.fromkeys(seeds.tolist(), 1)
    peers = {
        "SciPy power iteration": timed(lambda: _power_iteration(matrix, bias, change)),
        "igraph": timed(lambda: for_igraph.personalized_pagerank(damping=social.DECAY, reset=weights)),
        "networkx": timed(
            lambda: list(nx.pagerank(for_networkx, social.DECAY, restart, 1000, change / size).values())
        ),
    }
    exact = _power_iteration(matrix, bias, 1e-12)
    error = np.abs(scores[:, 0] / scores.sum() - exact).sum()
    fastest_s = min(peer_s for peer_s, _ in peers.values())
    work = f"Social score: {size:,} people, {len(edges):,} friendships"
    for peer, (peer_s, answer) in peers.items():
        peer_error = np.abs(answer - exact).sum()
        target, agrees = 2 if peer_s == fastest_s else None, max(error, peer_error) <= _TOLERANCE
        yield Row(
            work, byway_s, peer, peer_s, target, agrees, f"L1 error {error:.0e} against {peer_error:.0e}"
        )


def _power_iteration(matrix: sparse.csr_array, bias: Floats, change: float) -> Floats:
    seeds, scores = np.flatnonzero(bias), bias
    while True:
        before, scores = scores, matrix @ scores
        scores[seeds] += (1 - scores.sum()) * bias[seeds]
        if np.abs(scores - before).sum() < change:
            return scores


def _regions(known: Floats, held_out: Floats, seed: int) -> Row:
    def held_out_likelihood(regions: Regions) -> float:
        shapes = zip(regions.means, regions.covariances, strict=True)
        densities = np.column_stack([multivariate_normal(*shape).logpdf(held_out) for shape in shapes])
        return logsumexp(densities, axis=1, b=regions.weights).mean()

    fit_regions(known[:10])
    byway_s, regions = timed(lambda: fit_regions(known, _COMPONENTS, seed))
    peer = BayesianGaussianMixture(
        n_components=_COMPONENTS, weight_concentration_prior_type="dirichlet_distribution", random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer_s, _ = timed(lambda: peer.fit(known))
    ours = held_out_likelihood(regions)
    theirs = held_out_likelihood(Regions(peer.weights_, peer.means_, peer.covariances_))
    work = f"Regions: {len(known):,} photos, {_COMPONENTS} components"
    evidence = f"held-out log likelihood {ours:.3f} against {theirs:.3f} a photo"
    return Row(work, byway_s, "scikit-learn", peer_s, 50, ours >= theirs - 0.01 * abs(theirs), evidence)


def _groups(person: Indices, region: Indices, seed: int) -> Row:
    # The model is latent Dirichlet allocation, with regions for documents and people for words.
    order = np.argsort(region, kind="stable")
    person, region = person[order], region[order]
    people, regions = int(person.max()) + 1, int(region.max()) + 1

    def log_joint(group: NDArray[np.int8]) -> float:
        """Equation 6, a photo."""
        counts = Counts.from_assignments(person, region, group, people, regions)
        priors = np.full((2, people), ALPHA), np.full((regions, 2), BETA)
        found = _log_beta(counts.psi.T + ALPHA) + _log_beta(counts.omega + BETA)
        return (found - sum(map(_log_beta, priors))) / len(group)

    sample_groups(person, region, people, regions, sweeps=1)
    byway_s, group = timed(lambda: sample_groups(person, region, people, regions, _SWEEPS, seed))
    peer = tomotopy.LDAModel(k=2, alpha=BETA, eta=ALPHA, seed=seed)
    peer.optim_interval = 0
    for document in np.unique(region):
        peer.add_doc(person[region == document].astype(str).tolist())
    peer.train(0, workers=1)

    def train_a_copy() -> tomotopy.LDAModel:
        model = peer.copy()
        model.train(_SWEEPS, workers=1)
        return model

    peer_s, trained = timed(train_a_copy)
    ours, theirs = log_joint(group), log_joint(np.concatenate([doc.topics for doc in trained.docs]))
    work = f"Gibbs: {len(person):,} photos, {_SWEEPS:,} sweeps"
    evidence = f"log joint {ours:.3f} against {theirs:.3f} a photo"
    return Row(work, byway_s, "tomotopy", peer_s, 2, abs(ours - theirs) <= 0.01 * abs(theirs), evidence)


def _log_beta(counts: Floats) -> float:
    return gammaln(counts).sum() - gammaln(counts.sum(axis=1)).sum()


def _tree(points: Floats) -> Row:
    cut_tree(points[:10], _DISTANCES_M)
    byway_s, levels = timed(lambda: cut_tree(points, _DISTANCES_M))
    peer_s, merges = timed(lambda: fastcluster.linkage_vector(points, "centroid"))
    same = sum(
        map(np.array_equal, levels, (_cut(merges, distance_m) for distance_m in _DISTANCES_M), strict=True)
    )
    work = f"Spot tree: {len(points):,} distinct points"
    evidence = f"same partition at {same} of {len(levels)} levels"
    return Row(work, byway_s, "fastcluster", peer_s, 100, same == len(levels), evidence)


def _cut(merges: Floats, distance_m: float) -> list[int]:
    """Each point's lowest fellow member, after the merges that come before the first beyond the distance."""
    labels = list(range(len(merges) + 1))
    lowest = labels.copy()
    for one, other, height_m, _ in merges:
        if height_m > distance_m:
            break
        low, high = sorted((lowest[int(one)], lowest[int(other)]))
        labels[high] = low
        lowest.append(low)
    for point, parent in enumerate(labels):
        labels[point] = labels[parent]
    return labels
