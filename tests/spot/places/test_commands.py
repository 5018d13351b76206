"""Places on the command line: its options, the map's credit, and a map's text as mere text."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from tests.spot.places.scenes import CHURCH, PARK
from tests.spot.towns import CITY, LOCALS, place, served_town, strolls

CREDIT = "© OpenStreetMap contributors"
FORMULA, MARKUP, STEERING = "=SUM(A1) {0} {}", '<b>Tom & "Jo" $1', "Red\x1b[31m\x07Gate\u202e"
FORMATS = ("table", "csv", "json", "geojson", "gpx")


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    places = [
        place(FORMULA, 0, 3000, CHURCH, names={"en": f"{MARKUP} Church", "fr": STEERING}),
        place(MARKUP, 0, 6000, PARK, square_m=300, opening_hours=STEERING, website="javascript:alert(1)"),
        place(STEERING, 50, 6050, "tourism=artwork"),
        place(f"{STEERING} End", 0, 6500, "place=suburb", names={"fr": STEERING}),
        place("{} Road", 0, 7000, "highway=primary", line_m=400),
        place("St Olave", 0, 4000, CHURCH),
        place("Owl House", 0, -3000, kind="museum"),
    ]
    photos = (strolls(LOCALS[:9], 0, north_m) for north_m in (3000, 4000, 6000, 7000, -3000))
    with served_town(tmp_path_factory.mktemp("town"), *photos, places=places) as served:
        yield served


def rows(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


def test_kind_like_sort_and_language_reach_the_server(command):
    options = ("--kind", "church", "--like", "St Olave", "--sort", "distance", "--lang", "en")
    listed = rows(command("spots", CITY, *options, "--format", "csv"))
    assert [row["name"] for row in listed] == [f"{MARKUP} Church", "Old Cathedral"]


def test_every_form_of_a_list_credits_the_map(command):
    table, in_csv, in_json, geojson, gpx = (command("spots", CITY, "--format", form) for form in FORMATS)
    assert CREDIT in table.err
    for listed in (rows(in_csv), json.loads(in_json.out)):
        credits = {row["name"]: row["credit"] for row in listed}
        assert (credits["St Olave"], credits["Owl House"], credits["Long Meadow"]) == (CREDIT, "", "")
    assert json.loads(geojson.out)["attribution"] == CREDIT
    assert ElementTree.fromstring(gpx.out).find("{*}metadata/{*}copyright").get("author") == CREDIT
    assert CREDIT in command("spots", CITY, "--spot", "St Olave").out
    assert CREDIT in command("spots", CITY, "--level", 3).err


@pytest.mark.parametrize("form", FORMATS)
def test_a_list_with_nothing_from_the_map_credits_no_one(command, form):
    outcome = command("spots", CITY, "--kind", "museum", "--format", form)
    assert "Owl House" in outcome.out
    assert "OpenStreetMap" not in outcome.out + outcome.err


def test_no_name_in_any_language_can_steer_a_terminal(town):
    names = [
        text
        for level in (None, 0, 3)
        for lang in (None, "fr")
        for row in town.reader.spots(CITY, level=level, lang=lang)["name", "district"].rows()
        for text in row
    ]
    park = town.reader.spot(CITY, MARKUP)
    assert {"Red [31m Gate", "{} Road, Red [31m Gate"} <= set(names)
    assert [text for text in (*names, *park.parts) if not text.isprintable()] == []


def test_a_maps_text_stays_text_in_every_file(command):
    assert "'" + FORMULA in [row["name"] for row in rows(command("spots", CITY, "--format", "csv"))]
    gpx = ElementTree.fromstring(command("spots", CITY, "--format", "gpx", "--lang", "en").out)
    assert {MARKUP, f"{MARKUP} Church"} <= {name.text for name in gpx.iterfind("{*}wpt/{*}name")}
    described = command("spots", CITY, "--spot", MARKUP).out
    assert "Open " in described
    assert [each for each in ("\x1b", "\u202e", "javascript") if each in described] == []
