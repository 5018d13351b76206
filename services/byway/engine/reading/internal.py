"""`InternalService`, which is the same in every service, and the status that it reports."""

from collections.abc import Iterator, Sequence

from byway.core.model import MAIN
from byway.engine import metrics
from byway.engine.node import Node
from byway.engine.reading.feed import serve_changes
from byway.engine.reading.progress import Progress, applied, due_fits
from byway.errors import NotFound, NotReady, Unavailable
from byway.rpc.call import Call
from byway.topology import PHOTOS, WORKERS, workers_of
from byway.v1.gateway_pb2 import ServiceStatus
from byway.v1.internal_pb2 import ChangesRequest, ChangesResponse, GetProgressRequest, GetProgressResponse


class InternalApi:
    def __init__(self, node: Node, services: Sequence[str]) -> None:
        self._node = node
        self._progress = {name: Progress(node, name) for service in services for name in workers_of(service)}

    def get_progress(self, request: GetProgressRequest, call: Call) -> GetProgressResponse:
        target = self._of(request.service).target(request.wait)
        for name in workers_of(request.service):
            if any(target) and WORKERS[name].topic != PHOTOS:
                self._progress[name].wait(call, target, MAIN if request.wait.settled else None)
        return GetProgressResponse(status=self.status(request.service))

    def changes(self, request: ChangesRequest, call: Call) -> Iterator[ChangesResponse]:
        return serve_changes(self._of(request.service), request)

    def status(self, service: str) -> ServiceStatus:
        """The service's status, which also goes into its metrics."""
        node, main = self._node, self._progress[service]
        try:
            heads = {name: self._progress[name].heads() for name in workers_of(service)}
            main.outdated(heads[service], ())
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
            freshness=main.freshness(heads[service]),
        )
        metrics.READY.labels(service).set(not status.problem)
        metrics.LAG.labels(service).set(status.lag)
        metrics.STALENESS.labels(service).set(node.monitor.staleness_s(frontier))
        metrics.UNSETTLED.labels(service).set(len(status.unsettled))
        return status

    def _of(self, service: str) -> Progress:
        if service not in self._progress:
            raise NotFound(f"This process does not run {service[:40]!r}. Check the BYWAY_*_ADDRESS settings.")
        return self._progress[service]
