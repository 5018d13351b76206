"""SpotService. It reads the store alone, so any replica answers for any city."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from hashlib import blake2b
from importlib.metadata import version
from typing import Any

import polars as pl
from google.protobuf.message import Message

from byway.core.authority.methods import SLOW_METHODS, read_method
from byway.core.privacy.gate import Gate
from byway.core.spots.queries.query import Scoring
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.engine.frontier import from_token, latest, to_token
from byway.engine.reading.interface import CityView, Reading
from byway.errors import NotReady
from byway.rpc.call import Call
from byway.spot import visit_answers
from byway.spot.answers import SpotAnswers
from byway.spot.decisions import decide
from byway.spot.feeds import Feeds, News
from byway.spot.kept import KeptAnswers, Question
from byway.spot.renewals import Renewals
from byway.spot.requests import read_query, read_scoring
from byway.spot.turns import Turns
from byway.spot.watched import Edition
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2
from byway.v1.common_pb2 import Freshness, Wait
from byway.v1.ingest_pb2_grpc import IngestServiceStub

_EVENTS_A_MESSAGE = 1000
_LASTING_WAIT_S = 600


class Api:
    def __init__(self, reader: Reading) -> None:
        self._node, self._reader = reader.node, reader
        self._gate = Gate(reader.node.secret, reader.node.settings.floors)
        self._feeds, self._turns = Feeds(reader.node, self._freshness), Turns()
        self._renewals = Renewals(reader.node.stopping)

    def list_spots(self, request: pb.ListSpotsRequest, call: Call) -> pb.ListSpotsResponse:
        return self._answer(SpotAnswers.list_spots, request, call, read_query(request).scoring)

    def get_spot(self, request: pb.GetSpotRequest, call: Call) -> pb.GetSpotResponse:
        return self._answer(SpotAnswers.get_spot, request, call, read_scoring(request))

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

    def get_freshness(self, request: pb.GetFreshnessRequest, call: Call) -> pb.GetFreshnessResponse:
        view = self._reader.city(call, request.city, request.wait, [read_method(request.method)])
        return pb.GetFreshnessResponse(freshness=self._freshness(view))

    def watch_spots(self, request: pb.WatchSpotsRequest, call: Call) -> Iterator[pb.WatchSpotsResponse]:
        asked, query = request.query, read_query(request.query)
        view = self._reader.city(call, asked.city, asked.wait, [query.scoring.method])
        city, gate = view.city.id, self._gate_for(asked, call)
        newest = partial(self._newest, call, city)

        def edition(view: CityView, earlier: Edition | None) -> tuple[CityView, Edition]:
            with self._turn(SpotAnswers.list_spots, query.scoring, view, newest) as used:
                try:
                    listed = self._answers(used, gate).listed(query, asked.lang)
                except NotReady:
                    # A young city is worth watching: its spots appear once it can be ranked.
                    listed = pl.DataFrame()
            return used, Edition(listed, gate.floors if gate else None, earlier)

        return _in_messages(self._feeds.watch((city, query, asked.lang, gate), edition, view, call))

    def curate(self, request: pb.CurateRequest, call: Call) -> pb.CurateResponse:
        view = self._reader.city(call, request.city, Wait(token="latest"))
        stored = StoredSpots(view, self._node.settings.floors, with_hidden=True)
        found, marks = decide(request, stored)
        spot = None if found is None else self._answers(view, None).spots(found)[0]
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
        scoring: Scoring | None = None,
    ) -> Response:
        view = self._reader.city(call, request.city, request.wait, [scoring.method] if scoring else [])
        city, gate, kept = view.city.id, self._gate_for(request, call), KeptAnswers.of(view)
        asked = Question.of(request, exact=not gate)

        def worked_out(turn: AbstractContextManager[CityView]) -> Response:
            with turn as used:
                if (response := kept.at(used, asked)) is None:
                    response = question(self._answers(used, gate), request)
                response.freshness.CopyFrom(self._freshness(used))
                kept.keep(used, asked, response)
                return response

        if (response := kept.at(view, asked)) is not None:
            response.freshness.CopyFrom(self._freshness(view))
            return response
        crowded = view.writes.busy and self._turns.taken(city)
        may_trail = crowded and request.wait == Wait() and _is_filtered(question, scoring)
        if may_trail and (response := kept.last(view, asked)) is not None:
            turn = self._turns.of(city).turn_since(view.stamp, partial(self._newest, call, city))
            self._renewals.ask(city, asked, partial(worked_out, turn))
            response.freshness.stale |= self._node.monitor.is_stale(from_token(response.freshness.token))
            return response
        return worked_out(self._turn(question, scoring, view, partial(self._reader.city, call, city, Wait())))

    def _newest(self, call: Call, city: str) -> CityView:
        """For work that outlasts the call that began it."""
        lasting = replace(
            call, deadline=time.monotonic() + _LASTING_WAIT_S, active=lambda: True, missed=set()
        )
        return self._reader.city(lasting, city, Wait())

    def _turn(
        self, question: object, scoring: Scoring | None, view: CityView, newest: Callable[[], CityView]
    ) -> AbstractContextManager[CityView]:
        """For a filtered list, or a spot in full. A slow method has a view of its own."""
        in_full = question in (SpotAnswers.get_spot, SpotAnswers.list_alternatives)
        wanted = _is_filtered(question, scoring) or (in_full and not _is_slow(scoring))
        return self._turns.of(view.city.id).turn(view, newest) if wanted else nullcontext(view)

    def _gate_for(self, request: Any, call: Call) -> Gate | None:
        return None if call.admin and not getattr(request, "as_reader", False) else self._gate

    def _answers(self, view: CityView, gate: Gate | None) -> SpotAnswers:
        return SpotAnswers(view, self._node.settings.floors, self._node.settings.vocabulary, gate)

    def _freshness(self, view: CityView) -> Freshness:
        freshness, state = Freshness(), f"{view.city.id}/{view.stamp}".encode()
        freshness.CopyFrom(view.freshness)
        freshness.version = blake2b(state, digest_size=12, key=self._set_up).hexdigest()
        return freshness

    @cached_property
    def _set_up(self) -> bytes:
        """All that answers depend on beside the tables. Replicas that are set up alike have the same."""
        settings = self._node.settings
        parts = version("byway"), settings.floors, load_vocabulary(settings.vocabulary).sections
        return blake2b(repr(parts).encode(), key=self._node.secret).digest()


def _is_slow(scoring: Scoring | None) -> bool:
    return scoring is not None and scoring.method in SLOW_METHODS


def _is_filtered(question: object, scoring: Scoring | None) -> bool:
    """Whether it is a list that is ranked from the photos, by a method that is not slow."""
    rescored = scoring is not None and not scoring.stored
    return question is SpotAnswers.list_spots and rescored and not _is_slow(scoring)


def _in_messages(news: Iterator[News]) -> Iterator[pb.WatchSpotsResponse]:
    first = True
    for events, freshness in news:
        for start in range(0, max(len(events), first), _EVENTS_A_MESSAGE):
            part = events[start : start + _EVENTS_A_MESSAGE]
            yield pb.WatchSpotsResponse(events=part, first=first, freshness=freshness)
            first = False
