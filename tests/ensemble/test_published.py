import json
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from byway.core.authority.evidence import Evidence
from byway.core.authority.logistic import logit
from byway.core.authority.published import dwe, published, supervised, svm
from tests.ensemble.towns import given, only, people_with, town


@pytest.fixture(scope="module")
def city():
    """A town whose locals mostly fall in latent group 1."""
    evidence, local = town()
    rng = np.random.default_rng(0)
    social = rng.exponential(1 + 2 * local)
    share = np.clip(rng.normal(0.65 - 0.3 * local, 0.25), 0, 1)
    return given(evidence, social=social, social_held_out=social, group_share=share), local


def test_the_other_models_say_which_group_is_familiar(city):
    evidence, local = city
    swapped = given(evidence, group_share=1 - evidence.people["group_share"])
    first, second = (published.score(published.fit(each), each)["location"] for each in (evidence, swapped))
    assert first == pytest.approx(second)
    assert roc_auc_score(local, first) > 0.7


def test_people_with_one_photo_do_not_decide_which_group_is_familiar():
    residents, tourists = [range(0, 900, 30)] * 4, [[0] * 20] * 4
    passers_by = [[0]] * 30 + [[0, 1]] * 30
    share = np.array([1.0] * 4 + [0] * 4 + [1] * 30 + [0] * 30)
    people = people_with(residents + tourists + passers_by).with_columns(group_share=share)
    assert published.fit(Evidence(people)).familiar_group == 0


@pytest.mark.parametrize("source", ["labels", "homes", "homes of locals only"])
def test_both_ensembles_learn_and_survive_json(city, source):
    evidence, local = city
    rows = np.flatnonzero(local[:300]) if source == "homes of locals only" else np.arange(300)
    evidence = given(evidence, **{"label" if source == "labels" else "home": only(local, rows)})
    fitted = published.fit(evidence)
    restored = published.Published(**json.loads(json.dumps(asdict(fitted), allow_nan=False)))
    scores = published.score(restored, evidence)
    assert restored.missing == {}
    for method in ("svm", "dwe"):
        assert roc_auc_score(local[300:], scores[method][300:]) > 0.8
    alone = published.score(restored, Evidence(evidence.people[5:9]))
    assert all(alone[method] == pytest.approx(scores[method][5:9]) for method in scores)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_error_in_tied_social_scores_moves_no_result(city, seed):
    evidence, local = city
    rng = np.random.default_rng(seed)
    tied = rng.poisson(0.7 + 2 * local) / 1000
    noisy = tied * (1 + rng.uniform(-1e-9, 1e-9, len(local))) + 1e-20 * rng.random(len(local))
    exact, rounded = (
        published.score(published.fit(each), each)
        for each in (
            given(evidence, social_held_out=s, label=only(local, np.arange(150))) for s in (tied, noisy)
        )
    )
    for method in exact:
        assert rounded[method] == pytest.approx(exact[method], abs=1e-6)


def test_the_fits_do_not_depend_on_row_order(city):
    evidence, local = city
    forwards = given(evidence, label=only(local, np.arange(150)))
    backwards = Evidence(forwards.people.reverse())
    first, second = (published.score(published.fit(each), forwards) for each in (forwards, backwards))
    for method in first:
        assert second[method] == pytest.approx(first[method], abs=1e-9)


def test_without_examples_or_groups_each_method_says_what_is_missing():
    evidence, local = town(size=50)
    evidence = given(evidence, label=only(local, np.flatnonzero(1 - local)))
    for fitted in (published.fit(evidence), published.Published()):
        assert set(fitted.missing) == {"location", "svm", "dwe"}
        assert "--labels" in fitted.missing["svm"]
        assert np.isnan(list(published.score(fitted, evidence).values())).all()


def test_labels_and_photos_alone_train_the_ensembles():
    evidence, local = town(size=200)
    evidence = given(evidence, label=local)
    scores = published.score(published.fit(evidence), evidence)
    assert roc_auc_score(local, scores["svm"]) > 0.65
    assert scores["svm"].mean() == pytest.approx(local.mean(), abs=0.03)
    assert roc_auc_score(local, scores["dwe"]) > 0.5


def test_the_svm_is_the_one_that_scikit_learns_grid_search_finds():
    rng = np.random.default_rng(0)
    familiar = (rng.random(120) < 0.3).astype(float)
    rows = np.round((rng.random((120, 2)) + 0.4 * familiar[:, None]) / 1.4 * 1024) / 1024
    grid = {"C": [0.5, 2, 8, 32, 128], "gamma": [0.125, 0.5, 2, 8]}
    search = GridSearchCV(SVC(class_weight="balanced"), grid, scoring="balanced_accuracy", cv=3)
    best, machine = search.fit(rows, familiar).best_estimator_, svm.train(rows, familiar)
    assert (machine["penalty"], machine["gamma"]) == (best.C, best.gamma)
    assert machine["vectors"] == best.support_vectors_.tolist()
    log_odds = logit(svm.predict(machine, rows))
    assert np.corrcoef(log_odds, best.decision_function(rows))[0, 1] == pytest.approx(1, abs=1e-9)


def test_six_clear_examples_give_the_svm_an_opinion():
    rows = np.array([[0.1], [0.2], [0.3], [0.7], [0.8], [0.9]])
    visitor, local = svm.predict(svm.train(rows, np.array([0.0, 0, 0, 1, 1, 1])), rows[[0, -1]])
    assert visitor < 0.2 and local > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_the_svm_ranks_well_where_no_score_makes_a_local_likelier_than_not(seed):
    rng = np.random.default_rng(seed)
    rows = rng.random((300, 2))
    machine = svm.train(rows, (rng.random(300) < 0.4 * rows[:, 0]).astype(float))
    assert np.corrcoef(svm.predict(machine, rows), rows[:, 0])[0, 1] > 0.6


def test_scores_are_ranked_among_the_examples_and_nobody_beyond_them_ties(city):
    people = city[0].people.with_columns(temporal=np.arange(600.0), location=np.nan)
    ranks = supervised.ranked(supervised.fit_scales(people, np.arange(450, 550)), people)["temporal"]
    assert ranks[500] == pytest.approx(0.5, abs=0.01)
    assert (np.diff(ranks) > 0).all()


def test_training_is_capped_without_losing_a_rare_class(city, monkeypatch):
    monkeypatch.setattr(supervised, "MAX_EXAMPLES", 50)
    label = np.zeros(600)
    label[-4:] = 1
    rows, familiar = supervised.examples(given(city[0], label=label).people)
    assert familiar.sum() == svm.FOLDS
    assert len(rows) <= 50 + svm.FOLDS


def test_the_stored_svm_decides_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    rows, unseen = rng.integers(257, size=(150, 3)) / 256, rng.random((700, 3))
    familiar = (rows[:, 0] * rows[:, 1] + rng.normal(0, 0.2, 150) > 0.25).astype(float)
    machine = svm.train(rows, familiar)
    reference = SVC(C=machine["penalty"], gamma=machine["gamma"], class_weight="balanced").fit(rows, familiar)
    agreement = np.corrcoef(logit(svm.predict(machine, unseen)), reference.decision_function(unseen))
    assert agreement[0, 1] == pytest.approx(1, abs=1e-9)


def test_the_stored_gate_votes_as_adaboost_does():
    rng = np.random.default_rng(0)
    degrees, unseen = rng.geometric(0.1, (300, 2)).astype(float), rng.integers(0, 90, (2000, 2)).astype(float)
    familiar = rng.integers(2, size=300).astype(float)
    scores = familiar + rng.normal(0, 8 / degrees.sum(axis=1))
    right = (scores >= dwe.best_threshold(scores, familiar)) == familiar
    tree = DecisionTreeClassifier(max_depth=3)
    reference = AdaBoostClassifier(tree, random_state=0).fit(degrees, right)
    gate = dwe.train_gate(degrees, scores, familiar)
    assert dwe.open_gate(gate, unseen).tolist() == reference.predict(unseen).tolist()


def test_a_model_that_is_always_right_is_always_strong():
    familiar = np.array([0.0, 0, 1, 1])
    gate = dwe.train_gate(np.ones((4, 1)), familiar, familiar)
    assert dwe.open_gate(gate, np.array([[1.0], [50]])).tolist() == [1, 1]


def test_equation_9_falls_back_on_location_where_the_other_models_are_weak():
    p_social, p_temporal = np.array([1.0, 1, 0, 0]), np.array([1.0, 0, 1, 0])
    assert dwe.combine(0.8, 0.4, 0.1, p_social, p_temporal) == pytest.approx([0.6, 0.45, 0.25, 0.1])
