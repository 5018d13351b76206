"""The map's questions, put to running services."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from byway.gateway.questions import Questions, read_request
from byway.rpc.remote import OnEnd, Remote
from byway.v1.common_pb2 import Freshness
from byway.v1.ingest_pb2 import ListCitiesRequest
from byway.v1.ingest_pb2_grpc import IngestServiceStub
from byway.v1.spot_pb2 import GetFreshnessRequest, ListSpotsRequest, WatchSpotsRequest, WatchSpotsResponse
from byway.v1.spot_pb2_grpc import SpotServiceStub

_TIMEOUT_S = 60.0


class RemoteQuestions(Questions):
    def __init__(self, remote_of: Callable[[str], Remote]) -> None:
        """`remote_of` gives the way to "spot" and to "ingest"."""
        self._spot = remote_of("spot")
        ingest = remote_of("ingest").stub(IngestServiceStub, _TIMEOUT_S)
        self._stub = self._spot.stub(SpotServiceStub, _TIMEOUT_S)
        super().__init__(self._stub, lambda: ingest.ListCities(ListCitiesRequest()))

    def freshness(self, city: str, method: str) -> Freshness:
        return self._stub.GetFreshness(GetFreshnessRequest(city=city, method=method)).freshness

    def watch(self, fields: Mapping[str, Any], on_end: OnEnd) -> Iterator[WatchSpotsResponse]:
        """Follows a list. `on_end` is handed a function that cancels the stream."""
        request = WatchSpotsRequest(query=read_request(ListSpotsRequest(), fields))
        return self._spot.stub(SpotServiceStub, None, on_end=on_end).WatchSpots(request)
