"""SpotService. It reads the store alone, so any replica answers for any city."""

import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

import polars as pl
from google.protobuf.message import Message

from byway.core.privacy.gate import Gate
from byway.core.privacy.watching import SteadyList
from byway.core.spots.queries.stored import StoredSpots
from byway.engine.frontier import from_token, latest, to_token
from byway.engine.reading.interface import CityView, Reading
from byway.engine.store.manifests import Superseded
from byway.errors import NotReady
from byway.rpc.call import Call
from byway.spot import messages, visit_answers
from byway.spot.answers import SpotAnswers
from byway.spot.decisions import decide
from byway.spot.requests import read_query, read_scoring
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2
from byway.v1.common_pb2 import Wait
from byway.v1.ingest_pb2_grpc import IngestServiceStub

_EVENTS_A_MESSAGE = 1000
# A watcher rests for a multiple of its last look, so that costly watches leave time for other calls.
_WATCH_REST, _LONGEST_REST_S = 4, 10.0


class Api:
    def __init__(self, reader: Reading) -> None:
        self._node, self._reader = reader.node, reader
        self._gate = Gate(reader.node.secret, reader.node.settings.floors)

    def list_spots(self, request: pb.ListSpotsRequest, call: Call) -> pb.ListSpotsResponse:
        return self._answer(SpotAnswers.list_spots, request, call, [read_query(request).scoring.method])

    def get_spot(self, request: pb.GetSpotRequest, call: Call) -> pb.GetSpotResponse:
        return self._answer(SpotAnswers.get_spot, request, call, [read_scoring(request).method])

    def list_alternatives(
        self, request: pb.ListAlternativesRequest, call: Call
    ) -> pb.ListAlternativesResponse:
        return self._answer(SpotAnswers.list_alternatives, request, call)

    def list_cells(self, request: pb.ListCellsRequest, call: Call) -> pb.ListCellsResponse:
        return self._answer(SpotAnswers.list_cells, request, call)

    def list_ground(self, request: pb.ListGroundRequest, call: Call) -> pb.ListGroundResponse:
        return self._answer(SpotAnswers.list_ground, request, call)

    def list_topics(self, request: pb.ListTopicsRequest, call: Call) -> pb.ListTopicsResponse:
        return self._answer(SpotAnswers.list_topics, request, call)

    def list_districts(
        self, request: visits_pb2.ListDistrictsRequest, call: Call
    ) -> visits_pb2.ListDistrictsResponse:
        return self._answer(visit_answers.list_districts, request, call)

    def compare_periods(
        self, request: visits_pb2.ComparePeriodsRequest, call: Call
    ) -> visits_pb2.ComparePeriodsResponse:
        return self._answer(visit_answers.compare_periods, request, call)

    def list_flows(self, request: visits_pb2.ListFlowsRequest, call: Call) -> visits_pb2.ListFlowsResponse:
        return self._answer(visit_answers.list_flows, request, call)

    def get_crowding(
        self, request: visits_pb2.GetCrowdingRequest, call: Call
    ) -> visits_pb2.GetCrowdingResponse:
        return self._answer(visit_answers.get_crowding, request, call)

    def watch_spots(self, request: pb.WatchSpotsRequest, call: Call) -> Iterator[pb.WatchSpotsResponse]:
        """A message is made when the last has been taken, so a slow watcher skips versions."""
        query = read_query(request.query)
        view = self._reader.city(call, request.query.city, request.query.wait, [query.scoring.method])
        watched = SteadyList(self._node.settings.floors)

        def listed(view: CityView) -> pl.DataFrame:
            try:
                return self._answers(view, request.query, call).listed(query, request.query.lang, watched)
            except NotReady:
                # A young city is worth watching: its spots appear once it can be ranked.
                return pl.DataFrame()

        held = listed(view)
        yield from _in_messages(messages.events(held, pb.SPOT_CHANGE_SNAPSHOT), view, first=True)
        for newer in view.follow(call):
            began = time.monotonic()
            try:
                events, held = messages.events_between(held, listed(newer))
            except Superseded:
                continue
            rest_s = min(_WATCH_REST * (time.monotonic() - began), _LONGEST_REST_S)
            yield from _in_messages(events, newer, first=False)
            self._node.stopping.wait(rest_s)

    def curate(self, request: pb.CurateRequest, call: Call) -> pb.CurateResponse:
        view = self._reader.city(call, request.city, Wait(token="latest"))
        stored = StoredSpots(view, self._node.settings.floors, with_hidden=True)
        found, marks = decide(request, stored)
        spot = None if found is None else self._answers(view, request, call).spots(found)[0]
        ingest = self._node.peers["ingest"].stub(IngestServiceStub, call.deadline - time.monotonic())
        receipts = [ingest.SendMark(mark) for mark in marks]
        return pb.CurateResponse(
            spot=spot, token=to_token(latest([from_token(each.token) for each in receipts]))
        )

    def _answer[Response: Message](
        self,
        question: Callable[[SpotAnswers, Any], Response],
        request: Any,
        call: Call,
        methods: Collection[str] = (),
    ) -> Response:
        view = self._reader.city(call, request.city, request.wait, methods)
        response: Any = question(self._answers(view, request, call), request)
        response.freshness.CopyFrom(view.freshness)
        return response

    def _answers(self, view: CityView, request: Any, call: Call) -> SpotAnswers:
        exact = call.admin and not getattr(request, "as_reader", False)
        return SpotAnswers(
            view, self._node.settings.floors, self._node.settings.vocabulary, None if exact else self._gate
        )


def _in_messages(events: list[pb.SpotEvent], view: CityView, first: bool) -> Iterator[pb.WatchSpotsResponse]:
    for start in range(0, max(len(events), first), _EVENTS_A_MESSAGE):
        part = events[start : start + _EVENTS_A_MESSAGE]
        yield pb.WatchSpotsResponse(events=part, first=first and not start, freshness=view.freshness)
