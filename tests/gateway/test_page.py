"""The served map, in Chromium."""

import base64
import re
from pathlib import Path

from playwright.sync_api import expect
from pydantic import SecretStr

from byway import Client
from byway.sources.flickr import NOTICE
from tests.gateway.browsing import at, row, rows, search
from tests.gateway.town import FORMULA, MARKUP, SCRIPT, gateway
from tests.spot.towns import LOCALS, TOWN, shots, stock

PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")


def test_a_search_finds_a_topic_across_languages_or_suggests_others(page, site):
    page.goto(f"{site}#{at(0, 0, 12)}")
    expect(rows(page)).to_have_count(6)
    search(page, "maples")
    expect(rows(page)).to_have_count(2)
    expect(page.locator("#matched")).to_contain_text("momiji")
    page.get_by_text("Exact words only").click()
    expect(rows(page)).to_have_text(["Maple Garden"])
    search(page, "chruch")
    page.locator("#suggestions").get_by_text("church").click()
    expect(row(page, "Old Cathedral")).to_be_visible()
    search(page, "")
    page.get_by_label("Month").select_option("April")
    expect(page.locator("#summary")).to_contain_text("2 spots in view in April")


def test_a_spot_opens_from_the_map_and_leads_to_an_alternative(page, site, town):
    page.route("https://photos.example/*", lambda route: route.fulfill(body=PIXEL, content_type="image/gif"))
    page.goto(f"{site}#{at(3000, 0, 12.5)}")
    expect(page.locator(".name", has_text="Old Cathedral")).to_be_visible()
    page.locator("#map").click()
    panel = page.locator("#panel")
    cathedral = town.spot("Testville", "Old Cathedral", as_reader=True)
    expect(panel.locator("#reason")).to_contain_text(f"About {cathedral.spot.people} people")
    expect(panel.get_by_role("img", name=f"2019: {cathedral.years[1].people} people")).to_be_visible()
    panel.locator("#alternatives").get_by_text(MARKUP).click()
    expect(panel.locator("h2")).to_have_text(MARKUP)
    expect(panel.locator("#photos a").first).to_have_attribute("href", re.compile("^https://photos.example/"))
    expect(panel.locator("#photos a").first).to_contain_text("CC BY 2.0")
    expect(panel).not_to_contain_text("Flickr")
    panel.locator("#photos img").first.scroll_into_view_if_needed()
    expect(panel.locator("#photos img").first).to_have_js_property("naturalWidth", 1)
    page.go_back()
    expect(panel.locator("h2")).to_have_text("Old Cathedral")


def test_photos_from_flickr_come_with_its_notice(page, site):
    def with_flickr_link(route):
        photo = {"title": "Maples", "url": "https://www.flickr.com/photos/7@N01/51"}
        route.fulfill(json=route.fetch().json() | {"photos": [photo]})

    page.route(re.compile(r"/spots/[^/]+\?"), with_flickr_link)
    page.goto(site)
    row(page, FORMULA).click()
    expect(page.locator("#panel")).to_contain_text(NOTICE)


def test_a_link_restores_the_view(page, site):
    page.goto(f"{site}#{at(0, 1000, 13)}")
    search(page, "maples")
    page.get_by_label("Month").select_option("November")
    page.get_by_role("button", name="Chart").click()
    page.locator("#chart circle", has_text="Koi Pond").click()
    expect(page.locator("#panel h2")).to_have_text("Koi Pond")
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#panel")).to_contain_text(
        re.compile("About [3-9] people photographed “maples” here in November")
    )
    expect(page.locator("#chart circle")).to_have_count(2)
    expect(page.get_by_label("Topic", exact=True)).to_have_value("maples")
    assert page.url == link


def test_newcomers_change_the_list_and_the_panel_without_a_reload(page, site, newcomers):
    page.goto(f"{site}#{at(0, 0, 12)}&spot=Maple+Garden")
    expect(page.locator("#panel")).to_contain_text(re.compile("1[1-3] people"))
    expect(page.locator("#live")).to_have_text("Live")
    row(page, "Maple Garden").focus()
    page.evaluate("window.unbroken = true")
    newcomers(shots(["one", "another", "a third"], 0, 2000))
    expect(row(page, "Maple Garden")).to_contain_text(re.compile("1[4-6] people"))
    expect(page.locator("#panel")).to_contain_text(re.compile("1[4-6] people"))
    expect(row(page, "Maple Garden")).to_be_focused()
    assert page.evaluate("window.unbroken")


def test_markup_a_script_link_and_a_formula_stay_text(page, site):
    page.goto(site)
    row(page, MARKUP).click()
    expect(page.locator("#panel h2")).to_have_text(MARKUP)
    expect(page.locator(".ring.chosen")).to_have_text(MARKUP)
    expect(page.locator("#photos span").first).to_have_text(MARKUP)
    search(page, MARKUP)
    expect(page.locator("#summary")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)

    # The services drop such links, but the page does not count on that.
    def with_script_links(route):
        photo = {"title": MARKUP, "url": SCRIPT, "thumbnail_url": SCRIPT}
        route.fulfill(json=route.fetch().json() | {"photos": [photo]})

    page.route(re.compile(r"/spots/[^/]+\?"), with_script_links)
    search(page, "")
    row(page, FORMULA).click()
    expect(page.locator("#photos")).to_have_text(MARKUP)
    expect(page.locator("img, #photos a")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    saved = Path(download.value.path()).read_text(encoding="utf-8")
    assert saved.startswith("\ufeffspot_id,")
    assert f",'{FORMULA}," in saved


def test_it_works_on_a_phone_and_by_keyboard(page, site):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{site}#{at(0, 2000, 13)}")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("/")
    page.keyboard.type("maples\n")
    expect(page.locator("#matched")).to_be_visible()
    first, second = page.locator("#list button").all()
    for _ in range(20):
        page.keyboard.press("Tab")
        if first.evaluate("row => row === document.activeElement"):
            break
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(rows(page).last.text_content())
    expect(page.locator("#panel h2")).to_be_focused()
    expect(page.locator("#map")).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.keyboard.press("Escape")
    expect(second).to_be_focused()


def test_the_page_asks_for_a_token_and_keeps_it_out_of_the_address(page, town):
    token = "reader-token-0123456789"
    with gateway(town, reader_token=SecretStr(token), admin_token=SecretStr(token[::-1])) as address:
        page.goto(address)
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#unlock")).to_contain_text("unknown")
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#live")).to_have_text("Live")
        expect(row(page, "Old Cathedral")).to_be_visible()
        assert token not in page.url
    expect(page.locator("#live")).to_have_text("Not live")


def test_a_base_map_is_used_if_it_loads_and_not_missed_if_it_fails(page, town):
    style = "https://tiles.example/style"
    streets = {
        "type": "geojson",
        "data": {"type": "FeatureCollection", "features": []},
        "attribution": "Its credit",
    }
    layers = [{"id": "streets", "type": "line", "source": "streets"}]
    with gateway(town, basemap=style) as address:
        with page.expect_event("requestfailed", lambda request: request.url == style):
            page.goto(address)
        expect(page.locator(".name", has_text="Old Cathedral")).to_be_visible()
        body = {"version": 8, "sources": {"streets": streets}, "layers": layers}
        page.route(style, lambda route: route.fulfill(json=body))
        page.reload()
        expect(page.get_by_text("Its credit")).to_be_visible()
        expect(page.locator(".name", has_text="Old Cathedral")).to_be_visible()


def test_without_webgl_the_list_still_works(page, site):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.goto(site)
    expect(page.locator("main")).to_contain_text("needs WebGL")
    row(page, "Koi Pond").click()
    expect(page.locator("#panel h2")).to_have_text("Koi Pond")


def test_a_city_that_cannot_be_ranked_says_why_and_fills_in_later(page, tmp_path):
    with Client(data_dir=tmp_path, lasting=True) as client, gateway(client) as address:
        page.goto(address)
        expect(page.locator("#summary")).to_contain_text("No city is tracked yet")
        client.add_city(TOWN)
        client.send("photos", shots(LOCALS[:6], 0))
        client.wait(settled=True)
        page.reload()
        expect(page.locator("#summary")).to_contain_text("too few")
        stock(client).wait(settled=True)
        expect(row(page, "Long Meadow")).to_be_visible()
