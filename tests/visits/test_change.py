"""`compare` finds a campaign, and does not find what is not there."""

import numpy as np
import polars as pl
import pytest

from byway import analyze
from byway.core.privacy.counting import ReaderCounting
from byway.core.privacy.gate import Gate
from byway.core.privacy.reader_spots import ReaderSpots
from byway.core.spots.queries.stored import StoredSpots
from byway.core.visits.change import compare
from byway.core.visits.city_visits import CityVisits, open_visits
from byway.core.visits.counting import Counting
from byway.core.visits.periods import Period
from byway.core.visits.resampling import Resampled, chances, discoveries
from byway.core.visits.visits import Visits
from byway.errors import InvalidInput, NotReady
from tests.visits import resort
from tests.visits.resort import AFTER, BEFORE

SPLITS = 50


def visitor_days(analysis):
    """(user_id, day, name, after) for each visitor's day at a place."""
    photos = resort.stops(analysis).filter(~pl.col("local"))
    return photos.select("user_id", "day", "name", after=pl.col("day").dt.year() >= 2017).unique()


def test_the_campaign_is_found_as_a_gem_being_discovered(planted, as_reader):
    changes, about = planted.comparison(BEFORE, AFTER, as_reader=as_reader)
    assert changes.filter("discovered")["name"].to_list() == ["Secret Garden"]
    assert changes.filter("changed", pl.col("change") > 0, scope="spot")["name"].to_list() == [
        "Secret Garden"
    ]
    assert changes["changed"].is_sorted(descending=True)
    assert (about.before.period, about.after.period, about.note) == (BEFORE, AFTER, "")


def test_a_platform_that_triples_changes_nothing(growing, as_reader):
    changes, about = growing.comparison(BEFORE, AFTER, as_reader=as_reader)
    assert about.after.visitors > 1.5 * about.before.visitors
    assert (changes.height, changes["changed"].sum(), about.spread.verdict) == (17, 0, "no clear change")


@pytest.mark.parametrize(
    ("emptied", "verdict"),
    [(pl.col("taken_at").dt.year() >= 2017, "spread"), (pl.col("taken_at").dt.year() < 2017, "tightened")],
)
def test_crowding_spreads_when_the_top_sight_loses_its_crowd(emptied, verdict):
    photos = resort.photos(planted=False, visitors=800)
    gone = emptied & (pl.col("title") == "Old Cathedral") & (pl.int_range(pl.len()) % 3 > 0)
    spread = resort.analysed(photos.filter(~gone)).comparison(BEFORE, AFTER).about.spread
    assert spread.verdict == verdict
    assert spread.change_low < spread.after - spread.before < spread.change_high


def test_shares_and_intervals_equal_a_plain_bootstrap_of_people(planted):
    days = visitor_days(planted)
    by_person = days.group_by("user_id").agg(
        ((pl.col("after") == after) & (pl.col("name") == name).fill_null(False))
        .sum()
        .alias(f"{name} {after}")
        for after in (False, True)
        for name in resort.NAMES
    )
    counts = by_person.sort("user_id").drop("user_id").to_numpy().reshape(-1, 2, len(resort.NAMES))

    def change(people):
        summed = people.sum(axis=0)
        before, after = summed / summed.sum(axis=1, keepdims=True)
        return after - before

    random = np.random.default_rng(0)
    rounds = [change(counts[random.integers(len(counts), size=len(counts))]) for _ in range(1000)]
    low, high = np.quantile(rounds, [0.025, 0.975], axis=0)
    found = pl.DataFrame({"name": resort.NAMES}).join(
        planted.compare(BEFORE, AFTER), on="name", maintain_order="left"
    )
    assert found["change"].to_numpy() == pytest.approx(change(counts), abs=2e-4)
    for ends, expected in ((found["change_low"], low), (found["change_high"], high)):
        assert (np.abs(ends.to_numpy() - expected) < 0.15 * (high - low)).all()


def test_a_readers_shares_are_near_the_exact_ones_and_any_period_is_a_sum_of_its_years(planted):
    exact, shown = (planted.compare(BEFORE, AFTER, as_reader=each).sort("name") for each in (False, True))
    assert shown["after"].to_numpy() == pytest.approx(exact["after"].to_numpy(), abs=0.01)
    years = [
        planted.compare(BEFORE, year, as_reader=True).sort("name")["after_days"]
        for year in (2017, 2018, 2019)
    ]
    assert sum(years).to_numpy() == pytest.approx(shown["after_days"].to_numpy(), abs=2)


def test_one_persons_many_days_are_no_change_and_as_many_peoples_are():
    def chance(people):
        before = Visits.of(np.arange(600) % 2, np.arange(600), np.zeros(600, np.int64))
        groups, days = np.append(before.group, [2] * 60), np.append(before.day, np.arange(60))
        after = Visits.of(groups, np.append(before.person + 600, people + 1200), days)
        return chances([before, after], 3)[2]

    assert chance(np.zeros(60, np.int64)) > 0.5
    assert chance(np.arange(60)) < 1e-9


def test_evenness_is_the_number_of_equally_busy_places_whatever_the_size_of_the_sample():
    random = np.random.default_rng(0)
    periods = [
        Visits.of(random.integers(40, size=n), np.arange(n), np.zeros(n, np.int64)) for n in (150, 9000)
    ]
    numbers, _, differ = Resampled.of(periods, np.arange(9000, dtype=np.uint64), 41).evenness(0.01)
    assert numbers == pytest.approx([40, 40], rel=0.15)
    assert not differ


def test_discoveries_are_those_of_scipys_rule():
    from scipy.stats import false_discovery_control

    for seed in range(20):
        chance = np.random.default_rng(seed).random(60) ** 4
        assert (discoveries(chance, 0.05) == (false_discovery_control(chance) <= 0.05)).all()


def test_splitting_dresdens_people_at_random_seldom_flags_a_change(real_data):
    folder = real_data / "dresden"
    dresden = analyze(folder / "photos.csv.gz", districts=folder / "districts.geojson")
    tables, floors = dresden.batch.tables(dresden.city.id), dresden.batch.floors
    gate = Gate(b"a sixteen-letter", floors)
    askers = {
        "admin": (StoredSpots(tables, floors), Counting(floors)),
        "reader": (ReaderSpots(tables, gate), ReaderCounting(floors, gate)),
    }
    # Those who are drawn for "after" move on by 64 years, and keep their places and their authority.
    periods, shift_s = (Period(None, 599), Period(600, None)), 16 * 1461 * 86_400
    for name, (stored, counting) in askers.items():
        flagged = 0
        with open_visits(stored, counting) as city:
            city.searchable.remember = lambda _stored, _key, build: build()
            table, times = city.photos.table, city.photos.table["local_s"].copy()
            for seed in range(SPLITS):
                later = np.random.default_rng(seed).random(len(city.photos.people)) < (0.5, 0.25)[seed % 2]
                table["local_s"][:] = times + shift_s * later[table["person"]]
                found = compare(CityVisits(stored, city.searchable, counting), *periods)
                assert found.changes.height > 60
                flagged += found.changes["changed"].any() or found.spread.verdict != "no clear change"
            table["local_s"][:] = times
        print(f"{name}: {flagged} of {SPLITS} random splits flag a change")
        assert flagged <= SPLITS / 10


def test_periods_can_be_years_months_open_ends_or_pairs(planted):
    def used(before, after, **options):
        about = planted.comparison(before, after, **options).about
        return about.before.period, about.after.period, about.note

    assert used(2016, (2017, None)) == ("2016", "2017..", "")
    assert used("2015-01..2015-06", "2016-07..2016-12")[2].endswith("a change may be one of season.")
    assert used("..2016-05", "2017-03..2018", as_reader=True) == (
        "..2016",
        "2017..2018",
        "A reader's periods are in whole years, so these are ..2016 and 2017..2018.",
    )


@pytest.mark.parametrize(
    ("before", "after", "error", "says"),
    [
        ("2014..2017", "2017..2019", InvalidInput, "must end before the second"),
        ("2017", "2015", InvalidInput, "must end before the second"),
        ("2016..2014", "2017", InvalidInput, "Swap them"),
        ("2014-2016", "2017", InvalidInput, "is no period. Write 2008..2012"),
        ("..", "2017", InvalidInput, "is no period"),
        ([2014], "2017", InvalidInput, "is no period"),
        ("2014-13", "2017", InvalidInput, "is no date"),
        ("2008..2012", "2017", NotReady, "fewer than 20 visitors in 2008..2012.*from 2014 to 2019"),
    ],
)
def test_periods_that_cannot_be_compared_are_refused_with_the_cause(planted, before, after, error, says):
    with pytest.raises(error, match=says):
        planted.compare(before, after)


def test_a_reader_cannot_split_a_year(planted):
    with pytest.raises(InvalidInput, match="whole years, and these share one"):
        planted.compare("2016-01..2016-06", "2016-07..2016-12", as_reader=True)
