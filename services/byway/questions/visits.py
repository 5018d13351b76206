"""Turns each question about visits into a request, and its answer into frames."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from byway.core.spots.queries.query import MOST_ROWS
from byway.errors import InvalidInput
from byway.formats.frames import frame_of
from byway.questions.options import AnswerOptions, DistrictOptions, FlowOptions, make_request
from byway.questions.spots import SpotService
from byway.questions.waiting import Waiting
from byway.v1 import visits_pb2 as pb

# A period: "2008..2012", a year, or its two ends.
Span = str | int | Sequence[str | int | date | None]


class DistrictList(NamedTuple):
    """The `districts`, and `about` them the share outside and a note."""

    districts: pl.DataFrame
    about: pb.ListDistrictsResponse


class Comparison(NamedTuple):
    """The `changes`, and `about` them the periods' visitors, how widely those spread, and a note."""

    changes: pl.DataFrame
    about: pb.ComparePeriodsResponse


class FlowList(NamedTuple):
    """The `flows`, and `about` them the total, whether they are ordered, and a note."""

    flows: pl.DataFrame
    about: pb.ListFlowsResponse


class Crowding(NamedTuple):
    """The visitors' days at the `places`, and `about` the city its months and years."""

    places: pl.DataFrame
    about: pb.GetCrowdingResponse


class VisitQuestions(NamedTuple):
    """Asks `service` about one city."""

    service: SpotService
    city: str
    wait: Waiting

    def districts(self, options: DistrictOptions) -> DistrictList:
        request = make_request(pb.ListDistrictsRequest, self.wait, options, city=self.city)
        answer = self.service.ListDistricts(request)
        rows = _taken(answer, "districts", pb.District)
        return DistrictList(rows if request.outlines else rows.drop("outline"), answer)

    def compare(self, before: Span, after: Span, limit: int, options: AnswerOptions) -> Comparison:
        periods = {"before": _written(before), "after": _written(after)}
        request = make_request(
            pb.ComparePeriodsRequest, self.wait, options, city=self.city, limit=limit or MOST_ROWS, **periods
        )
        answer = self.service.ComparePeriods(request)
        return Comparison(_taken(answer, "changes", pb.Change), answer)

    def flows(self, spot: str | None, limit: int, options: FlowOptions) -> FlowList:
        request = make_request(
            pb.ListFlowsRequest, self.wait, options, city=self.city, spot=spot, limit=limit or MOST_ROWS
        )
        answer = self.service.ListFlows(request)
        return FlowList(_taken(answer, "flows", pb.Flow), answer)

    def crowding(self, options: AnswerOptions) -> Crowding:
        request = make_request(pb.GetCrowdingRequest, self.wait, options, city=self.city)
        answer = self.service.GetCrowding(request)
        return Crowding(_taken(answer, "places", pb.PlaceVisits), answer)


def _taken(answer: Any, field: str, message: Any) -> pl.DataFrame:
    """Moves an answer's rows out of it, into a frame."""
    rows = frame_of(message, getattr(answer, field))
    answer.ClearField(field)
    return rows


def _written(period: Span) -> str:
    if isinstance(period, str | int):
        return str(period)
    if not isinstance(period, tuple | list) or len(period) != 2:
        raise InvalidInput(f'{str(period)[:40]} is no period. Give "2008..2012", a year, or its two ends.')
    return "..".join("" if end is None else str(end).partition(" ")[0] for end in period)
