"""SpotService's answers, from batches in this process."""

from datetime import UTC, datetime
from typing import Any, Protocol

from byway.core.batch import Batch
from byway.core.privacy.gate import Gate, secret_of
from byway.spot import visit_answers
from byway.spot.answers import SpotAnswers
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2
from byway.v1.common_pb2 import Freshness


class _Answer(Protocol):
    @property
    def freshness(self) -> Freshness: ...


class LocalSpots:
    """It stands in for the generated stub, for a caller who is admin. A request names its city by id.

    `ranking` scores the spots, unless a request names a `method`: those are in `methods`.
    """

    def __init__(self, ranking: Batch, methods: Batch) -> None:
        self.ranking, self._methods = ranking, methods
        self.freshness = Freshness(settled=True, updated_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")

    def ListSpots(self, request: pb.ListSpotsRequest) -> pb.ListSpotsResponse:
        return self._fresh(self._answers(request, request.method).list_spots(request))

    def GetSpot(self, request: pb.GetSpotRequest) -> pb.GetSpotResponse:
        return self._fresh(self._answers(request, request.method).get_spot(request))

    def ListAlternatives(self, request: pb.ListAlternativesRequest) -> pb.ListAlternativesResponse:
        return self._fresh(self._answers(request).list_alternatives(request))

    def ListCells(self, request: pb.ListCellsRequest) -> pb.ListCellsResponse:
        return self._fresh(self._answers(request).list_cells(request))

    def ListGround(self, request: pb.ListGroundRequest) -> pb.ListGroundResponse:
        return self._fresh(self._answers(request).list_ground(request))

    def ListTopics(self, request: pb.ListTopicsRequest) -> pb.ListTopicsResponse:
        return self._fresh(self._answers(request).list_topics(request))

    def ListDistricts(self, request: visits_pb2.ListDistrictsRequest) -> visits_pb2.ListDistrictsResponse:
        return self._fresh(visit_answers.list_districts(self._answers(request), request))

    def ComparePeriods(self, request: visits_pb2.ComparePeriodsRequest) -> visits_pb2.ComparePeriodsResponse:
        return self._fresh(visit_answers.compare_periods(self._answers(request), request))

    def ListFlows(self, request: visits_pb2.ListFlowsRequest) -> visits_pb2.ListFlowsResponse:
        return self._fresh(visit_answers.list_flows(self._answers(request), request))

    def GetCrowding(self, request: visits_pb2.GetCrowdingRequest) -> visits_pb2.GetCrowdingResponse:
        return self._fresh(visit_answers.get_crowding(self._answers(request), request))

    def _answers(self, request: Any, method: str = "") -> SpotAnswers:
        batch = self._methods if method else self.ranking
        gate = self._gate(request.city) if request.as_reader else None
        return SpotAnswers(batch.tables(request.city, [method]), batch.floors, batch.vocabulary, gate)

    def _gate(self, city: str) -> Gate:
        batch = self._methods
        return batch.once((city, "gate"), lambda: Gate(secret_of(batch.table(city, "photos")), batch.floors))

    def _fresh[Response: _Answer](self, response: Response) -> Response:
        response.freshness.CopyFrom(self.freshness)
        return response
