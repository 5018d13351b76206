"""`fused` on the public check-ins. These tests see `labels.csv`, and no `truth.csv`."""

import numpy as np
import polars as pl
import pytest

from benchmarks import real_data as sets
from byway import analyze
from byway.core.evaluation.metrics import auc, calibration


def judged(people, labels):
    known = people.join(labels.cast({"user_id": pl.String}), on="user_id")
    return known, known["familiar"].cast(pl.Float64).to_numpy()


@pytest.fixture(scope="module")
def new_york(real_data):
    folder = real_data / "new-york"
    return sets.read_photos(folder / "photos.csv.gz"), pl.read_csv(folder / "labels.csv")


@pytest.fixture(scope="module")
def unlabelled(new_york):
    return analyze(new_york[0], "New York").users()


def test_with_a_tenth_of_the_days_locals_are_still_found(new_york):
    photos, labels = new_york
    people, truth = judged(analyze(sets.thinned(photos, 1), "New York").users(), labels)
    assert calibration(people["authority"].to_numpy(), truth)[2] < 0.15
    assert auc(people["authority"].to_numpy(), truth) > auc(people["weeks"].to_numpy(), truth) + 0.05


def test_a_verdict_is_seldom_wrong_and_is_withheld_from_the_doubtful(new_york, unlabelled):
    people, _ = judged(unlabelled, new_york[1])
    familiar = dict(people.group_by("verdict").agg(pl.col("familiar").mean()).rows())
    assert familiar["visitor"] < 0.15 < familiar["cannot tell"] < 0.85 < familiar["local"]


def test_a_second_platform_needs_no_weights_of_its_own(real_data):
    city, folder = sets.cities()["foursquare"][1], real_data / "foursquare"
    labels = pl.read_csv(folder / "labels.csv").filter(city=city.name)
    people, truth = judged(analyze(folder / "photos.csv.gz", city).users(), labels)
    assert auc(people["authority"].to_numpy(), truth) > 0.97
    assert calibration(people["authority"].to_numpy(), truth)[2] < 0.07


@pytest.mark.parametrize("city", ["dresden", "lyon"])
def test_on_real_photos_those_who_keep_coming_are_mostly_local_and_one_trip_seldom_is(real_data, city):
    people = analyze(real_data / city / "photos.csv.gz", city).users()
    assert people.filter(pl.col("trips") >= 10)["authority"].mean() > 0.8
    assert people.filter(trips=1)["authority"].mean() < 0.25


@pytest.mark.parametrize(("familiar", "unfamiliar"), [(3, 3), (10, 10), (200, 0), (0, 200), (200, 10)])
def test_few_or_one_sided_labels_do_no_harm_in_new_york(new_york, unlabelled, familiar, unfamiliar):
    photos, labels = new_york
    shown = pl.concat([labels.filter(familiar=1).head(familiar), labels.filter(familiar=0).head(unfamiliar)])
    rest = labels.join(shown, on="user_id", how="anti")
    areas, errors = [], []
    for everyone in (unlabelled, analyze(photos, "New York", labels=shown).users()):
        people, truth = judged(everyone, rest)
        areas.append(auc(people["authority"].to_numpy(), truth))
        errors.append(np.mean((people["authority"].to_numpy() - truth) ** 2))
    assert areas[1] > areas[0] - 0.002
    assert errors[1] < errors[0] + 0.007
