import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, norm

from byway.core.privacy import floors as privacy
from byway.core.spots.scoring import obscurity


def test_equation_10_matches_a_worked_example():
    # Ann, Bo and Cy are familiar to degrees 1, 0.5 and 0. Ann's second photo of spot 0 in 2019 adds nothing.
    photos = [(0, 0, 2019), (0, 0, 2019), (0, 1, 2019), (1, 1, 2019), (1, 2, 2019)]
    photos += [(0, 0, 2020), (1, 0, 2020), (1, 1, 2020), (0, 2, 2020)]
    spots, people, years = np.array(photos).T
    scores = obscurity.contrast(spots, people, years, np.array([1, 0.5, 0]), size=2, min_people=3)
    # Each group weighs 1.5 in both years. Shares by year, familiar then unfamiliar:
    # spot 0 has (1, 2/3) and (1/3, 2/3); spot 1 has (1/3, 1) and (1, 1/3).
    assert scores == pytest.approx([(13**0.5 - 5**0.5) / 3, 0])


def test_equation_10_leaves_out_thin_years_and_unscored_people():
    spots, people, years = np.array([(0, 0, 2019), (1, 1, 2019), (1, 2, 2019), (0, 3, 2019), (1, 0, 2020)]).T
    scores = obscurity.contrast(spots, people, years, np.array([1, 0, 0, np.nan]), size=2, min_people=3)
    assert scores == pytest.approx([1, -1])


def test_the_share_is_zero_at_the_baseline_and_nears_its_ends_with_evidence():
    scores = obscurity.share(np.array([3.0, 0, 5, 0, 5000]), np.array([10.0, 5, 5, 5000, 5000]), 0.3)
    assert scores["obscurity"] == pytest.approx([0, -5 / 9, 5 / 9, -1, 1], abs=0.001)


def test_the_interval_is_wilsons_with_four_imaginary_people():
    scores = obscurity.share(np.array([12.0]), np.array([16.0]), 0.5)
    low, high = binomtest(14, 20).proportion_ci(2 * norm.cdf(1.6449) - 1, "wilson")
    assert (scores["obscurity_low"][0], scores["obscurity_high"][0]) == pytest.approx(
        (2 * low - 1, 2 * high - 1)
    )


def test_gems_are_obscure_well_evidenced_good_and_lasting():
    spots = pl.DataFrame(
        [
            ("gem", 0.6, 0.5, 0.8, False, "hidden gem"),
            ("thin", 0.6, -0.1, 0.8, False, "hidden gem"),
            ("fair", 0.6, 0.5, 0.8, True, "hidden gem"),
            ("supermarket", 0.9, 0.8, 0.15, False, "local haunt"),
            ("palace", -0.6, -0.7, 0.9, False, "famous sight"),
            ("coach park", -0.6, -0.7, 0.2, False, "tourist stop"),
        ],
        ["name", "obscurity", "obscurity_low", "quality", "event", "expected"],
        orient="row",
    ).with_columns(subject=True)
    spots = spots.with_columns(obscurity.verdicts())
    assert spots["quadrant"].to_list() == spots["expected"].to_list()
    assert spots["gem"].is_sorted(descending=True)


def test_coarse_counts_are_multiples_of_five_and_never_exceed_the_people():
    people = np.repeat(np.arange(5, 40), 11)
    spots = pl.DataFrame({"people": people, "local_share": np.tile(np.linspace(0, 1, 11), 35)})
    counts = spots.select(privacy.head_counts(exact=False)).to_numpy()
    assert not (counts % 5).any()
    assert (counts <= people[:, None]).all()
    assert np.abs(counts[:, 0] - people * spots["local_share"].to_numpy()).max() < 5
