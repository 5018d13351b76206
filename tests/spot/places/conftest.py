import pytest

from tests.spot.places.scenes import LISTED, PHOTOS, PLACES, WRITTEN
from tests.spot.towns import analysed


@pytest.fixture(scope="session")
def mapped():
    return analysed(PHOTOS, {"osm": PLACES, "list": LISTED})


@pytest.fixture(scope="session")
def unmapped():
    return analysed(WRITTEN)
