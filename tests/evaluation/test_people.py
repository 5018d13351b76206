import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from byway.core.evaluation.authority import compare_activity, compare_methods, representatives
from byway.core.evaluation.experiments import Experiments
from byway.core.evaluation.held_out import method_scores, splits
from byway.core.evaluation.sections import judge_people
from tests.evaluation.cities import judged_city

pytestmark = pytest.mark.usefixtures("small_grid")


@pytest.fixture(scope="module")
def people(small_grid):
    return judged_city(labelled=range(120), judged=range(120, 240))


def test_every_method_and_baseline_is_judged_on_the_people_of_the_truth(people):
    table = compare_methods(people, method_scores(people)).table
    areas, known = dict(table.select("method", "auc").rows()), people.drop_nulls("truth")
    assert list(areas) == [
        *("fused", "social", "temporal", "location", "svm", "dwe", "span", "active weeks", "share of days")
    ]
    for method, column in (("fused", "fused"), ("svm", "svm"), ("active weeks", "weeks")):
        assert areas[method] == pytest.approx(roc_auc_score(known["truth"], known[column]))
    assert (table["auc_low"] <= table["auc"]).all() and (table["auc"] <= table["auc_high"]).all()


def test_no_score_depends_on_its_persons_own_label():
    right, wrong = (judged_city(labelled=range(240), flip=flip) for flip in (None, 7))
    row = right["user_id"].index_of("7")
    assert all(right[method][row] != wrong[method][row] for method in ("fused", "svm"))
    before, after = method_scores(right), method_scores(wrong)
    for method in before:
        assert after[method][row] == pytest.approx(before[method][row], abs=1e-9), method


def test_a_seed_is_judged_by_the_social_score_that_other_seeds_give_them(people):
    leaking = people.with_columns(social=pl.col("truth"))
    assert method_scores(leaking)["social"].tolist() == people["social_held_out"].to_list()


@pytest.mark.parametrize("overlap", [0, 60])
def test_splits_test_everyone_once_and_never_on_their_own_example(people, overlap):
    examples, tested = np.arange(240) < 100 + overlap, np.arange(240) >= 100
    found = list(splits(people, examples, tested))
    assert not any((train & test).any() for train, test in found)
    assert np.sum([test for _, test in found], axis=0).tolist() == tested.tolist()


def test_methods_without_evidence_are_left_out_and_named():
    people = judged_city()
    section = compare_methods(people, method_scores(people))
    assert not {"svm", "dwe"} & set(section.table["method"])
    assert "lacks the evidence for svm, dwe" in section.note


def test_ensembles_that_cannot_spare_an_example_are_not_judged_on_their_examples():
    truth = judged_city()["truth"]
    six = [*(truth == 1).arg_true()[:3], *(truth == 0).arg_true()[:3]]
    people = judged_city(labelled=six, judged=six)
    assert people["svm"].null_count() == 0
    assert not {"svm", "dwe"} & set(method_scores(people))


def test_active_people_are_those_above_the_median(people):
    known = people.drop_nulls("truth")
    active = known.filter(pl.col("photos") > pl.col("photos").median())
    table = compare_activity(people, method_scores(people)).table
    assert table["auc_active"][0] == pytest.approx(roc_auc_score(active["truth"], active["fused"]))


@pytest.mark.parametrize("labelled", [range(0), range(120)], ids=["truth by folds", "labels"])
def test_the_svm_is_tried_on_every_subset_and_finds_the_score_that_tells(labelled):
    people = judged_city(labelled)
    noise = np.random.default_rng(1).random((2, len(people)))
    people = people.with_columns(social_held_out=noise[0], temporal=pl.col("truth"), location=noise[1])
    accuracy = dict(Experiments(people).subsets().table.select("scores", "accuracy_all").rows())
    assert len(accuracy) == 7
    for scores, value in accuracy.items():
        assert (value > 0.95) == ("temporal" in scores)


def test_transfer_trains_on_one_group_alone():
    people = judged_city()
    active = pl.col("photos") > pl.col("photos").median()
    opposed = people.with_columns(
        temporal=pl.when(active).then("truth").otherwise(1 - pl.col("truth")),
        social_held_out=None,
        location=None,
    )
    table = Experiments(opposed).transfer().table
    assert table.select("direction", "auc").rows() == [("active to inactive", 0), ("inactive to active", 0)]


def test_representatives_are_those_with_most_photos_in_each_group():
    people = pl.DataFrame(
        {
            "user_id": ["a", "b", "c", "d", "unjudged"],
            "photos": [10, 50, 4, 9, 99],
            "location": [1, 0.6, 0, 0.1, 1],
            "truth": [1, 0, 0, 0, None],
        },
        strict=False,
    )
    assert representatives(people).table.rows() == [
        ("local-like", 2, 1, "b a"),
        ("tourist-like", 2, 2, "d c"),
    ]
    assert representatives(people.with_columns(location=None)) is None


def test_two_judged_people_get_the_figures_that_can_be_had():
    people = judged_city()
    pair = people.with_columns(truth=pl.when(pl.col("truth").is_first_distinct()).then("truth"))
    tables = {section.key: section.table for section in judge_people(pair)}
    assert tables["methods"]["auc"].null_count() == 0
    assert tables["subsets"]["accuracy_all"].null_count() == 7
