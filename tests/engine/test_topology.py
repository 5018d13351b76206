"""Whatever must repeat the list of services agrees with the topology."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from byway.rpc.schema import DESCRIPTORS
from byway.settings import Settings
from byway.topology import PORTS, SERVICES, WORKERS

ROOT = Path(__file__).parents[2]


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


def test_each_worker_is_in_the_module_that_the_topology_names():
    assert [import_module(entry.module).WORKER.name for entry in WORKERS.values()] == list(WORKERS)


def test_each_service_has_a_worker_an_api_and_an_address():
    assert {entry.service for entry in WORKERS.values()} == set(SERVICES)
    assert {path.stem for path in ROOT.glob("proto/**/*.proto") if "\nservice " in path.read_text()} == {
        *DESCRIPTORS
    }
    addresses = [name for name in Settings.model_fields if name.endswith("_address")]
    assert addresses == [f"{service}_address" for service in SERVICES]


@pytest.mark.parametrize("path", ["docker-compose.yml", "deploy/kubernetes/base/settings.env"])
def test_a_deployment_gives_every_service_an_address(path):
    found = re.findall(r"BYWAY_(\w+)_ADDRESS.*dns:///(?:byway-)?(\w+):", (ROOT / path).read_text())
    assert found == [(service.upper(), service) for service in SERVICES]


def test_compose_kubernetes_and_prometheus_have_every_process():
    commands = [each.get("command", [""]) for each in read("docker-compose.yml")["services"].values()]
    assert {command[1] for command in commands if command[0] == "serve"} == PORTS.keys()
    resources = read("deploy/kubernetes/base/kustomization.yaml")["resources"]
    assert {Path(each).name for each in resources if each.startswith("services/")} == PORTS.keys()
    [job] = read("deploy/prometheus/prometheus.yml")["scrape_configs"]
    assert {each["labels"]["component"] for each in job["static_configs"]} == PORTS.keys()


def test_help_lists_the_services_without_loading_the_heavy_libraries():
    script = (
        "import sys; from byway.cli.main import main; main(['serve', '--help']);"
        "assert not {'byway.settings', 'polars', 'grpc'} & sys.modules.keys()"
    )
    shown = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert "|".join(PORTS) in shown
