"""What kind of place something is."""

import polars as pl
import pytest

from byway.core.spots.places.kinds import kind_table, kinds_from_names, kinds_meant, with_kinds
from byway.core.spots.text.vocabulary import load_vocabulary

BY_NAME = {
    "Prospect Park": "park",
    "Museum of the City": "museum",
    "Annenkirche": "church",
    "Schloss Eckberg": "castle",
    "Palazzo Pitti": "palace",
    "Botanischer Garten": "botanical garden",
    "Pont Neuf": "bridge",
    "Église Saint-Paul": "church",
    "Musée des Tissus": "museum",
    "Castillo de San Jorge": "castle",
    "Piazza Navona": "square",
    "清水寺": "temple",
    "八坂神社": "shrine",
    "円山公園": "park",
    "Парк Горького": "park",
    "Café am Park": "coffee",
    "Burger Palace": "food",
    "Park Slope": None,
    "Cambridge": None,
    "": None,
}
# A name, its tags and its stated kind.
BY_RECORD = {
    ("St Anne", "amenity=place_of_worship;religion=christian", None): "church",
    ("Tōji", "amenity=place_of_worship;religion=buddhist", None): "temple",
    ("八坂神社", "amenity=place_of_worship", None): "shrine",
    ("Old Rest", "landuse=cemetery;religion=christian", None): "cemetery",
    ("Ravenstein", "historic=castle;tourism=attraction;building=yes", None): "castle",
    ("Linden Park", "amenity=bar", None): "bar",
    ("Castle Street", "highway=residential", None): "street",
    ("Augustusbrücke", "highway=primary;bridge=yes", None): "bridge",
    ("Botanischer Garten", "leisure=garden", None): "botanical garden",
    ("Zoo", "highway=bus_stop", None): "sign",
    ("Owl House", None, "museum"): "museum",
    ("Owl Hall", None, "Kirche"): "church",
    ("Alder Park", None, None): "park",
    ("The Gherkin", None, None): "attraction",
    ("Garden Wall", "barrier=wall", None): None,
}


def test_a_name_gives_its_kind_in_many_languages():
    kinds = kinds_from_names(pl.Series(list(BY_NAME)), load_vocabulary())
    assert dict(zip(BY_NAME, kinds, strict=True)) == BY_NAME


def test_tags_and_a_stated_kind_go_before_the_name():
    records = pl.DataFrame(list(BY_RECORD), ["name", "tags", "place_kind"], orient="row")
    assert dict(zip(BY_RECORD, with_kinds(records)["kind"], strict=True)) == BY_RECORD


def test_every_kind_that_a_spot_can_have_can_be_asked_for():
    kinds = [*kind_table().filter(~pl.col("role").is_in(["district", "sign"]))["kind"], "event"]
    assert [kind for kind in kinds if kind not in kinds_meant(kind, load_vocabulary())] == []


@pytest.mark.parametrize("asked", ["church", "Churches", "Kirche", "église", "教会"])
def test_a_kind_can_be_asked_for_in_any_language(mapped, asked):
    assert set(mapped.spots(kind=asked)["name"]) == {"St Anne", "St Olave", "Minster of Our Lady"}
