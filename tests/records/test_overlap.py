"""Telling the same people in two data sets from strangers who are numbered alike."""

from itertools import combinations

import polars as pl
import pytest

from byway.core.records import overlap
from byway.core.records.overlap import across_sources, sample, shots, within_source
from byway.sources.simulator import simulate
from tests.sources.files.reading import read

USER, TIME = pl.col("user_id"), pl.col("taken_at")
RENAMED, UNTIMED = "other-" + USER, TIME // 86_400 * 86_400


def compared(new, stored, how=across_sources):
    return how(sample([new]), "stored", shots(stored))


def numbered(photos, by=USER.hash()):  # noqa: B008
    return photos.with_columns(user_id=pl.struct(by.alias("by"), USER).rank("dense").cast(pl.String))


def numberings(photos):
    return [numbered(photos, by) for by in (USER.hash(), TIME.min().over(USER), pl.len().over(USER))]


@pytest.fixture(scope="module")
def kyoto():
    return simulate(8000, 300, 0, seed=1).photos


@pytest.fixture(scope="module")
def real(real_data):
    names = ("dresden", "lyon", "new-york", "world", "foursquare")
    return {name: read(real_data / name / "photos.csv.gz").by_kind["photos"] for name in names}


@pytest.mark.parametrize("clock", [TIME, UNTIMED], ids=["timed", "dated"])
@pytest.mark.parametrize("ids", [USER, RENAMED], ids=["same ids", "renamed"])
def test_the_same_photos_a_part_and_a_newer_version_are_found(kyoto, clock, ids):
    stored = kyoto.with_columns(taken_at=clock)
    again = stored.with_columns(user_id=ids, photo_id=None)
    whole = compared(again, stored)
    assert (whole.people, whole.photos) == (kyoto["user_id"].n_unique(), kyoto.height)
    assert whole.same_ids == (ids is USER)
    assert compared(again.sample(20, seed=0), stored)
    assert compared(again, stored.sample(20, seed=0))
    assert compared(again.filter(TIME.rank() > 3600), stored.filter(TIME.rank() < 4400))
    assert compared(again.with_columns(pl.col("lat", "lon").round(5)), stored)


def test_a_sample_of_a_large_file_finds_a_small_source_within_it(kyoto, monkeypatch):
    monkeypatch.setattr(overlap, "SAMPLED_PHOTOS", 1000)
    dated = kyoto.with_columns(taken_at=UNTIMED)
    new = sample(dated.with_columns(user_id=RENAMED).iter_slices(700))
    assert new["shot"].to_list() == sorted(shots(dated)["shot"])[:1000]
    assert across_sources(new, "stored", shots(dated.sample(200, seed=0)))


def test_one_person_is_found_by_a_long_id_but_not_by_a_first_name(kyoto):
    others = simulate(8000, 300, 0, seed=2).photos.with_columns(user_id=RENAMED)

    def sharing(name):
        sides = (each.with_columns(USER.replace(each["user_id"][0], name)) for each in (kyoto, others))
        return compared(*sides)

    assert sharing("12037949754@N01")[1:] == (1, 0, True)
    assert sharing("anna") is None


@pytest.mark.parametrize("clock", [TIME, UNTIMED], ids=["timed", "dated"])
def test_strangers_in_one_city_are_let_by_however_they_are_numbered(kyoto, clock):
    sides = (each.with_columns(taken_at=clock) for each in (kyoto, simulate(8000, 300, 0, seed=2).photos))
    assert [compared(*pair) for pair in zip(*map(numberings, sides), strict=True)] == [None] * 3


def test_within_a_source_only_other_ids_count(kyoto):
    assert compared(kyoto, kyoto, within_source) is None
    assert compared(kyoto.with_columns(user_id=RENAMED), kyoto, within_source).photos == kyoto.height


def test_of_the_real_data_sets_only_the_two_cut_from_gowalla_overlap(real):
    found = {pair: compared(*map(real.get, pair)) for pair in combinations(real, 2)}
    assert [pair for pair in found if found[pair]] == [("new-york", "world")]
    # A slow account: the check-ins that are in both files, to the last digit.
    both = real["new-york"].join(real["world"], ["taken_at", "lat", "lon"], "semi")
    assert found["new-york", "world"].photos == pytest.approx(both.height, rel=0.02)


@pytest.mark.parametrize("name", ["dresden", "lyon", "new-york"])
def test_a_real_citys_people_are_found_in_its_later_years_and_not_among_their_companions(real, name):
    photos, early, some = real[name], TIME < TIME.median(), USER.hash() % 2 == 0  # noqa: SIM300
    assert compared(photos.filter(early), photos.filter(~early)).same_ids
    for clock in (TIME, UNTIMED):
        sides = (photos.filter(half).with_columns(taken_at=clock) for half in (some, ~some))
        assert [compared(*pair) for pair in zip(*map(numberings, sides), strict=True)] == [None] * 3
