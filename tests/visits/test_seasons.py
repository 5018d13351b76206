"""Seasons, trends and quiet times are named on evidence, and never for the platform's growth."""

import numpy as np
import polars as pl
import pytest

from byway.core.privacy.floors import Floors
from byway.core.visits.seasons import Sample
from byway.core.visits.visits import Visits
from byway.errors import NotFound
from byway.formats.times import hour_names, month_names
from tests.visits import resort


def days_of(*dates):
    return np.array(dates, "M8[D]").astype(np.int64)


def crowd(first, last, people, growth=1, seed=0):
    """One day for each person, from a platform that grows steadily."""
    days = np.arange(*days_of(first, last))
    size = float(growth) ** np.linspace(0, 1, len(days))
    return np.random.default_rng(seed).choice(days, people, p=size / size.sum())


def seasons(city, spot):
    """The best, busiest and quietest months of a spot whose people came on these days."""
    sample = Sample.of(np.arange(len(city) + len(spot)), np.concatenate([city, spot]))
    visits = Visits.of(np.zeros(len(spot), np.int64), np.arange(len(spot)), spot)
    [crowding] = sample.crowding(visits, 1, Floors())
    best = np.flatnonzero(sample.best_months(visits, 1, Floors())[0]) + 1
    return best.tolist(), crowding.busiest, crowding.quietest


def test_a_platform_that_triples_makes_no_season_and_no_trend(growing, as_reader):
    spots = growing.spots(as_reader=as_reader)
    assert spots["best_months"].list.len().sum() == 0
    for spot_id in spots["spot_id"]:
        spot = growing.spot(spot_id, as_reader=as_reader)
        assert [*spot.busiest_months, *spot.quieter_months] == []
    cathedral = growing.spot("Old Cathedral", as_reader=as_reader)
    people, shares = np.array([(each.people, each.share) for each in cathedral.years]).T
    assert people.max() > 2 * people.min()
    assert shares.max() < 1.25 * shares.min()
    assert cathedral.month_levels == pytest.approx([1] * 12, abs=0.25)
    city = growing.crowding(as_reader=as_reader).about
    assert [*city.busiest_months, *city.quieter_months] == []


def test_a_planted_season_is_found_and_no_other(planted, as_reader):
    seasonal = planted.spots(as_reader=as_reader).filter(pl.col("best_months").list.len() > 0)
    assert seasonal["name", "best_months"].rows() == [("Plum Orchard", [3])]
    assert planted.spot("Plum Orchard", as_reader=as_reader).busiest_months == [3]


def test_planted_quiet_hours_and_weekdays_are_found(planted, as_reader):
    cathedral = planted.spot("Old Cathedral", as_reader=as_reader)
    assert cathedral.quieter_weekdays == [2]
    assert 9 in cathedral.quieter_hours
    assert not set(cathedral.quieter_hours) & set(range(10, 18))


def test_user_days_by_hour_weekday_and_year_equal_a_plain_count(planted):
    found, every = planted.spot("High Castle"), resort.stops(planted)
    own, when = every.filter(name="High Castle"), pl.col("taken_at").dt

    def counted(photos, part, *unit):
        return dict(photos.select(*unit, part=part).unique().group_by("part").len().rows())

    by_hour, by_weekday = (counted(own, part, "user_id", "day") for part in (when.hour(), when.weekday()))
    assert found.hour_days == [by_hour.get(hour, 0) for hour in range(24)]
    assert found.weekday_days == [by_weekday[day] for day in range(1, 8)]
    days, people = counted(own, when.year(), "user_id", "day"), counted(own, when.year(), "user_id")
    in_city = counted(every, when.year(), "user_id")
    assert [(each.year, each.days, each.share) for each in found.years] == [
        (year, days[year], people[year] / in_city[year]) for year in sorted(days)
    ]


@pytest.mark.parametrize("growth", [1 / 4, 3, 30])
@pytest.mark.parametrize("last", ["2012-10-20", "2016-02-03"])
def test_neither_growth_nor_the_months_observed_make_a_season_in_a_large_sample(growth, last):
    city, spot = (crowd("2009-06-15", last, people, growth, people) for people in (40_000, 8_000))
    assert seasons(city, spot) == ([], [], [])


@pytest.mark.filterwarnings("error")
def test_wrong_dates_decades_early_neither_make_a_season_nor_break_the_fit():
    for seed in range(40):
        strays = crowd("1971-01-01", "2005-01-01", 30, seed=seed)
        city = np.append(crowd("2009-06-15", "2013-10-20", 2000, 3, seed), strays)
        sample = Sample.of(np.arange(len(city)), city)
        assert 0.05 < (sample.size / sample.people.clip(1))[sample.people > 0].max() < 20
    assert seasons(city, crowd("2009-06-15", "2013-10-20", 500, 3)) == ([], [], [])


def test_months_that_were_not_collected_are_not_quiet():
    city, spot = (crowd("2010-01-01", "2014-01-01", people, seed=people) for people in (9000, 2000))
    city, spot = (days[days.astype("M8[D]").astype("M8[M]").astype(int) % 12 > 2] for days in (city, spot))
    assert seasons(city, spot) == ([], [], [])


def test_a_true_season_is_seen_through_growth():
    city, spot = (crowd("2009-06-15", "2013-10-20", people, 10, people) for people in (9000, 1500))
    winter = spot.astype("M8[D]").astype("M8[M]").astype(int) % 12 == 0
    assert seasons(city, spot[~winter | (np.arange(len(spot)) % 3 == 0)]) == ([], [], [1])


def test_a_few_people_one_crowded_day_or_one_year_of_photos_make_no_season():
    city = crowd("2010-01-01", "2014-01-01", 3000)
    januaries = days_of("2010-01-09", "2011-01-20", "2012-01-12", "2013-01-07", "2013-01-25", "2012-01-30")
    assert seasons(city, januaries)[0] == [1]
    assert seasons(city, np.append(januaries[:3], days_of("2011-05-05", "2012-08-08")))[0] == []
    walk = np.append(crowd("2010-01-01", "2014-01-01", 20, seed=1), days_of("2012-04-14").repeat(30))
    assert seasons(city, walk)[:2] == ([], [])
    assert seasons(crowd("2012-01-01", "2013-01-01", 3000), crowd("2012-04-01", "2012-05-01", 90)) == (
        [],
        [],
        [],
    )


def test_months_that_tie_for_quietest_are_all_named():
    summers = np.concatenate([crowd(f"{year}-06-01", f"{year}-09-01", 60) for year in (2010, 2011, 2012)])
    assert seasons(crowd("2010-01-01", "2013-01-01", 3000), summers)[2] == [1, 2, 3, 4, 5, 9, 10, 11, 12]


def test_a_sight_that_visitors_crowd_is_busiest_in_its_season_and_never_best():
    photos, august = resort.photos(planted=False, visitors=800), pl.col("taken_at").dt.month() == 8
    kept = (pl.col("title") != "Old Cathedral") | august | (pl.int_range(pl.len()) % 3 == 0)
    cathedral = resort.analysed(photos.filter(kept)).spot("Old Cathedral")
    assert (cathedral.spot.quadrant, cathedral.busiest_months) == ("famous sight", [8])
    assert not cathedral.spot.best_months


@pytest.mark.parametrize("filters", [{"since": 2017}, {"month": 3}, {"topic": "garden", "until": 2016}])
def test_a_spots_figures_follow_its_filter_as_the_lists_do(planted, filters, as_reader):
    [row] = planted.spots(**filters, as_reader=as_reader).filter(name="Secret Garden").to_dicts()
    found = planted.spot("Secret Garden", **filters, as_reader=as_reader)
    assert row["locals"] + row["visitors"] == row["matching_people"] <= row["people"]
    assert {name: getattr(found.spot, name) for name in row if row[name] is not None} == {
        name: value for name, value in row.items() if value is not None
    }
    assert f"{row['matching_people']:,} pass the filter, about {row['locals']:,} of them" in found.reason
    assert all(filters.get("since", 0) <= each.year <= filters.get("until", 9999) for each in found.years)
    assert bool(found.month_people) != as_reader == bool(found.note)


def test_locals_and_visitors_under_a_period_are_those_who_came_then(planted):
    came = resort.stops(planted).filter(pl.col("taken_at").dt.year() <= 2016, name="Secret Garden")
    locals_, visitors = (came.filter(local=side)["user_id"].n_unique() for side in (True, False))
    spot = planted.spot("Secret Garden", until=2016).spot
    assert (spot.locals, spot.visitors) == pytest.approx((locals_, visitors), abs=3)
    assert spot.locals > spot.visitors
    assert planted.spot("Secret Garden").spot.locals < planted.spot("Secret Garden").spot.visitors


def test_a_filter_that_leaves_too_few_people_says_so(planted):
    with pytest.raises(NotFound, match="Too few people at Hill Chapel pass the filter"):
        planted.spot("Hill Chapel", since=2021)


def test_runs_of_months_and_hours_are_written_as_spans():
    assert month_names([1, 2, 7, 12]) == "July and December–February"
    assert hour_names([8, 9, 17]) == "08:00–10:00 and 17:00–18:00"
