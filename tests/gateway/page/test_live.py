"""The page follows the store, and says when and why it cannot."""

import re

import pytest
from playwright.sync_api import expect

from byway import Client
from tests.gateway.page.browsing import (
    at,
    download,
    expect_status,
    features,
    row,
    rows,
    visit,
)
from tests.gateway.page.region import HAMLET
from tests.gateway.town import gateway
from tests.spot.towns import LOCALS, TOWN, point, shots, stock, with_known_secret

API = re.compile("/api/")


@pytest.fixture
def store(tmp_path):
    with Client(data_dir=with_known_secret(tmp_path / "store"), lasting=True) as client:
        yield client


def test_a_page_opened_on_an_empty_store_follows_cities_as_they_come_and_go(mapless, store):
    page = mapless
    # The page opens no stream, so no limit on streams can stop it.
    with gateway(store, max_watchers=1) as site, page.context.new_page() as other:
        other.goto(site)
        page.goto(site)
        expect(page.locator("#welcome")).to_contain_text("No city yet")
        assert "`" not in page.locator("body").inner_text()
        assert page.evaluate("probes.targets()") == []
        assert min(ratio for _, ratio in page.evaluate("probes.contrasts()")) >= 4.5

        store.add_city(TOWN)
        store.send("photos", shots(LOCALS[:6], 0))
        expect(page.locator("#summary")).to_contain_text("too few")
        stock(store).wait(settled=True)
        for each in (page, other):
            expect(row(each, "Long Meadow")).to_be_visible()
            expect_status(each, "Live")
        store.add_city(HAMLET)
        expect(page.locator("#city option")).to_have_text(["Hamlet", "Testville"])

        store.remove_city(TOWN.id)
        expect(page.locator("#notice")).to_have_text("Byway does not track this city. Choose another.")
        expect(rows(page)).to_have_count(0)


def test_an_open_panel_the_shading_and_the_topics_follow_what_the_list_does_not_hold(page, store):
    def shaded():
        lats = [cell["geometry"]["coordinates"][0][0][1] for cell in features(page, "cells")]
        return any(lat > point(0, 1000)[0] for lat in lats)

    link = {"url": "https://photos.example/{user}", "title": "By {user}"}
    stock(store, shots(LOCALS[:16], 0, 2000, tags="Maple Garden;maple", **link)).wait(settled=True)
    with gateway(store) as site:
        visit(page, site, at(0, 1000, 12), "kind=church", "spot=Maple+Garden")
        expect(rows(page)).to_have_text(["Old Cathedral"])
        row(page, "Old Cathedral").focus()
        assert shaded()

        title = page.locator("#photos span").first.text_content()
        store.forget(title.removeprefix("By "))
        expect(page.locator("#photos").get_by_text(title, exact=True)).to_have_count(0)
        expect(page.locator("#photos a").first).to_be_visible()

        expect(page.locator("#topics")).to_contain_text("maple")
        store.curate(TOWN.id, "Maple Garden", hidden=True)
        expect(page.locator("#panel h2")).to_have_text("Cannot show this spot")
        expect(page.locator("#topics")).not_to_contain_text("maple")
        expect(page.locator("#photos, .ring.chosen")).to_have_count(0)
        for _ in range(100):
            if not shaded():
                break
            page.wait_for_timeout(200)
        assert not shaded()
        assert features(page, "cells")
        expect(row(page, "Old Cathedral")).to_be_focused()
        expect_status(page, "Live")


@pytest.mark.parametrize("path", ["/api/cities$", r"/spots\?", r"/topics\?"])
def test_a_request_that_fails_at_load_is_made_again(mapless, site, path):
    mapless.route(re.compile(path), lambda route: route.abort())
    mapless.goto(f"{site}#city=Testville")
    expect(mapless.locator("#notice")).to_contain_text("out of reach")
    mapless.unroute(re.compile(path))
    expect(row(mapless, "Koi Pond")).to_be_visible()
    expect(mapless.locator("#topics")).to_contain_text("maple")
    expect_status(mapless, "Live")


def test_a_frozen_server_is_not_live_and_a_downloads_error_ends_with_the_outage(mapless, site, tmp_path):
    page, held = mapless, []
    visit(page, site)
    page.route(API, lambda route: held.append(route))
    expect_status(page, "Not live")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(row(page, "Koi Pond")).to_be_visible()

    page.route(API, lambda route: route.abort())
    for route in held:
        route.abort()
    page.get_by_role("button", name="GPX").click()
    expect(page.get_by_role("alert")).to_have_text("Not saved. Byway is out of reach.")
    page.unroute(API)
    expect_status(page, "Live")
    assert page.locator("#notice:visible, [role=alert]").count() == 0
    assert download(page, "GPX", tmp_path).name == "testville-spots.gpx"


def test_services_that_are_behind_show_as_delayed(mapless, site):
    def behind(route):
        answer = route.fetch().json()
        answer["freshness"]["stale"] = True
        route.fulfill(json=answer)

    mapless.route(re.compile(r"/topics\?"), behind)
    visit(mapless, site)
    expect_status(mapless, "Delayed")
