"""A reader's counts of visits follow no one person."""

from datetime import datetime, timedelta

import polars as pl
import pytest

from byway.spot import visit_answers
from byway.v1.visits_pb2 import ComparePeriodsRequest, ListDistrictsRequest, ListFlowsRequest
from tests.spot.privacy.dresden import answers
from tests.spot.towns import point
from tests.visits import resort

PHOTOS = resort.photos(visitors=400)


def daily(user, days, east_m, north_m=0):
    times = [datetime(2015, 1, 1, 12) + timedelta(days=3 * day) for day in range(days)]
    lat, lon = point(east_m, north_m)
    rows = {"user_id": user, "photo_id": list(map(str, times)), "taken_at": times, "lat": lat, "lon": lon}
    return pl.DataFrame(rows).with_columns(title=None).cast(PHOTOS.schema)


def test_someone_who_comes_every_day_does_not_show_in_a_districts_days(districts):
    analysis = resort.analysed(pl.concat([PHOTOS, daily("keen", 500, 700)]), districts=districts)
    exact, shown = (
        analysis.districts(as_reader=each).filter(name="Eastend")["local_days"].item()
        for each in (False, True)
    )
    assert shown == pytest.approx(exact - 500, abs=15)


def test_a_district_or_a_side_with_too_few_people_shows_nothing_to_anyone(districts, as_reader):
    west = PHOTOS.filter(pl.col("lon") < point(0)[1])
    few = [daily(f"guest-{n}", 1, 1000, 2000) for n in range(5)] + [daily("keen", 90, 1000, 2000)]
    analysis = resort.analysed(pl.concat([west, *few]), districts=districts)
    [east] = analysis.districts(as_reader=as_reader).filter(name="Eastend").to_dicts()
    assert (east["locals"], east["local_days"]) == (0, 0)
    assert east["visitors"] >= 3
    thin = resort.analysed(pl.concat([west, *few[:4]]), districts=districts).districts(as_reader=as_reader)
    assert thin["name", "visitors", "visitor_days", "visitor_share"].row(1) == ("Eastend", 0, 0, 0)


def test_of_three_newcomers_in_a_row_only_one_moves_a_count(districts):
    def walk(user, day):
        steps = daily(user, 1, 700), daily(user, 1, 2100).with_columns(photo_id=pl.lit("next"))
        return pl.concat(steps).with_columns(
            taken_at=datetime(2019, 11, day, 12) + pl.duration(hours=pl.int_range(2))
        )

    def counts(newcomers):
        photos = pl.concat([PHOTOS, *(walk(f"new{number}", 1 + number) for number in range(newcomers))])
        authority = {user: float(user.startswith("host")) for user in photos["user_id"]}
        analysis = resort.analysed(photos, districts=districts, authority=authority)
        for asker in (answers(analysis, None), answers(analysis, b"one")):
            flow = visit_answers.list_flows(asker, ListFlowsRequest(spot="High Castle")).flows[0]
            east = visit_answers.list_districts(asker, ListDistrictsRequest()).districts[1]
            compared = visit_answers.compare_periods(
                asker, ComparePeriodsRequest(before="..2016", after="2017..")
            )
            [castle] = (each for each in compared.changes if each.name == "High Castle")
            yield (flow.people, flow.visitors), (east.visitors, east.visitor_days), castle.after_days

    exact, shown = zip(*map(counts, range(4)), strict=True)
    assert [len(set(figure)) for figure in zip(*exact, strict=True)] == [4, 4, 4]
    assert all(len(set(figure)) <= 2 for figure in zip(*shown, strict=True))


def test_the_noise_is_fixed_by_the_secret(planted):
    def told(secret):
        reader = answers(planted, secret)
        return (
            visit_answers.list_districts(reader, ListDistrictsRequest()),
            visit_answers.compare_periods(reader, ComparePeriodsRequest(before="2015", after="2018")),
        )

    assert told(b"one") == told(b"one")
    assert all(one != other for one, other in zip(told(b"one"), told(b"other"), strict=True))
