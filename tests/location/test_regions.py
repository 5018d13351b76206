import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import BayesianGaussianMixture

from byway.core.authority.location.regions import Regions, fit_regions
from byway.errors import InvalidInput

CORNERS = np.array([[0, 0], [3000, 500], [1000, 4000]])


def three_clumps(count, seed):
    random = np.random.default_rng(seed)
    return CORNERS[random.integers(3, size=count)] + random.normal(size=(count, 2)) @ [[300, 150], [0, 200]]


def city(count, seed):
    random = np.random.default_rng(seed)
    centers, spreads = random.normal(0, 3000, (25, 2)), random.permutation(np.geomspace(20, 2000, 25))
    clump = (25 * random.random(count) ** 2).astype(int)
    return centers[clump] + random.normal(size=(count, 2)) * spreads[clump, None]


def fit_by_scikit_learn(xy, components, **options):
    mixture = BayesianGaussianMixture(
        n_components=components,
        weight_concentration_prior_type="dirichlet_distribution",
        random_state=0,
        **options,
    ).fit(xy)
    return Regions(mixture.weights_, mixture.means_, mixture.covariances_)


def log_densities(regions, xy):
    parts = zip(regions.weights, regions.means, regions.covariances, strict=True)
    return np.array([np.log(weight) + multivariate_normal(*shape).logpdf(xy) for weight, *shape in parts])


@pytest.mark.parametrize("count", [90, 20_000])
def test_clear_clumps_get_scikit_learns_posterior(count):
    xy = three_clumps(count, 0)
    found, expected = fit_regions(xy, 3), fit_by_scikit_learn(xy, 3, tol=1e-8)
    ours, theirs = np.argsort(found.means[:, 0]), np.argsort(expected.means[:, 0])
    np.testing.assert_allclose(found.weights[ours], expected.weights[theirs], atol=1e-3)
    np.testing.assert_allclose(found.means[ours], expected.means[theirs], atol=0.5)
    np.testing.assert_allclose(found.covariances[ours], expected.covariances[theirs], rtol=0.001)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(3))
def test_held_out_likelihood_is_within_a_hundredth_of_scikit_learns(seed):
    known, held_out = np.split(city(12_000, seed), 2)
    ours, theirs = (
        logsumexp(log_densities(regions, held_out), axis=0).mean()
        for regions in (fit_regions(known, 30), fit_by_scikit_learn(known, 30))
    )
    assert ours >= theirs - 0.01 * abs(theirs)


def test_spare_components_are_dropped():
    regions = fit_regions(three_clumps(300, 1), 20)
    assert len(regions.weights) == 3
    assert regions.weights.sum() == pytest.approx(1)


def test_a_point_goes_to_its_most_probable_region():
    regions, xy = fit_regions(city(3000, 0)), city(2500, 1)
    assigned = regions.assign(xy)
    assert assigned.dtype == np.int32
    np.testing.assert_array_equal(assigned, log_densities(regions, xy).argmax(axis=0))
    assert regions.assign(xy[:0]).shape == (0,)


def test_the_seed_decides_the_fit():
    first, again, other = (fit_regions(city(2000, 0), seed=seed).means for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    "points",
    [[[7, 9]], [[0.1, 4e6]] * 500, [[0, 0], [900, 900]], [[step, step] for step in range(0, 9000, 300)]],
    ids=["one", "identical", "two", "in line"],
)
def test_degenerate_photos_still_get_proper_regions(points):
    xy = np.array(points, float)
    regions = fit_regions(xy)
    assert 1 <= len(regions.weights) <= len(np.unique(xy, axis=0))
    assert (np.linalg.eigvalsh(regions.covariances) > 0).all()
    np.testing.assert_array_equal(
        regions.assign(xy), log_densities(regions, xy).reshape(-1, len(xy)).argmax(axis=0)
    )


@pytest.mark.parametrize("xy", [np.empty((0, 2)), np.array([[np.nan, 0]])])
def test_no_photos_or_missing_coordinates_are_refused(xy):
    with pytest.raises(InvalidInput):
        fit_regions(xy)
