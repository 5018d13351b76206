"""The gateway's gRPC side: the deployment's status, and a proxy for every other service."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from byway.engine.frontier import earliest, from_token, to_token
from byway.errors import BywayError
from byway.rpc.call import Call
from byway.rpc.remote import PATIENCE_S, Peers
from byway.rpc.schema import stub_of
from byway.rpc.server import Handler
from byway.topology import SERVICES
from byway.v1.common_pb2 import Freshness, Wait
from byway.v1.gateway_pb2 import (
    AwaitRequest,
    AwaitResponse,
    GetStatusRequest,
    GetStatusResponse,
    ServiceStatus,
)
from byway.v1.internal_pb2 import GetProgressRequest
from byway.v1.internal_pb2_grpc import InternalServiceStub

_STATUS_TIMEOUT_S = 5.0
# The service's own account of a timeout should reach the caller before the deadline does.
_MARGIN_S = 0.05


class Api:
    def __init__(self, peers: Peers) -> None:
        self._peers = peers

    def get_status(self, request: GetStatusRequest, call: Call) -> GetStatusResponse:
        def status(service: str) -> ServiceStatus:
            try:
                return self._progress(service, Wait(), min(_STATUS_TIMEOUT_S, _left_s(call)), patience_s=0)
            except BywayError as error:
                return ServiceStatus(name=service, problem=str(error))

        with ThreadPoolExecutor(len(SERVICES)) as pool:
            return GetStatusResponse(services=pool.map(status, SERVICES))

    def await_(self, request: AwaitRequest, call: Call) -> AwaitResponse:
        # The last service waits for all that it reads, so asking it first starts every stage at once.
        states = [self._progress(service, request.wait, _left_s(call)) for service in reversed(SERVICES)]
        fresh = [state.freshness for state in states]
        return AwaitResponse(
            freshness=Freshness(
                token=to_token(earliest(from_token(each.token) for each in fresh)),
                settled=all(each.settled for each in fresh),
                stale=any(each.stale for each in fresh),
                updated_at=max(each.updated_at for each in fresh),
            ),
            failures={each.problem: each for state in states for each in state.failures}.values(),
        )

    def proxy(self, service: str, method: MethodDescriptor) -> Handler:
        """Passes a call on with the caller's own token, which the service checks again."""
        endless = method.name in ("WatchSpots", "StreamPhotos")

        def passing(request: Any, call: Call) -> Any:
            timeout_s = None if endless else _left_s(call)
            stub = self._peers[service].stub(
                stub_of(service), timeout_s, token=call.token, on_end=call.on_end
            )
            return getattr(stub, method.name)(request)

        return passing

    def _progress(
        self, service: str, wait: Wait, timeout_s: float, patience_s: float = PATIENCE_S
    ) -> ServiceStatus:
        internal = self._peers[service].stub(InternalServiceStub, timeout_s, patience_s=patience_s)
        return internal.GetProgress(GetProgressRequest(service=service, wait=wait)).status


def _left_s(call: Call) -> float:
    return max(call.deadline - time.monotonic() - _MARGIN_S, _MARGIN_S)
