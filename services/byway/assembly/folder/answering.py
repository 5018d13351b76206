"""The services' handlers, answering from a folder on a private port."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import polars as pl

from byway.assembly.folder.folder import Folder
from byway.assembly.folder.snapshot import Snapshot
from byway.assembly.handlers import service_handlers
from byway.core.batch import BatchTables
from byway.engine.frontier import from_token
from byway.engine.node import Node
from byway.engine.reading.interface import Writes
from byway.engine.reading.reader import Reader
from byway.engine.scheduling.city_head import WHOLE
from byway.engine.scheduling.failures import FAULTS, OUTAGES, report_failure
from byway.errors import InvalidInput
from byway.gateway.api import Api as GatewayApi
from byway.geo.tracked import no_longer_tracked, tracked_id
from byway.rpc.call import Call
from byway.rpc.health import Health
from byway.rpc.remote import open_peers
from byway.rpc.server import Server, handlers_of, join_address
from byway.topology import SERVICES
from byway.v1.common_pb2 import Freshness, Wait
from byway.v1.gateway_pb2 import ServiceStatus
from byway.v1.internal_pb2 import ChangesRequest, GetProgressRequest, GetProgressResponse

_GRACE_S = 2.0
# Each look at a changed archive runs the models, so a watcher lets a burst of writes end first.
_QUIET_S, _LONGEST_BURST_S = 0.3, 5.0


@contextmanager
def answering(folder: Folder) -> Iterator[str]:
    """Serves every call of the API, and yields the address."""
    node, reader = folder.node, FolderReader(folder)
    handlers = {name: service_handlers(name, reader) for name in SERVICES} | {
        # The archive is stored as in a deployment, so ingest reads it as it does there.
        "ingest": service_handlers("ingest", Reader(node, "ingest")),
        "internal": handlers_of(reader),
        "gateway": handlers_of(GatewayApi(node.peers)),
    }
    with ExitStack() as stack:
        server = Server(node.settings, 0, handlers, Health(lambda: True, lambda: True))
        stack.callback(server.stop, _GRACE_S)
        address = join_address(node.settings.host, server.port)
        node.peers |= open_peers(node.settings, address)
        for peer in node.peers.values():
            stack.callback(peer.close)
        stack.callback(node.stopping.set)
        server.start()
        yield address


@dataclass(frozen=True)
class FolderView(BatchTables):
    folder: Folder
    snapshot: Snapshot

    @property
    def freshness(self) -> Freshness:
        return self.snapshot.freshness

    @property
    def writes(self) -> Writes:
        return Writes()

    @property
    def stamp(self) -> int:
        return sum(from_token(self.freshness.token))

    def table(self, name: str, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        rows = super().table(name, columns)
        return self.snapshot.former(self.city.id) if name == "former" else rows

    def follow(self, call: Call) -> Iterator[FolderView]:
        node, city, seen = self.folder.node, self.city, self.snapshot
        while not node.stopping.wait(_QUIET_S) and call.active():
            if seen.outdated:
                _await_quiet(node)
                seen = self.folder.snapshot()
                if city.id not in seen.batch.cities:
                    raise no_longer_tracked(city.name)
                yield replace(self, batch=seen.batch, city=seen.batch.cities[city.id], snapshot=seen)


def _await_quiet(node: Node) -> None:
    until, commits = time.monotonic() + _LONGEST_BURST_S, -1
    while commits != node.commits.count and time.monotonic() < until:
        commits = node.commits.count
        node.stopping.wait(_QUIET_S)


class FolderReader:
    """`Reading` and `InternalService` on a folder. Every answer has all acknowledged writes, settled."""

    def __init__(self, folder: Folder) -> None:
        self.node, self._folder = folder.node, folder
        self._archive = Reader(folder.node, "ingest")

    def city(self, call: Call, name: str, wait: Wait, methods: Collection[str] = ()) -> FolderView:
        snapshot = self._snapshot(call, wait)
        names = {city.id: city.name for city in snapshot.batch.cities.values()}
        tables = snapshot.batch.tables(tracked_id(name, names), methods)
        return FolderView(tables.batch, tables.city, tables.published, self._folder, snapshot)

    def in_each_city(
        self, call: Call, wait: Wait, person: int, table: str, columns: Sequence[str]
    ) -> tuple[dict[str, pl.DataFrame | None], Freshness]:
        snapshot = self._snapshot(call, wait)
        return {city: snapshot.batch.table(city, table) for city in snapshot.batch.cities}, snapshot.freshness

    def get_progress(self, request: GetProgressRequest, call: Call) -> GetProgressResponse:
        """No service is ever behind. To settle is to compute what the next command would have to."""
        _, freshness = self._archive.shards(call, request.wait)
        status = ServiceStatus(name=request.service, freshness=freshness)
        # The last service's tables rest on all the others'.
        if request.wait.settled and request.service == SERVICES[-1]:
            batch = self._folder.snapshot().batch
            for city in batch.cities.values():
                try:
                    batch.settle(city.id)
                except OUTAGES:
                    raise
                except FAULTS as error:
                    status.failures.add(
                        city=city.id, problem=report_failure("Byway", city.name, WHOLE, error)
                    )
                    status.freshness.settled, status.freshness.stale = False, True
        return GetProgressResponse(status=status)

    def changes(self, request: ChangesRequest, call: Call) -> None:
        raise InvalidInput("A command runs no worker that could be followed. Use `byway serve`.")

    def _snapshot(self, call: Call, wait: Wait) -> Snapshot:
        # This refuses a token from elsewhere, and never has to wait.
        self._archive.shards(call, wait)
        return self._folder.snapshot()
