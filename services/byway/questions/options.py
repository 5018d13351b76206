"""The keywords of the questions about spots. Each is the field of that name in the question's request."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypedDict

from google.protobuf.message import Message

from byway.errors import InvalidInput
from byway.questions.months import read_month
from byway.questions.waiting import Waiting, wait_for


class SpotFilters(TypedDict, total=False):
    """The fields of `ListSpotsRequest`. None leaves one at its default.

    `kind` is such as "church", `like` a spot's name or id, and `lang` a code such as "en". With no `level`
    the spots are real places. `bbox` is west, south, east and north, and `near` a latitude and a longitude.
    `month` is 1 to 12, or a name such as "May". `since` and `until` are a year, a month or a date.
    """

    exact: bool
    score: str | None
    method: str | None
    sort: str | None
    kind: str | None
    like: str | None
    lang: str | None
    level: int | None
    bbox: Sequence[float] | None
    near: Sequence[float] | None
    distance_m: float | None
    month: int | str | None
    since: str | int | date | None
    until: str | int | date | None
    include_hidden: bool
    as_reader: bool


class AnswerOptions(TypedDict, total=False):
    """`lang` is a code such as "en". `as_reader` protects the figures, as for an answer to be published."""

    lang: str | None
    as_reader: bool


class SpotOptions(AnswerOptions, total=False):
    """The fields of `GetSpotRequest`, which mean what those of `SpotFilters` do."""

    topic: str | None
    exact: bool
    score: str | None
    method: str | None
    month: int | str | None
    since: str | int | date | None
    until: str | int | date | None


class AlternativeOptions(AnswerOptions, total=False):
    """The fields of `ListAlternativesRequest`. `distance_m` is how far to look."""

    distance_m: float | None


class DistrictOptions(AnswerOptions, total=False):
    """The fields of `ListDistrictsRequest`. `outlines` adds each one's GeoJSON as the column `outline`."""

    outlines: bool


class FlowOptions(AnswerOptions, total=False):
    """The fields of `ListFlowsRequest`. `who` is "visitors" or "locals", to sort by those."""

    who: str | None


class CellOptions(TypedDict, total=False):
    """The fields of `ListCellsRequest`. `size_m` is the least width of a cell."""

    bbox: Sequence[float] | None
    size_m: float | None
    as_reader: bool


def make_request[Request: Message](
    kind: type[Request], wait: Waiting, options: Mapping[str, object], **fields: object
) -> Request:
    """A request with these `fields`, and the caller's `options` for its others."""
    known = {field.name: field for field in kind.DESCRIPTOR.fields if field.name not in (*fields, "wait")}
    given = {**options, **fields, "wait": wait_for(wait)}
    for name, value in options.items():
        if name not in known:
            raise InvalidInput(f"The option {name!r} is unknown. Choose from {', '.join(known)}.")
        if name == "month":
            given[name] = read_month(None if value is None else str(value))
        elif name in ("since", "until") and isinstance(value, int | date):
            given[name] = str(value).partition(" ")[0]
        elif value is not None and (shape := known[name].message_type):
            given[name] = _parts(name, list(shape.fields_by_name), value)
    try:
        return kind(**given)
    except (TypeError, ValueError) as error:
        asked = ", ".join(f"{name}={value!r}" for name, value in {**fields, **options}.items())
        raise InvalidInput(f"One of {asked[:300]} has a wrong value: {error}") from None


def _parts(option: str, names: list[str], numbers: Any) -> dict[str, float]:
    try:
        return dict(zip(names, numbers, strict=True))
    except TypeError, ValueError:
        raise InvalidInput(f"Give {len(names)} numbers for {option}: {','.join(names)}.") from None
