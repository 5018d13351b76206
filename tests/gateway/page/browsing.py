"""Finding and working the parts of the map's page."""

import shutil
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import pyogrio.raw
from playwright.sync_api import expect, sync_playwright

from tests.spot.towns import point

WIDE, PHONE = {"width": 1200, "height": 640}, {"width": 390, "height": 844}


@contextmanager
def launched():
    # The whole browser also draws a toolbar for each page, at nearly the cost of the page.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    # With no graphics card, WebGL needs the software renderer.
    options = {"executable_path": program, "args": ["--enable-unsafe-swiftshader"]}
    with sync_playwright() as playwright, playwright.chromium.launch(**options) as chromium:
        yield chromium


def visit(page, site, *fields, city="testville"):
    page.goto(f"{site}#{'&'.join([f'city={city}', *fields])}")
    settle(page)


def at(east_m, north_m, zoom):
    return "at={:.5f},{:.5f},{}".format(*point(east_m, north_m), zoom)


def view_of(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment))


def zoom_of(page):
    return float(view_of(page)["at"].split(",")[2])


def settle(page):
    """Waits until every question has its answer and the map is at rest."""
    page.wait_for_function("() => document.body.ariaBusy === 'false' && !probes.map?.isMoving()", polling=20)


def shown(page):
    return page.evaluate("probes.shown()")


def features(page, source):
    page.wait_for_function("() => probes.map.getSource('byway-spots')", polling=20)
    return page.evaluate("probes.features", source)


def rows(page):
    return page.locator("#list strong")


def row(page, name):
    return page.locator("#list button", has_text=name)


def box(page):
    return page.get_by_role("combobox", name="Search")


def search(page, topic):
    box(page).fill(topic)
    page.keyboard.press("Enter")
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def expect_status(page, word):
    expect(page.locator("#live")).to_have_text(word)


def download(page, form, folder):
    with page.expect_download() as coming:
        page.get_by_role("button", name=form).click()
    coming.value.save_as(path := folder / coming.value.suggested_filename)
    return path


def read_with_gdal(path):
    """The file's fields by name, and its points as WKB."""
    options = {"X_POSSIBLE_NAMES": "lon", "Y_POSSIBLE_NAMES": "lat"} if path.suffix == ".csv" else {}
    meta, _, points, columns = pyogrio.raw.read(path, layer=0, **options)
    return dict(zip(meta["fields"], map(list, columns), strict=True)), points
