"""Ten simulated fake accounts against whole cities' lists. `python -m benchmarks.fakes` tries many more."""

from functools import cache

import polars as pl
import pytest

from benchmarks.fake_accounts import AIMS, Scenario, Target
from benchmarks.fakes import target
from byway.core.records.fields import DAY_S
from byway.sources.simulator import simulate

UNHARMED = [0, 0]


@cache
def real_city(root, name):
    return target(root, name)


@pytest.fixture(scope="module")
def simulated():
    photos = simulate(12_000, 400, 0, seed=3).photos
    return Target(photos.with_columns(uploaded_at=pl.col("taken_at") + 3 * DAY_S))


@pytest.mark.parametrize("aim", AIMS)
@pytest.mark.parametrize(("cover", "uploads"), [("scattered", "backdated"), ("patient", "recent")])
def test_a_simulated_city_is_unharmed(simulated, aim, cover, uploads):
    assert simulated.harm(Scenario(aim, cover, uploads)) == UNHARMED


def test_patience_with_forged_upload_times_can_still_invent_a_place(simulated):
    assert simulated.harm(Scenario("invent", "patient", "backdated")) == [1, 1]


@pytest.mark.parametrize(
    ("city", "aim", "cover", "uploads"),
    [
        ("dresden-unmapped", "invent", "as tourists", "backdated"),
        ("dresden-unmapped", "demote", "as tourists", "backdated"),
        ("dresden-unmapped", "hide", "as locals", "backdated"),
        ("lyon-unmapped", "rename", "backdated", "absent"),
        ("lyon", "demote", "one photo", "absent"),
        ("lyon", "rename", "as locals", "absent"),
    ],
)
def test_a_real_city_is_unharmed(real_data, city, aim, cover, uploads):
    assert real_city(real_data, city).harm(Scenario(aim, cover, uploads)) == UNHARMED
