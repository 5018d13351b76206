"""The deployment files, rendered by the real tools, as the processes that they would start."""

import json
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from dotenv import dotenv_values

from deploy.local.tools import run, tool

ROOT = Path(__file__).parents[2]
OVERLAYS = ROOT / "deploy/kubernetes/overlays"


@dataclass
class Container:
    host: str  # The name by which the others reach it.
    args: list[str]
    env: dict[str, str]
    grpc_probes: list[dict]
    probe_commands: list[list[str]]


def make_secrets(folder: Path) -> dict[str, str]:
    run(sys.executable, ROOT / "deploy/compose/make_secrets.py", cwd=folder)
    return dotenv_values(folder / ".env")


def compose_config(env_file: Path) -> dict:
    command = (tool("docker-compose"), "--env-file", env_file, "config", "--format", "json")
    return json.loads(run(*command, cwd=ROOT))


def compose_containers(env_file: Path) -> list[Container]:
    return [
        Container(name, each["command"], each["environment"], [], [each["healthcheck"]["test"][1:]])
        for name, each in compose_config(env_file)["services"].items()
        if each["image"].startswith("byway:")
    ]


@cache
def rendered(overlay: str) -> list[dict]:
    return list(yaml.safe_load_all(run(tool("kubectl"), "kustomize", OVERLAYS / overlay)))


def of_kind(overlay: str, kind: str) -> dict[str, dict]:
    return {each["metadata"]["name"]: each for each in rendered(overlay) if each["kind"] == kind}


def kubernetes_containers(overlay: str, secrets: dict[str, dict[str, str]], mounts: Path) -> list[Container]:
    """Resolve each Deployment as a kubelet would, with its secret volumes written under `mounts`."""
    containers = []
    for deployment in of_kind(overlay, "Deployment").values():
        labels, pod = (part := deployment["spec"]["template"])["metadata"]["labels"], part["spec"]
        (container,) = pod["containers"]
        env = _environment(container, labels, of_kind(overlay, "ConfigMap"), secrets)
        for folder in _mount_secrets(pod, secrets, mounts):
            env = {name: value.replace(folder, f"{mounts}{folder}") for name, value in env.items()}
        (host,) = (
            name
            for name, service in of_kind(overlay, "Service").items()
            if service["spec"].get("clusterIP") and service["spec"]["selector"].items() <= labels.items()
        )
        args = [env[arg[2:-1]] if arg.startswith("$(") else arg for arg in container["args"]]
        probes = [container[f"{kind}Probe"]["grpc"] for kind in ("startup", "liveness", "readiness")]
        containers.append(Container(host, args, env, probes, []))
    return containers


def _environment(container, labels, config_maps, secrets) -> dict[str, str]:
    env = {}
    for source in container["envFrom"]:
        env |= config_maps[source["configMapRef"]["name"]]["data"]
    for variable in container["env"]:
        match variable["valueFrom"]:
            case {"secretKeyRef": {"name": name, "key": key}}:
                env[variable["name"]] = secrets[name][key]
            case {"fieldRef": {"fieldPath": path}}:
                env[variable["name"]] = labels[re.fullmatch(r"metadata.labels\['(.*)'\]", path)[1]]
    return env


def _mount_secrets(pod, secrets, mounts: Path) -> list[str]:
    volumes = {each["name"]: each["secret"] for each in pod["volumes"] if "secret" in each}
    folders = []
    for mount in pod["containers"][0]["volumeMounts"]:
        if volume := volumes.get(mount["name"]):
            folders.append(mount["mountPath"])
            folder = Path(f"{mounts}{mount['mountPath']}")
            folder.mkdir(parents=True, exist_ok=True)
            secret = secrets[volume["secretName"]]
            for item in volume.get("items", [{"key": key, "path": key} for key in secret]):
                (folder / item["path"]).write_text(secret[item["key"]])
    return folders
