"""A saved map gives the served map's answer, or says that it does not hold it."""

from itertools import product
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from byway.cli.main import main
from byway.gateway import snapshot
from byway.gateway.page import standalone_page
from byway.gateway.remote_questions import RemoteQuestions
from tests.gateway.page.agreeing import Answers, check
from tests.gateway.page.browsing import features, row, rows, search, settle, shown, visit
from tests.gateway.town import CREDIT, MARKUP
from tests.spot.towns import point


@pytest.fixture(scope="module")
def saved(region, tmp_path_factory):
    file = tmp_path_factory.mktemp("saved") / "map.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BYWAY_DATA_DIR", str(region.settings.data_dir))
        patch.setenv("BYWAY_BASEMAP", "off")
        assert main(["map", "Testville", "maples", "--out", str(file), "--lang", "en"]) == 0
    return file.as_uri()


def test_it_opens_from_disk_on_its_topic_with_the_city_and_fetches_only_thumbnails(page, saved, web):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(saved)
    expect(rows(page)).to_have_count(2)
    expect(page.locator("#matched")).to_contain_text("momiji")
    search(page, "")
    expect(page.locator("#limit")).to_have_text("This file holds every spot, up to 10,000.")
    check(page, Answers(page, web))
    assert {"green", "river"} <= {each["properties"]["name"] for each in features(page, "ground")}
    expect(page.get_by_role("link", name=CREDIT)).to_be_visible()
    row(page, "Old Cathedral").click()
    page.locator("#alternatives").get_by_text(MARKUP).click()
    expect(page.locator("#panel h2")).to_have_text(MARKUP)
    assert all(url.startswith(("file:", "blob:", "https://photos.example/")) for url in asked)


def test_every_list_and_panel_that_it_shows_is_the_served_one(mapless, saved, site, web, region):
    page, (south, west), (north, east) = mapless, point(-500, 1000), point(500, 7000)
    narrowings = [{}, {"sort": "popularity"}, {"sort": "quality", "kind": "church"}]
    narrowings += [{"sort": "obscurity", "box": f"{west},{south},{east},{north}"}]
    ids = region.spots("Testville")["spot_id"].to_list()
    views = product(["", "MAPLES", "church"], ["", 6, 11], narrowings)
    for number, (topic, month, narrowing) in enumerate(views):
        visit(
            page,
            saved,
            urlencode({"topic": topic, "month": month, "spot": ids[number % len(ids)]} | narrowing),
        )
        check(page, Answers(page, web))

    def panels(address):
        return [visit(page, address, f"spot={spot_id}") or shown(page)["panel"] for spot_id in ids]

    assert panels(saved) == panels(site)


def test_it_says_what_it_does_not_hold_and_offers_a_place_of_that_name(mapless, saved):
    page = mapless
    # The city's "church" matched this word, which must not make the two one question.
    visit(page, saved)
    for topic in ("momiji", "cathedr"):
        search(page, topic)
        expect(page.locator("#summary")).to_contain_text(f"This file does not hold a list for “{topic}”")
        expect(rows(page)).to_have_count(0)
    page.locator("#namesakes").get_by_text("Old Cathedral").click()
    settle(page)
    expect(page.locator("#verdict")).to_contain_text("Famous sight")
    for field in ("topic=maples&exact=true", "sort=constructor", "month=13", "kind=zoo"):
        visit(page, saved, field)
        expect(page.locator("#summary")).to_contain_text("This file does not hold that list")


def test_past_its_limit_it_says_so(mapless, region, tmp_path, monkeypatch):
    for name, most in {
        "MOST_PLACES": 4,
        "_BEST": 1,
        "_BUSIEST": 0,
        "_FIRST_FEW": 0,
        "_MAIN_TOPICS": 1,
    }.items():
        monkeypatch.setattr(snapshot, name, most)
    held = snapshot.take_snapshot(RemoteQuestions(lambda _: region.remote), "testville", "")
    file, settings = tmp_path / "map.html", region.settings.model_copy(update={"basemap": "off"})
    file.write_text(standalone_page(settings, held), encoding="utf-8")
    visit(mapless, file.as_uri())
    expect(mapless.locator("#limit")).to_have_text("This file holds only the first 4.")
    rows(mapless).last.click()
    expect(mapless.locator("#panel")).to_contain_text("This file does not hold more about this spot.")
    expect(mapless.locator("#figures")).to_be_visible()
