import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, norm

from byway.core.spots.scoring import obscurity, verdict


def crowds(locals_, people):
    return obscurity.Crowds(*(np.array(each, float) for each in (people, locals_, people)))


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
    scores = crowds([3, 0, 5, 0, 5000], [10, 5, 5, 5000, 5000]).obscurity(0.3)
    assert scores["obscurity"] == pytest.approx([0, -5 / 9, 5 / 9, -1, 1], abs=0.001)


def test_the_interval_is_wilsons_with_four_imaginary_people():
    scores = crowds([12], [16]).obscurity(0.5)
    low, high = binomtest(14, 20).proportion_ci(2 * norm.cdf(1.6449) - 1, "wilson")
    assert (scores["obscurity_low"][0], scores["obscurity_high"][0]) == pytest.approx(
        (2 * low - 1, 2 * high - 1)
    )


def test_a_place_is_expected_to_be_like_the_others_of_its_neighbourhood():
    expected = crowds([0, 30, 9, 1], [5, 30, 10, 10]).around(np.array([0, 0, 1, 2]), baseline=0.4)
    assert expected == pytest.approx([(30 + 4) / 40, 4 / 15, 0.4, 0.4])


def judged(rows):
    names = ["obscurity", "obscurity_low", "obscurity_high", "quality", "people", "event", "expected"]
    spots = pl.DataFrame(rows, names, orient="row")
    return with_verdicts(spots.with_columns(ringless_lean="obscurity_low", local_share=0.5))


def with_verdicts(spots):
    # A city's other places: many small ones, and a very busy sight.
    people = np.array([*spots["people"], *[6] * 60, 400])
    flags = verdict.crowding(people, np.array([*spots["quality"], *[0.6] * 61]))
    spots = spots.with_columns(**{name: each[: spots.height] for name, each in flags.items()})
    return spots.with_columns(
        named=True, stretch=0, passers_by=0.0, heard="people", backing=1.0, kept=0.6
    ).with_columns(verdict.verdicts())


def test_ten_more_visitors_leave_a_gem_over_half_of_its_score_and_a_crowd_does_not():
    found = crowds([8, 8, 8], [10, 20, 50])
    spots = pl.DataFrame(
        found.scores(0.55, None) | {"people": found.people, "local_share": found.local_share}
    )
    before, ringed, overrun = with_verdicts(spots.with_columns(quality=0.8, event=False))["gem"]
    assert 0.55 < ringed / before < 0.61
    assert overrun / before < 0.05


def test_a_filter_does_not_make_a_famous_sight_small_enough_to_lose_its_visitors():
    whole = crowds([40], [300])
    part = whole.filtered(crowds([1], [4]), 3)
    scores = part.scores(0.4, None, whole)
    assert scores["obscurity_low"] < scores["ringless_lean"] < scores["obscurity"] < -0.4


def test_a_verdict_needs_an_interval_clear_of_zero_and_the_right_crowd():
    spots = judged(
        [
            (0.6, 0.4, 0.8, 0.8, 15, False, "hidden gem"),
            (0.6, 0.5, 0.7, 0.8, 300, False, "local favourite"),
            (0.9, 0.8, 1.0, 0.15, 15, False, "local haunt"),
            (0.3, -0.1, 0.6, 0.8, 6, False, "possible gem"),
            (0.3, 0.004, 0.6, 0.8, 6, False, "possible gem"),
            (0.02, -0.1, 0.1, 0.8, 200, False, "mixed crowd"),
            (-0.3, -0.6, 0.1, 0.8, 6, False, "too few to tell"),
            (-0.6, -0.7, -0.5, 0.9, 250, False, "famous sight"),
            (-0.6, -0.9, -0.1, 0.9, 10, False, "tourist stop"),
            (-0.6, -0.7, -0.5, 0.1, 350, False, "tourist stop"),
            (0.6, 0.4, 0.8, 0.8, 15, True, "event"),
        ]
    )
    assert spots["quadrant"].to_list() == spots["expected"].to_list()


def test_gems_are_obscure_well_evidenced_good_and_lasting():
    spots = judged(
        [
            (0.6, 0.4, 0.8, 0.8, 15, False, "gem"),
            (0.6, -0.1, 0.9, 0.8, 5, False, "thin"),
            (0.6, 0.4, 0.8, 0.8, 15, True, "fair"),
            (0.9, 0.8, 1.0, 0.15, 15, False, "supermarket"),
            (-0.6, -0.7, -0.5, 0.9, 250, False, "palace"),
            (-0.6, -0.7, -0.5, 0.2, 250, False, "coach park"),
        ]
    )
    assert spots["gem"].is_sorted(descending=True)


@pytest.mark.parametrize("error", [-1e-15, 1e-15])
def test_the_order_of_a_sum_moves_no_filtered_score_or_head_count(error):
    # Exactly as many others as the floor, and exactly half a local.
    part = crowds([4], [6 + error]).filtered(crowds([1], [3]), 3)
    assert (part.locals[0], part.scored[0]) == pytest.approx((2.5, 4.5))
    heads = pl.DataFrame({"people": [10], "local_share": [0.95 + error]}).select(obscurity.head_counts())
    assert heads.row(0) == (10, 0)
