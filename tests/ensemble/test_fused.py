import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from byway.core.authority.city_evidence import NOBODY
from byway.core.authority.evidence import Evidence
from byway.core.authority.explain import reasons, verdict
from byway.core.authority.fused import company, fused
from byway.core.authority.logistic import logit, sigmoid
from tests.ensemble.towns import START_DAY, given, only, people_with, town, without_friends

HOLIDAY = [0, 1, 2, 4, 5, 6, 7, 8, 9]
CADENCES = pytest.mark.parametrize("gap_days", [3, 40], ids=["check-ins", "photos"])


def scored(evidence):
    return fused.score(fused.fit(evidence), evidence)


def brier(evidence, local):
    return np.mean((scored(evidence).held_out - local) ** 2)


@CADENCES
def test_photos_alone_rank_well_and_give_about_the_right_number_of_locals(gap_days):
    evidence, local = town(gap_days=gap_days)
    authority = scored(without_friends(evidence)).authority
    assert roc_auc_score(local, authority) > 0.9
    assert authority.mean() == pytest.approx(local.mean(), abs=0.08)


@CADENCES
def test_places_friends_homes_and_labels_each_help(gap_days):
    evidence, local = town(gap_days=gap_days)
    half = np.arange(0, len(local), 2)
    steps = [
        Evidence(evidence.people),
        without_friends(evidence),
        evidence,
        given(evidence, home=only(local, half)),
        given(evidence, home=only(local, half), label=local),
    ]
    errors = [brier(step, local) for step in steps]
    assert errors == sorted(errors, reverse=True)


@CADENCES
@pytest.mark.parametrize("chosen", ["handful", "locals", "visitors", "locals and two visitors"])
@pytest.mark.parametrize("source", ["label", "home"])
def test_few_or_one_sided_examples_do_no_harm(gap_days, chosen, source):
    evidence, local = town(gap_days=gap_days)
    locals_, visitors = np.flatnonzero(local), np.flatnonzero(1 - local)
    rows = {
        "handful": np.arange(8),
        "locals": locals_[:80],
        "visitors": visitors[:200],
        "locals and two visitors": np.append(locals_[:80], visitors[:2]),
    }[chosen]
    assert brier(given(evidence, **{source: only(local, rows)}), local) < brier(evidence, local) + 0.002


@CADENCES
def test_stated_homes_sharpen_the_ranking_but_do_not_decide_how_many_are_local(gap_days):
    evidence, local = town(gap_days=gap_days)
    mostly_locals = np.append(np.flatnonzero(local)[:150], np.flatnonzero(1 - local)[:40])
    before, after = (
        scored(each).held_out for each in (evidence, given(evidence, home=only(local, mostly_locals)))
    )
    assert roc_auc_score(local, after) > roc_auc_score(local, before)
    assert after.mean() == pytest.approx(before.mean(), abs=0.03)


def test_a_platform_where_everyone_shoots_more_has_no_more_locals():
    evidence, _ = town(gap_days=3)
    twice, six_times = (
        scored(given(evidence, photos=times * pl.col("photos"))).authority for times in (2, 6)
    )
    assert six_times == pytest.approx(twice)


@CADENCES
def test_neither_two_holidays_nor_a_wrong_date_make_a_local(gap_days):
    model = fused.fit(town(gap_days=gap_days)[0])
    doubtful = people_with([HOLIDAY + [day + 365 for day in HOLIDAY], [*HOLIDAY, -9000], [0, 400], [0] * 500])
    for each in (model, fused.fit(NOBODY)):
        assert fused.score(each, Evidence(doubtful)).authority.max() < 0.5


@CADENCES
def test_a_wrong_date_does_not_unmake_a_local(gap_days):
    model = fused.fit(town(gap_days=gap_days)[0])
    resident = people_with([[-9000, *range(0, 25 * gap_days, gap_days)]])
    assert fused.score(model, Evidence(resident)).authority[0] > 0.8


def test_sixteen_people_are_enough_to_tell_monthly_photographers_from_weekenders():
    evidence = Evidence(people_with([range(0, 328, 41)] * 6 + [[0, 0, 1, 1]] * 10))
    assert (scored(evidence).authority > 0.5).tolist() == [True] * 6 + [False] * 10


def test_no_days_elsewhere_count_only_where_days_elsewhere_are_recorded():
    days, away = [range(0, 200, 50)] * 10 + [[0]] * 20, range(300, 340)
    mostly_unknown = scored(Evidence(people_with(days, {29: away}))).parts["elsewhere"]
    mostly_known = scored(Evidence(people_with(days, dict.fromkeys(range(10, 30), away)))).parts["elsewhere"]
    assert abs(mostly_unknown[0]) < 0.1
    assert mostly_known[0] > 1
    assert max(mostly_unknown[29], mostly_known[29]) < -1


@pytest.mark.parametrize("local_share", [0.1, 0.6])
@CADENCES
def test_the_share_of_locals_is_the_citys_own(gap_days, local_share):
    evidence, local = town(size=1500, gap_days=gap_days, local_share=local_share)
    assert scored(without_friends(evidence)).authority.mean() == pytest.approx(local.mean(), abs=0.15)


def test_someone_who_first_came_last_week_is_not_yet_taken_to_have_left():
    evidence, _ = town(gap_days=3)
    model, last = fused.fit(evidence), evidence.people["last_day"].max() - START_DAY
    long_ago, lately = fused.score(model, Evidence(people_with([[100, 103], [last - 3, last]]))).authority
    assert lately > long_ago + 0.05


@pytest.mark.parametrize("period_days", [1, 3, 400])
def test_where_everyone_is_seen_on_one_day_no_one_is_called_local(period_days):
    evidence, local = town()
    days = np.random.default_rng(0).integers(period_days, size=(len(local), 1))
    scores = scored(replace(without_friends(evidence), people=people_with(days)))
    assert scores.authority.max() < 0.5


def test_places_count_only_as_far_as_they_foretell_peoples_dates():
    evidence, local = town(size=2000)
    shuffled = np.random.default_rng(0).permutation(len(local))[evidence.visit_person]
    telling, idle = (
        np.std(scored(each).parts["places"]) for each in (evidence, replace(evidence, visit_person=shuffled))
    )
    assert idle < telling / 4


@pytest.mark.parametrize("source", ["label", "home"])
def test_a_persons_own_answer_moves_their_authority_but_not_their_held_out_score(source):
    evidence, local = town()
    stated = only(local, np.arange(200))
    flipped = stated.copy()
    flipped[7] = 1 - flipped[7]
    before, after = (scored(given(evidence, **{source: values})) for values in (stated, flipped))
    assert after.held_out[7] == pytest.approx(before.held_out[7], abs=1e-12)
    assert (after.authority[7] - before.authority[7]) * (flipped[7] - stated[7]) > 0.1


def test_the_parts_add_up_and_a_label_settles_the_score():
    evidence, local = town()
    wrong = only(1 - local, np.arange(20))
    scores = scored(given(evidence, label=wrong, home=only(local, np.arange(10, 40))))
    assert sigmoid(sum(scores.parts.values())) == pytest.approx(scores.authority)
    assert scores.authority[:20] == pytest.approx(wrong[:20], abs=0.0101)
    assert scores.held_out[40:] == pytest.approx(scores.authority[40:])


def test_place_features_match_a_loop_that_leaves_each_person_out():
    evidence, _ = town(size=60)
    belief, rate = np.random.default_rng(0).random(60), 0.3
    cells = [set(evidence.visit_cell[evidence.visit_person == person]) for person in range(60)]
    found = company.told_features(evidence, belief, np.tile(company.Rates(rate), (60, 1)))
    for person in range(60):
        leans = []
        for cell in cells[person]:
            others = [other for other in range(60) if other != person and cell in cells[other]]
            voices = [len(cells[other]) ** -0.5 for other in others]
            leans.append(logit((belief[others] @ voices + 2 * rate) / (sum(voices) + 2)) - logit(rate))
        assert found["places"][person] == pytest.approx(sum(leans) / (len(leans) + 1))
        assert found["least_local_place"][person] == pytest.approx(min(0, *leans))


def test_being_far_from_a_lone_seed_says_little():
    evidence, local = town()
    seed = np.flatnonzero(local)[:1]
    social = np.nan_to_num(only(local, seed))
    alone = scored(given(evidence, home=only(local, seed), social=social, social_held_out=social))
    others = np.delete(alone.parts["friends"] - scored(evidence).parts["friends"], seed)
    assert np.abs(others).mean() < 0.05


def test_a_model_takes_rows_in_any_order():
    evidence, local = town()
    evidence = given(evidence, label=only(local, np.arange(200)))
    last = len(local) - 1
    backwards = Evidence(
        evidence.people.reverse().fill_nan(None),
        last - evidence.visit_person,
        evidence.visit_cell,
        last - evidence.friend_from,
        last - evidence.friend_to,
        evidence.cell_keys,
    )
    assert scored(backwards).authority[::-1] == pytest.approx(scored(evidence).authority, abs=1e-9)


def test_rounding_error_in_the_evidence_is_not_magnified():
    evidence, local = town()
    rng = np.random.default_rng(1)
    social = rng.random(len(local)) * (1 + local) / len(local)
    evidence = given(evidence, label=only(local, np.arange(200)), home=only(local, np.arange(150, 400)))
    exact, noisy = (
        scored(given(evidence, social_held_out=social + rng.uniform(0, noise, len(local)))).authority
        for noise in (0, 1e-9)
    )
    assert noisy == pytest.approx(exact, abs=1e-6)


def test_an_empty_city_has_no_scores():
    assert scored(Evidence(people_with([[0]]).clear())).authority.shape == (0,)


def test_scoring_loads_no_heavy_library():
    program = "import sys, byway.core.authority.model; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"sklearn", "scipy", "numba"} & set(loaded.stdout.split())


def test_reasons_give_the_strongest_evidence_first_and_name_what_is_missing():
    evidence = Evidence(people_with([range(0, 820, 41), [0], [0, 90]], {1: range(10, 20)}))
    evidence = given(evidence, home=pl.Series([None, 1.0, None]))
    scores = fused.score(fused.fit(town()[0]), evidence)
    parts = {f"part_{name}": part for name, part in scores.parts.items()}
    rows = evidence.people.with_columns(**parts, verdict=verdict(pl.lit(pl.Series(scores.authority))))
    regular, newcomer, twice = map(reasons, rows.to_dicts())
    assert regular[0] == ["20 photos on 20 days, in 20 separate trips: strongly suggests a local."]
    assert {"No photos from outside the city.", "No friendships.", "No label."} < set(regular[1])
    assert newcomer[0][:3] == [
        "States a home in the city: strongly suggests a local.",
        "1 photo on 1 day: strongly suggests a visitor.",
        "1 day with photos here against 10 elsewhere: suggests a visitor.",
    ]
    assert twice[0][-1] == "In all, there is not enough to tell a local from a visitor."
