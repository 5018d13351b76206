"""With a map, the list has one row for each real place."""

import json

import pytest
import shapely

from tests.spot.towns import LOCALS, analysed, at, only, place, point, strolls


def test_a_park_is_listed_once_with_everyone_at_its_pond_its_statue_and_its_lawn(mapped):
    park = mapped.spot("Großer Anger")
    assert set(at(mapped.spots(), -6000, 6000, 1000)["name"]) == {"Großer Anger", "Wildwood Zoo"}
    assert (park.spot.kind, park.spot.people, park.spot.photos) == ("park", 17, 19)
    assert set(park.parts) == {"Heron Pond", "Diana"}


def test_a_zoo_in_a_park_stands_on_its_own_with_the_park_as_its_parent(mapped):
    zoo, park = mapped.spot("Wildwood Zoo"), mapped.spot("Großer Anger")
    assert (zoo.spot.kind, zoo.spot.people, zoo.parent.name) == ("zoo", 9, "Großer Anger")
    assert zoo.spot.parent_id == park.spot.spot_id
    assert [child.name for child in park.children] == ["Wildwood Zoo"]


def test_a_bridge_pools_two_ends_that_are_each_too_thin_to_show(mapped):
    bridge = only(mapped.spots(), 0, 6000, 500)
    assert (bridge.name, bridge.kind, bridge.people) == ("Miller's Bridge", "bridge", 8)
    assert at(mapped.spots(level=3), 0, 6000, 500).is_empty()


def test_a_church_takes_the_photos_from_a_nearer_statue_and_is_listed_once_for_two_sources(mapped):
    church = mapped.spot(only(mapped.spots(), 6000, 6000, 500).spot_id)
    assert (church.spot.name, church.spot.kind, church.spot.people) == ("St Anne", "church", 10)
    assert church.website == "https://anne.example/"


def test_what_people_write_counts_for_more_than_the_nearer_church(mapped):
    assert only(mapped.spots(), -6000, 0, 500).name == "Clockwork Museum"


def test_a_viewpoint_is_not_named_after_the_castle_that_is_seen_from_it(mapped):
    viewpoint = only(mapped.spots(), 3000, 2500)
    assert (viewpoint.name, viewpoint.kind, viewpoint.people) == ("Larks' Rest", "viewpoint", 12)
    assert mapped.spot("Ravenstein").spot.people == 30


def test_a_street_or_river_has_a_stretch_in_each_district(mapped):
    stretches = at(mapped.spots(), -6000, -6000, 2000)["name", "kind", "district", "people"]
    assert sorted(stretches.rows()) == [
        ("Amber, Eastend", "river", "Eastend", 6),
        ("Amber, Westend", "river", "Westend", 8),
        ("Tanner Street, Westend", "street", "Westend", 7),
    ]


@pytest.mark.parametrize(
    ("name", "where"), [("Großer Anger", (-6000, 6000)), ("St Anne", (6000, 6000)), ("Owl House", (9000, 0))]
)
def test_a_place_is_where_the_map_has_it_and_not_where_people_stand(mapped, name, where):
    spot = mapped.spot(name).spot
    assert (spot.lat, spot.lon) == pytest.approx(point(*where), abs=1e-5)


def test_a_festival_is_an_event_and_a_park_in_blossom_is_none(mapped):
    festival, park = (only(mapped.spots(), 6000, north_m) for north_m in (-6000, -3000))
    assert (festival.name, festival.kind, festival.quadrant) == ("Lantern Nights", "event", "event")
    assert (park.name, park.kind, park.event) == ("Kirschpark", "park", False)
    assert festival.best_months == [9]
    assert mapped.spots().filter("event").height == 1


def test_an_area_is_named_as_an_area_and_never_as_a_sight_in_it(mapped):
    assert only(mapped.spots(level=3), 6000, 6000).name == "Around St Anne"
    assert only(mapped.spots(level=0), -6000, 6000, 1000).name == "Around Großer Anger and Wildwood Zoo"
    for level in range(5):
        areas = mapped.spots(level=level)
        assert areas["name"].is_unique().all()
        assert not set(areas["name"]) & set(mapped.spots()["name"])


def test_a_place_in_full_has_its_outline_links_and_hours(mapped):
    park = mapped.spot("Großer Anger")
    assert (park.wikidata, park.wikipedia) == ("Q42", "de:Großer Anger")
    assert (park.website, park.opening_hours) == ("https://anger.example/", "Mo-Su 06:00-22:00")
    corners = (*point(-6500, 5500)[::-1], *point(-5500, 6500)[::-1])
    assert shapely.from_geojson(park.outline).bounds == pytest.approx(corners, abs=1e-5)
    assert json.loads(mapped.spot("Miller's Bridge").outline)["type"] == "LineString"
    assert mapped.spot("St Anne").outline == ""


def test_each_photo_is_in_the_place_that_counts_it(mapped):
    counts = mapped.photos().drop_nulls("name")["name"].value_counts()
    assert sorted(counts.rows()) == sorted(mapped.spots()["name", "photos"].rows())


@pytest.mark.parametrize(("taggers", "name"), [(3, "St Anne"), (5, "Pocket Playhouse")])
def test_a_bare_tag_is_another_name_for_a_sight_only_if_many_write_it(taggers, name):
    places = [
        place("St Anne", 0, 0, "amenity=place_of_worship"),
        place("Pocket Playhouse", 70, 0, "amenity=theatre"),
    ]
    photos = [strolls(LOCALS[:taggers], 65, 0, tags="zorvath"), strolls(LOCALS[5:15], 25, 0)]
    assert analysed(photos, places=places).spots(sort="popularity")["name"][0] == name
