"""A reader's figures for Dresden agree with each other, and stay near the admin's."""

from itertools import product

import polars as pl
import pytest

from byway import analyze
from byway.core.spots.scoring.verdict import SETTLED
from byway.v1.spot_pb2 import GetSpotRequest, ListSpotsRequest
from tests.spot.privacy.dresden import answers, listed

SECRETS = [bytes([number]) for number in range(1, 21)]
FILTERS = [
    {"topic": "bridge"},
    {"topic": "elbe, night", "month": 8},
    {"topic": "elbe night", "since": "2009"},
    {"month": 5, "until": "2012"},
    {"since": "2011", "until": "2014", "method": "span"},
]
PEOPLE = pl.col("people")


@pytest.fixture(scope="module")
def mapped(dresden):
    return analyze(dresden.photos, places=dresden.places)


def holds(spots, *conditions):
    assert spots.height
    assert spots.filter(~pl.all_horizontal(conditions)).to_dicts() == []


def test_the_readers_top_20_shares_16_places_with_the_admins(dresden, mapped):
    for analysis in (mapped, dresden.plain):
        best = set(analysis.spots(limit=20)["spot_id"])
        shared = [len(best & set(listed(answers(analysis, secret))["spot_id"][:20])) for secret in SECRETS]
        print(f"{min(shared)} to {max(shared)} places, {sum(shared) / len(shared):.1f} on average")
        assert min(shared) >= 16


def test_the_noise_is_small_and_fixed_by_the_secret(mapped):
    exact, one, again, other = (listed(answers(mapped, secret)) for secret in (None, b"1", b"1", b"2"))
    assert one.equals(again)
    assert not one.sort("spot_id")["people"].equals(other.sort("spot_id")["people"])
    both = one.join(exact, on="spot_id", suffix="_exact")
    assert both.height == exact.height
    holds(both, (PEOPLE - pl.col("people_exact")).abs() <= 2, PEOPLE >= 5)
    assert (both["quadrant"] == both["quadrant_exact"]).mean() > 0.75


@pytest.mark.parametrize("level", [-1, 2, 4])
def test_a_spots_counts_add_up_and_bear_out_its_verdict(mapped, level):
    reader = answers(mapped, b"1")
    spots = listed(reader, level=level)
    reason = reader.get_spot(GetSpotRequest(spot=spots["spot_id"][0])).reason
    usual = int(reason.partition("Locals make ")[2].partition("%")[0]) / 100
    lean, low, high = (pl.col(f"obscurity{end}") for end in ("", "_low", "_high"))
    holds(
        spots,
        pl.col("locals") + pl.col("visitors") == PEOPLE,
        pl.col("photos") >= PEOPLE,
        lean.is_between(low, high),
        lean * (pl.col("locals") / PEOPLE - usual) >= 0,
        (pl.col("quadrant").is_in(SETTLED) == (low * high > 0)) | pl.col("event"),
        ~pl.col("quadrant").str.contains("gem|favourite|famous") | (pl.col("quality") >= 0.5),
    )
    assert spots["gem"].is_sorted(descending=True)


def test_no_area_has_more_locals_or_visitors_than_the_one_that_holds_it(mapped):
    areas = pl.concat(listed(answers(mapped, b"1"), level=level) for level in range(5))
    inside = areas.join(areas, left_on="parent_id", right_on="spot_id", suffix="_outer")
    holds(inside, *(pl.col(name) <= pl.col(f"{name}_outer") for name in ("locals", "visitors")))


@pytest.mark.parametrize(("filters", "level"), list(product(FILTERS, [-1, 2])))
def test_a_filter_lists_only_spots_that_truly_pass_it(mapped, filters, level):
    reader, asked = answers(mapped, b"1"), filters | {"level": level}
    spots, about = listed(reader, **asked), reader.list_spots(ListSpotsRequest(**asked))
    assert set(spots["spot_id"]) <= set(listed(answers(mapped, None), **asked)["spot_id"])
    matching = pl.col("matching_people")
    holds(
        spots.join(listed(reader, level=level), on="spot_id", suffix="_unfiltered"),
        PEOPLE.eq(pl.col("people_unfiltered")),
        matching.is_between(3, PEOPLE),
        matching <= about.evidence.people,
        pl.col("matching_photos").is_between(matching, "photos"),
    )
    assert about.evidence.likely_locals <= about.evidence.people <= about.evidence.photos


def test_a_spots_months_and_years_are_those_of_the_lists(mapped):
    reader = answers(mapped, b"1")
    in_may, in_2012 = (
        dict(listed(reader, **filters).select("spot_id", "matching_people").rows())
        for filters in ({"month": 5}, {"since": "2012", "until": "2012"})
    )
    for spot_id in listed(reader, sort="popularity")["spot_id"][:60]:
        spot = reader.get_spot(GetSpotRequest(spot=spot_id))
        years = {each.year: each.people for each in spot.years}
        assert (spot.month_people[4], years.get(2012)) == (in_may.get(spot_id, 0), in_2012.get(spot_id))
        assert max([*spot.month_people, *years.values()]) <= spot.spot.people
        assert spot.last_active_year >= max(years, default=0)
        assert all(spot.month_people[month - 1] >= 3 for month in spot.spot.best_months)


def test_a_period_is_widened_to_whole_years_and_says_so(mapped):
    asked, whole = (
        mapped.spot_list(since=since, until=until, as_reader=True)
        for since, until in (("2012-05", "2013-02-03"), ("2012", "2013"))
    )
    assert asked.spots.height
    assert asked.spots.equals(whole.spots)
    assert asked.about.note.endswith("this list is from 2012 to the end of 2013.")
    assert not whole.about.note
    assert not mapped.spot_list(since="2012-05").about.note


def test_with_no_store_the_same_photos_in_any_order_get_the_same_noise(dresden):
    again = analyze(dresden.photos.reverse())
    assert again.spots(as_reader=True).equals(dresden.plain.spots(as_reader=True))
