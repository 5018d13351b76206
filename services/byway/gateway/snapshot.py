"""The answers that a self-contained map carries with it. They are a reader's, like the served map's."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from byway.core.spots.clustering.levels import LEVELS, PLACES
from byway.errors import InvalidInput
from byway.gateway.questions import Json, Questions, as_json

_MAIN_TOPICS = 8
# The page shows places and, from far off, the coarsest areas.
_LEVELS = (PLACES, LEVELS[0])
# Of each, a file keeps the best spots of the city and of the topic asked for, the busiest, and the first few
# of every other list.
_BEST, _BUSIEST, _FIRST_FEW = 1000, 100, 10
# The verdicts of the places that get alternatives. `static/server.js` has the same.
_CROWDED = ("famous sight", "tourist stop", "mixed crowd")
_ALTERNATIVES = 5
_CELL_SIZES_M = (100, 200, 400, 800, 1600)
_PAGE = 5000

Ask = Callable[..., Any]


def take_snapshot(questions: Questions, city: str, topic: str) -> Json:
    """As `static/saved.js` reads it. A list holds only what differs from the spots' own figures."""

    def ask(method: str, **fields: object) -> Any:
        return questions.ask(method, {"city": city, **fields})

    asked = ask("ListSpots", topic=topic, limit=1)
    if topic and asked.suggestions:
        raise InvalidInput(f"No spot has enough people for {topic!r}. Try: {', '.join(asked.suggestions)}.")
    main_topics = [term.text for term in ask("ListTopics", limit=_MAIN_TOPICS).topics]
    topics = list(dict.fromkeys(filter(None, [topic, *main_topics])))
    lists = dict(_lists(ask, topics))

    kept = set[str]()
    for (_, month, text), answer in lists.items():
        length = _BEST if not month and text in ("", topic) else _FIRST_FEW
        kept.update(spot.spot_id for spot in answer.spots[:length])
    for level in _LEVELS:
        busiest = ask("ListSpots", level=level, sort="popularity", limit=_BUSIEST)
        kept.update(spot.spot_id for spot in busiest.spots)
    details = {spot_id: _detail(ask, spot_id, kept) for spot_id in sorted(kept)}
    spots = {spot_id: detail.pop("spot") for spot_id, detail in details.items()}

    def brief(spot: Json) -> Json:
        own = spots[spot["spot_id"]]
        return {name: value for name, value in spot.items() if name == "spot_id" or value != own.get(name)}

    return {
        "city": next(each for each in as_json(questions.cities())["cities"] if each["id"] == city),
        "topic": topic,
        "topics": topics,
        "updated_at": asked.freshness.updated_at,
        "level_distances_m": list(asked.level_distances_m),
        "spots": spots,
        "details": details,
        "lists": {
            "/".join(map(str, key)): {
                "spots": [brief(as_json(spot)) for spot in answer.spots if spot.spot_id in kept],
                "evidence": as_json(answer.evidence),
                "matched_terms": list(map(as_json, answer.matched_terms)),
            }
            for key, answer in lists.items()
        },
        "cells": {size: as_json(ask("ListCells", size_m=size))["cells"] for size in _CELL_SIZES_M},
    }


def _lists(ask: Ask, topics: list[str]) -> Iterator[tuple[tuple[int, int, str], Any]]:
    """Each whole list that has a spot, by (level, month, topic)."""
    for topic, month, level in product(("", *topics), range(13), _LEVELS):
        fields = {"topic": topic, "month": month, "level": level, "limit": _PAGE}
        answer = ask("ListSpots", **fields)
        for offset in range(_PAGE, answer.total, _PAGE):
            answer.spots.extend(ask("ListSpots", offset=offset, **fields).spots)
        if answer.total:
            yield (level, month, topic), answer


def _detail(ask: Ask, spot_id: str, kept: set[str]) -> Json:
    """A spot's panel. It refers only to spots that are `kept`."""
    detail = as_json(ask("GetSpot", spot=spot_id))
    del detail["freshness"], detail["outline"]  # the page draws no outlines, and they are long
    detail["parent"] = detail["spot"]["parent_id"]
    detail["children"] = [child["spot_id"] for child in detail["children"] if child["spot_id"] in kept]
    if detail["spot"]["level"] == PLACES and detail["spot"]["quadrant"] in _CROWDED:
        found = as_json(ask("ListAlternatives", spot=spot_id, limit=_ALTERNATIVES))
        detail["quieter_months"] = found["quieter_months"]
        detail["alternatives"] = [each for each in found["alternatives"] if each["spot"]["spot_id"] in kept]
    return detail
