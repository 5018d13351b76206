"""Reads and checks the fields of a request for spots."""

import math
import re
from datetime import date

from byway.core.authority.methods import read_method
from byway.core.spots.clustering.levels import ALL_LEVELS, LEAF_LEVEL, PLACES, parse_id
from byway.core.spots.queries.query import (
    MOST_ALSO,
    MOST_ROWS,
    PAGE_ROWS,
    SCORES,
    SORTS,
    Area,
    Query,
    Scoring,
    Selection,
)
from byway.core.spots.text.words import words_of
from byway.core.visits.periods import Period
from byway.errors import InvalidInput
from byway.v1 import spot_pb2

Filtered = spot_pb2.ListSpotsRequest | spot_pb2.GetSpotRequest
_NEAR_M = 2000.0
_MAX_TOPIC_CHARS, _MAX_TOPIC_WORDS = 200, 12
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,3}")
_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{1,2})(?:-([0-9]{1,2}))?)?")


def read_query(request: spot_pb2.ListSpotsRequest) -> Query:
    level = request.level if request.HasField("level") else PLACES
    if level not in ALL_LEVELS:
        raise InvalidInput(
            f"There is no level {level}. Give 0 (districts) to {LEAF_LEVEL} (viewpoints), or none for places."
        )
    box = read_box(request.bbox) if request.HasField("bbox") else None
    circle = None
    if request.HasField("near"):
        circle = (*read_point(request.near), read_distance(request.distance_m, _NEAR_M))
    elif request.distance_m:
        raise InvalidInput("A distance needs a point to measure from. Give `near` too.")
    scoring = read_scoring(request, level)
    sort, like = read_choice("sort", request.sort, SORTS), request.like.strip()
    if sort == "distance" and not (circle or like):
        raise InvalidInput("Sorting by distance needs a point to measure from. Give `near` or `like` too.")
    return Query(scoring, Area(box, circle), sort, request.include_hidden, request.kind.strip(), like)


def read_scoring(request: Filtered, level: int = PLACES) -> Scoring:
    score, method = read_choice("score", request.score, SCORES), read_method(request.method)
    return Scoring(level, score, method, _selection(request))


def read_also(text: str) -> list[int]:
    """The keys of ids that are separated by commas."""
    ids = text.split(",", MOST_ALSO) if text.strip() else []
    if len(ids) > MOST_ALSO:
        raise InvalidInput(f"`also` takes at most {MOST_ALSO} ids. Ask for the rest in another call.")
    keys = []
    for each in ids:
        if (key := parse_id(each)) is None:
            raise InvalidInput(f"{each[:40]!r} is no spot's id. Give `also` ids, separated by commas.")
        keys.append(key)
    return keys


def read_periods(before: str, after: str) -> tuple[Period, Period]:
    first, second = _period(before), _period(after)
    if not first.precedes(second):
        raise InvalidInput(
            f"The first period ({first}) must end before the second ({second}) begins, as 2008..2012 and "
            "2013..2017 do."
        )
    return first, second


def read_language(code: str) -> str:
    """A language's code as OpenStreetMap writes it: en, zh-Hant, pt-BR."""
    if not code:
        return ""
    if not _LANGUAGE.fullmatch(code):
        raise InvalidInput(f"{code[:40]!r} is no language's code. Give one such as en, de or zh-Hant.")
    language, *rest = re.split("[-_]", code.lower())
    # BCP 47 writes a region in capitals, and a script with one.
    return "-".join([language, *({2: part.upper(), 4: part.title()}.get(len(part), part) for part in rest)])


def read_point(point: spot_pb2.Point) -> tuple[float, float]:
    if not (abs(point.lat) <= 90 and abs(point.lon) <= 180):
        raise InvalidInput(f"{point.lat},{point.lon} is not on Earth. Give the latitude, then the longitude.")
    return point.lat, point.lon


def read_box(box: spot_pb2.Bounds) -> tuple[float, float, float, float]:
    edges = box.west, box.south, box.east, box.north
    if not all(map(math.isfinite, edges)) or box.south > box.north:
        raise InvalidInput(f"{edges} is no box. Give west, south, east and north, in degrees.")
    return edges


def read_distance(metres: float, default: float) -> float:
    if not 0 <= metres < math.inf:
        raise InvalidInput(f"The distance is {metres}. Give a positive number of metres.")
    return metres or default


def read_limit(limit: int, default: int) -> int:
    if not 0 <= limit <= MOST_ROWS:
        raise InvalidInput(f"Give a limit of 1 to {MOST_ROWS:,}.")
    return limit or default


def read_page(limit: int, default: int, offset: int) -> int:
    if not 0 <= limit <= PAGE_ROWS or offset < 0:
        raise InvalidInput(f"Give a limit of 1 to {PAGE_ROWS:,}, and an offset of 0 or more for later pages.")
    return limit or default


def read_choice(field: str, given: str, choices: tuple[str, ...]) -> str:
    if given and given not in choices:
        raise InvalidInput(f"There is no {field} {given[:40]!r}. Choose from {', '.join(choices)}.")
    return given or choices[0]


def _selection(request: Filtered) -> Selection | None:
    topic = request.topic.strip()
    if len(topic) > _MAX_TOPIC_CHARS or len(words_of(topic)) > _MAX_TOPIC_WORDS:
        raise InvalidInput(
            f"Shorten the topic to {_MAX_TOPIC_WORDS} words and {_MAX_TOPIC_CHARS} characters."
        )
    if not 0 <= request.month <= 12:
        raise InvalidInput(f"There is no month {request.month}. Give 1 to 12.")
    selection = Selection(
        topic, request.exact and bool(topic), request.month, *_between(request.since, request.until)
    )
    return None if selection == Selection() else selection


def _period(text: str) -> Period:
    since, dots, until = text.strip().partition("..")
    if not (since or until) or not all(_DATE.fullmatch(end.strip()) for end in (since, until) if end):
        raise InvalidInput(f"{text[:40]!r} is no period. Write 2008..2012, 2012, 2013.. or 2012-04..2013-03.")
    return _between(since, until if dots else since)


def _between(since: str, until: str) -> Period:
    period = Period(_month(since, 1), _month(until, 12))
    if period.since is not None and period.until is not None and period.since > period.until:
        raise InvalidInput(f"The period starts ({since}) after it ends ({until}). Swap them.")
    return period


def _month(text: str, default_month: int) -> int | None:
    if not text:
        return None
    try:
        if parts := _DATE.fullmatch(text.strip()):
            day = date(int(parts[1]), int(parts[2] or default_month), int(parts[3] or 1))
            return (day.year - 1970) * 12 + day.month - 1
    except ValueError:
        pass
    raise InvalidInput(f"{text[:40]!r} is no date. Write YYYY, YYYY-MM or YYYY-MM-DD.")
