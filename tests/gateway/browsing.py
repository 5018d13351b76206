"""Finding and working the parts of the map's page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.spot.towns import point


@contextmanager
def launched():
    # The whole browser also draws a toolbar for each page, at nearly the cost of the page.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    # With no graphics card, WebGL needs the software renderer.
    options = {"executable_path": program, "args": ["--enable-unsafe-swiftshader"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as chromium:
        yield chromium


def rows(page):
    return page.locator("#list strong")


def row(page, name):
    return page.locator("#list button", has_text=name)


def search(page, topic):
    page.get_by_label("Topic", exact=True).fill(topic)
    page.keyboard.press("Enter")


def at(east_m, north_m, zoom):
    return "at={:.5f},{:.5f},{}".format(*point(east_m, north_m), zoom)
