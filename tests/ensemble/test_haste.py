"""Scoring a few people against the company of the last full score."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway import analyze
from byway.core.authority.model import AuthorityModel
from byway.core.model import MAIN, ResultsInMemory
from byway.sources.simulator import simulate

INPUTS = ("history", "visits", "social", "friends", "labels")


@pytest.fixture(scope="module")
def tables():
    simulated = simulate(8000, 600, 3000, seed=11)
    labels = simulated.truth.sample(60, seed=0)
    found = analyze(
        simulated.photos, "Kyoto", users=simulated.users, friends=simulated.friendships, labels=labels
    )
    return {name: found.batch.table("kyoto", name).with_columns(gone=False) for name in INPUTS}


def scored(tables):
    model, results = AuthorityModel(), ResultsInMemory()
    for name, rows in tables.items():
        model.apply(name, rows)
    model.install(MAIN, model.fit(MAIN)())
    model.score(results)
    return model, results


def test_people_whose_rows_come_again_get_the_scores_that_the_whole_city_gave_them(tables):
    model, whole = scored(tables)
    again = tables["history"].sample(40, seed=0)
    model.apply("history", again)
    model.score_in_haste(few := ResultsInMemory())
    expected = whole.tables["scores"].join(again, on="key", how="semi")
    assert expected["part_friends"].abs().max() > 0.1
    assert_frame_equal(few.tables["scores"].sort("key"), expected.sort("key"), abs_tol=1e-9, rel_tol=0)


def test_newcomers_are_scored_at_once_and_nearly_as_a_full_score_has_them(tables):
    late = tables["history"]["key"].sample(30, seed=1).implode()
    theirs = {
        name: pl.col("key" if name in ("history", "social") else "person").is_in(late) for name in INPUTS
    }
    model, _ = scored({name: rows.filter(~theirs[name]) for name, rows in tables.items()})
    for name, rows in tables.items():
        model.apply(name, rows.filter(theirs[name]))
    model.score_in_haste(hasty := ResultsInMemory())
    model.score(full := ResultsInMemory())
    both = hasty.tables["scores"].join(full.tables["scores"], on="key")
    assert both["key"].is_in(late).sum() == 30
    assert both.height < full.tables["scores"].height / 2
    gaps = (both["authority"] - both["authority_right"]).abs()
    assert gaps.mean() < 0.002
    assert gaps.max() < 0.01


def test_a_removal_is_never_left_for_later(tables):
    model, results = scored(tables)
    leaver = tables["history"].head(1)
    model.apply("history", leaver.clear(1).with_columns(key=leaver["key"], gone=True))
    model.score_in_haste(results)
    assert results.tables["scores"].height == tables["history"].height - 1
