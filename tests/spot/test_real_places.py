"""The list of places in real cities: what anyone who knows them would check first."""

import polars as pl
import pytest

from benchmarks.places import BEARING, read_photos
from byway import analyze
from byway.errors import NotFound
from byway.geo.grid import distance_m
from byway.sources.osm import read_places


def analyzed(real_data, name, mapped=True):
    places = real_data / name / "places.osm.pbf" if mapped else None
    return analyze(real_data / name / "photos.csv.gz", places=places)


@pytest.fixture(scope="module")
def dresden(real_data):
    return analyzed(real_data, "dresden")


@pytest.fixture(scope="module")
def lyon(real_data):
    return analyzed(real_data, "lyon")


@pytest.fixture(scope="module")
def new_york(real_data):
    return analyzed(real_data, "new-york", mapped=False)


@pytest.mark.parametrize("city", ["dresden", "lyon"])
def test_the_top_50_have_names_of_their_own(request, city):
    names = request.getfixturevalue(city).spots(limit=50)["name"]
    assert names.n_unique() == 50
    assert not names.str.contains(BEARING).any()


@pytest.mark.parametrize("city", ["dresden", "lyon", "new_york"])
def test_a_verdict_has_the_evidence_for_it(request, city):
    spots = request.getfixturevalue(city).spots()
    gems, famous = (spots.filter(quadrant=name) for name in ("hidden gem", "famous sight"))
    assert (gems["obscurity_low"] > 0).all()
    assert (gems["people"] <= spots["people"].top_k(10).min()).all()
    assert famous["people"].min() >= 20
    assert famous["obscurity_high"].max() < 0


@pytest.mark.parametrize(
    ("name", "kind"),
    [("Großer Garten", "park"), ("Brühlsche Terrasse", "promenade"), ("Blaues Wunder", "bridge")],
)
def test_a_large_place_is_listed_once(dresden, name, kind):
    assert dresden.spots().filter(pl.col("name").str.contains(name))["name", "kind"].rows() == [(name, kind)]


def test_a_house_is_listed_and_not_the_stages_in_it(dresden):
    found = dresden.spot("Kulturpalast")
    assert found.spot.name == "Kulturpalast"
    assert "Herkuleskeule" not in dresden.spots()["name"]


def test_festivals_are_events(dresden):
    spots = dresden.spots()
    assert {"Ostrale", "BRN"} <= set(spots.filter(quadrant="event", kind="event")["name"])
    assert "event" not in spots.head(20)["kind"]


def test_churches_come_before_the_banks_that_they_are_seen_from(dresden):
    assert set(dresden.spots("church", limit=5)["kind"]) <= {"church", "place of worship"}


@pytest.mark.parametrize(
    ("sight", "kinds"),
    [("Frauenkirche", {"church", "place of worship"}), ("Residenzschloss", {"castle", "palace"})],
)
def test_alternatives_are_of_the_same_kind(dresden, sight, kinds):
    others = dresden.alternatives(sight, limit=5)[1]
    assert others.height == 5
    assert set(others["kind"]) <= kinds


def test_where_a_kind_runs_out_fine_buildings_stand_in(dresden):
    others = dresden.alternatives("Semperoper", limit=5)[1]
    assert others.height == 5
    assert "architecture" in others["shared_terms"][-1]


def test_an_area_is_named_as_an_area(dresden):
    areas = dresden.spots(level=0)
    assert areas["name"].str.contains(f"^Around |{BEARING}").all()
    assert set(areas["kind"]) <= {"", "event"}


def test_ids_and_names_hold_as_two_more_years_of_photos_arrive(real_data, client):
    photos = read_photos(real_data / "dresden" / "photos.csv.gz")
    year = pl.from_epoch("taken_at").dt.year()
    late = year >= year.max() - 1
    client.add_city("Dresden")
    client.send("photos", photos.filter(~late))
    client.send("places", read_places(real_data / "dresden" / "places.osm.pbf"))
    earlier = client.spots("Dresden")
    client.send("photos", photos.filter(late))
    gone = earlier.join(client.spots("Dresden"), on=["spot_id", "name"], how="anti")
    assert gone.height <= 0.05 * earlier.height
    for spot_id, lat, lon in gone["spot_id", "lat", "lon"].rows():
        heir = client.spot("Dresden", spot_id).spot
        assert distance_m(heir.lat, heir.lon, lat, lon) < 1000


def test_without_a_map_peoples_tags_name_the_sights(real_data):
    names = set(analyzed(real_data, "dresden", mapped=False).spots()["name"])
    assert {"Brühlsche Terrasse", "Grosser Garten", "Fürstenzug", "Blaues Wunder"} <= names
    assert not {"Brn", "Deu", "Hall", "Japanese", "Sachsen"} & names


def test_a_crowded_square_is_no_gem_and_an_airport_no_sight(new_york):
    assert new_york.spot("Union Square").spot.quadrant == "mixed crowd"
    assert new_york.spot("McCarren Park").spot.quadrant == "local favourite"
    assert "famous sight" not in new_york.spots(kind="airport")["quadrant"]


def test_a_park_that_no_title_names_is_not_taken_for_its_station(new_york):
    with pytest.raises(NotFound, match="Did you mean"):
        new_york.alternatives("Central Park")


@pytest.mark.parametrize("name", ["Frauenkirche", "Carolabrücke", "Großer Garten", "Zwinger"])
def test_a_search_for_a_sight_finds_it_first(dresden, name):
    assert dresden.spots(name, as_reader=True)["name"][0] == name
