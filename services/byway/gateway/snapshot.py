"""The answers that a self-contained map carries with it. They are a reader's, like the served map's."""

from byway.errors import InvalidInput
from byway.gateway.questions import Json, Questions, as_json

_MAIN_TOPICS = 8
# A level's best spots for the topic asked for, its best of all, and its busiest.
_KEPT = (("gem", True, 200), ("gem", False, 200), ("popularity", False, 100))
_ALTERNATIVES = 5
_CELL_SIZES_M = (100, 200, 400, 800, 1600)
_WHOLE_LIST = 5000


def take_snapshot(questions: Questions, city: str, topic: str) -> Json:
    """In the form that `static/saved.js` reads. A list holds only what differs from the spots' own figures."""

    def ask(method: str, **fields: object) -> Json:
        return as_json(questions.ask(method, {"city": city, **fields}))

    asked = ask("ListSpots", topic=topic, level=0, limit=1)
    if topic and not asked["total"]:
        raise InvalidInput(
            f"No spot has enough people for {topic!r}. Try: {', '.join(asked['suggestions'])}."
        )
    levels = range(len(asked["level_distances_m"]))
    kept = {
        spot["spot_id"]
        for level in levels
        for sort, on_topic, limit in _KEPT
        for spot in ask("ListSpots", topic=topic * on_topic, level=level, sort=sort, limit=limit)["spots"]
    }
    details = {spot_id: ask("GetSpot", spot=spot_id) for spot_id in sorted(kept)}
    spots = {spot_id: detail.pop("spot") for spot_id, detail in details.items()}

    def brief(spot: Json) -> Json:
        own = spots[spot["spot_id"]]
        return {name: value for name, value in spot.items() if name == "spot_id" or value != own.get(name)}

    for spot_id, detail in details.items():
        del detail["freshness"]
        detail["parent"] = spots[spot_id]["parent_id"] if spots[spot_id]["parent_id"] in kept else None
        detail["children"] = [child["spot_id"] for child in detail["children"] if child["spot_id"] in kept]
        if spots[spot_id]["obscurity"] <= 0:
            found = ask("ListAlternatives", spot=spot_id, limit=_ALTERNATIVES)
            detail["quieter_months"] = found["quieter_months"]
            detail["alternatives"] = [
                each | {"spot": brief(each["spot"])}
                for each in found["alternatives"]
                if each["spot"]["spot_id"] in kept
            ]

    main_topics = [term["text"] for term in ask("ListTopics", limit=_MAIN_TOPICS)["topics"]]
    topics = list(dict.fromkeys(filter(None, [topic, *main_topics])))
    lists = {}
    for text in ("", *topics):
        for month in range(13):
            for level in levels:
                fields = {"city": city, "topic": text, "month": month, "level": level, "limit": _WHOLE_LIST}
                answer = questions.ask("ListSpots", fields)
                # What no district has, no finer spot has.
                if not answer.total:
                    break
                lists[f"{level}/{month}/{text}"] = {
                    "spots": [brief(as_json(spot)) for spot in answer.spots if spot.spot_id in kept],
                    "evidence": as_json(answer.evidence),
                    "matched_terms": list(map(as_json, answer.matched_terms)),
                }
    return {
        "city": next(each for each in as_json(questions.cities())["cities"] if each["id"] == city),
        "topic": topic,
        "topics": topics,
        "updated_at": asked["freshness"]["updated_at"],
        "level_distances_m": asked["level_distances_m"],
        "spots": spots,
        "details": details,
        "lists": lists,
        "cells": {size: ask("ListCells", size_m=size)["cells"] for size in _CELL_SIZES_M},
    }
