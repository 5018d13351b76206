import csv
import io
import mimetypes
from xml.etree import ElementTree

import httpx
import pytest

from byway.gateway import endpoints
from tests.gateway.town import CITY, CREDIT, FORMULA, MARKUP, gateway
from tests.spot.towns import point


def names(answer):
    return [spot["name"] for spot in answer.json()["spots"]]


def test_the_cities_are_listed(web):
    assert [city["name"] for city in web.get("api/cities").json()["cities"]] == ["Testville"]


@pytest.mark.parametrize(
    "filters",
    [{}, {"topic": "maples"}, {"month": 11, "level": 4}, {"sort": "popularity", "limit": 2, "offset": 1}],
)
def test_a_list_is_the_one_that_a_reader_gets_over_grpc(web, town, filters):
    expected = town.spots("Testville", as_reader=True, **filters).select("spot_id", "obscurity", "locals")
    spots = web.get(f"{CITY}/spots", params=filters).json()["spots"]
    assert spots
    assert [{name: spot[name] for name in expected.columns} for spot in spots] == expected.to_dicts()


def test_a_box_or_a_circle_keeps_only_what_is_inside(web):
    (south, west), (north, east) = point(2500, -500), point(3500, 500)
    box = {"bbox": f"{west},{south},{east},{north}"}
    circle = {"near": "{},{}".format(*point(3000)), "distance_m": 300}
    assert names(web.get(f"{CITY}/spots", params=box)) == ["Old Cathedral"]
    assert names(web.get(f"{CITY}/spots", params=circle)) == ["Old Cathedral"]
    cells = web.get(f"{CITY}/cells", params=box).json()["cells"]
    assert 0 < len(cells) < len(web.get(f"{CITY}/cells").json()["cells"])


def test_the_ground_takes_a_box_and_a_scale(web):
    answer = web.get(f"{CITY}/ground", params={"bbox": "0,0,1,1", "scale_m": 2.5}).json()
    assert (answer["layers"], answer["credit"]) == ([], "")
    assert web.get(f"{CITY}/ground", params={"scale_m": -1}).status_code == 400


def test_a_list_can_be_of_one_kind_like_a_spot_or_by_distance(web):
    def listed(**fields):
        return web.get(f"{CITY}/spots", params=fields)

    assert names(listed(kind="Kirche")) == [MARKUP, "Old Cathedral"]
    assert names(listed(like="Old Cathedral")) == [MARKUP]
    nearest = listed(near="{},{}".format(*point(400, 2000)), distance_m=3500, sort="distance")
    assert names(nearest) == ["Koi Pond", "Maple Garden", "Old Cathedral"]


@pytest.mark.usefixtures("mapped")
def test_names_come_in_the_language_asked_for(web):
    assert names(web.get(f"{CITY}/spots?kind=park")) == ["Stadtpark"]
    assert names(web.get(f"{CITY}/spots?kind=park&lang=en")) == ["City Park"]
    for path in ("spots/Stadtpark", "spots/Stadtpark/alternatives"):
        assert web.get(f"{CITY}/{path}?lang=en").json()["spot"]["name"] == "City Park"
    with web.stream("GET", f"{CITY}/events?kind=park&lang=en") as answer:
        assert "City Park" in next(line for line in answer.iter_lines() if line.startswith("data:"))


@pytest.mark.usefixtures("mapped")
@pytest.mark.parametrize("form", ["geojson", "csv", "gpx"])
def test_a_file_credits_openstreetmap_only_if_it_holds_one_of_its_places(web, form):
    assert CREDIT in web.get(f"{CITY}/spots.{form}?kind=park").text
    assert CREDIT not in web.get(f"{CITY}/spots.{form}?topic=maples").raise_for_status().text


def test_a_spot_its_alternatives_and_the_topics_have_addresses(web):
    assert web.get(f"{CITY}/spots/Old Cathedral").json()["spot"]["people"] in (62, 63, 64)
    assert web.get(f"{CITY}/spots/Old Cathedral/alternatives").json()["alternatives"]
    assert web.get(f"{CITY}/topics?prefix=chu").json()["topics"][0]["text"] == "church"


@pytest.mark.parametrize(
    ("path", "code", "cause"),
    [
        (f"{CITY}/spots?month=13", 400, "no month 13"),
        (f"{CITY}/spots?month=Maple", 400, "no month 'Maple'"),
        (f"{CITY}/spots?limit=1e400", 400, "a whole number"),
        (f"{CITY}/spots?limit=99999999999", 400, "a whole number"),
        (f"{CITY}/spots?bbox=1,2,3", 400, "west,south,east,north"),
        (f"{CITY}/spots?exact=yes", 400, "true or false"),
        (f"{CITY}/spots?colour=red", 400, "no parameter 'colour'"),
        (f"{CITY}/spots?kind=spaceport", 400, "no kind 'spaceport'"),
        (f"{CITY}/spots?lang=english", 400, "no language's code"),
        (f"{CITY}/spots?sort=distance", 400, "a point to measure from"),
        (f"{CITY}/spots?like=Atlantis", 404, "no spot 'Atlantis'"),
        (f"{CITY}/events?month=13", 400, "no month 13"),
        (f"{CITY}/events?snapshot=no", 400, "true or false"),
        (f"{CITY}/spots.kml", 404, "geojson, csv, gpx"),
        (f"{CITY}/spots/Atlantis", 404, "no spot 'Atlantis'"),
        ("api/cities/atlantis/spots", 404, "atlantis"),
        ("api/users", 404, "/api/cities"),
        pytest.param(f"{CITY}/spots?topic={'a' * 5000}", 414, "Shorten", id="a long address"),
    ],
)
def test_a_bad_question_is_told_its_cause(web, path, code, cause):
    answer = web.get(path)
    assert answer.status_code == code
    assert cause in answer.json()["error"]


def test_nothing_can_be_written(web):
    assert web.post(f"{CITY}/spots").status_code == 405


def test_files_hold_the_list_and_names_stay_text(web):
    listed = names(web.get(f"{CITY}/spots"))
    assert {MARKUP, FORMULA} <= set(listed)
    features = web.get(f"{CITY}/spots.geojson").json()["features"]
    assert [feature["properties"]["name"] for feature in features] == listed
    waypoints = ElementTree.fromstring(web.get(f"{CITY}/spots.gpx").content)
    assert [name.text for name in waypoints.iterfind(".//{*}name")] == listed
    rows = csv.DictReader(io.StringIO(web.get(f"{CITY}/spots.csv").text))
    assert [row["name"] for row in rows] == [f"'{name}" if name == FORMULA else name for name in listed]


def test_a_file_is_never_cut_short_in_silence(web, monkeypatch):
    monkeypatch.setattr(endpoints, "PAGE_ROWS", 2)
    assert "limit and offset" in web.get(f"{CITY}/spots.csv").json()["error"]
    assert len(web.get(f"{CITY}/spots.geojson?limit=2").json()["features"]) == 2


@pytest.mark.parametrize("month", ["November", "NOV", "nov.", "11"])
def test_a_month_may_be_named(web, town, month):
    expected = town.spots("Testville", month=11)
    assert 0 < expected.height < town.spots("Testville").height
    assert town.spots("Testville", month=month).equals(expected)
    assert names(web.get(f"{CITY}/spots", params={"month": month})) == expected["name"].to_list()
    watched = next(town.watch("Testville", month=month)).events
    assert [event.spot.spot_id for event in watched] == expected["spot_id"].to_list()


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(town):
    mimetypes.add_type("text/plain", ".js")
    with gateway(town) as site, httpx.Client(base_url=site, trust_env=False) as web:
        for script in ("page.js", "maplibre/maplibre-gl.js"):
            assert web.get(script).headers["content-type"].startswith("text/javascript")


def test_visits_are_served_as_a_reader_gets_them(web, town):
    served = web.get(f"{CITY}/crowding").json()
    expected = town.crowding("Testville", as_reader=True).places
    assert served["places"] == expected.to_dicts() != town.crowding("Testville").places.to_dicts()
    compared = web.get(f"{CITY}/compare", params={"before": "2018", "after": "2019.."}).json()
    assert compared["after"]["period"] == "2019.."
    assert web.get(f"{CITY}/flows", params={"who": "nobody"}).status_code == 400
