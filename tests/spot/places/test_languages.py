"""Names in the language that is asked for."""

import pytest

from byway.errors import InvalidInput
from tests.spot.towns import only


@pytest.mark.parametrize(
    ("code", "name"),
    [
        (None, "Großer Anger"),
        ("en", "Great Green"),
        ("EN", "Great Green"),
        ("en_GB", "Great Green"),
        ("zh-Hant", "大綠地"),
        ("zh-hant", "大綠地"),
        ("zh-Hans", "大绿地"),
        ("zh-Hant-TW", "大綠地"),
        ("fi", "Großer Anger"),
        ("old", "Großer Anger"),
    ],
)
def test_a_name_is_in_that_language_or_its_main_one_or_else_as_it_is(mapped, code, name):
    assert only(mapped.spots(lang=code), -6000, 6000).name == name
    assert mapped.spot("Wildwood Zoo", lang=code).parent.name == name
    assert mapped.alternatives("Großer Anger", lang=code).spot.name == name


def test_stretches_and_areas_take_each_part_of_their_name_in_that_language(mapped):
    names = set(mapped.spots(lang="fr")["name"])
    assert {"Ambre, Quartier Ouest", "Ambre, Eastend", "Tanner Street, Quartier Ouest"} <= names
    assert "Around Great Green and Wildwood Zoo" in mapped.spots(level=0, lang="en")["name"]


def test_a_language_changes_nothing_but_names(mapped):
    assert mapped.spots(lang="fr").drop("name").equals(mapped.spots().drop("name"))


@pytest.mark.parametrize("code", ["english", "e", "en']", "$..*", "en-", "日本語", "en\n"])
def test_a_bad_code_is_refused_even_for_an_empty_list(mapped, code):
    with pytest.raises(InvalidInput, match="no language's code"):
        mapped.spots("xyzzy", lang=code)
