import threading
from contextlib import contextmanager

import httpx
import pytest

from byway.geo.cities import circle
from byway.sources.flickr import api
from byway.sources.flickr.crawler import Crawler
from byway.sources.flickr.notebook import open_notebook
from tests.sources.flickr.server import KEY, NOW, FlickrServer

KYOTO = circle("Kyoto", 35.0, 135.77, 10, "Asia/Tokyo")


class Clock:
    """Time that passes only in `sleep`."""

    def __init__(self):
        self.now = float(NOW)

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Every test here has the settings pointed at its own server, so that none can reach Flickr."""
    with FlickrServer() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("BYWAY_FLICKR_URL", running.url)
        monkeypatch.setenv("BYWAY_FLICKR_KEY", KEY)
        monkeypatch.setenv("no_proxy", "*")
        yield running
        running.shutdown()


@pytest.fixture
def flickr(server, clock):
    with httpx.Client() as http:
        yield lambda budget=None, key=KEY: api.Flickr(http, server.url, key, budget, clock.sleep, clock)


@pytest.fixture
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("crawl")


@pytest.fixture
def crawling(flickr, out):
    @contextmanager
    def start(budget=None, city=KYOTO, topic=""):
        with open_notebook(out) as notebook:
            yield Crawler(flickr(budget), notebook, city, topic), notebook

    return start
