"""Turns each question about spots into a request, and its answer into frames."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import polars as pl

from byway.core.spots.queries.query import MOST_ROWS, PAGE_ROWS
from byway.formats.frames import frame_of
from byway.questions.options import AlternativeOptions, CellOptions, SpotFilters, SpotOptions, make_request
from byway.questions.waiting import Waiting
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2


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
        request = self.query(topic, filters, limit=_page_size(limit), offset=offset)

        def page(start: int, size: int) -> pb.ListSpotsResponse:
            request.offset, request.limit = start, size
            answer = self.service.ListSpots(request)
            request.ClearField("wait")
            return answer

        about = paged(page, limit, request.offset)
        # A list that changes between two pages could repeat a spot.
        frame = frame_of(pb.Spot, about.spots).unique("spot_id", keep="first", maintain_order=True)
        about.ClearField("spots")
        return SpotList(frame, about)

    def spot(self, spot: str, options: SpotOptions) -> pb.GetSpotResponse:
        return self.service.GetSpot(
            make_request(pb.GetSpotRequest, self.wait, options, city=self.city, spot=spot)
        )

    def alternatives(self, spot: str, limit: int, options: AlternativeOptions) -> Alternatives:
        request = make_request(
            pb.ListAlternativesRequest,
            self.wait,
            options,
            city=self.city,
            spot=spot,
            limit=limit or MOST_ROWS,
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
            limit=limit or MOST_ROWS,
        )
        return frame_of(pb.Term, self.service.ListTopics(request).topics).drop("origin")


def paged(
    page: Callable[[int, int], pb.ListSpotsResponse], limit: int, offset: int = 0
) -> pb.ListSpotsResponse:
    """One answer with `limit` spots, or for 0 all, from as many as it takes of `page(offset, size)`."""
    answer = page(offset, _page_size(limit))
    while offset + (held := len(answer.spots)) < answer.total and held != limit:
        following = page(offset + held, _page_size(limit and limit - held))
        answer.spots.extend(following.spots)
        answer.total = following.total
    return answer


def _page_size(limit: int) -> int:
    """The size of the first page of `limit` rows, where 0 or None is all."""
    return min(limit or PAGE_ROWS, PAGE_ROWS)
