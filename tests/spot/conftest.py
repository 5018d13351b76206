import pytest

from tests.spot.towns import ADMIN_TOKEN


@pytest.fixture
def command(town, byway, monkeypatch):
    """Runs the command line against the module's `town`, as its admin. The command must succeed."""
    monkeypatch.setenv("BYWAY_SERVER", town.address)
    monkeypatch.setenv("BYWAY_TOKEN", ADMIN_TOKEN)

    def run(*arguments):
        outcome = byway(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome

    return run
