"""Finding places by name, kind, likeness and distance."""

import pytest

from byway.errors import InvalidInput, NotFound
from tests.spot.towns import LOCALS, VISITORS, analysed, place, point, strolls

MINSTER = "Minster of Our Lady"


@pytest.mark.parametrize(
    "text",
    ["Großer Anger", "grosser anger", "groseranger", "The Great Green", "大绿地", "Königswiese", "Anger"],
)
def test_a_place_is_found_by_any_of_its_names(mapped, text):
    assert mapped.spot(text).spot.name == "Großer Anger"


@pytest.mark.parametrize(
    ("text", "guesses"),
    [
        ("St Ane", '"St Anne"'),
        ("Amber", '"Amber, Westend" or "Amber, Eastend"'),
        ("Heron Pond", '"Großer Anger"'),
    ],
)
def test_a_misspelt_or_unclear_name_or_that_of_a_part_gets_guesses(mapped, text, guesses):
    with pytest.raises(NotFound, match=rf"Did you mean {guesses}\?"):
        mapped.spot(text)


@pytest.mark.parametrize("text", ["xyzzy", "(", "\\", ".*", "p-000000000000", "x" * 5000, "w", "z"])
def test_text_that_names_nothing_finds_nothing(mapped, text):
    with pytest.raises(NotFound, match="has no spot"):
        mapped.spot(text)


def test_a_name_does_not_mean_a_busier_station_or_zoo_that_borrows_it():
    places = [
        place("Alder Park", 0, 3000, "leisure=park"),
        place("Alder Park (North)", 0, 6000, "railway=station"),
        place("Birch Park Zoo", 0, 9000, "tourism=zoo"),
    ]
    town = analysed(
        [strolls(LOCALS[:9], 0, 3000), strolls(LOCALS, 0, 6000), strolls(VISITORS, 0, 9000)], places
    )
    assert town.spot("Alder Park").spot.kind == "park"
    with pytest.raises(NotFound, match='Did you mean "Birch Park Zoo"'):
        town.spot("Birch Park")


def test_commas_separate_kinds_and_an_unknown_one_is_refused(mapped):
    assert set(mapped.spots(kind="zoo, events")["name"]) == {"Wildwood Zoo", "Lantern Nights"}
    assert mapped.spots(kind="lighthouse").is_empty()
    with pytest.raises(InvalidInput, match=r"no kind 'spaceport'.*church"):
        mapped.spots(kind="church,spaceport")


def test_the_topic_church_puts_churches_before_the_street_that_they_are_seen_from(mapped):
    assert mapped.spots("church")["kind"].to_list() == ["church"] * 3 + ["street"]
    assert mapped.spots("church", exact=True)["name"].to_list() == ["Quay Road"]


def test_places_like_a_church_are_the_other_churches_before_anything_else(mapped):
    alike = mapped.spots(like=MINSTER)["name"].to_list()
    assert set(alike[:2]) == {"St Anne", "St Olave"}
    assert set(alike[2:]) <= {"Quay Road"}


def test_sorting_by_distance_measures_from_a_point_or_from_the_place_that_is_liked(mapped):
    near = mapped.spots(near=point(0, -5900), distance_m=1600, sort="distance")
    assert near["name"].to_list() == [MINSTER, "Quay Road", "St Olave"]
    assert near["distance_m"][0] == pytest.approx(100, abs=2)
    alike = mapped.spots(like="St Anne", kind="church", sort="distance")
    assert alike["name"].to_list() == ["St Olave", MINSTER]
    with pytest.raises(InvalidInput, match="needs a point"):
        mapped.spots(sort="distance")


def test_the_alternatives_to_a_church_are_churches_and_not_the_nearer_garden(mapped):
    others = mapped.alternatives(MINSTER, distance_m=20_000).spots
    assert set(others["name"]) == {"St Olave", "St Anne"}
    assert others["shared_terms"].to_list() == [["church", "architecture"]] * 2
    assert mapped.alternatives(MINSTER, distance_m=1000).spots.is_empty()
