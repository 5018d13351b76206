import json

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from byway import Client
from tests.ensemble.kyoto import KYOTO, LABELS, TRUTH, load

pytestmark = pytest.mark.usefixtures("small_grid")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, small_grid):
    path = tmp_path_factory.mktemp("evaluate")
    KYOTO.write(path)
    TRUTH.write_csv(path / "unlabelled.csv")
    LABELS.write_csv(path / "labelled.csv")
    (path / "strangers.csv").write_text("user_id,familiar\nx,1\ny,0\n")
    (path / "swapped.csv").write_text("lat,lon,obscure\n-35,135.7,1\n-35.1,135.8,0\n")
    with Client(data_dir=path / "data") as client:
        load(client, users=KYOTO.users, friendships=KYOTO.friendships, labels=LABELS)
    return path


@pytest.fixture
def evaluate(folder, byway, monkeypatch):
    monkeypatch.setenv("BYWAY_DATA_DIR", str(folder / "data"))
    monkeypatch.chdir(folder)
    return lambda arguments: byway("evaluate", "Kyoto", *arguments.split())


def figures(outcome, section, name, figure):
    assert outcome.code == 0, outcome.err
    return {row[name]: row[figure] for row in json.loads(outcome.out) if row["section"] == section}


def test_it_prints_every_table_draws_the_curves_and_stores_no_answer(evaluate, folder):
    outcome = evaluate("--truth unlabelled.csv --spot-truth spot_truth.csv --report report.html")
    assert outcome.code == 0
    page = (folder / "report.html").read_text(encoding="utf-8")
    for words in ("auc_low", "auc_inactive", "Fig. 7", "Table 7", "Table 8", "Fig. 10", "rank by people"):
        assert words in outcome.out and words in page
    assert page.count("<svg") == 6
    with Client() as client:
        assert client.sources()["labels"].to_list() == [len(LABELS)]


def test_people_with_no_label_or_stated_home_are_judged_by_the_scores_that_users_gives(evaluate, folder):
    with Client() as client:
        people = client.users("Kyoto", all_methods=True).filter(pl.col("home").is_null())
    people = people.join(TRUTH, on="user_id")
    people.select("user_id", "familiar").write_csv(folder / "unknown.csv")
    areas = figures(evaluate("--truth unknown.csv --format json"), "methods", "method", "auc")
    for method in ("fused", "social", "temporal", "location", "svm", "dwe", "span"):
        assert areas[method] == pytest.approx(roc_auc_score(people["familiar"], people[method]), abs=1e-3)


def test_labelled_people_are_not_judged_by_their_own_labels(evaluate):
    with Client() as client:
        people = client.users("Kyoto").join(LABELS, on="user_id")
    areas = figures(evaluate("--truth labelled.csv --format json"), "methods", "method", "auc")
    assert roc_auc_score(people["familiar"], people["fused"]) == 1
    assert 0.8 < areas["fused"] < 0.995


def test_a_topic_narrows_the_spots_that_can_be_found(evaluate):
    command = "--truth unlabelled.csv --spot-truth spot_truth.csv --format json"
    everything, maples = (
        figures(evaluate(command + topic), "spots", "ranking", "recall") for topic in ("", " --topic maple")
    )
    assert everything["share, fused"] > maples["share, fused"] > 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--truth absent.csv", "no file absent.csv"),
        ("--truth users.csv", "Give it user_id, familiar"),
        ("--truth strangers.csv", "0 have photos in kyoto"),
        ("--truth truth.csv --source other", "source"),
        ("--truth truth.csv --spot-truth truth.csv", "Give it lat, lon, obscure"),
        ("--truth truth.csv --spot-truth swapped.csv", "within 150 m"),
        ("--truth truth.csv --topic maple", "--spot-truth"),
        ("--truth truth.csv --report truth.csv", "would overwrite"),
        ("--truth truth.csv --report absent/report.html", "no folder"),
        ("--truth truth.csv --report data", "is a folder"),
    ],
)
def test_what_cannot_be_judged_is_refused_with_its_cause(evaluate, arguments, cause):
    outcome = evaluate(arguments)
    assert (outcome.code, outcome.out) == (1, "")
    assert cause in outcome.err
