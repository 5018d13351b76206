"""Telling a second file about the same people from one that merely numbers its people alike."""

import polars as pl
import pytest

from byway.sources.files.checks.numbering import COMPARED_PEOPLE, unrelated
from byway.sources.simulator.simulation import simulate
from tests.sources.files.reading import read


def numbered(photos):
    """The compared people, numbered from 0 in an order that says nothing about them."""
    number = pl.col("user_id").hash(int(photos["taken_at"][0])).rank("dense") - 1
    return photos.filter(number < COMPARED_PEOPLE).with_columns(number.cast(pl.String))


def halves(photos):
    time, row = pl.col("taken_at"), pl.int_range(pl.len())
    splits = (
        time < time.median(),
        row % 2 == 0,
        time // 86_400 % 2 == 0,
        pl.col("lon") < pl.col("lon").median(),
    )
    return [(photos.filter(split), photos.filter(~split)) for split in splits]


@pytest.fixture(scope="module")
def kyoto():
    return numbered(simulate(20_000, 600, 0, seed=1).photos)


def test_the_same_file_again_is_related(kyoto):
    assert unrelated(kyoto, kyoto) is None


def test_any_other_part_of_the_same_data_is_related(kyoto):
    assert [unrelated(*pair) for pair in halves(kyoto)] == [None] * 4


def test_another_city_numbered_alike_is_unrelated(kyoto):
    elsewhere = numbered(simulate(20_000, 600, 0, seed=2).photos).with_columns(pl.col("lon") - 120)
    assert "never near" in unrelated(elsewhere, kyoto)


def test_other_people_in_the_same_city_are_unrelated(kyoto):
    others = numbered(simulate(20_000, 600, 0, seed=2).photos)
    assert unrelated(others, kyoto)
    assert unrelated(others.with_columns(photo_id=pl.lit(None, pl.String)), kyoto)


def test_two_cities_cut_from_one_real_file_are_related(real_data):
    world = read(real_data / "world" / "photos.csv.gz").by_kind["photos"]
    austin, san_francisco = (
        world.filter(
            pl.col("lat").is_between(lat - 0.3, lat + 0.3), pl.col("lon").is_between(lon - 0.3, lon + 0.3)
        )
        for lat, lon in ((30.27, -97.74), (37.77, -122.42))
    )
    assert unrelated(austin, san_francisco) is None


def test_parts_of_a_real_file_are_related_and_two_real_files_numbered_apart_are_not(real_data):
    new_york, world = (
        numbered(read(real_data / name / "photos.csv.gz").by_kind["photos"]) for name in ("new-york", "world")
    )
    assert [unrelated(*pair) for photos in (new_york, world) for pair in halves(photos)] == [None] * 8
    assert unrelated(world, new_york)
