"""Every part of the page follows the address, and shows no answer to a question that is no longer asked."""

import re

import pytest
from playwright.sync_api import expect

from tests.gateway.page.agreeing import Answers, check
from tests.gateway.page.browsing import (
    PHONE,
    at,
    box,
    press,
    row,
    rows,
    search,
    settle,
    shown,
    view_of,
    visit,
)
from tests.spot.towns import point


def test_another_city_takes_the_panel_the_hints_and_the_topics_away(mapless, site):
    page = mapless
    visit(page, site, "spot=Koi+Pond")
    box(page).fill("map")
    expect(page.locator("#topic-hints option").first).to_have_attribute("value", "Maple Garden")
    page.get_by_label("City", exact=True).select_option("Hamlet")
    expect(page.locator("#summary")).to_contain_text("too few")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator("#topic-hints option, #list li")).to_have_count(0)
    expect(page.locator("#topics")).not_to_contain_text("maple")
    expect(box(page)).to_have_value("")

    visit(page, site, "spot=Koi+Pond", city="hamlet")
    press(page, "Close")
    expect(page.locator("#panel")).to_be_hidden()


def test_opening_a_spot_moves_nothing_and_its_address_reopens_the_same_view(page, site):
    visit(page, site, at(1500, 1500, 12), "topic=maples")
    page.get_by_role("button", name="Zoom out").click()
    settle(page)
    before, camera = shown(page), view_of(page)["at"]
    row(page, "Koi Pond").click()
    settle(page)
    opened, link = shown(page), page.url
    assert view_of(page)["at"] == camera
    assert (opened["rows"], opened["pins"]) == (before["rows"], before["pins"])
    page.goto("about:blank")
    page.goto(link)
    settle(page)
    assert (shown(page), page.url) == (opened | {"camera": pytest.approx(opened["camera"])}, link)

    # One that is out of sight is brought in, and the list stays as it is.
    visit(page, site, at(-3000, 0, 15), "topic=maples")
    row(page, "Koi Pond").click()
    expect(page.locator(".ring.chosen")).to_be_in_viewport()
    assert shown(page)["rows"] == before["rows"]


def test_back_restores_the_camera_after_a_city_that_had_nothing_to_frame(page, site, web):
    visit(page, site, at(0, 2000, 14))
    page.get_by_label("City", exact=True).select_option("Hamlet")
    settle(page)
    page.go_back()
    expect(rows(page).first).to_be_visible()
    check(page, Answers(page, web))


def test_the_panel_answers_for_the_filter_in_force(mapless, site, web):
    page = mapless
    visit(page, site, "topic=maples", "spot=Koi+Pond")
    related = shown(page)["panel"]
    assert "maples" in related["figures"]
    press(page, "Exact words only")
    expect(page.locator("#unmatched")).to_contain_text("Too few people")
    check(page, Answers(page, web))
    page.go_back()
    expect(page.locator("#figures")).to_have_text(related["figures"])
    page.go_forward()
    press(page, "Show it without the filter")
    assert view_of(page).keys() == {"city", "spot"}
    check(page, Answers(page, web))


def test_what_is_typed_counts_without_enter(mapless, site):
    page = mapless
    visit(page, site)
    box(page).fill("maples")
    page.get_by_label("Month").select_option("November")
    expect(page.locator("#summary")).to_contain_text(re.compile("2 spots for “.maples.” in November"))
    box(page).fill("church")
    page.keyboard.press("Tab")
    expect(page.locator("#summary")).to_contain_text("church")
    page.go_back()
    expect(box(page)).to_have_value("maples")


def test_the_chart_opens_in_sight_of_a_list_that_is_scrolled(mapless, site):
    page = mapless
    page.set_viewport_size(PHONE)
    visit(page, site, city="gridville")
    rows(page).last.scroll_into_view_if_needed()
    press(page, "Chart")
    expect(page.locator("#chart svg")).to_be_in_viewport(ratio=0.7)


def test_a_slow_answer_to_an_old_question_is_never_shown(mapless, site):
    page, held = mapless, []
    # Even where the request cannot be called off.
    page.add_init_script("AbortController.prototype.abort = () => {}")
    visit(page, site)
    page.route(re.compile("topic=church"), lambda route: held.append(route))
    box(page).fill("church")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_have_text("Loading…")
    expect(rows(page)).to_have_count(0)
    search(page, "maples")
    with page.expect_event("requestfinished", lambda request: "church" in request.url):
        held[0].continue_()
    press(page, "Chart")
    assert {each["name"] for each in shown(page)["rows"]} == {"Maple Garden", "Koi Pond"}


def test_near_me_lists_what_is_near_and_keeps_the_position_out_of_the_address(page, site, web):
    here = point(0, 9000)
    visit(page, site)
    press(page, "Near me")
    expect(page.locator("#summary")).to_contain_text("did not say where you are")
    press(page, "Near me")
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"latitude": here[0], "longitude": here[1]})
    press(page, "Near me")
    expect(page.locator("#summary")).to_contain_text("No spot has enough people within 2 km of you")
    press(page, "Look further")
    page.get_by_label("Order").select_option("Nearest first")
    expect(page.locator("#list small").first).to_contain_text("3 km away")
    check(page, Answers(page, web, here))
    expect(page.get_by_title("You are here")).to_be_in_viewport()
    assert view_of(page)["near"] == "10000"
    page.get_by_label("Kind").select_option("Museum")
    expect(rows(page)).to_have_text(["Uhrenmuseum"])
    press(page, "Near me")
    assert view_of(page).keys() == {"city", "kind", "at"}
