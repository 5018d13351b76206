"""One process: some of the services, their workers, and the gRPC server that answers for them."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module

from google.protobuf.descriptor import MethodDescriptor

from byway.assembly.handlers import service_handlers
from byway.core.authority.methods import SLOW_METHODS
from byway.core.records.fields import routed
from byway.core.records.routing import MARK_COLUMNS
from byway.engine.node import Node
from byway.engine.reading.internal import InternalApi
from byway.engine.reading.reader import Reader
from byway.engine.scheduling.worker import Worker
from byway.errors import Unavailable
from byway.gateway.api import Api as GatewayApi
from byway.rpc.health import Health
from byway.rpc.remote import Peers, open_peers
from byway.rpc.server import Handler, Server, handlers_of, join_address
from byway.settings import Settings
from byway.topology import SERVICES, WORKERS

log = logging.getLogger(__name__)

_MONITOR_S = 2.0
_TIDY_S = 5.0
_GRACE_S = 2.0
_JOIN_S = 30.0


class Process:
    """Runs `services` on `node`; or, with neither, the gateway alone. With all six it is its own gateway."""

    def __init__(
        self, settings: Settings, port: int, node: Node | None = None, services: Sequence[str] = ()
    ) -> None:
        self._settings, self._node, self._services = settings, node, services
        specs = [
            import_module(entry.module).WORKER for entry in WORKERS.values() if entry.service in services
        ]
        self._workers = [Worker(node, spec) for spec in specs] if node else []
        if node:
            node.revisions = {spec.name: spec.revision for spec in specs}
            node.column_types = {
                "photos": routed("photos"),
                "labels": routed("labels"),
                "marks": MARK_COLUMNS,
            }
        self._stopping = node.stopping if node else threading.Event()
        self._ready = node is None
        self.peers: Peers = node.peers if node else {}
        self.health = Health(
            lambda: self._ready and not self._stopping.is_set(),
            lambda: all(each.lively for each in self._workers),
        )
        self._readers = {name: Reader(node, name, SLOW_METHODS) for name in services if node}
        self._internal = InternalApi(node, services) if node else None
        self._server = Server(settings, port, self._handlers(), self.health)
        host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
        self.address = join_address(host, self._server.port)
        self._whole = len(services) == len(SERVICES)
        self.peers |= open_peers(settings, self.address if self._whole else None)
        self._server.start()
        if node:
            for worker in self._workers:
                worker.start()
            threading.Thread(target=self._monitor, name="monitor", daemon=True).start()
            threading.Thread(target=self._tidy, args=[node], name="tidy", daemon=True).start()

    def close(self) -> None:
        """Lets each worker finish its step and leave its group, then stops answering."""
        self._stopping.set()
        with ExitStack() as closing:
            endings: list[Callable[[], None]] = [peer.close for peer in self.peers.values()]
            endings.append(partial(self._server.stop, _GRACE_S))
            # A server that only its own process calls stops last, or gRPC would log each connection's end.
            for ending in reversed(endings) if self._whole else endings:
                closing.callback(ending)
            for worker in self._workers:
                worker.join(_JOIN_S)

    def _handlers(self) -> dict[str, Callable[[MethodDescriptor], Handler]]:
        handlers = {name: service_handlers(name, reader) for name, reader in self._readers.items()}
        if self._internal:
            handlers["internal"] = handlers_of(self._internal)
        if len(self._services) in (0, len(SERVICES)):
            gateway = GatewayApi(self.peers)
            handlers = (
                {name: partial(gateway.proxy, name) for name in SERVICES}
                | handlers
                | {"gateway": handlers_of(gateway)}
            )
        return handlers

    def _monitor(self) -> None:
        assert self._node and self._internal
        while not self._stopping.is_set():
            try:
                self._node.monitor.look()
                statuses = [self._internal.status(service) for service in self._services]
                self._ready = not any(status.problem for status in statuses)
            except Exception:
                log.exception("The readiness check failed.")
                self._ready = False
            self._stopping.wait(_MONITOR_S)

    def _tidy(self, node: Node) -> None:
        while not self._stopping.wait(_TIDY_S):
            for reader in self._readers.values():
                with suppress(Unavailable):
                    reader.tidy()
            node.memory.release()
