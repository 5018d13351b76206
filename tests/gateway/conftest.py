import httpx
import pytest

from byway import Client
from tests.gateway.town import furnish, gateway, map_places
from tests.spot.towns import with_known_secret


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
    map_places(town, "mapped", "mapped")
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
