"""A real Prometheus, with Compose's configuration and the shipped rules, made quick."""

import json
import re

import httpx
import pytest
import yaml

from deploy.local.process import LOOPBACK, Ports, Process, listening
from deploy.local.tools import tool
from tests.deploy.containers import readdress
from tests.deploy.manifests import ROOT
from tests.deploy.waiting import eventually

ALERTS = (ROOT / "deploy/prometheus/alerts.yml").read_text()
RULES = yaml.safe_load(ALERTS)["groups"][0]["rules"]
PANELS = json.loads((ROOT / "deploy/grafana/byway.json").read_text())["panels"]
QUERIES = [
    target["expr"].replace("$__rate_interval", "1m") for panel in PANELS for target in panel["targets"]
]


@pytest.fixture(scope="module")
def query(production, kyoto, tmp_path_factory):
    folder, ports = tmp_path_factory.mktemp("prometheus"), Ports()
    port = ports.take()
    targets = {f"{name}:7490": production.address(name, 7490) for name in production.services}
    config = readdress((ROOT / "deploy/prometheus/prometheus.yml").read_text(), targets)
    (folder / "prometheus.yml").write_text(config.replace("15s", "1s"))
    (folder / "alerts.yml").write_text(re.sub(r"for: \w+", "for: 0s", ALERTS))
    command = [
        tool("prometheus"), f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data",
        f"--web.listen-address={LOOPBACK}:{port}",
    ]  # fmt: skip
    with httpx.Client(base_url=f"http://{LOOPBACK}:{port}", trust_env=False, timeout=60) as web:

        def ask(expression):
            answer = web.get("/api/v1/query", params={"query": expression}).raise_for_status()
            return [series["metric"] for series in answer.json()["data"]["result"]]

        with Process(command, folder / "log", lambda: listening(port) and web.get("/-/ready").is_success):
            eventually(lambda: len(ask("sum_over_time(up[1m]) >= 2")) == 7)
            yield ask
    ports.release()


def firing(query):
    return {(each["alertname"], each.get("component")) for each in query('ALERTS{alertstate="firing"}')}


def test_every_metric_that_an_alert_or_the_dashboard_names_exists(query):
    expressions = " ".join([*QUERIES, *(rule["expr"] for rule in RULES)])
    names = set(re.findall(r"\b(?:byway|process)_\w+", expressions))
    assert len(names) > 10
    assert [name for name in names if not query(name)] == []


def test_every_panel_has_data(query):
    assert [expression for expression in QUERIES if not query(expression)] == []


def test_no_label_holds_a_city_or_a_source(query):
    assert not re.search("kyoto|simulated", json.dumps(query('{job="byway"}')), re.I)


def test_alerts_are_quiet_until_something_is_wrong(query, production, producer, secure_mongo):
    eventually(lambda: not firing(query))
    producer.send("byway.photos", b"\xff not a photo").get(60)
    eventually(lambda: ("BywayDeadLetters", "ingest") in firing(query))
    production.services["gateway"].stop()
    secure_mongo.stop()
    try:
        eventually(lambda: {("BywayServiceDown", None), ("BywayNotReady", "spot")} <= firing(query))
        assert production.services["spot"].probes() == [True, True, False]
    finally:
        secure_mongo.start()
        production.start()
