import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway import analyze
from byway.errors import InvalidInput


@pytest.fixture(scope="module")
def plain(kyoto):
    return analyze(kyoto.photos)


@pytest.fixture(scope="module")
def fused(plain):
    return dict(plain.users().select("user_id", "authority").rows())


def obscurity(analysis, **filters):
    return analysis.spots(level=3, **filters).sort("spot_id")["obscurity"]


@pytest.mark.parametrize("form", ["dict", "series", "frame", "users", "path", "by source"])
def test_byways_own_scores_in_any_form_give_byways_own_spots(kyoto, plain, fused, form, tmp_path):
    frame = pd.DataFrame({"owner": list(fused), "localness": list(fused.values())})
    frame.to_csv(tmp_path / "scores.csv", index=False)
    forms = {
        "dict": fused,
        "series": pd.Series(fused),
        "frame": frame,
        "users": plain.users(),
        "path": tmp_path / "scores.csv",
        "by source": {"default": frame},
    }
    assert_frame_equal(analyze(kyoto.photos, authority=forms[form]).spots(), plain.spots())


def test_opposite_scores_turn_every_list_round_unless_a_method_is_named(kyoto, plain, fused):
    found = analyze(kyoto.photos, authority={person: 1 - score for person, score in fused.items()})
    for filters in ({}, {"topic": "temple"}):
        assert (obscurity(found, **filters) * obscurity(plain, **filters)).max() < 0
    assert obscurity(found, method="fused").equals(obscurity(plain))
    people = found.users()
    assert people["authority"].is_sorted(descending=True)
    assert people["authority"].to_list() == pytest.approx((1 - people["fused"]).to_list())
    assert found.users("fused").equals(plain.users())


def test_scores_outside_0_to_1_count_by_their_order(kyoto, fused):
    order = sorted(fused, key=fused.get)
    found = analyze(kyoto.photos, authority={person: n**2 - 50 for n, person in enumerate(order)})
    ranks = {person: (n + 0.5) / len(order) for n, person in enumerate(order)}
    assert_frame_equal(found.spots(), analyze(kyoto.photos, authority=ranks).spots())
    assert "replaced by their ranks" in repr(found)


def test_people_left_out_count_as_people_and_as_no_evidence(kyoto, plain, fused):
    some = dict.fromkeys(sorted(fused)[::2], 0.75)
    found = analyze(kyoto.photos, authority=some | {"stranger": 1.0, sorted(fused)[1]: None})
    assert obscurity(found).abs().max() < 0.02
    assert found.spots(level=3)["people"].sort().equals(plain.spots(level=3)["people"].sort())
    assert f"{len(fused) - len(some)} people have none" in repr(found)
    assert "1 ids match no photographer, such as 'stranger'" in repr(found)


def test_bad_scores_are_told_their_cause(kyoto, fused):
    someone = min(fused)
    for authority, cause in [
        ({"nobody": 0.5}, f"such as 'nobody', and the photos' such as '{someone}'"),
        ({}, "is empty"),
        ({someone: 0.5, "other": "high"}, "the score 'high'"),
        ({someone: "high"}, "the score 'high'"),
        ({someone: float("inf")}, "finite numbers"),
        (pl.DataFrame({"user_id": someone, "score": [0.1, 0.9]}), "several scores"),
        (pl.DataFrame({"user_id": someone, "a": 1, "b": 2}), "Give it user_id and authority"),
        ([0.5], "of type list"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            analyze(kyoto.photos, authority=authority)
    with pytest.raises(InvalidInput, match="several sources"):
        analyze({"one": kyoto.photos, "two": kyoto.photos}, authority=fused, different_people=True)
