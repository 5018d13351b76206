"""The map of `analyze()` in Chromium, as a notebook shows it."""

import polars as pl
from playwright.sync_api import expect

from byway import analyze
from tests.gateway.town import MARKUP
from tests.spot.towns import LOCALS, TOWN, point, shots, townsfolk

NOTEBOOK = "http://127.0.0.1/notebook"
NAME = f'"></iframe>{MARKUP}'


def test_the_map_draws_in_a_notebooks_frame_where_peoples_text_stays_text(page, monkeypatch):
    monkeypatch.setenv("BYWAY_BASEMAP", "off")
    chapel = [
        shots(LOCALS[:12], 1500, -1500, f"2020-{month:02}-15T12:00", title=NAME, tags="church")
        for month in (5, 6)
    ]
    lat, lon = point(1500, -1500)
    places = pl.DataFrame({"name": [NAME], "lat": [lat], "lon": [lon]})
    shown = analyze(pl.concat([townsfolk(), *chapel]), TOWN, places=places).map()._repr_html_()

    notebook = f"<!doctype html><meta charset=utf-8>{shown}"
    page.route(NOTEBOOK, lambda route: route.fulfill(body=notebook, content_type="text/html"))
    page.goto(NOTEBOOK)
    frame = page.frame_locator("iframe")
    expect(frame.locator("#list button", has_text="Long Meadow")).to_be_visible()
    frame.get_by_role("combobox", name="Search").fill("church")
    page.keyboard.press("Enter")
    expect(frame.locator("#list button", has_text="Long Meadow")).to_have_count(0)
    frame.locator("#list button", has_text=NAME).click()
    expect(frame.locator("#panel h2")).to_contain_text(NAME)
    expect(frame.locator(".ring.chosen")).to_contain_text(NAME)
    expect(frame.locator("#map canvas")).to_be_visible()
    expect(frame.locator("img")).to_have_count(0)
    expect(page.locator("body *")).to_have_count(1)
    assert page.url == NOTEBOOK
