"""Runs the manifests' containers as processes. They share loopback, so only hosts and ports are replaced."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from deploy.local.cluster import serving
from deploy.local.process import LOOPBACK, Ports, Process

BIN = Path(sys.executable).parent


class Running(Process):
    def __init__(self, container, ports, addresses, folder):
        self.container, self.ports = container, ports
        env = {name: readdress(value, addresses) for name, value in container.env.items()}
        env |= {name: str(ports[int(value)]) for name, value in env.items() if name.endswith("_PORT")}
        env |= {"BYWAY_HOST": LOOPBACK, "PATH": str(BIN), "HOME": os.environ["HOME"]}
        super().__init__([BIN / "byway", *container.args], folder / f"{container.host}.log", self.ready, env)

    def ready(self):
        return serving(int(self.env["BYWAY_HEALTH_PORT"]))

    @property
    def env_without_ports(self):
        return {name: value for name, value in self.env.items() if not name.endswith("_PORT")}

    def probes(self):
        """Whether each of the manifest's own probes passes."""
        calls = [
            serving(self.ports[each["port"]], each.get("service", "")) for each in self.container.grpc_probes
        ]
        runs = [
            subprocess.run(each, env=self.env, capture_output=True) for each in self.container.probe_commands
        ]
        return calls + [each.returncode == 0 for each in runs]


class Deployment(ExitStack):
    """`servers` maps the manifests' addresses of Kafka and MongoDB to real ones."""

    def __init__(self, containers, servers, folder):
        super().__init__()
        free = Ports()
        self.callback(free.release)
        ports = {
            each.host: {int(value): free.take() for name, value in each.env.items() if name.endswith("_PORT")}
            for each in containers
        }
        self.addresses = servers | {
            f"{host}:{stated}": f"{LOOPBACK}:{real}" for host in ports for stated, real in ports[host].items()
        }
        self.services = {
            each.args[-1]: Running(each, ports[each.host], self.addresses, folder) for each in containers
        }
        for service in self.services.values():
            self.callback(service.close)

    def address(self, service, port=7400):
        return f"{LOOPBACK}:{self.services[service].ports[port]}"

    def start(self):
        for service in self.services.values():
            service.launch()
        for service in self.services.values():
            service.wait_ready()


def readdress(text, addresses):
    return re.sub(r"[a-z][\w.-]*:\d+", lambda found: addresses.get(found[0], found[0]), text)
