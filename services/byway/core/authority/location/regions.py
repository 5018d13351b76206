"""Regions: a variational Gaussian mixture over a city's photos (Zhuang et al. 2017, Definition 3).

The updates are those of Bishop, Pattern Recognition and Machine Learning, section 10.2, with scikit-learn's
default priors. Neighbouring photos are gathered in boxes that share one set of responsibilities and keep
their exact moments, so a round costs the same for any number of photos.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from byway.errors import InvalidInput

Floats = NDArray[np.float64]

_BOX_SPLITS = 12  # At most 4,096 boxes.
_CANDIDATES = 4  # Tried for each starting centre.
_MAX_ROUNDS = 100
_SETTLED = 1e-5  # The share of photos that still change region in a round.
_EMPTY = 0.5  # Photos.
_MIN_VARIANCE_M2 = 1.0  # Keeps the prior proper when all photos lie on a point or a line.
_LOG_NEGLIGIBLE = -16.0
_PRIOR_FREEDOM = 2  # The least that a Wishart prior in the plane allows.


@dataclass(frozen=True)
class Regions:
    """A mixture of r Gaussians: `weights` (r,), `means` (r, 2) in metres, and `covariances` (r, 2, 2)."""

    weights: Floats
    means: Floats
    covariances: Floats

    def assign(self, xy: Floats) -> NDArray[np.int32]:
        """The most probable region of each point of `xy` (n, 2). Costs O(n r)."""
        origin = self.weights @ self.means
        terms = _log_density_terms(np.log(self.weights), self.means - origin, self.covariances)
        east, north = np.ascontiguousarray((xy - origin).T)
        regions = np.zeros(len(xy), np.int32)
        _most_probable(east, north, terms, regions)
        return regions


def fit_regions(xy: Floats, components: int = 100, seed: int = 0) -> Regions:
    """Fit at most `components` regions to `xy` (n, 2), in metres, and drop those that end up empty.

    The same points, in the same order, with the same seed, give the same regions.
    """
    if not len(xy) or not np.isfinite(xy).all():
        raise InvalidInput("Regions need at least one photo, all with coordinates. Import some photos first.")
    origin = xy.mean(axis=0)
    boxes = _gather(xy - origin)
    prior_scatter = _second_moments(boxes.sum(axis=0)) / max(len(xy) - 1, 1) + _MIN_VARIANCE_M2 * np.eye(2)
    moments = _first_moments(boxes, components, np.random.default_rng(seed))
    for _ in range(_MAX_ROUNDS):
        before, moments = moments, np.zeros_like(moments)
        _share_out(boxes, _expected_terms(before, prior_scatter), moments)
        if np.abs(moments[:, 0] - before[:, 0]).sum() < _SETTLED * len(xy):
            break
    moments = moments[moments[:, 0] >= _EMPTY]
    means, covariances = _posterior(moments, prior_scatter)
    return Regions(moments[:, 0] / moments[:, 0].sum(), means + origin, covariances)


def _gather(xy: Floats) -> Floats:
    """Moments (boxes, 6): the sums of 1, x, y, x², xy and y². Each split halves a box's longer side."""
    x, y = np.ascontiguousarray(xy.T)
    powers = (np.ones(len(x)), x, y, x * x, x * y, y * y)
    box = np.zeros(len(x), np.intp)
    for _ in range(_BOX_SPLITS):
        sums = _sum_by(box, powers)
        _, mean_x, mean_y, xx, _, yy = (sums / np.maximum(sums[:, :1], 1)).T
        wide = xx - mean_x**2 > yy - mean_y**2
        box = 2 * box + np.where(wide[box], x > mean_x[box], y > mean_y[box])
    sums = _sum_by(box, powers)
    return sums[sums[:, 0] > 0]


def _first_moments(boxes: Floats, components: int, random: np.random.Generator) -> Floats:
    """Moments (components, 6) of the boxes nearest to centres drawn by greedy k-means++."""
    photos = boxes[:, 0]
    x, y = boxes[:, 1] / photos, boxes[:, 2] / photos
    nearest, gaps, odds = np.zeros(len(boxes), np.intp), np.full(len(boxes), np.inf), photos
    for component in range(components):
        centers = random.choice(len(boxes), (_CANDIDATES, 1), p=odds / odds.sum())
        trials = np.minimum(gaps, (x - x[centers]) ** 2 + (y - y[centers]) ** 2)
        best = trials[(trials * photos).sum(axis=1).argmin()]
        nearest[best < gaps] = component
        gaps, odds = best, photos * best
        if not odds.any():
            break
    return _sum_by(nearest, tuple(boxes.T))


def _sum_by(labels: NDArray[np.intp], columns: tuple[Floats, ...]) -> Floats:
    return np.column_stack([np.bincount(labels, column) for column in columns])


def _second_moments(moments: Floats) -> Floats:
    return moments[..., [[3, 4], [4, 5]]]


def _posterior(moments: Floats, prior_scatter: Floats) -> tuple[Floats, Floats]:
    """Means and covariances (Bishop 10.60 to 10.63). The prior mean is the origin, and worth one photo."""
    photos = moments[:, 0, None, None]
    means = moments[:, 1:3] / (moments[:, :1] + 1)
    scatter = prior_scatter + _second_moments(moments) - (photos + 1) * means[:, :, None] * means[:, None, :]
    return means, scatter / (photos + _PRIOR_FREEDOM)


def _expected_terms(moments: Floats, prior_scatter: Floats) -> Floats:
    """The terms of the log responsibilities (Bishop 10.64 to 10.67), less what all components share."""
    from scipy.special import digamma

    photos = moments[:, 0]
    freedom = photos + _PRIOR_FREEDOM
    log_weights = digamma(photos + 1 / len(photos))
    doubt = (digamma(freedom / 2) + digamma((freedom - 1) / 2)) / 2 - np.log(freedom) - 1 / (photos + 1)
    return _log_density_terms(log_weights + doubt, *_posterior(moments, prior_scatter))


def _log_density_terms(log_weights: Floats, means: Floats, covariances: Floats) -> Floats:
    """The coefficients (6, r) of 1, x, y, x², xy and y² in each weighted log density."""
    precisions = np.linalg.inv(covariances)
    linear = np.einsum("rij,rj->ri", precisions, means)
    constant = log_weights - (np.log(np.linalg.det(covariances)) + (linear * means).sum(axis=1)) / 2
    xx, xy, _, yy = precisions.reshape(-1, 4).T
    return np.array([constant, *linear.T, -xx / 2, -xy, -yy / 2])


@njit(cache=True, nogil=True, error_model="numpy")
def _share_out(boxes: Floats, terms: Floats, moments: Floats) -> None:
    """Add each box's moments to the components', in proportion to their responsibilities for it."""
    odds, near = np.empty(len(moments)), np.empty(len(moments), np.uint32)
    for box in range(len(boxes)):
        odds[:] = 0
        for power in range(6):
            mean = boxes[box, power] / boxes[box, 0]
            for component in range(len(odds)):
                odds[component] += mean * terms[power, component]
        best = -np.inf
        for component in range(len(odds)):
            if odds[component] > best:
                best = odds[component]
        count = 0
        for component in range(len(odds)):
            near[count] = component
            count += odds[component] > best + _LOG_NEGLIGIBLE
        total = 0.0
        for slot in range(count):
            odds[near[slot]] = np.exp(odds[near[slot]] - best)
            total += odds[near[slot]]
        for slot in range(count):
            share = odds[near[slot]] / total
            for power in range(6):
                moments[near[slot], power] += share * boxes[box, power]


@njit(cache=True, nogil=True)
def _most_probable(east: Floats, north: Floats, terms: Floats, regions: NDArray[np.int32]) -> None:
    # Points are the inner loop, in blocks that stay in cache, so that the compiler can vectorise it.
    best = np.empty(1024)
    for first in range(0, len(east), len(best)):
        last = first + len(best)
        xs, ys, chosen = east[first:last], north[first:last], regions[first:last]
        best[:] = -np.inf
        for region in range(terms.shape[1]):
            one, by_x, by_y, by_xx, by_xy, by_yy = terms[:, region]
            for point in range(len(xs)):
                x, y = xs[point], ys[point]
                found = one + x * (by_x + by_xx * x + by_xy * y) + y * (by_y + by_yy * y)
                if found > best[point]:
                    best[point], chosen[point] = found, region
