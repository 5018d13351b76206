"""What the page shows of a place, and that people's text stays text."""

import json
import re

import pytest
from playwright.sync_api import expect

from byway.sources.flickr import NOTICE
from tests.gateway.page.browsing import at, download, features, press, row, search, visit
from tests.gateway.page.region import HEBREW
from tests.gateway.town import CREDIT, FORMULA, MARKUP, SCRIPT

ONE_SPOT = re.compile(r"/spots/[^/]+\?")


def retell(page, **fields):
    page.route(ONE_SPOT, lambda route: route.fulfill(json=route.fetch().json() | fields))


def test_it_shows_what_the_map_knows_of_a_place_on_streets_water_and_parks(page, site):
    panel = page.locator("#panel")
    visit(page, site, at(0, 6000, 13))
    assert {each["properties"]["name"] for each in features(page, "ground")} == {
        "green",
        "river",
        "main street",
    }
    expect(page.get_by_role("link", name=CREDIT)).to_be_in_viewport(ratio=0.99)
    expect(row(page, "City Park").locator(".kind")).to_have_text("park")
    row(page, "City Park").click()
    expect(panel.locator("#verdict")).to_contain_text("park · Nordstadt")
    assert [each["geometry"]["type"] for each in features(page, "outline")] == ["Polygon"]
    expect(panel.locator("#facts dd")).to_have_text([f"Mo-Su 06:00-22:00 {MARKUP}", "Froschbrunnen"])
    expect(panel.get_by_role("link", name="Website")).to_have_attribute("href", "https://park.example/")
    expect(panel.get_by_role("link", name="Wikipedia")).to_have_attribute(
        "href", "https://de.wikipedia.org/wiki/Stadtpark%20(Testville)%3F"
    )
    panel.locator("section", has_text="Within it").get_by_text("Uhrenmuseum").click()
    expect(panel.locator("h2")).to_have_text("Uhrenmuseum")
    panel.locator("section", has_text="Part of").get_by_text("City Park").click()
    expect(panel.locator("h2")).to_have_text("City Park")
    expect(panel.locator("section", has_text="Where people go next")).to_contain_text("Uhrenmuseum")
    press(page, "Close")
    assert not features(page, "outline")

    visit(page, site, city="gridville")
    expect(page.get_by_role("link", name=CREDIT)).to_have_count(0)


def test_a_spot_opens_from_the_map_and_leads_to_an_alternative_with_credited_photos(page, site, region):
    visit(page, site, at(3000, 0, 12.5))
    expect(page.locator(".name", has_text="Old Cathedral")).to_be_visible()
    # A finger's width from the middle of its pin.
    map_box = page.locator("#map").bounding_box()
    page.locator("#map").click(position={"x": map_box["width"] / 2 - 20, "y": map_box["height"] / 2})
    panel, cathedral = page.locator("#panel"), region.spot("Testville", "Old Cathedral", as_reader=True)
    expect(panel.locator("#reason")).to_contain_text(f"About {cathedral.spot.people} people")
    expect(panel.get_by_role("img", name=f"2019: {cathedral.years[1].people} people")).to_be_visible()
    panel.locator("#alternatives").get_by_text(MARKUP).click()
    expect(panel.locator("h2")).to_have_text(MARKUP)
    expect(page.locator(".ring.chosen")).to_have_text(MARKUP)
    card = panel.locator("#photos a").first
    author = card.get_attribute("href").removeprefix("https://photos.example/")
    expect(card.locator("span, small")).to_have_text([MARKUP, f"by Photographer {author}", "CC BY 2.0"])
    expect(panel).not_to_contain_text("Flickr")
    page.go_back()
    expect(panel.locator("h2")).to_have_text("Old Cathedral")


def test_quiet_hours_are_named_in_runs_and_flickr_photos_have_its_notice(mapless, site):
    photo = {"title": "Maples", "url": "https://www.flickr.com/photos/7@N01/51"}
    quiet = {
        "quieter_hours": [7, 8, 19],
        "quieter_weekdays": [1],
        "quieter_months": [2],
        "hour_days": [5] * 24,
    }
    retell(mapless, photos=[photo], **quiet)
    visit(mapless, site, "spot=Koi+Pond")
    expect(mapless.locator("#quiet")).to_have_text("Quietest at 07:00–09:00, 19:00–20:00; on Monday; in Feb.")
    expect(mapless.locator("#panel")).to_contain_text(NOTICE)


def test_markup_script_links_and_a_formula_stay_text(mapless, site, tmp_path):
    page = mapless
    visit(page, site)
    search(page, MARKUP)
    expect(page.locator("#summary")).to_contain_text(MARKUP)
    search(page, "")
    saved = download(page, "CSV", tmp_path).read_text(encoding="utf-8")
    assert saved.startswith("\ufeffspot_id,")
    assert f",'{FORMULA}," in saved

    # The services drop such links, but the page does not count on that.
    photo = {"title": MARKUP, "url": SCRIPT, "thumbnail_url": SCRIPT, "author": MARKUP}
    for article in (SCRIPT, "evil.example/x:Title", "https://evil.example/"):
        retell(page, photos=[photo], website=SCRIPT, wikipedia=article)
        row(page, FORMULA).click()
        expect(page.locator("#photos")).to_have_text(f"{MARKUP}by {MARKUP}")
        expect(page.locator("#panel a")).to_have_text(["Directions"])
        expect(page.locator("img")).to_have_count(0)
        press(page, "Close")


@pytest.mark.parametrize(
    ("language", "name"),
    [("en-US@posix", "City Park"), ("zh-TW", "城市公園"), ("fr-CA", "Stadtpark"), ("", "Stadtpark")],
)
def test_names_are_in_the_readers_language(mapless, site, tmp_path, language, name):
    mapless.add_init_script(f"Object.defineProperty(navigator, 'language', {{ value: '{language}' }})")
    visit(mapless, site)
    row(mapless, name).click()
    expect(mapless.locator("#panel h2")).to_have_text(name)
    saved = json.loads(download(mapless, "GeoJSON", tmp_path).read_text(encoding="utf-8"))
    assert name in [feature["properties"]["name"] for feature in saved["features"]]
    assert saved["attribution"] == CREDIT


def test_a_name_runs_right_to_left_in_the_list_the_panel_and_the_map(page, site):
    def directions():
        return page.get_by_text(HEBREW).evaluate_all(
            "all => all.map(each => getComputedStyle(each).direction)"
        )

    visit(page, site, at(700, 2100, 14))
    assert directions() == ["rtl"] * 2
    row(page, HEBREW).click()
    expect(page.locator(".ring.chosen")).to_have_text(HEBREW)
    assert directions() == ["rtl"] * 3
