from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, softmax
from scipy.stats import chisquare

from byway.core.authority.location.groups import Counts, sample_groups
from byway.errors import InvalidInput

DRAWS = 6000


def indices(*values):
    return np.array(values, np.int32)


def log_joint(person, region, group, people, regions):
    """Equation 6, up to a constant."""
    psi, omega = np.full((2, people), 0.01), np.full((regions, 2), 25.0)
    np.add.at(psi, (group, person), 1)
    np.add.at(omega, (region, group), 1)
    return sum(gammaln(counts).sum() - gammaln(counts.sum(axis=1)).sum() for counts in (psi, omega))


def assert_drawn_from(draws, log_joints):
    """Compare with the probabilities of all states, in binary order, pooling the rare ones."""
    states = np.array(draws) @ 2 ** np.arange(len(draws[0]))[::-1]
    seen, expected = np.bincount(states, minlength=len(log_joints)), len(draws) * softmax(log_joints)
    pool = np.unique(np.where(expected < 5, -1, np.arange(len(seen))), return_inverse=True)[1]
    assert chisquare(np.bincount(pool, seen), np.bincount(pool, expected)).pvalue > 0.001


def two_crowds(seed):
    """Even people favour the first five regions, and odd people the other five."""
    random = np.random.default_rng(seed)
    person = random.integers(400, size=4000, dtype=np.int32)
    side = (person % 2) ^ (random.random(len(person)) < 0.05)
    return person, (5 * side + random.integers(5, size=len(person))).astype(np.int32)


def test_a_tiny_city_is_sampled_from_its_exact_posterior():
    person, region = indices(0, 0, 1, 2, 3), indices(0, 1, 0, 1, 1)
    draws = [sample_groups(person, region, 40, 2, seed=seed) for seed in range(DRAWS)]
    states = product((0, 1), repeat=len(person))
    assert_drawn_from(draws, [log_joint(person, region, state, 40, 2) for state in states])


def test_new_photos_are_sampled_from_their_posterior_given_the_standing_ones():
    person = indices(*[0] * 60, *[1] * 10, 2, 2, 2, 0, 2, 3)
    region = indices(*[0] * 60, *[1] * 10, 0, 1, 1, 1, 0, 0)
    standing = np.array([0] * 45 + [1] * 25 + [0, 1, 1], np.int8)
    draws = [
        Counts.from_assignments(person[:-3], region[:-3], standing, 3, 2).fold_in(
            person[-3:], region[-3:], seed
        )
        for seed in range(DRAWS)
    ]
    states = product((0, 1), repeat=3)
    assert_drawn_from(draws, [log_joint(person, region, [*standing, *state], 4, 2) for state in states])


def test_people_who_keep_to_different_regions_fall_into_different_groups():
    person, region = two_crowds(0)
    counts = Counts.from_assignments(person, region, sample_groups(person, region, 400, 10), 400, 10)
    agreement = np.mean((counts.shares()[:, 1] > 0.5) == np.arange(400) % 2)
    assert max(agreement, 1 - agreement) > 0.95


def test_the_seed_decides_the_sample():
    first, again, other = (sample_groups(*two_crowds(0), 400, 10, 20, seed) for seed in (1, 1, 2))
    assert first.dtype == np.int8
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_counts_follow_photos_as_they_come_and_go():
    person, region = two_crowds(1)
    counts = Counts.from_assignments(indices(), indices(), np.empty(0, np.int8), 0, 10)
    group = np.concatenate(
        [counts.fold_in(person[part], region[part]) for part in np.split(np.arange(4000), 40)]
    )
    counts.withdraw(person[:900], region[:900], group[:900])
    expected = Counts.from_assignments(person[900:], region[900:], group[900:], 400, 10)
    np.testing.assert_array_equal(counts.psi, expected.psi)
    np.testing.assert_array_equal(counts.omega, expected.omega)


def test_shares_are_per_person_and_region_mixes_are_smoothed():
    counts = Counts.from_assignments(indices(0, 0, 0, 0), indices(0, 0, 0, 0), np.int8([0, 1, 1, 1]), 2, 2)
    np.testing.assert_allclose(counts.shares(), [[0.25, 0.75], [np.nan, np.nan]])
    np.testing.assert_allclose(counts.region_mixes(), [[26 / 54, 28 / 54], [0.5, 0.5]])


def test_no_photos_get_no_groups():
    assert sample_groups(indices(), indices(), 0, 0).shape == (0,)


@pytest.mark.parametrize(("person", "region"), [(-1, 0), (0, 1), (0, -1)])
def test_a_photo_of_an_unknown_person_or_region_is_refused(person, region):
    with pytest.raises(InvalidInput):
        sample_groups(indices(person), indices(region), 1, 1)
