"""Compose and the Kubernetes trial, run as processes on the Kafka and MongoDB that their scripts start."""

import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest
from pymongo import MongoClient
from pymongo.errors import OperationFailure

from deploy.local.process import LOOPBACK, Ports, Process, listening
from deploy.local.tools import kafka_classpath, run, tool
from tests.deploy.containers import Deployment, readdress
from tests.deploy.manifests import (
    ROOT,
    compose_config,
    compose_containers,
    kubernetes_containers,
    make_secrets,
    of_kind,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compose")


@pytest.fixture(scope="module")
def secrets(folder):
    return make_secrets(folder)


@pytest.fixture(scope="module")
def services(folder, secrets):
    return compose_config(folder / ".env")["services"]


@pytest.fixture(scope="module")
def servers(folder, services):
    """The two servers' real addresses, once each passes its health check."""
    ports = Ports()
    kafka, controller, mongo = ports.take(), ports.take(), ports.take()
    moves = {
        "/tmp/": f"{folder}/",
        "/servers/": f"{folder}/",
        "/data/db": str(folder / "db"),
        "/var/lib/kafka": str(folder / "kafka"),
        "/opt/kafka/libs/*": kafka_classpath(),
        "kafka:9092": f"{LOOPBACK}:{kafka}",
        "0.0.0.0": LOOPBACK,
        "9092": str(kafka),
        "9093": str(controller),
        "27017": str(mongo),
    }

    def moved(text):
        return re.sub("|".join(map(re.escape, moves)), lambda found: moves[found[0]], text)

    for script in (ROOT / "deploy/servers").iterdir():
        (folder / script.name).write_text(moved(script.read_text()))
    (folder / "db").mkdir()
    path = [folder / "node_modules/.bin", *(tool(name).parent for name in ("java", "mongod", "node"))]
    env = {"PATH": os.pathsep.join([*map(str, path), os.defpath])}
    env["MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING"] = "1"
    # The optimising compiler would not repay its work in the minute that this broker runs.
    env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"
    install = ("install", "--ignore-scripts", "--no-audit", "--omit=optional", "--before=2027-01-01")
    run(tool("npm"), *install, f"--prefix={folder}", "mongosh@2.12.0", env=env)

    def container(name, port, *probe_options):
        own = env | services[name].get("environment", {}) | {"HOME": str(folder)}
        probe = [*map(moved, services[name]["healthcheck"]["test"][1:]), *probe_options]
        return Process(
            [*map(moved, services[name]["entrypoint"])],
            folder / f"{name}.log",
            lambda: listening(port) and subprocess.run(probe, env=own, capture_output=True).returncode == 0,
            own,
        )

    with container("kafka", kafka), container("mongodb", mongo, f"--port={mongo}"):
        yield {"kafka:9092": f"{LOOPBACK}:{kafka}", "mongodb:27017": f"{LOOPBACK}:{mongo}"}
    ports.release()


def test_secrets_are_private_and_made_once(folder, secrets):
    assert (folder / ".env").stat().st_mode & 0o077 == 0
    assert len(set(secrets.values())) == len(secrets)
    assert make_secrets(folder) == secrets


def test_compose_refuses_to_start_without_secrets(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(RuntimeError, match="missing a value"):
        compose_config(tmp_path / "empty")


def test_every_container_is_checked_and_read_only_and_published_on_loopback_alone(services):
    assert len(services) == 11
    assert all(each["healthcheck"]["test"] and each["read_only"] for each in services.values())
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {LOOPBACK}


def test_compose_and_the_trial_name_this_release_and_start_the_servers_alike(services):
    [pod] = of_kind("trial", "Deployment")["byway-spot"]["spec"]["template"]["spec"]["containers"]
    assert pod["image"] == services["spot"]["image"] == f"byway:{version('byway')}"
    for name, server in of_kind("trial", "StatefulSet").items():
        [pod] = server["spec"]["template"]["spec"]["containers"]
        assert (pod["image"], pod["command"]) == (services[name]["image"], services[name]["entrypoint"])


def test_the_compose_containers_pass_their_health_checks_and_find_spots(folder, secrets, servers):
    with Deployment(compose_containers(folder / ".env"), servers, folder) as compose:
        compose.start()
        assert [each.probes() for each in compose.services.values()] == [[True]] * 7
        env = {"BYWAY_SERVER": compose.address("gateway"), "BYWAY_TOKEN": secrets["BYWAY_ADMIN_TOKEN"]}
        assert "Frauenkirche" in run(sys.executable, ROOT / "examples/python/spots.py", env=env)


def test_the_trial_containers_pass_their_probes(secrets, servers, tmp_path):
    containers = kubernetes_containers("trial", {"byway-secrets": secrets}, tmp_path)
    with Deployment(containers, servers, tmp_path) as trial:
        trial.start()
        assert [each.probes() for each in trial.services.values()] == [[True] * 3] * 7


def test_the_services_account_reaches_only_its_own_database(secrets, servers):
    with MongoClient(readdress(secrets["BYWAY_MONGODB"], servers)) as client:
        client.byway.meta.find_one()
        with pytest.raises(OperationFailure, match="not authorized"):
            client.admin.system.users.find_one()
