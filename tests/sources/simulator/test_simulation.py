import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway.core.records.validation import check, tidy
from byway.errors import InvalidInput
from byway.geo.gazetteer import find_city
from byway.geo.grid import distance_m
from byway.geo.homes import lives_in, locate
from byway.sources.simulator import simulate


@pytest.fixture(scope="module")
def kyoto():
    return simulate(90_000, 20_000, 80_000, seed=1)


@pytest.fixture(scope="module")
def photos(kyoto):
    return kyoto.photos.join(kyoto.truth, "user_id").with_columns(day=pl.from_epoch("taken_at").dt.date())


@pytest.mark.parametrize(
    "sizes", [(1, 1, 0), (5, 40, 3), (400, 6, 30), (3_000, 50, 2_450), (2_000, 900, 900)]
)
def test_the_counts_are_exact_at_any_size(sizes):
    simulated = simulate(*sizes)
    pairs = simulated.friendships
    assert len(simulated.photos) == sizes[0]
    assert len(pairs) == len(pairs.filter(pl.col("user_id") != pl.col("friend_id")).unique()) == sizes[2]


def test_everyone_is_in_the_graph(kyoto):
    assert pl.concat([kyoto.friendships["user_id"], kyoto.friendships["friend_id"]]).n_unique() == 20_000


def test_the_seed_decides_everything():
    first, again, other = (simulate(2_000, 300, 900, seed) for seed in (3, 3, 4))
    for name in ("photos", "users", "friendships", "truth"):
        assert_frame_equal(getattr(first, name), getattr(again, name))
        assert not getattr(first, name).equals(getattr(other, name))


@pytest.mark.parametrize("kind", ["photos", "users", "friendships", "places"])
def test_every_record_is_valid(kyoto, kind):
    assert check(kind, tidy(kind, getattr(kyoto, kind))).count() == 0


def test_a_fifth_of_people_take_four_fifths_of_the_photos(photos):
    counts = photos["user_id"].value_counts(sort=True)["count"]
    assert counts[: len(counts) // 5].sum() / counts.sum() == pytest.approx(0.8, abs=0.04)


def test_about_35_percent_state_a_home_that_agrees_with_the_truth(kyoto):
    stated = kyoto.users.join(kyoto.truth, "user_id")
    assert len(stated) / len(kyoto.truth) == pytest.approx(0.35, abs=0.03)
    homes = np.array([locate(text) or (np.nan,) * 3 for text in stated["location"]])
    verdicts = lives_in(find_city("Kyoto"), *homes.T)
    sure = ~np.isnan(verdicts)
    assert 0.7 < sure.mean() < 1
    assert (verdicts[sure] == stated["familiar"].to_numpy()[sure]).all()


def test_locals_come_on_more_days_but_no_simple_count_tells_them_apart(photos):
    here = photos.filter(find_city("Kyoto").contains(photos["lat"], photos["lon"]))
    days = here.group_by("user_id", "familiar").agg(pl.col("day").n_unique())
    local, visiting = (days.filter(familiar=familiar)["day"].to_numpy() for familiar in (True, False))
    assert np.median(local) > np.median(visiting)
    assert (local == 1).mean() > 0.05
    assert (visiting > np.median(local)).mean() > 0.05


def test_planted_spots_draw_locals_and_famous_ones_draw_visitors(kyoto, photos):
    shares = {True: [], False: []}
    for _, lat, lon, obscure in kyoto.spot_truth.iter_rows():
        people = photos.filter(distance_m(photos["lat"], photos["lon"], lat, lon) < 60).unique("user_id")
        shares[obscure].append(people["familiar"].mean())
    assert min(shares[True]) > max(shares[False])


@pytest.mark.parametrize(
    ("tag", "months"), [("紅葉", {11, 12}), ("maple", {11, 12}), ("cherryblossom", {3, 4})]
)
def test_tags_in_both_languages_follow_the_seasons(photos, tag, months):
    tagged = photos.filter(pl.col("tags").str.split(";").list.contains(tag))
    assert set(tagged["day"].dt.month()) == months


def test_friends_tend_to_share_a_town(kyoto):
    pairs = kyoto.friendships.join(kyoto.truth, "user_id").join(
        kyoto.truth, left_on="friend_id", right_on="user_id"
    )
    of_locals, of_others = (
        pairs.filter(familiar=familiar)["familiar_right"].mean() for familiar in (True, False)
    )
    assert of_locals > 2 * of_others


@pytest.mark.parametrize("arguments", [(0, 1, 0), (1, 0, 0), (1, 3, 7), (10**9, 1, 0), (1, 1, 0, -1)])
def test_an_impossible_request_is_refused(arguments):
    with pytest.raises(InvalidInput):
        simulate(*arguments)
