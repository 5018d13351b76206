"""Seeded random sequences of a reader's actions, with slow and failed answers among them."""

import os
import random
import re
from contextlib import suppress

import pytest
from playwright.sync_api import Error

from tests.gateway.page.agreeing import Answers, check, check_download
from tests.gateway.page.browsing import PHONE, WIDE, box, expect_status, settle, view_of, visit
from tests.spot.towns import point

HERE = point(100, 1800)
TOPICS = ["maples", "church", "Koi Pond", "corner 7", "nonsense", ""]
API = re.compile("/api/")
# For longer runs than CI's, such as 3,4,5.
SEEDS = [int(seed) for seed in os.environ.get("MAP_SEEDS", "1").split(",")]


class Walk:
    def __init__(self, page, seed):
        self.page, self._random = page, random.Random(seed)

    def act(self, name):
        getattr(self, name)()

    def search(self):
        box(self.page).fill(self._random.choice(TOPICS))
        self.page.keyboard.press("Enter")

    def type_and_pick_a_month(self):
        box(self.page).fill(self._random.choice(TOPICS))
        self.month()

    def month(self):
        self.page.locator("#month").select_option(self._random.choice(["", "", "4", "6", "11"]))

    def kind(self):
        self._pick("#kind")

    def sort(self):
        if not self.page.locator("#sort").is_visible():
            self.close()
        self._pick("#sort")

    def city(self):
        self.page.locator("#city").select_option(
            self._random.choice(["testville", "testville", "gridville", "hamlet"])
        )

    def zoom(self):
        self._click(".maplibregl-ctrl-group button:enabled")

    def tap(self):
        area = self.page.locator("#map").bounding_box()
        self.page.mouse.click(
            area["x"] + self._random.uniform(70, 380),
            area["y"] + area["height"] * self._random.uniform(0.1, 0.8),
        )

    def open(self):
        self._click("button.row")

    def link(self):
        self._click("#summary button, #topics button, #panel .chips button, #unmatched button")

    def toggle(self):
        self._click("#near, #box, #charted, #cells")

    def close(self):
        self._click(".close")

    def back(self):
        if self.page.evaluate("navigation.canGoBack"):
            self.page.evaluate("navigation.back().finished.then(() => new Promise(requestAnimationFrame))")

    def leave_a_dead_end(self):
        if not self.page.locator("#list button").count() and self._random.random() < 0.7:
            self.page.locator("#city").select_option(self._random.choice(["testville"] * 3 + ["gridville"]))
            settle(self.page)

    def reload(self):
        self.page.reload()

    def _click(self, selector):
        found = self.page.locator(selector).filter(visible=True)
        if count := found.count():
            found.nth(self._random.randrange(min(count, 12))).click()

    def _pick(self, selector):
        if self.page.locator(selector).is_visible():
            count = self.page.locator(f"{selector} option").count()
            self.page.locator(selector).select_option(index=self._random.randrange(count))


QUESTIONS = ["search", "search", "type_and_pick_a_month", "month", "sort", "city", "open", "open", "back"]
ACTIONS = [*QUESTIONS, "open", "zoom", "zoom", "tap", "link", "toggle", "kind", "close", "reload"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("size", [PHONE, WIDE], ids=["phone", "wide"])
def test_the_list_panel_pins_address_and_downloads_always_agree_with_the_api(
    page, site, web, tmp_path, size, seed
):
    page.set_viewport_size(size)
    page.context.grant_permissions(["geolocation"])
    page.context.set_geolocation({"latitude": HERE[0], "longitude": HERE[1]})
    chance, walk = random.Random(f"{seed} {size}"), Walk(page, f"{size} {seed}")
    visit(page, site)
    steps = [*ACTIONS, *QUESTIONS, "slow", "slow", "slow", "failed", "failed"]
    chance.shuffle(steps)
    seen = {"pins": 0, "panels": 0, "files": 0}
    for step in steps:
        walk.leave_a_dead_end()
        print(step, view_of(page))
        if step in ("slow", "failed"):
            held = []
            page.route(API, held.append if step == "slow" else lambda route: route.fulfill(status=502))
            for action in chance.sample(QUESTIONS, 2):
                walk.act(action)
                check(page, Answers(page, web, HERE), waiting=True)
            # The answers to older questions come last.
            for route in reversed(held):
                with suppress(Error):
                    route.continue_()
            page.unroute(API)
            expect_status(page, "Live")
        else:
            walk.act(step)
        settle(page)
        check(page, answers := Answers(page, web, HERE))
        seen["pins"] += page.locator(".pin").count()
        seen["panels"] += page.locator("#figures").count()
        if page.locator("#downloads").is_visible() and chance.random() < 0.3:
            check_download(page, answers, chance.choice(["GeoJSON", "CSV", "GPX"]), tmp_path)
            seen["files"] += 1
    assert seed != 1 or all(seen.values()), seen
