from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from byway import Client
from tests.gateway.browsing import launched
from tests.gateway.town import furnish, gateway, map_places
from tests.spot.towns import with_known_secret

PATIENCE_MS = 60_000


@pytest.fixture(scope="package")
def town(tmp_path_factory):
    """Shared: a test that adds to it uses a source of its own, and removes that."""
    with Client(data_dir=with_known_secret(tmp_path_factory.mktemp("town")), lasting=True) as client:
        yield furnish(client)


@pytest.fixture
def newcomers(town):
    """Sends photos to the town for the length of one test."""
    yield lambda photos: town.send("photos", photos, source="newcomers")
    town.remove_source("newcomers")
    town.wait(settled=True)


@pytest.fixture
def mapped(town):
    """Gives the town places from OpenStreetMap for the length of one test."""
    map_places(town, "mapped")
    town.wait(settled=True)
    yield
    town.remove_source("mapped")
    town.wait(settled=True)


@pytest.fixture(scope="package")
def site(town):
    with gateway(town) as address:
        yield address


@pytest.fixture(scope="package")
def web(site):
    with httpx.Client(base_url=site, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with launched() as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """Reaches only loopback. An uncaught error, a dialog or a breach of its policy fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 640}, reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(
            lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), lambda route: route.abort()
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults
