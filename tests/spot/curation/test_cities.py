"""A mark holds in every city that covers its ground, and however that is drawn."""

from contextlib import closing

import polars as pl
import pytest

from byway import Client
from byway.core.records.routing import Router
from byway.engine.commit.shard import Shard
from byway.geo.cities import circle
from byway.ingest.worker import IngestShard
from byway.v1.spot_pb2 import SPOT_CHANGE_GONE
from tests.spot.curation.scenes import (
    AT_CHAPEL,
    AT_PARK,
    CHAPEL,
    LEVELS,
    PLACES,
    SOUTH,
    WIDE,
    every_level,
    everything,
    send_mark,
)
from tests.spot.places.scenes import CHURCH
from tests.spot.towns import CITY, LOCALS, TOWN, VISITORS, at, only, place, point, served_town, stock, strolls
from tests.system.answers import answers, assert_same
from tests.system.deployments import on_sqlite

BOTH = (CITY, WIDE.name)


def seen_at(client, city, east_m, north_m, within_m=100):
    """Whether any level or cell shows something there."""
    shown = (every_level(client, city), client.cells(city, size_m=100))
    return any(at(each, east_m, north_m, within_m).height for each in shown)


@pytest.mark.parametrize("level", [None, 2, 3, 4])
def test_a_later_wider_city_obeys_a_hiding_and_can_undo_it_for_both(client, level):
    stock(client, AT_CHAPEL, places=PLACES)
    client.curate(CITY, only(client.spots(CITY, level=level), 0, 3000).spot_id, hidden=True)
    client.add_city(WIDE)
    assert not seen_at(client, "Wide", 0, 3000)
    assert "quince" not in everything(client, "Wide", levels=(None, 0))
    there = only(client.spots("Wide", level=level, include_hidden=True), 0, 3000)
    client.curate("Wide", there.spot_id, hidden=False)
    assert [at(every_level(client, city), 0, 3000).height for city in BOTH] == [len(LEVELS)] * 2


def test_marks_outlast_the_redrawing_and_the_removal_of_the_city_that_they_were_made_in(client):
    def assert_obeyed(city):
        assert set(client.spots(city)["name"]) == {"The Common", "Town Park"}
        assert (seen_at(client, city, 0, 3000), seen_at(client, city, 3000, 0)) == (False, False)

    stock(client, AT_CHAPEL, AT_PARK, places=PLACES)
    client.curate(CITY, "Quince Chapel", hidden=True)
    client.curate(CITY, "Long Meadow", name="The Common")
    client.exclude(CITY, *point(3000), 200)
    client.add_city(circle(CITY, *point(-900, 700), 9, "UTC"))
    assert_obeyed(CITY)
    client.remove_city(CITY)
    client.add_city(WIDE)
    assert_obeyed("Wide")
    client.curate("Wide", "Quince Chapel", hidden=False)
    client.curate("Wide", "The Common", name="")
    client.exclude("Wide", *point(3000), 0)
    client.add_city(TOWN)
    assert set(client.spots(CITY)["name"]) == {"Quince Chapel", "Long Meadow", "Old Cathedral", "Town Park"}


def test_a_city_that_has_only_an_edge_of_the_place_obeys_and_can_show_it_by_name(client):
    edge = strolls(VISITORS[:3], 0, 2925, tags="quincechapel")
    stock(client, AT_CHAPEL, edge, strolls(LOCALS[:9], 0, 2000, tags="quincechapel"), places=PLACES)
    client.add_city(SOUTH)
    assert "quince" in everything(client, "South")
    client.curate(CITY, "Quince Chapel", hidden=True)
    assert "quince" not in everything(client, "South")
    client.curate("South", "Quince Chapel", hidden=False)
    assert only(client.spots(CITY), 0, 3000).name == "Quince Chapel"


def test_a_bearing_in_a_city_that_ends_before_the_place_follows_its_new_name(client):
    stock(client, AT_CHAPEL, strolls(LOCALS[:9], 0, 2000), places=PLACES[:1]).add_city(SOUTH)
    client.curate(CITY, "Quince Chapel", name="St Anne")
    assert only(client.spots("South"), 0, 2000).name == "1.0 km south of St Anne"


def test_an_exclusion_reaches_in_from_far_outside_until_it_shrinks_or_is_lifted(tmp_path):
    with on_sqlite(tmp_path / "byway.sqlite") as client:
        stock(client, strolls(LOCALS[:9], 0, 2000)).add_city(SOUTH)
        for city, radius_m, seen in ((CITY, 8100, 0), (CITY, 100, 1), (CITY, 8100, 0), ("South", 0, 1)):
            client.exclude(city, *point(0, 10_000), radius_m)
            assert [at(client.spots(each), 0, 2000).height for each in (CITY, "South")] == [seen] * 2


def test_a_hiding_holds_its_ground_when_the_place_is_drawn_into_a_larger_one(client):
    stock(client, AT_CHAPEL, strolls(LOCALS, 0, 3200)).curate(CITY, "Quince Chapel", hidden=True)
    museum = place("Clockwork Museum", 0, 3100, "tourism=museum", square_m=400)
    client.send("places", museum)
    assert only(client.spots(CITY), 0, 3100).people == len(LOCALS)
    assert "quince" not in everything(client)


@pytest.mark.parametrize(("name", "east_m"), [("Quince Chapel", 45), ("Chapel of the Quince", 10)])
def test_marks_follow_a_place_that_a_new_map_moves_or_renames(client, name, east_m):
    stock(client, AT_CHAPEL, places=PLACES[:1]).curate(CITY, "Quince Chapel", name="St Anne")
    client.curate(CITY, "St Anne", hidden=True)
    # Another place now stands at the very point, and newer photos outnumber the old.
    moved = [
        CHAPEL.with_columns(deleted=True),
        place(name, east_m, 3005, CHURCH),
        place("Tea", 0, 3000, "shop=tea"),
    ]
    client.send("places", pl.concat(moved))
    client.send("photos", strolls(LOCALS, east_m + 10, 3010))
    assert not seen_at(client, CITY, 0, 3000, 200)
    assert only(client.spots(CITY, include_hidden=True), east_m, 3005, 5).name == "St Anne"


def marks_as_released(client):
    """Hides the chapel and the meadow's area, renames the park, and excludes the cathedral."""
    chapel, park = (client.spot(CITY, name).spot for name in ("Quince Chapel", "Town Park"))
    for kind, (lat, lon), more in (
        ("hide", (chapel.lat, chapel.lon), {"level": -1}),
        ("name", (park.lat, park.lon), {"level": -1, "text": "The Green"}),
        ("hide", point(-3000), {"level": 3}),
        ("exclude", point(3000), {"radius_m": 200}),
    ):
        send_mark(client, city=TOWN.id, kind=kind, lat=lat, lon=lon, **more)


def test_an_upgrade_sends_the_marks_of_a_release_to_the_other_cities_unasked(tmp_path, monkeypatch):
    route = Router._marks

    def only_to_its_own(router, marks):
        return (fact for fact in route(router, marks) if fact.city == TOWN.id)

    with monkeypatch.context() as released:
        released.setattr(Router, "_marks", only_to_its_own)
        released.setattr(IngestShard, "start", Shard.start)
        with on_sqlite(tmp_path / "byway.sqlite") as client:
            stock(client, AT_CHAPEL, AT_PARK, places=PLACES).add_city(WIDE)
            marks_as_released(client)
            assert [client.spots(city).height for city in BOTH] == [1, 4]
    with on_sqlite(tmp_path / "byway.sqlite") as client:
        with closing(client.watch("Wide")) as watch:
            next(each for each in watch if client.spots("Wide").height == 1)
        assert client.spots("Wide")["name"].to_list() == ["The Green"]
        client.curate("Wide", "Quince Chapel", hidden=False)
        assert set(client.spots(CITY)["name"]) == {"The Green", "Quince Chapel"}


def test_a_mark_of_a_release_follows_a_moved_place_and_reaches_a_city_that_ends_before_its_point(client):
    stock(client, AT_CHAPEL, AT_PARK, strolls(LOCALS[:9], 0, 2700), places=PLACES)
    marks_as_released(client)
    client.send(
        "places", pl.concat([CHAPEL.with_columns(deleted=True), place("Quince Chapel", 30, 3000, CHURCH)])
    )
    assert "quince" not in everything(client)
    client.add_city(SOUTH)
    assert seen_at(client, "South", 0, 2700)
    send_mark(client, city=TOWN.id, kind="hide", lat=point(0, 3020)[0], lon=TOWN.lon, level=1)
    assert not seen_at(client, "South", 0, 2700)


def test_services_settle_to_a_folders_answers_whenever_cities_and_photos_came(tmp_path):
    later = strolls(LOCALS[:9], -25, 2990, "2009-01-05T12:00", tags="Quince Chapel")

    def curate(client):
        client.curate(CITY, "Quince Chapel", hidden=True)
        client.curate(CITY, "Old Cathedral", hidden=True)
        client.curate(CITY, only(client.spots(CITY, level=2), -3000).spot_id, name="The Common")
        client.curate(CITY, "Old Cathedral", hidden=False)
        client.exclude(CITY, *point(0, 3340), 15)

    with Client(data_dir=tmp_path / "folder") as client:
        curate(stock(client, AT_CHAPEL, AT_PARK, places=PLACES))
        client.send("photos", later)
        client.add_city(WIDE)
        expected = answers(client, slow=False)
    with on_sqlite(tmp_path / "byway.sqlite") as client:
        client.add_city(WIDE)
        stock(client, AT_CHAPEL, AT_PARK, places=PLACES).spots(CITY)
        curate(client)
        for photo in later.reverse().iter_slices(4):
            client.send("photos", photo)
        assert_same(answers(client, slow=False), expected)


def test_watches_in_both_cities_are_told_before_any_refit_and_new_photos_there_stay_hidden(tmp_path):
    never = {"settle_quiet_s": 3600, "settle_max_age_s": 3600}
    with served_town(tmp_path, AT_CHAPEL, AT_PARK, places=PLACES, **never) as town:
        town.admin.add_city(WIDE)
        with (
            closing(town.reader.watch(CITY, wait="settled")) as places,
            closing(town.reader.watch("Wide", "maple", level=3, wait="settled")) as areas,
        ):
            first = [next(watch) for watch in (places, areas)]
            town.admin.curate(CITY, "Quince Chapel", hidden=True)
            for watch, snapshot in zip((places, areas), first, strict=True):
                [chapel] = [each.spot.spot_id for each in snapshot.events if "Quince" in each.spot.name]
                gone = [each.spot.spot_id for each in next(watch).events if each.change == SPOT_CHANGE_GONE]
                assert gone == [chapel]
        before = town.admin.spots(CITY, level=0, wait="applied")["people"].sum()
        town.admin.send("photos", strolls(VISITORS[30:], -35, 2975, tags="maple"))
        assert town.admin.spots(CITY, level=0, wait="applied")["people"].sum() == before
        assert at(town.reader.cells(CITY, size_m=100, wait="applied"), 0, 3000, 150).is_empty()
        assert at(town.reader.spots(CITY, "maple", level=4, wait="applied"), 0, 3000).is_empty()
