"""A real API server judges the overlays. It has no nodes, so nothing is scheduled."""

import json
import secrets
from copy import deepcopy

import pytest
import yaml

from byway.topology import WORKERS, workers_of
from deploy.local.cluster import SERVICES
from deploy.local.credentials import Credentials
from deploy.local.process import Ports, Process, listening
from deploy.local.tools import run, tool
from tests.deploy.manifests import OVERLAYS, ROOT, of_kind, rendered

NAMES = sorted(folder.name for folder in OVERLAYS.iterdir())


def keda_kind(kind):
    """Stands in for KEDA's definition of `kind`, and so checks an object's metadata but not its spec."""
    plural = f"{kind.lower()}s"
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": anything}],
        },
    }


@pytest.fixture(scope="module")
def dry_run(tmp_path_factory):
    """Sends objects to the server without storing them, and fails on any error or warning."""
    folder = tmp_path_factory.mktemp("kubernetes")
    keys, token, ports = Credentials(folder), secrets.token_hex(16), Ports()
    etcd_port, peer_port, port = ports.take(), ports.take(), ports.take()
    etcd_url, peer_url = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
    (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
    etcd = [
        tool("etcd"), f"--data-dir={folder}/etcd", f"--listen-client-urls={etcd_url}",
        f"--advertise-client-urls={etcd_url}", f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}", f"--initial-cluster=default={peer_url}",
    ]  # fmt: skip
    server = [
        tool("kube-apiserver"), f"--etcd-servers={etcd_url}", f"--secure-port={port}",
        "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
        f"--tls-cert-file={keys.cert}", f"--tls-private-key-file={keys.key}",
        f"--token-auth-file={folder}/tokens.csv", "--service-cluster-ip-range=10.0.0.0/24",
        f"--service-account-key-file={keys.key}", f"--service-account-signing-key-file={keys.key}",
        "--service-account-issuer=byway-test",
    ]  # fmt: skip

    def kubectl(*arguments):
        return run(
            tool("kubectl"), "--kubeconfig=/dev/null", f"--server=https://127.0.0.1:{port}",
            f"--certificate-authority={keys.ca}", f"--token={token}", f"--cache-dir={folder}/cache",
            "--warnings-as-errors", *arguments,
        )  # fmt: skip

    def apply(objects, *options):
        (folder / "objects.yaml").write_text(yaml.safe_dump_all(objects))
        return kubectl("apply", "--validate=strict", f"--filename={folder}/objects.yaml", *options)

    def ready():
        try:
            return kubectl("get", "--raw=/readyz") == "ok"
        except RuntimeError:
            return False

    with (
        Process(etcd, folder / "etcd.log", lambda: listening(etcd_port)),
        Process(server, folder / "apiserver.log", ready),
    ):
        apply([keda_kind("ScaledObject"), keda_kind("TriggerAuthentication")])
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        kubectl("apply", f"--filename={ROOT}/deploy/kubernetes/base/namespace.yaml")
        yield lambda objects: apply(objects, "--dry-run=server")
    ports.release()


@pytest.mark.parametrize("overlay", NAMES)
def test_the_api_server_accepts_the_overlay_with_no_warning(dry_run, overlay):
    assert dry_run(rendered(overlay)).count("(server dry run)") == len(rendered(overlay))


def test_the_api_server_would_warn_of_a_pod_that_may_run_as_root(dry_run):
    loose = json.dumps(of_kind("trial", "Deployment")["byway-spot"]).replace(
        'NonRoot": true', 'NonRoot": false'
    )
    with pytest.raises(RuntimeError, match="would violate PodSecurity"):
        dry_run([json.loads(loose)])


@pytest.mark.parametrize("overlay", NAMES)
def test_each_service_has_its_own_pods_budget_and_resources(overlay):
    for name in (f"byway-{service}" for service in SERVICES):
        template = of_kind(overlay, "Deployment")[name]["spec"]["template"]
        labels = template["metadata"]["labels"]
        assert of_kind(overlay, "Service")[name]["spec"]["selector"] == labels
        assert of_kind(overlay, "Service")[name]["spec"]["publishNotReadyAddresses"]
        assert template["spec"]["topologySpreadConstraints"][0]["labelSelector"]["matchLabels"] == labels
        assert of_kind(overlay, "PodDisruptionBudget")[name]["spec"]["selector"]["matchLabels"] == labels
        resources = template["spec"]["containers"][0]["resources"]
        assert resources["requests"].keys() == {"cpu", "memory"}
        assert "memory" in resources["limits"]


@pytest.mark.parametrize("overlay", NAMES)
def test_the_gateway_holds_no_credentials_for_kafka_or_mongodb(overlay):
    gateway = json.dumps(of_kind(overlay, "Deployment")["byway-gateway"])
    assert "BYWAY_MONGODB" not in gateway
    assert "byway-kafka" not in gateway


def test_keda_alone_sets_the_count_of_each_service_from_the_groups_of_all_its_workers():
    groups, rest = {}, []
    for each in deepcopy(of_kind("autoscaled", "ScaledObject")).values():
        triggers = each["spec"]["triggers"]
        groups[each["spec"]["scaleTargetRef"]["name"]] = {
            one["metadata"].pop("consumerGroup") for one in triggers
        }
        rest += triggers
    assert groups == {
        f"byway-{entry.service}": {f"byway.{name}" for name in workers_of(entry.service)}
        for entry in WORKERS.values()
    }
    assert all(trigger == rest[0] and trigger["type"] == "kafka" for trigger in rest)
    for name, deployment in of_kind("autoscaled", "Deployment").items():
        assert ("replicas" in deployment["spec"]) == (name not in groups)
