"""The page can be read, touched and typed into, whatever the screen and the theme."""

from itertools import product

from playwright.sync_api import expect
from pydantic import SecretStr

from tests.gateway.page.browsing import (
    PHONE,
    WIDE,
    at,
    expect_status,
    row,
    rows,
    search,
    settle,
    shown,
    visit,
)
from tests.gateway.town import MARKUP, gateway


def test_a_search_finds_a_topic_across_languages_or_suggests_others_even_without_webgl(page, site):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    visit(page, site)
    expect(page.locator("main")).to_contain_text("needs WebGL")
    search(page, "maples")
    expect(rows(page)).to_have_count(2)
    expect(page.locator("#matched")).to_contain_text("momiji")
    page.get_by_text("Exact words only").click()
    expect(rows(page)).to_have_text(["Maple Garden"])
    search(page, "chruch")
    page.locator("#suggestions").get_by_text("church").click()
    expect(row(page, "Old Cathedral")).to_be_visible()


def test_targets_are_44_px_and_text_has_contrast_in_both_themes_and_sizes(page, site):
    views = [["topic=maples", "chart=on", "kind=garden"], ["topic=nonsense", "month=2"], [at(0, 0, 9)]]
    views += [["spot=Stadtpark"], ["spot=Old+Cathedral", "month=2"], [f"spot={MARKUP}"]]
    papers = set()
    for size, scheme in product([PHONE, WIDE], ["light", "dark"]):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        for view in views:
            visit(page, site, *view)
            targets, texts = page.evaluate("[probes.targets(), probes.contrasts()]")
            assert len(targets) > 10
            assert [each for each in targets if each[1] < 44] == []
            assert [each for each in texts if each[1] < 4.5] == []
            assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        papers.add(page.evaluate("probes.map.getPaintProperty('paper', 'background-color')"))
    assert len(papers) == 2


def test_framing_leaves_no_pin_under_a_control_and_panning_draws_none_there(page, site):
    page.set_viewport_size(PHONE)
    visit(page, site, "topic=church")
    pins = shown(page)["pins"]
    assert [(pin["inside"], pin["covered"]) for pin in pins] == [(True, False)] * rows(page).count()

    control, pin = (page.locator(each).first.bounding_box() for each in (".maplibregl-ctrl-group", ".pin"))
    shift = [pin["x"] - control["x"] - 8, pin["y"] - control["y"] - 30]
    page.evaluate("shift => void probes.map.panBy(shift)", shift)
    settle(page)
    assert [each["rank"] for each in shown(page)["pins"]] == [each["rank"] for each in pins[1:]]


def test_it_works_by_keyboard(mapless, site):
    page = mapless
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, site)
    page.keyboard.press("/")
    page.keyboard.type("maples\n")
    expect(page.locator("#matched")).to_be_visible()
    first, second = page.locator("#list button").all()
    for _ in range(25):
        page.keyboard.press("Tab")
        if first.evaluate("row => row === document.activeElement"):
            break
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(rows(page).last.text_content())
    expect(page.locator("#panel h2")).to_be_focused()
    page.keyboard.press("Escape")
    expect(second).to_be_focused()


def test_the_page_asks_for_a_token_and_keeps_it_out_of_the_address(mapless, region):
    page, token = mapless, "reader-token-0123456789"
    with gateway(region, reader_token=SecretStr(token), admin_token=SecretStr(token[::-1])) as address:
        page.goto(f"{address}#city=testville")
        page.get_by_label("Access token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#unlock")).to_contain_text("unknown")
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
        expect_status(page, "Live")
        expect(row(page, "Old Cathedral")).to_be_visible()
        assert token not in page.url
    expect_status(page, "Not live")


def test_the_city_is_drawn_though_its_base_map_fails(page, region):
    with gateway(region, basemap="https://127.0.0.1/style") as address:
        page.route("https://127.0.0.1/style", lambda route: route.abort())
        with page.expect_event("requestfailed", lambda request: request.url.endswith("/style")):
            visit(page, address, at(0, 6000, 13))
        expect(page.locator(".name", has_text="City Park")).to_be_visible()
        page.wait_for_function("() => probes.map.queryRenderedFeatures({layers: ['byway-green']}).length")


def test_a_page_on_another_port_cannot_read_the_gateway(region, site, mapless):
    read = "url => fetch(url).then(answer => answer.text(), () => 'refused')"
    with gateway(region) as other:
        # A page with no policy of its own, so that the refusal is the gateway's.
        mapless.route(other, lambda route: route.fulfill(body="<p>Another site", content_type="text/html"))
        mapless.goto(other)
        assert "Testville" in mapless.evaluate(read, f"{other}api/cities")
        assert mapless.evaluate(read, f"{site}api/cities") == "refused"
