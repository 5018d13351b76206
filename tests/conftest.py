import gc
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from byway import Client
from byway.cli.main import main
from deploy.local.servers import Kafka, Mongo

REAL_DATA = os.environ.get("BYWAY_REAL_DATA")
# These start servers of their own, and take turns so that they do not starve each other.
_OWN_SERVERS = {"deploy", "test_faults", "test_failover"}
# The long groups start first, so that no process is left to finish alone.
_LONGEST = (
    "shared",
    "own",
    "page",
    "gateway",
    "secured",
    "test_streaming",
    "privacy",
    "curation",
    "visits",
    "analysis",
)
# It allows everything on a topic until that has a rule.
_AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
}
_shared_servers = {}


def _group(item):
    folder = item.path.parent.name
    if {folder, item.path.stem} & _OWN_SERVERS:
        return "own"
    if folder == "engine" or {"kafka", "mongo"} & {*item.fixturenames}:
        return "shared"
    return item.path.stem if folder == "system" else folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share servers or a folder's fixtures are a group. A free process takes the next group."""
    ranks = {group: rank for rank, group in enumerate(_LONGEST)}
    items.sort(key=lambda item: ranks.get(_group(item), len(ranks)))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))


def pytest_runtest_setup(item):
    """Idle servers take CPU too, so the shared ones rest while this process has no use for them."""
    for name, server in _shared_servers.items():
        if name in item.fixturenames and not server.running:
            server.start()
        elif name not in item.fixturenames and _group(item) != "shared":
            server.kill()


def pytest_collection_finish():
    # All that is imported by now stays, so the garbage collector need not go through it again and again.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test sees the developer's deployment or data folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("BYWAY_")]:
            patch.delenv(name)
        patch.setenv("BYWAY_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("BYWAY_TIMEOUT_S", "180")
        yield


@pytest.fixture(scope="session")
def real_data():
    if not (REAL_DATA and Path(REAL_DATA).is_dir()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("BYWAY_REAL_DATA does not name a folder.")
    return Path(REAL_DATA).resolve()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka"), more=_AUTHORIZER) as server:
        _shared_servers["kafka"] = server
        yield server


@pytest.fixture(scope="session")
def mongo(tmp_path_factory):
    with Mongo(tmp_path_factory.mktemp("mongo")) as server:
        _shared_servers["mongo"] = server
        yield server


@pytest.fixture
def client(tmp_path):
    with Client(data_dir=tmp_path / "client") as embedded:
        yield embedded


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def byway(tmp_path, monkeypatch, capfd):
    """Runs the command line in this process, on an empty data folder."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    run.data_dir = tmp_path / "byway"
    monkeypatch.setenv("BYWAY_DATA_DIR", str(run.data_dir))
    return run
