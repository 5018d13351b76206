"""A place is the same at every zoom, on every screen and in every part of the page."""

import re
from collections import Counter
from importlib import resources
from itertools import pairwise

import httpx
import shapely
from playwright.sync_api import expect

from tests.gateway.page.agreeing import Answers, check
from tests.gateway.page.browsing import (
    PHONE,
    WIDE,
    at,
    box,
    features,
    press,
    row,
    rows,
    search,
    settle,
    shown,
    view_of,
    visit,
    zoom_of,
)
from tests.gateway.page.region import GRID
from tests.gateway.town import running

ONE_SPOT, A_LIST = re.compile(r"/spots/[^/]+\?"), re.compile(r"/spots\?")


def listed(region, city="Testville", **filters):
    return region.spots(city, as_reader=True, lang="en", **filters)


def test_the_list_is_that_of_byway_spots_at_every_zoom_and_on_every_screen(page, site, region, web):
    names, seen = listed(region)["name"].to_list(), []
    for size, zoom in [(WIDE, 6), (WIDE, 16), (PHONE, 9), (PHONE, 13)]:
        page.set_viewport_size(size)
        visit(page, site, at(0, 2000, zoom))
        seen.append(shown(page)["rows"])
        check(page, Answers(page, web))
    assert [each["name"] for each in seen[0]] == names
    assert seen == seen[:1] * 4
    press(page, "Show all")
    assert shown(page)["rows"] == seen[0]
    assert all(pin["inside"] for pin in shown(page)["pins"])

    visit(page, site, at(130, 2000, 15))
    press(page, "This area")
    assert {each["name"] for each in shown(page)["rows"]} == {"Maple Garden", "Koi Pond"}
    page.get_by_role("button", name="Zoom out").click(click_count=3)
    settle(page)
    expect(page.locator("#summary")).to_contain_text("2 spots in the chosen area")


def test_from_far_off_places_are_grouped_into_areas_that_split_on_zooming_in(page, site, region):
    def areas(zoom):
        visit(page, site, f"at={GRID.lat},{GRID.lon},{zoom}", city="gridville")
        return [shapely.geometry.shape(each["geometry"]) for each in features(page, "areas")]

    total = listed(region, "Gridville").height
    assert total > 500
    assert len(areas(6)) == 1
    expect(page.locator("#map .area")).to_have_text([f"{total} places"])
    assert len(features(page, "spots")) == total
    assert 1 < len(areas(9)) < len(areas(10.5))
    assert not areas(13)

    # An area bears no name or verdict, and a tap on it opens nothing but moves in.
    areas(10.5)
    assert all(re.fullmatch(r"\d+ places", text) for text in page.locator("#map .area").all_text_contents())
    label = page.locator("#map .area").first.bounding_box()
    page.mouse.click(label["x"] + label["width"] / 2, label["y"] + label["height"] / 2)
    settle(page)
    assert zoom_of(page) >= 11.5
    assert "spot" not in view_of(page)

    press(page, "Show more")
    expect(rows(page)).to_have_count(60)
    expect(page.locator("#list button").nth(30)).to_be_focused()


def test_an_area_only_ever_splits_whatever_the_order_of_the_list(page, site, web):
    source = resources.read_text("byway.gateway", "static/map/areas.js").replace("export ", "")
    page.goto(f"{site}#city=hamlet")
    groups = page.evaluate(
        f"""(spots) => {{
            {source}
            const ids = (zoom, order) => areasAt(zoom, order).map((all) => all.map((s) => s.spot_id).sort());
            return [8, 8.7, 9.4, 10.1, 10.8].map((zoom) => [ids(zoom, spots), ids(zoom, spots.toReversed())]);
        }}""",
        web.get("api/cities/gridville/spots?limit=5000").json()["spots"],
    )
    assert all(forwards == backwards for forwards, backwards in groups)
    levels = [list(map(set, forwards)) for forwards, _ in groups]
    assert len(levels[0]) < len(levels[-1])
    for far, near in pairwise(levels):
        assert max(Counter(spot for area in near for spot in area).values()) == 1
        assert all(any(part <= whole for whole in far) for part in near)


def test_a_search_finds_a_place_by_name_first_anywhere_and_frames_it(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site, at(-3000, 0, 16), "kind=museum")
    box(page).fill("cath")
    expect(page.locator("#topic-hints option").first).to_have_attribute("value", "Old Cathedral")
    search(page, "cath")
    page.locator("#suggestions").get_by_text("Old Cathedral", exact=True).click()
    settle(page)
    expect(rows(page).first).to_have_text("Old Cathedral")
    assert [pin["inside"] for pin in shown(page)["pins"]][:1] == [True]
    # No one wrote this name, in any language.
    search(page, "city park")
    expect(rows(page).first).to_have_text("City Park")
    assert shown(page)["pins"][0]["inside"]


def test_zoom_here_zooms_in_and_never_out(page, site):
    visit(page, site, at(0, 0, 11), "spot=Koi+Pond")
    press(page, "Zoom here")
    assert zoom_of(page) > 14
    visit(page, site, at(0, 2000, 17), "spot=Koi+Pond")
    press(page, "Zoom here")
    assert zoom_of(page) == 17


def test_the_verdict_is_the_servers_whatever_the_figures_suggest(mapless, site):
    told = {"quadrant": "local favourite", "obscurity": -0.01, "event": True}

    def retold(route):
        answer = route.fetch().json()
        for spot in answer.get("spots") or [answer["spot"]]:
            spot.update(told)
        route.fulfill(json=answer)

    mapless.route(A_LIST, retold)
    mapless.route(ONE_SPOT, retold)
    visit(mapless, site, "chart=on", "spot=Old+Cathedral")
    expect(row(mapless, "Old Cathedral")).to_contain_text("Local favourite")
    expect(mapless.locator("#verdict")).to_have_text("Local favourite · church")
    expect(mapless.locator("#chart circle", has_text="Old Cathedral · Local favourite")).to_have_count(1)
    expect(mapless.locator("#chart")).not_to_contain_text(re.compile("gem|famous", re.IGNORECASE))
    expect(mapless.locator("#alternatives")).to_have_count(0)


def test_an_address_may_open_an_area_of_the_tree_which_says_that_it_is_one(mapless, site, region):
    area = listed(region, level=3, topic="church", sort="popularity").row(0, named=True)
    visit(mapless, site, f"spot={area['spot_id']}")
    expect(mapless.locator("#panel h2")).to_have_text(area["name"])
    expect(mapless.locator("#verdict")).to_contain_text("area")
    expect(mapless.get_by_role("link", name="Directions")).to_have_count(0)


def test_the_demos_temples_are_the_same_on_a_phone_and_the_demo_leaves_nothing_behind(
    byway, mapless, tmp_path, monkeypatch
):
    page, scratch = mapless, tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    page.set_viewport_size(PHONE)
    with running("demo") as address, httpx.Client(base_url=address.split("#")[0], trust_env=False) as web:
        page.goto(address)
        expect(page.get_by_text("Simulated data")).to_be_visible()
        press(page, "maple")
        expect(page.locator("#matched")).to_contain_text("紅葉")
        page.get_by_label("Month", exact=True).select_option("November")
        for name in ("Sekizan Zen-in", "Tōfuku-ji"):
            row(page, name).click()
            settle(page)
            check(page, Answers(page, web))
            press(page, "Close")
        visit(page, address.split("#")[0], "spot=Kinkaku-ji", city="kyoto")
        expect(page.locator("#quiet")).to_contain_text(re.compile(r"Quietest at \d\d:00–\d\d:00"))
        assert list(scratch.glob("byway-demo-*"))
    assert not list(scratch.glob("byway-demo-*"))
    assert not byway.data_dir.exists()
