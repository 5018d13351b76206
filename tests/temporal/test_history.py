from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway.core.authority.temporal.history import SCHEMA, TRIP_GAP_DAYS, summarise

EPOCH = date(1970, 1, 1)
VISITS = {"person": pl.UInt64, "city": pl.UInt64, "day": pl.Int32, "photo": pl.UInt64}


def random_visits(seed):
    """Days on both sides of 1970, and photos that lie in two cities at once."""
    rng = np.random.default_rng(seed)
    rows = []
    for photo in range(600):
        person, day = int(rng.integers(12)) + 2**63, int(rng.normal(0, rng.choice([8, 400])))
        rows += [(person, city, day, photo) for city in [[0], [1], [2], [1, 2]][rng.integers(4)]]
    return pl.DataFrame(rows, schema=VISITS, orient="row")


def runs(days, gap):
    found = [[days[0]]]
    for before, day in pairwise(days):
        if (day - before).days > gap:
            found.append([])
        found[-1].append(day)
    return found


def slow_summary(visits, person, city):
    mine = [(c, EPOCH + timedelta(day)) for p, c, day, _ in visits.rows() if p == person]
    anywhere = {day for _, day in mine}
    here = sorted({day for c, day in mine if c == city})
    weeks = {day.isocalendar()[:2] for day in here}
    years = sorted({day.year for day in here})
    year_days = [sum(day.year == year for day in here) for year in years]
    year_days_anywhere = [sum(day.year == year for day in anywhere) for year in years]
    revisit = len(years) / len({day.year for day in anywhere})
    trips = runs(here, TRIP_GAP_DAYS)
    return {
        "person": person,
        "city": city,
        "photos": sum(c == city for c, _ in mine),
        "days": len(here),
        "weeks": len(weeks),
        "months": len({(day.year, day.month) for day in here}),
        "outings": len(runs(here, 1)),
        "trips": len(trips),
        "longest_trip_days": max((trip[-1] - trip[0]).days + 1 for trip in trips),
        "span_days": (here[-1] - here[0]).days,
        "last_day": (here[-1] - EPOCH).days,
        "gaps": [
            sum(min(((b - a).days - 1).bit_length(), 12) == power for a, b in pairwise(here))
            for power in range(13)
        ],
        "days_elsewhere": len(anywhere - set(here)),
        "weeks_elsewhere": len({day.isocalendar()[:2] for day in anywhere} - weeks),
        "years": years,
        "year_days": year_days,
        "year_days_anywhere": year_days_anywhere,
        "year_terms": [
            revisit * n * n / total for n, total in zip(year_days, year_days_anywhere, strict=True)
        ],
    }


@pytest.mark.parametrize("seed", range(4))
def test_the_summary_matches_counting_by_calendar(seed):
    visits = random_visits(seed)
    pairs = sorted({(person, city) for person, city, *_ in visits.rows() if city})
    expected = pl.DataFrame([slow_summary(visits, *pair) for pair in pairs], schema=SCHEMA)
    assert_frame_equal(summarise(visits), expected)


def test_a_summary_depends_neither_on_order_nor_on_other_people():
    visits = random_visits(0)
    whole = summarise(visits)
    assert_frame_equal(summarise(visits.reverse()), whole, check_exact=True)
    apart = pl.concat(summarise(part) for part in visits.partition_by("person")).sort("person", "city")
    assert_frame_equal(apart, whole, check_exact=True)


def test_photos_in_no_city_give_no_rows():
    nowhere = summarise(random_visits(0).filter(pl.col("city") == 0))
    assert nowhere.is_empty()
    assert nowhere.schema == summarise(pl.DataFrame(schema=VISITS)).schema == SCHEMA
