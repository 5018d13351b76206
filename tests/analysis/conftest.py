import pytest

from byway import analyze
from byway.sources.simulator import simulate


@pytest.fixture(scope="session")
def kyoto():
    return simulate(6000, 500, 2000)


@pytest.fixture(scope="session")
def analysis(kyoto):
    return analyze(kyoto.photos, users=kyoto.users, friends=kyoto.friendships, places=kyoto.places)
