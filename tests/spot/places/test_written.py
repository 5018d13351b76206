"""With no map, places come from what people write."""

from pathlib import Path

import pytest

from byway import analyze
from tests.spot.towns import at, only


def test_venues_side_by_side_each_keep_their_own_check_ins(unmapped):
    assert sorted(at(unmapped.spots(), 0, 3000)["name", "kind", "people"].rows()) == [
        ("Bellweather Gallery", "gallery", 8),
        ("Luigi's Pizza", "food", 20),
        ("Marlowe Theatre", "theatre", 6),
    ]
    assert only(unmapped.spots(level=4), 0, 3000).people == 34


def test_the_branches_of_a_chain_are_separate_and_no_palaces(unmapped):
    branches = unmapped.spots().filter(name="Golden Palace")
    assert branches["kind"].to_list() == ["chain"] * 3
    assert branches["quality"].max() < 0.2


def test_a_park_that_people_visit_only_at_night_is_not_worth_the_trip(unmapped):
    bar, park = (unmapped.spot(name).spot for name in ("Linden Park", "Alder Park"))
    assert bar.quality < 0.5 < park.quality


def test_a_bar_that_is_called_a_park_is_not_listed_among_the_parks(unmapped):
    assert unmapped.spots(kind="park")["name"].to_list() == ["Alder Park"]


def test_a_name_is_a_whole_phrase_as_people_spell_it(unmapped):
    terrace = only(unmapped.spots(), 0, -3000)
    assert (terrace.name, terrace.people) == ("Brühlsche Terrasse", 14)


def test_a_distant_sights_name_gives_a_viewpoint_only_a_bearing(unmapped):
    assert only(unmapped.spots(), 0, 7500).name.endswith("1.5 km south of Old Cathedral")
    assert unmapped.spot("Old Cathedral").spot.people == 40


def test_a_viewpoint_is_not_of_the_kind_that_is_seen_from_it(unmapped):
    assert unmapped.spots(kind="church")["name"].to_list() == ["Old Cathedral"]


@pytest.mark.parametrize("name", ["Botanical Garden", "City Hall"])
def test_a_name_of_common_words_stays_whole_among_titles_that_differ(name):
    names = analyze(Path(__file__).with_name("name-fragments.csv")).spots()["name"]
    assert names.str.contains(name).sum() == 1


def test_nothing_is_credited_without_a_map(unmapped):
    assert {credit for level in (None, 0, 4) for credit in unmapped.spots(level=level)["credit"]} == {""}
