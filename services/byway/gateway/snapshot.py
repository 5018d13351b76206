"""Records the answers that a self-contained map carries. They are a reader's, like the served map's."""

from collections.abc import Iterable, Iterator
from itertools import batched, product

from google.protobuf.message import Message

from byway.core.spots.queries.cells import SIZES_M
from byway.core.spots.queries.query import MOST_ALSO, MOST_ROWS, SORTS
from byway.errors import InvalidInput
from byway.formats.messages import Json, as_json
from byway.gateway.page import CROWDED
from byway.gateway.questions import Questions
from byway.questions.spots import paged
from byway.v1.spot_pb2 import GetSpotResponse, ListSpotsResponse, Spot

MOST_PLACES = 10_000
_MAIN_TOPICS = 8
_SORTS = tuple(sort for sort in SORTS if sort != "distance")
# The places with a full panel: the best of the city and of the topic asked for, the busiest, and the first
# few of every other list.
_BEST, _BUSIEST, _FIRST_FEW = 500, 100, 10
_ROWS_IN_PANEL = 5


def take_snapshot(questions: Questions, city: str, topic: str, lang: str = "") -> Json:
    """As `static/sources/saved.js` reads it."""
    return _Recorder(questions, city, lang).snapshot(topic)


class _Recorder:
    def __init__(self, questions: Questions, city: str, lang: str) -> None:
        self._questions, self._city, self._named = questions, {"city": city}, {"city": city, "lang": lang}
        self._spots: dict[str, Json] = {}  # each as the first list that has it gives it
        self._crowded = set[str]()

    def snapshot(self, topic: str) -> Json:
        questions = self._questions
        asked = questions.list_spots(self._named | {"topic": topic, "limit": 1})
        if topic and asked.suggestions:
            raise InvalidInput(
                f"No spot has enough people for {topic!r}. Try: {', '.join(asked.suggestions)}."
            )
        offered = questions.list_topics(self._city | {"limit": _MAIN_TOPICS})
        topics = dict.fromkeys(["", topic, *(term.text for term in offered.topics)])
        lists = {text: [self._list(text, month) for month in range(13)] for text in topics}

        in_full = set(_first(lists[""][0], "popularity", _BUSIEST))
        for text, month in product(topics, range(13)):
            length = _BEST if not month and text in ("", topic) else _FIRST_FEW
            in_full.update(_first(lists[text][month], "gem", length))
        return {
            "city": next(
                each for each in as_json(questions.cities())["cities"] if each["id"] == self._city["city"]
            ),
            "topic": topic,
            "updated_at": asked.freshness.updated_at,
            "most_places": MOST_PLACES,
            "spots": self._spots,
            "lists": lists,
            "kinds": {
                kind: sorted({spot.kind for spot in self._whole(kind=kind).spots}) for kind in offered.kinds
            },
            "panels": self._panels(sorted(in_full)),
            "cells": {
                size: as_json(questions.list_cells(self._city | {"size_m": size}))["cells"]
                for size in SIZES_M
            },
            "ground": as_json(questions.list_ground(self._city)),
        }

    def _whole(self, **fields: object) -> ListSpotsResponse:
        def page(offset: int, limit: int) -> ListSpotsResponse:
            return self._questions.list_spots(self._named | fields | {"offset": offset, "limit": limit})

        return paged(page, MOST_PLACES)

    def _list(self, topic: str, month: int) -> Json:
        """Its `rows`, their `orders` by each sort, and what else the answer says `about` them."""
        answer = self._whole(topic=topic, month=month)
        others = (
            self._whole(topic=topic, month=month, sort=sort) if answer.total > 1 else answer
            for sort in _SORTS[1:]
        )
        sorts = {sort: each.spots for sort, each in zip(_SORTS, [answer, *others], strict=True)}
        spots = {spot.spot_id: spot for listed in sorts.values() for spot in listed}
        row_of = {spot_id: row for row, spot_id in enumerate(spots)}
        recorded = {
            "rows": [self._row(spot) for spot in spots.values()],
            "orders": {sort: [row_of[spot.spot_id] for spot in listed] for sort, listed in sorts.items()},
        }
        answer.ClearField("spots")
        return recorded | {"about": as_json(answer)}

    def _row(self, spot: Spot) -> Json:
        """What differs from the spot's own figures."""
        row = as_json(spot)
        own = self._spots.setdefault(spot.spot_id, row)
        if spot.quadrant in CROWDED:
            self._crowded.add(spot.spot_id)
        return {name: value for name, value in row.items() if name == "spot_id" or value != own.get(name)}

    def _panels(self, spot_ids: Iterable[str]) -> Json:
        questions, panels = self._questions, dict[str, Json]()
        flows = questions.list_flows(self._city | {"limit": MOST_ROWS})
        ends = {end for flow in flows.flows for end in (flow.from_id, flow.to_id)}
        for in_full in self._in_full(spot_ids):
            spot_id = in_full.spot.spot_id
            asked = self._named | {"spot": spot_id}
            answers: dict[str, Message] = {"spot": in_full}
            if spot_id in self._crowded:
                answers["alternatives"] = questions.list_alternatives(asked | {"limit": _ROWS_IN_PANEL})
            if spot_id in ends or flows.total > MOST_ROWS:
                answers["flows"] = questions.list_flows(asked | {"limit": _ROWS_IN_PANEL})
            panels[spot_id] = {call: as_json(answer) for call, answer in answers.items()}
        return panels

    def _in_full(self, spot_ids: Iterable[str]) -> Iterator[GetSpotResponse]:
        for first, *others in batched(spot_ids, 1 + MOST_ALSO, strict=False):
            answer = self._questions.get_spot(self._named | {"spot": first, "also": ",".join(others)})
            also = list(answer.also)
            answer.ClearField("also")
            for each in (answer, *also):
                each.freshness.CopyFrom(answer.freshness)
                yield each


def _first(recorded: Json, sort: str, length: int) -> list[str]:
    return [recorded["rows"][row]["spot_id"] for row in recorded["orders"][sort][:length]]
