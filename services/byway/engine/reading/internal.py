"""`InternalService`, which is the same in every service, and the status that it reports."""

from collections.abc import Iterator, Sequence

from byway.core.model import MAIN, SLOW
from byway.engine import metrics
from byway.engine.node import Node
from byway.engine.reading.progress import applied, cities_behind, due_fits, failures, shards_frontier
from byway.engine.reading.reader import Reader
from byway.engine.store.encoding import encode_pieces
from byway.errors import NotFound, NotReady, Unavailable
from byway.rpc.call import Call
from byway.topology import PHOTOS, WORKERS, workers_of
from byway.v1 import internal_pb2 as pb
from byway.v1.gateway_pb2 import CityFailure, ServiceStatus

_PIECE_BYTES = 3 << 20


class InternalApi:
    def __init__(self, node: Node, services: Sequence[str]) -> None:
        self._node = node
        self._readers = {name: Reader(node, name) for service in services for name in workers_of(service)}

    def get_progress(self, request: pb.GetProgressRequest, call: Call) -> pb.GetProgressResponse:
        target = self._of(request.service).progress.target(request.wait)
        for name in workers_of(request.service):
            if any(target) and WORKERS[name].topic != PHOTOS:
                self._readers[name].progress.wait(call, target, MAIN if request.wait.settled else None)
        return pb.GetProgressResponse(status=self.status(request.service))

    def changes(self, request: pb.ChangesRequest, call: Call) -> Iterator[pb.ChangesResponse]:
        """How far the service has got, after a short wait for the request's frontier, and what changed."""
        reader = self._of(request.service)
        heads = reader.progress.reach(request.frontier, request.patience_s, request.partition)
        unreadable = reader.progress.unreadable(heads, request.cities)
        cities = [city for city in request.cities if city not in unreadable]
        fits = due_fits(heads, SLOW)
        yield pb.ChangesResponse(
            frontier=shards_frontier(heads),
            behind=cities_behind(heads),
            unreadable=unreadable,
            failures=[pb.Failure(**each.model_dump(exclude={"own"})) for each in failures(heads)],
            versions={int(head.id): head.version for head in heads},
            unsettled=[pb.Unsettled(city=each.city, lane=each.lane, frontier=each.through) for each in fits],
        )
        tables = {selection.table: list(selection.columns) for selection in request.tables}
        for head in heads:
            since = request.since.get(shard := int(head.id), 0)
            for city, table, delta in reader.shard_changes(head, cities, tables, since):
                if delta.reset:
                    yield pb.ChangesResponse(city=city, table=table, shard=shard, reset=True)
                if delta.rows is not None:
                    for _, data in encode_pieces(delta.rows.drop("version"), _PIECE_BYTES):
                        yield pb.ChangesResponse(city=city, table=table, shard=shard, rows=data)

    def status(self, service: str) -> ServiceStatus:
        """The service's status, which also goes into its metrics."""
        node, main = self._node, self._readers[service].progress
        try:
            heads = {name: self._readers[name].progress.heads() for name in workers_of(service)}
            main.unreadable(heads[service])
        except (Unavailable, NotReady) as error:
            metrics.READY.labels(service).set(0)
            return ServiceStatus(name=service, problem=str(error))
        every = [head for each in heads.values() for head in each]
        problems = [node.monitor.problem, main.gap(every), *(node.problems.get(name, "") for name in heads)]
        frontier = applied(heads[service])
        status = ServiceStatus(
            name=service,
            problem=next(filter(None, problems), ""),
            lag=node.monitor.lag(frontier),
            unsettled=sorted(each.city for each in due_fits(heads[service], MAIN)),
            dead_letters=sum(head.dead_letters for head in every),
            failures=[
                CityFailure(city=each.city, lane=each.lane, problem=each.problem)
                for each in failures(heads[service])
            ],
            freshness=main.freshness(heads[service]),
        )
        metrics.READY.labels(service).set(not status.problem)
        metrics.LAG.labels(service).set(status.lag)
        metrics.STALENESS.labels(service).set(node.monitor.staleness_s(frontier))
        metrics.UNSETTLED.labels(service).set(len(status.unsettled))
        metrics.FAILED_CITIES.labels(service).set(len({each.city for each in status.failures}))
        return status

    def _of(self, service: str) -> Reader:
        if service not in self._readers:
            raise NotFound(f"This process does not run {service[:40]!r}. Check the BYWAY_*_ADDRESS settings.")
        return self._readers[service]
