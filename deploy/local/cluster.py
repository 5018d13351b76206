"""Byway's seven services as separate processes on loopback, with handles to disturb and scale them."""

import os
import secrets
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from byway import topology
from deploy.local.process import LOOPBACK, Ports, Process, listening

SERVICES = (*topology.SERVICES, "gateway")
MAX_REPLICAS = 3


class Replica(Process):
    """One process of a service. `address` is its gRPC port and `metrics` the address of its /metrics."""

    def __init__(self, name: str, log: Path, env: Mapping[str, str]) -> None:
        self.address = f"{LOOPBACK}:{env['BYWAY_PORT']}"
        self.metrics = f"{LOOPBACK}:{env['BYWAY_METRICS_PORT']}"
        self._health_port = int(env["BYWAY_HEALTH_PORT"])
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("BYWAY_")}
        command = [sys.executable, "-m", "byway", "serve", name]
        super().__init__(command, log, self.healthy, inherited | dict(env))

    def healthy(self, service: str = "") -> bool:
        """Readiness, or liveness if `service` is "liveness"."""
        return serving(self._health_port, service)


class Cluster:
    """A deployment under a namespace of its own, running while the context is open.

    `env` adds or overrides `BYWAY_*` settings. `BYWAY_PORT` and `BYWAY_HTTP_PORT` go to the first gateway
    alone. Methods that take a service's name act on all its replicas: for one, use `processes[name][i]`.
    """

    def __init__(
        self, kafka_address: str, mongodb_uri: str, folder: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.folder = folder
        self._ports = Ports()
        given = dict(env or {})
        self._replica_ports = {name: [self._take_ports() for _ in range(MAX_REPLICAS)] for name in SERVICES}
        front = self._replica_ports["gateway"][0]
        front |= {key: given.pop(key) for key in front.keys() & given.keys()}
        peers = {
            f"BYWAY_{name.upper()}_ADDRESS": ",".join(f"{LOOPBACK}:{each['BYWAY_PORT']}" for each in ports)
            for name, ports in self._replica_ports.items()
            if name != "gateway"
        }
        self.settings = {
            "BYWAY_KAFKA": kafka_address,
            "BYWAY_MONGODB": mongodb_uri,
            "BYWAY_NAMESPACE": f"byway_{secrets.token_hex(4)}",
            **peers,
            **given,
        }
        self.namespace = self.settings["BYWAY_NAMESPACE"]
        self.address = f"{LOOPBACK}:{front['BYWAY_PORT']}"
        scheme = "https" if "BYWAY_TLS_CERT" in given else "http"
        self.http = f"{scheme}://{LOOPBACK}:{front['BYWAY_HTTP_PORT']}"
        for_clients = {
            "BYWAY_SERVER": self.address,
            "BYWAY_TOKEN": given.get("BYWAY_ADMIN_TOKEN"),
            "BYWAY_TLS_CA": given.get("BYWAY_TLS_CA"),
        }
        self.env = {key: value for key, value in for_clients.items() if value}
        self.processes = {name: [self._replica(name, 0)] for name in SERVICES}

    def start(self, *names: str) -> None:
        """Start whatever is not running of these services, or of all, and wait until each is ready."""
        replicas = self._replicas(names)
        for replica in replicas:
            replica.launch()
        for replica in replicas:
            replica.wait_ready()

    def stop(self, *names: str) -> None:
        """Stop these services, or all, with SIGTERM, callers before the services that they call."""
        for replica in reversed(self._replicas(names)):
            replica.stop()

    def kill(self, *names: str) -> None:
        for replica in self._replicas(names):
            replica.kill()

    def pause(self, name: str) -> None:
        for replica in self.processes[name]:
            replica.send(signal.SIGSTOP)

    def resume(self, name: str) -> None:
        for replica in self.processes[name]:
            replica.send(signal.SIGCONT)

    def scale(self, name: str, count: int) -> None:
        """Run `count` replicas, at most `MAX_REPLICAS`."""
        replicas = self.processes[name]
        while len(replicas) > count:
            replicas.pop().stop()
        replicas += [self._replica(name, index) for index in range(len(replicas), count)]
        self.start(name)

    def add_replica(self, name: str) -> Replica:
        """Start one more replica, whatever state the others are in."""
        self.processes[name].append(replica := self._replica(name, len(self.processes[name])))
        replica.start()
        return replica

    def _take_ports(self) -> dict[str, str]:
        kinds = ("PORT", "HTTP_PORT", "METRICS_PORT", "HEALTH_PORT")
        return {f"BYWAY_{kind}": str(self._ports.take()) for kind in kinds}

    def _replica(self, name: str, index: int) -> Replica:
        log = self.folder / f"{name}-{index}.log"
        return Replica(name, log, self.settings | self._replica_ports[name][index])

    def _replicas(self, names: tuple[str, ...]) -> list[Replica]:
        return [replica for name in names or SERVICES for replica in self.processes[name]]

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._ports.release()


def serving(port: int, service: str = "") -> bool:
    """The answer of a plaintext gRPC health check on loopback, as a kubelet would make it."""
    if not listening(port):
        return False
    with grpc.insecure_channel(f"{LOOPBACK}:{port}") as channel:
        try:
            request = health_pb2.HealthCheckRequest(service=service)
            answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=2)
        except grpc.RpcError:
            return False
    return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
