from urllib.parse import urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from byway import Client
from tests.gateway.page.browsing import WIDE, launched
from tests.gateway.page.region import settle_region
from tests.gateway.town import gateway
from tests.spot.towns import with_known_secret

PATIENCE_MS = 60_000


@pytest.fixture(scope="package")
def region(tmp_path_factory):
    """Shared, so no test changes it."""
    with Client(data_dir=with_known_secret(tmp_path_factory.mktemp("region")), lasting=True) as client:
        yield settle_region(client)


@pytest.fixture(scope="package")
def site(region):
    with gateway(region) as address:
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
    # The certificates on loopback are the tests' own.
    with browser.new_context(viewport=WIDE, reduced_motion="reduce", ignore_https_errors=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.route(
            lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), lambda route: route.abort()
        )
        context.add_init_script(path=__file__.replace("conftest.py", "probes.js"))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


@pytest.fixture
def mapless(page):
    """The page without the map's library. Drawing in software is most of the cost of a test."""
    page.context.route("**/maplibre-gl.js", lambda route: route.fulfill(content_type="text/javascript"))
    # A saved map has the library in it.
    page.context.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    return page
