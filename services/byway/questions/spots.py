"""Turns each question about spots into a request, and its answer into frames."""

from typing import NamedTuple, Protocol

import polars as pl

from byway.formats.frames import frame_of
from byway.questions.options import AlternativeOptions, CellOptions, SpotFilters, SpotOptions, make_request
from byway.questions.waiting import Waiting
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2

_PAGE = 5000


class SpotService(Protocol):
    """The generated stub, or anything else that gives its answers."""

    def ListSpots(self, request: pb.ListSpotsRequest, /) -> pb.ListSpotsResponse: ...

    def GetSpot(self, request: pb.GetSpotRequest, /) -> pb.GetSpotResponse: ...

    def ListAlternatives(self, request: pb.ListAlternativesRequest, /) -> pb.ListAlternativesResponse: ...

    def ListCells(self, request: pb.ListCellsRequest, /) -> pb.ListCellsResponse: ...

    def ListGround(self, request: pb.ListGroundRequest, /) -> pb.ListGroundResponse: ...

    def ListTopics(self, request: pb.ListTopicsRequest, /) -> pb.ListTopicsResponse: ...

    def ListDistricts(
        self, request: visits_pb2.ListDistrictsRequest, /
    ) -> visits_pb2.ListDistrictsResponse: ...

    def ComparePeriods(
        self, request: visits_pb2.ComparePeriodsRequest, /
    ) -> visits_pb2.ComparePeriodsResponse: ...

    def ListFlows(self, request: visits_pb2.ListFlowsRequest, /) -> visits_pb2.ListFlowsResponse: ...

    def GetCrowding(self, request: visits_pb2.GetCrowdingRequest, /) -> visits_pb2.GetCrowdingResponse: ...


class SpotList(NamedTuple):
    """The `spots`, and `about` them the total, evidence, matched terms and suggestions."""

    spots: pl.DataFrame
    about: pb.ListSpotsResponse


class Alternatives(NamedTuple):
    """The crowded `spot`, quieter `spots` with `similarity` and `shared_terms`, and its quieter months."""

    spot: pb.Spot
    spots: pl.DataFrame
    quieter_months: list[int]


class SpotQuestions(NamedTuple):
    """Asks `service` about one city."""

    service: SpotService
    city: str
    wait: Waiting

    def query(self, topic: str | None, filters: SpotFilters, **paging: int) -> pb.ListSpotsRequest:
        return make_request(pb.ListSpotsRequest, self.wait, filters, city=self.city, topic=topic, **paging)

    def spot_list(self, topic: str | None, limit: int, offset: int, filters: SpotFilters) -> SpotList:
        request, spots = self.query(topic, filters, limit=page_size(limit), offset=offset), list[pb.Spot]()
        while True:
            page = self.service.ListSpots(request)
            spots += page.spots
            request.offset += len(page.spots)
            if request.offset >= page.total or len(spots) == limit:
                break
            request.limit = page_size(limit and limit - len(spots))
            request.ClearField("wait")
        # A list that changes between two pages could repeat a spot.
        frame = frame_of(pb.Spot, spots).unique("spot_id", keep="first", maintain_order=True)
        page.ClearField("spots")
        return SpotList(frame, page)

    def spot(self, spot: str, options: SpotOptions) -> pb.GetSpotResponse:
        return self.service.GetSpot(
            make_request(pb.GetSpotRequest, self.wait, options, city=self.city, spot=spot)
        )

    def alternatives(self, spot: str, limit: int, options: AlternativeOptions) -> Alternatives:
        request = make_request(
            pb.ListAlternativesRequest, self.wait, options, city=self.city, spot=spot, limit=page_size(limit)
        )
        answer = self.service.ListAlternatives(request)
        spots = frame_of(pb.Spot, [each.spot for each in answer.alternatives])
        likenesses = frame_of(pb.Alternative, answer.alternatives)
        return Alternatives(answer.spot, spots.hstack(likenesses), list(answer.quieter_months))

    def cells(self, options: CellOptions) -> pl.DataFrame:
        answer = self.service.ListCells(make_request(pb.ListCellsRequest, self.wait, options, city=self.city))
        return frame_of(pb.Cell, answer.cells).with_columns(size_m=answer.size_m)

    def topics(self, prefix: str, limit: int, as_reader: bool) -> pl.DataFrame:
        request = make_request(
            pb.ListTopicsRequest,
            self.wait,
            {"as_reader": as_reader},
            city=self.city,
            prefix=prefix,
            limit=page_size(limit),
        )
        return frame_of(pb.Term, self.service.ListTopics(request).topics).drop("origin")


def page_size(limit: int) -> int:
    """The size of the first page of `limit` rows, where 0 or None is all."""
    return min(limit or _PAGE, _PAGE)
