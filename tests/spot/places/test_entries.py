"""How a map's entries, and those of someone's own list, become one place each."""

import pytest

from tests.spot.places.scenes import CHURCH
from tests.spot.towns import LOCALS, analysed, at, place, strolls, townsfolk


def listed(photos, places, within_m=300):
    spots = analysed([townsfolk(), *photos], places).spots()
    return sorted(at(spots, 0, 3000, within_m)["name", "kind"].rows())


def test_a_hospital_on_a_campus_is_not_shown_as_the_university():
    places = [
        place("Town University", 0, 3000, "amenity=university", square_m=600),
        place("St Luke", 150, 3000, "amenity=hospital", square_m=100),
    ]
    photos = [strolls(LOCALS[:8], -150, 3000), strolls(LOCALS[10:30], 150, 3000)]
    spots = at(analysed([townsfolk(), *photos], places).spots(), 0, 3000, 300)
    assert spots["name", "people"].rows() == [("Town University", 8)]


def test_a_bridge_is_not_named_after_the_road_that_shares_its_entry():
    road = place("Coast Road;Moon Bridge", 0, 3000, "highway=primary", line_m=120)
    assert listed([strolls(LOCALS[:9], 0, 3000)], [road]) == [("Moon Bridge", "bridge")]


def test_a_side_chapel_is_a_part_of_the_great_church_that_people_name():
    places = [place("St Olave", 0, 3000, CHURCH), place("Lady Chapel", 100, 3000, "building=yes")]
    photos = [strolls(LOCALS[:20], 0, 3000, tags="stolave"), strolls(LOCALS[20:30], 100, 3000)]
    assert listed(photos, places) == [("St Olave", "church")]


@pytest.mark.parametrize("kind", ["street", "shop", "historic site"])
def test_a_place_in_ones_own_list_names_its_spot_and_keeps_its_kind(kind):
    assert listed([strolls(LOCALS[:9], 0, 3000)], [place("Quince", 0, 3000, kind=kind)]) == [("Quince", kind)]


@pytest.mark.parametrize(("name", "kind"), [("Quince Tower", ""), ("Quince Clock Tower", "tower")])
def test_an_office_block_is_no_tower_to_climb(name, kind):
    spots = analysed([townsfolk(), strolls(LOCALS[:9], 0, 3000, title=name)]).spots().filter(name=name)
    assert (spots["quality"].item() > 0.5) == (kind == "tower")
