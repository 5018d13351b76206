"""A search for a place's name finds that place first."""

import pytest

from byway.v1.spot_pb2 import ListTopicsRequest
from tests.spot.towns import CITY, LOCALS, VISITORS, analysed, place, strolls


@pytest.fixture(scope="module")
def town():
    places = [
        place("Große Kuppel", 0, 0, "building=church", names={"en": "Great Dome"}),
        place("Kuppel Garden", 2000, 0, "leisure=garden"),
        place("Maple Street Museum", 4000, 0, "tourism=museum"),
        place("Lookout", 6000, 0, "tourism=viewpoint"),
    ]
    photos = [
        strolls(VISITORS, 0),
        strolls(LOCALS[:12], 2000),
        strolls(LOCALS[:15], 4000),
        strolls(LOCALS[:20], 6000, tags="große kuppel;kuppel;maple"),
    ]
    return analysed(photos, places)


@pytest.mark.parametrize("as_reader", [False, True])
@pytest.mark.parametrize(
    ("topic", "names"),
    [
        ("grosse kuppel", ["Große Kuppel", "Lookout"]),
        ("great dome", ["Große Kuppel"]),
        ("kuppel", ["Kuppel Garden", "Große Kuppel", "Lookout"]),
        ("great dome, kuppel garden", ["Kuppel Garden", "Große Kuppel"]),
        ("maple", ["Lookout"]),
        ("kupp", []),
    ],
)
def test_a_name_or_its_whole_words_come_before_the_spots_that_it_is_seen_from(town, topic, names, as_reader):
    assert town.spots(topic, as_reader=as_reader)["name"].to_list() == names


def test_all_of_a_named_places_people_pass_unless_the_topic_is_exact(town):
    assert town.spots("great dome")["matching_people"].to_list() == [len(VISITORS)]
    assert town.spots("große kuppel", exact=True)["name"].to_list() == ["Lookout"]


def test_a_prefix_offers_the_names_with_a_word_that_it_begins(town):
    def offered(**fields):
        return town._spots.ListTopics(ListTopicsRequest(city=CITY.lower(), as_reader=True, **fields))

    assert offered(prefix="KUPP").names == ["Große Kuppel", "Kuppel Garden"]
    assert offered(prefix="dom", lang="en").names == ["Great Dome"]
    assert not offered(prefix="uppel").names
    assert (offered().names, offered().kinds) == ([], ["church", "garden", "museum", "viewpoint"])
