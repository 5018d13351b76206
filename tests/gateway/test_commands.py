"""`byway map` and `byway demo`."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.gateway.town import MARKUP


@pytest.fixture
def in_town(byway, town, monkeypatch):
    monkeypatch.setenv("BYWAY_DATA_DIR", str(town.settings.data_dir))
    monkeypatch.setenv("BYWAY_BASEMAP", "off")
    return byway


@contextmanager
def running(*arguments):
    """Gives the address that the command prints. Ctrl-C must then end it cleanly."""
    command = [sys.executable, "-m", "byway", *arguments, "--port", "0", "--no-browser"]
    environment = os.environ | {"BYWAY_BASEMAP": "off"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().strip()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_saved_map_works_from_disk_and_fetches_only_thumbnails(in_town, page, tmp_path):
    file, asked = tmp_path / "map.html", []
    assert in_town("map", "Testville", "maples", "--out", file).code == 0
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file.as_uri())
    names = page.locator("#list strong")
    expect(names).to_have_count(2)
    expect(page.locator("#matched")).to_contain_text("momiji")
    topic = page.get_by_label("Topic", exact=True)
    topic.fill("volcano")
    topic.press("Enter")
    expect(page.locator("#summary")).to_contain_text("This file holds no list")
    topic.fill("")
    page.get_by_text("Show all").click()
    page.get_by_label("Order").select_option("popularity")
    expect(names.first).to_have_text("Old Cathedral")
    names.first.click()
    page.locator("#alternatives").get_by_text(MARKUP).click()
    expect(page.locator("#panel h2")).to_have_text(MARKUP)
    page.get_by_label("Month", exact=True).select_option("November")
    page.get_by_text("Show all").click()
    expect(names).to_have_text(["Long Meadow", "Maple Garden", "Koi Pond"])
    assert all(url.startswith(("file:", "blob:", "https://photos.example/")) for url in asked)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Testville", "--out", "photos.csv"], "Name a .html file"),
        (["Testville", "--out", "missing/map.html"], "folder that exists"),
        (["Testville", "volcano", "--out", "map.html"], "Try: "),
        (["Nowhere At All", "--out", "map.html"], "Nowhere At All"),
    ],
)
def test_a_map_that_cannot_be_saved_says_why_and_writes_nothing(
    in_town, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    outcome = in_town("map", *arguments)
    assert outcome.code != 0
    assert cause in outcome.err
    assert not Path(arguments[-1]).exists()


def test_map_serves_the_city_until_it_is_stopped(in_town):
    with running("map", "Testville", "紅葉") as address:
        root, view = address.split("#")
        assert view == "city=testville&topic=%E7%B4%85%E8%91%89"
        assert (
            httpx.get(f"{root}api/cities/testville/spots?topic=紅葉", trust_env=False, timeout=60).json()[
                "total"
            ]
            == 2
        )


def test_the_demo_shows_a_simulated_kyoto_and_leaves_nothing_behind(byway, page, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with running("demo") as address:
        page.goto(address)
        expect(page.get_by_text("Simulated data")).to_be_visible()
        page.get_by_role("button", name="maple", exact=True).click()
        expect(page.locator("#matched")).to_contain_text("紅葉")
        expect(page.locator("#list li").first).to_contain_text(re.compile("Hidden gem.*Nov"))
        assert list(scratch.glob("byway-demo-*"))
    assert not list(scratch.glob("byway-demo-*"))
    assert not byway.data_dir.exists()
