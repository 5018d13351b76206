"""The questions behind the map. Each request is built here, and asks for a reader's view whoever calls."""

from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message

from byway.errors import InvalidInput
from byway.questions.months import read_month
from byway.questions.spots import SpotService
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2
from byway.v1.ingest_pb2 import ListCitiesResponse

Fields = Mapping[str, Any]
# Fields of a request that no query may set.
_CLOSED = ("as_reader", "include_hidden", "wait")
_FLAGS = {"true": True, "false": False}


class Questions:
    """Each takes the fields of its request. A field's value may be text, as in a query string."""

    def __init__(self, spots: SpotService, cities: Callable[[], ListCitiesResponse]) -> None:
        self._spots, self.cities = spots, cities

    def list_spots(self, fields: Fields) -> pb.ListSpotsResponse:
        return self._spots.ListSpots(read_request(pb.ListSpotsRequest(), fields))

    def get_spot(self, fields: Fields) -> pb.GetSpotResponse:
        return self._spots.GetSpot(read_request(pb.GetSpotRequest(), fields))

    def list_alternatives(self, fields: Fields) -> pb.ListAlternativesResponse:
        return self._spots.ListAlternatives(read_request(pb.ListAlternativesRequest(), fields))

    def list_cells(self, fields: Fields) -> pb.ListCellsResponse:
        return self._spots.ListCells(read_request(pb.ListCellsRequest(), fields))

    def list_ground(self, fields: Fields) -> pb.ListGroundResponse:
        return self._spots.ListGround(read_request(pb.ListGroundRequest(), fields))

    def list_topics(self, fields: Fields) -> pb.ListTopicsResponse:
        return self._spots.ListTopics(read_request(pb.ListTopicsRequest(), fields))

    def list_districts(self, fields: Fields) -> visits_pb2.ListDistrictsResponse:
        return self._spots.ListDistricts(read_request(visits_pb2.ListDistrictsRequest(), fields))

    def compare_periods(self, fields: Fields) -> visits_pb2.ComparePeriodsResponse:
        return self._spots.ComparePeriods(read_request(visits_pb2.ComparePeriodsRequest(), fields))

    def list_flows(self, fields: Fields) -> visits_pb2.ListFlowsResponse:
        return self._spots.ListFlows(read_request(visits_pb2.ListFlowsRequest(), fields))

    def get_crowding(self, fields: Fields) -> visits_pb2.GetCrowdingResponse:
        return self._spots.GetCrowding(read_request(visits_pb2.GetCrowdingRequest(), fields))


def read_request[Request: Message](request: Request, fields: Fields) -> Request:
    """Fills in an empty request."""
    known = {field.name: field for field in request.DESCRIPTOR.fields if field.name not in _CLOSED}
    for name, value in fields.items():
        if name not in known:
            choices = ", ".join(each for each in known if each not in ("city", "spot"))
            raise InvalidInput(f"There is no parameter {name[:40]!r} here. Use {choices or 'none'}.")
        field = known[name]
        value = str(read_month(value)) if name == "month" else value
        parts = list(field.message_type.fields_by_name) if field.message_type else []
        flag = field.type == field.TYPE_BOOL
        try:
            shaped = dict(zip(parts, value.split(","), strict=True)) if parts else value
            ParseDict({name: _FLAGS.get(value, value) if flag else shaped}, request)
        except ParseError, ValueError:
            number = "a whole number" if field.type == field.TYPE_INT32 else "a number"
            wanted = ",".join(parts) or ("true or false" if flag else number)
            raise InvalidInput(f"Cannot read {name}={value[:60]!r}. Give {wanted}.") from None
    if hasattr(request, "as_reader"):
        request.as_reader = True
    return request
