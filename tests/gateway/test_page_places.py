"""Places, areas, verdicts and credit on the map, in Chromium."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.gateway.browsing import at, row, rows, search
from tests.gateway.town import CITY, CREDIT, MARKUP, SCRIPT
from tests.spot.towns import point

ONE_SPOT, A_LIST = re.compile(r"/spots/[^/]+\?"), re.compile(r"/spots\?")
NORTH = at(0, 6000, 14)


def listed(town, **filters):
    return town.spots("Testville", as_reader=True, **filters)


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="GeoJSON").click()
    return json.loads(Path(download.value.path()).read_text(encoding="utf-8"))


def names_in(collection):
    return [feature["properties"]["name"] for feature in collection["features"]]


def zoom_of(address):
    return float(parse_qs(urlsplit(address).fragment)["at"][0].split(",")[2])


def speak(page, language):
    page.add_init_script(f"Object.defineProperty(navigator, 'language', {{ value: '{language}' }})")


@pytest.mark.parametrize("zoom", [9.2, 11, 12])
def test_the_list_its_watch_and_its_file_hold_the_same_places_at_every_zoom(page, site, town, zoom):
    names = listed(town)["name"].to_list()
    with page.expect_request(re.compile("/events")) as watch:
        page.goto(f"{site}#{at(0, 0, zoom)}")
    expect(rows(page)).to_have_text(names)
    assert parse_qs(urlsplit(watch.value.url).query)["level"] == ["-1"]
    assert names_in(downloaded(page)) == names


def test_only_the_places_in_view_are_loaded(page, site, town):
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url)))
    page.goto(f"{site}#{at(130, 2000, 16)}")
    expect(rows(page)).to_have_count(2)
    for name in ("Koi Pond", "Maple Garden"):
        people = town.spot("Testville", name, as_reader=True).spot.people
        expect(row(page, name)).to_contain_text(f"{people} people")
    page.get_by_text("Show all").click()
    expect(rows(page)).to_have_count(6)
    layers = [parse_qs(url.query) for url in asked if url.path.endswith(("/cells", "/events"))]
    assert layers
    assert all("bbox" in query for query in layers)


def test_from_far_off_the_map_shows_areas_as_areas_and_leads_back_to_places(page, site, town):
    areas = listed(town, level=0)["name"].to_list()
    page.goto(f"{site}#{at(0, 0, 8.5)}")
    expect(rows(page)).to_have_text(areas)
    expect(page.locator("#summary")).to_contain_text(f"{len(areas)} areas in view")
    expect(page.locator("#list .kind")).to_have_text(["area"] * len(areas))
    expect(page.locator(".pin.area").first).to_be_visible()
    assert names_in(downloaded(page)) == areas
    row(page, "Around Old Cathedral").click()
    expect(page.locator("#verdict")).to_contain_text("area")
    expect(page.get_by_role("link", name="Directions")).to_have_count(0)
    page.get_by_text("Zoom here").click()
    expect(page.locator("#list strong", has_text=re.compile("^Old Cathedral"))).to_be_visible()
    page.goto(f"{site}#city=testville&{at(0, 0, 8.5)}")
    page.get_by_text("Show places").click()
    expect(rows(page)).to_have_text(listed(town)["name"].to_list())


def test_a_small_map_opens_on_places_even_if_the_best_lie_far_apart(page, site):
    def with_a_far_one(route):
        answer = route.fetch().json()
        far = [spot | {"lat": point(0, -60_000)[0]} for spot in answer["spots"][-1:]]
        route.fulfill(json=answer | {"spots": answer["spots"] + far})

    page.set_viewport_size({"width": 390, "height": 844})
    page.route(re.compile(r"/spots\?limit=12"), with_a_far_one)
    page.goto(site)
    expect(page.locator("#summary")).to_contain_text("6 spots in view")


def test_an_address_with_an_areas_id_opens_that_area_beside_the_places(page, site, town):
    area = listed(town, level=3, topic="church", sort="popularity").row(0, named=True)
    page.goto(f"{site}#{at(3000, 0, 14)}&spot={area['spot_id']}")
    expect(page.locator("#panel h2")).to_have_text(area["name"])
    expect(page.locator("#verdict")).to_contain_text("area")
    expect(rows(page)).to_have_text(["Old Cathedral"])


def test_zoom_here_zooms_in_and_never_out(page, site):
    page.goto(f"{site}#{at(0, 0, 11)}&spot=Koi+Pond")
    page.get_by_text("Zoom here").click()
    page.wait_for_url(lambda address: zoom_of(address) > 14)
    page.goto("about:blank")
    page.goto(f"{site}#{at(260, 2000, 17)}&spot=Koi+Pond")
    expect(page.locator("#panel h2")).to_have_text("Koi Pond")
    with page.expect_request(A_LIST):
        page.get_by_text("Zoom here").click()
    assert zoom_of(page.url) == 17


def test_places_too_close_for_two_pins_share_none_until_the_map_zooms_in(page, site):
    page.goto(f"{site}#{at(130, 2000, 10)}&topic=maples")
    expect(rows(page)).to_have_count(2)
    expect(page.locator(".pin")).to_have_text(["1"])
    page.goto(f"{site}#city=testville&{at(130, 2000, 14)}&topic=maples")
    expect(page.locator(".pin")).to_have_text(["1", "2"])


def test_the_verdict_is_the_servers_whatever_the_figures_suggest(page, site):
    told = {"quadrant": "local favourite", "obscurity": -0.01, "event": True}

    def retold(route):
        answer = route.fetch().json()
        for spot in answer.get("spots") or [answer["spot"]]:
            spot.update(told)
        route.fulfill(json=answer)

    page.route(A_LIST, retold)
    page.route(ONE_SPOT, retold)
    page.goto(f"{site}#{at(3000, 0, 14)}&chart=on&spot=Old+Cathedral")
    expect(row(page, "Old Cathedral")).to_contain_text("Local favourite")
    expect(page.locator("#verdict")).to_have_text("Local favourite · church")
    expect(page.locator("#chart circle")).to_have_text("Old Cathedral · Local favourite")
    expect(page.locator("#chart")).not_to_contain_text(re.compile("gem|famous", re.IGNORECASE))
    expect(page.locator("#alternatives")).to_have_count(0)


def test_the_panel_gives_the_lists_verdict_under_a_filter(page, site, town):
    quadrant = listed(town, topic="maples").filter(name="Koi Pond")["quadrant"].item()
    page.goto(f"{site}#{at(260, 2000, 14)}&spot=Koi+Pond")
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator("#match")).to_be_hidden()
    page.goto(f"{page.url}&topic=maples")
    expect(page.locator("#match")).to_contain_text(f"With that filter: {quadrant}")
    expect(row(page, "Koi Pond")).to_contain_text(quadrant.capitalize())


@pytest.mark.usefixtures("mapped")
def test_the_panel_shows_what_the_map_knows_of_a_place(page, site):
    panel = page.locator("#panel")
    page.goto(f"{site}#{NORTH}")
    expect(row(page, "City Park").locator(".kind")).to_have_text("park")
    row(page, "City Park").click()
    expect(panel.locator("#verdict")).to_contain_text("park · Nordstadt")
    expect(panel.locator("#facts dd")).to_have_text([f"Mo-Su 06:00-22:00 {MARKUP}", "Froschbrunnen"])
    expect(panel.get_by_role("link", name="Website")).to_have_attribute("href", "https://park.example/")
    expect(panel.get_by_role("link", name="Wikipedia")).to_have_attribute(
        "href", "https://de.wikipedia.org/wiki/Stadtpark%20(Testville)%3F"
    )
    panel.locator("section", has_text="Within it").get_by_text("Uhrenmuseum").click()
    expect(panel.locator("h2")).to_have_text("Uhrenmuseum")
    panel.locator("section", has_text="Part of").get_by_text("City Park").click()
    expect(panel.locator("h2")).to_have_text("City Park")


@pytest.mark.parametrize("article", [SCRIPT, "evil.example/x:Title", "https://evil.example/"])
def test_a_link_that_is_no_web_address_or_article_is_left_out(page, site, article):
    links = {"website": SCRIPT, "wikipedia": article}
    page.route(ONE_SPOT, lambda route: route.fulfill(json=route.fetch().json() | links))
    page.goto(f"{site}#spot=Koi+Pond")
    expect(page.locator("#panel .chips a")).to_have_text(["Directions"])


@pytest.mark.usefixtures("mapped")
@pytest.mark.parametrize(
    ("language", "name"),
    [("en-US@posix", "City Park"), ("zh-TW", "城市公園"), ("fr-CA", "Stadtpark"), ("", "Stadtpark")],
)
def test_names_are_in_the_readers_language(page, site, language, name):
    speak(page, language)
    page.goto(f"{site}#{NORTH}")
    row(page, name).click()
    expect(page.locator("#panel h2")).to_have_text(name)
    assert name in names_in(downloaded(page))


@pytest.mark.usefixtures("mapped")
@pytest.mark.parametrize("webgl", [True, False])
def test_openstreetmap_is_credited_while_one_of_its_places_is_shown(page, site, webgl):
    if not webgl:
        page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{site}#{at(0, 3000, 11)}")
    credit = page.get_by_role("link", name=CREDIT)
    expect(credit).to_be_in_viewport(ratio=0.99)
    assert downloaded(page)["attribution"] == CREDIT
    search(page, "maples")
    expect(rows(page)).to_have_count(2)
    expect(credit).to_have_count(0)
    page.goto(f"{page.url}&spot=Uhrenmuseum")
    expect(credit).to_be_visible()


@pytest.mark.usefixtures("mapped")
def test_a_saved_map_holds_the_places_the_areas_and_their_credit(
    page, byway, town, web, tmp_path, monkeypatch
):
    monkeypatch.setenv("BYWAY_DATA_DIR", str(town.settings.data_dir))
    monkeypatch.setenv("BYWAY_BASEMAP", "off")
    file = tmp_path / "map.html"
    assert byway("map", "Testville", "--out", file).code == 0
    page.goto(f"{file.as_uri()}#{at(0, 2000, 8.5)}")
    expect(rows(page)).to_have_text(listed(town, level=0)["name"].to_list())
    page.get_by_text("Show places").click()
    expect(rows(page)).to_have_text(listed(town)["name"].to_list())
    expect(page.get_by_role("link", name=CREDIT)).to_be_visible()
    row(page, "Stadtpark").click()
    quadrant = web.get(f"{CITY}/spots/Stadtpark").json()["spot"]["quadrant"]
    expect(page.locator("#verdict")).to_have_text(f"{quadrant.capitalize()} · park · Nordstadt")
    expect(page.locator("#facts")).to_contain_text("Froschbrunnen")
