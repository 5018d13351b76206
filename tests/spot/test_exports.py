"""People's words stay text in every form of output."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from tests.spot.towns import CITY, LOCALS, point, served_town, shots

FORMULA, MARKUP = "=SUM+A1", '<b>Tom & "Jo" <i>'
STEERING = "Red\x1b\x07Gate\u202e"
COLUMNS = (
    "spot_id,name,lat,lon,radius_m,obscurity,obscurity_low,obscurity_high,quality,quadrant,people,locals,"
    "visitors,photos,best_months,"
)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with served_town(
        tmp_path_factory.mktemp("town"),
        shots(LOCALS[:6], 0, 1000, tags=FORMULA),
        shots(LOCALS[:6], 0, 2000, title=MARKUP),
        shots(LOCALS[:9], 0, 3000, title=STEERING, url="javascript:alert(1)"),
        shots(LOCALS[9:12], 0, 3000, title=STEERING, url="https://photos.example/{user}", license="CC BY"),
    ) as served:
        yield served


def test_csv_has_the_documented_columns_and_no_formula(command):
    text = command("spots", CITY, "--format", "csv").out
    assert text.startswith(COLUMNS)
    rows = list(csv.DictReader(io.StringIO(text)))
    assert {"'" + FORMULA, MARKUP} <= {row["name"] for row in rows}
    assert min(float(row["obscurity"]) for row in rows) < 0


def test_geojson_has_points_with_the_longitude_first(command):
    collection = json.loads(command("spots", CITY, "--format", "geojson").out)
    places = {each["properties"]["name"]: each["geometry"] for each in collection["features"]}
    assert (collection["type"], places[MARKUP]["type"]) == ("FeatureCollection", "Point")
    assert places[FORMULA]["coordinates"] == pytest.approx(point(0, 1000)[::-1], abs=3e-4)


def test_gpx_is_well_formed_whatever_the_names(command):
    root = ElementTree.fromstring(command("spots", CITY, "--format", "gpx").out)
    names = [each.text for each in root.iterfind("{http://www.topografix.com/GPX/1/1}wpt/{*}name")]
    assert len(names) == 5
    assert MARKUP in names


def test_an_empty_list_is_still_a_valid_file(command):
    assert json.loads(command("spots", CITY, "xyzzy", "--format", "geojson").out)["features"] == []
    assert command("spots", CITY, "xyzzy", "--format", "csv").out.startswith(COLUMNS)
    assert len(ElementTree.fromstring(command("spots", CITY, "xyzzy", "--format", "gpx").out)) == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("spots", CITY),
        ("spots", CITY, "red gate"),
        ("spots", CITY, "--spot", "red gate"),
        ("spots", CITY, "--format", "csv"),
        ("spots", CITY, "--format", "json"),
        ("spots", CITY, "--format", "geojson"),
        ("spots", CITY, "--spot", "red gate", "--format", "json"),
        ("alternatives", CITY, "red gate"),
    ],
)
def test_no_word_steers_the_terminal(command, arguments):
    outcome = command(*arguments)
    assert "Gate" in outcome.out + outcome.err
    assert not {"\x1b", "\x07", "\u202e"} & set(outcome.out + outcome.err)


def test_only_web_addresses_are_linked(town):
    links = {(link.url, link.license) for link in town.reader.spot(CITY, "red gate").photos}
    assert links == {(f"https://photos.example/{user}", "CC BY") for user in LOCALS[9:12]}
