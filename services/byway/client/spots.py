"""Asking about spots, and curating them."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict, Unpack

import polars as pl

from byway.client.base import Connection, Waiting, wait_for
from byway.errors import InvalidInput, Unavailable
from byway.v1 import spot_pb2 as pb

_PAGE = 5000
_FIRST_PAUSE_S, _LAST_PAUSE_S = 0.1, 5.0
_TYPES = {
    pb.Spot.DESCRIPTOR.fields_by_name[name].type: dtype
    for name, dtype in {"name": pl.String, "lat": pl.Float64, "people": pl.Int64, "event": pl.Boolean}.items()
}


class SpotFilters(TypedDict, total=False):
    """The fields of `ListSpotsRequest`. None leaves one at its default."""

    exact: bool
    score: str | None
    method: str | None
    sort: str | None
    level: int | None
    bbox: Sequence[float] | None  # west, south, east, north
    near: Sequence[float] | None  # lat, lon
    distance_m: float | None
    month: int | None
    since: str | None
    until: str | None
    include_hidden: bool
    as_reader: bool


class SpotList(NamedTuple):
    spots: pl.DataFrame
    about: pb.ListSpotsResponse  # the total, evidence, matched terms and suggestions, with no spots


class Alternatives(NamedTuple):
    spot: pb.Spot
    spots: pl.DataFrame  # with `similarity` and `shared_terms`
    quieter_months: list[int]


class SpotCalls(Connection):
    def spots(
        self,
        city: str,
        topic: str | None = None,
        *,
        limit: int = 0,
        offset: int = 0,
        wait: Waiting = "settled",
        **filters: Unpack[SpotFilters],
    ) -> pl.DataFrame:
        """A city's spots, best first, with a column for each field of `Spot`. A `limit` of 0 is all."""
        return self.spot_list(city, topic, limit=limit, offset=offset, wait=wait, **filters).spots

    def spot_list(
        self,
        city: str,
        topic: str | None = None,
        *,
        limit: int = 0,
        offset: int = 0,
        wait: Waiting = "settled",
        **filters: Unpack[SpotFilters],
    ) -> SpotList:
        """`spots`, and what the list rests on."""
        request, spots = _query(city, topic, wait, filters, offset=offset), list[pb.Spot]()
        while True:
            request.limit = min(limit - len(spots), _PAGE) if limit else _PAGE
            page = self.call("SpotService/ListSpots", request)
            spots += page.spots
            request.offset += len(page.spots)
            if request.offset >= page.total or len(spots) == limit:
                break
            request.ClearField("wait")
        # A list that changes between two pages could repeat a spot.
        frame = frame_of(pb.Spot, spots).unique("spot_id", keep="first", maintain_order=True)
        page.ClearField("spots")
        return SpotList(frame, page)

    def spot(
        self, city: str, spot: str, *, as_reader: bool = False, wait: Waiting = "settled"
    ) -> pb.GetSpotResponse:
        """One spot in full, by id or name."""
        request = pb.GetSpotRequest(city=city, spot=spot, as_reader=as_reader, wait=wait_for(wait))
        return self.call("SpotService/GetSpot", request)

    def alternatives(
        self,
        city: str,
        spot: str,
        *,
        distance_m: float | None = None,
        limit: int = 10,
        as_reader: bool = False,
        wait: Waiting = "settled",
    ) -> Alternatives:
        """Quieter places like a crowded one, and its own quieter months."""
        request = pb.ListAlternativesRequest(
            city=city,
            spot=spot,
            distance_m=distance_m or 0,
            limit=min(limit, _PAGE) or _PAGE,
            as_reader=as_reader,
            wait=wait_for(wait),
        )
        answer = self.call("SpotService/ListAlternatives", request)
        spots = frame_of(pb.Spot, [each.spot for each in answer.alternatives])
        return Alternatives(
            answer.spot,
            spots.hstack(frame_of(pb.Alternative, answer.alternatives)),
            list(answer.quieter_months),
        )

    def cells(
        self,
        city: str,
        *,
        bbox: Sequence[float] | None = None,
        size_m: float | None = None,
        as_reader: bool = False,
        wait: Waiting = "settled",
    ) -> pl.DataFrame:
        """The locals-and-visitors layer: `lat`, `lon`, `people`, `obscurity` and `size_m`."""
        request = pb.ListCellsRequest(
            city=city,
            bbox=_shape(pb.Bounds, bbox),
            size_m=size_m or 0,
            as_reader=as_reader,
            wait=wait_for(wait),
        )
        answer = self.call("SpotService/ListCells", request)
        return frame_of(pb.Cell, answer.cells).with_columns(size_m=answer.size_m)

    def topics(
        self, city: str, prefix: str = "", *, limit: int = 20, wait: Waiting = "settled"
    ) -> pl.DataFrame:
        """The `text` and `people` of the city's topics."""
        request = pb.ListTopicsRequest(
            city=city, prefix=prefix, limit=min(limit, _PAGE) or _PAGE, wait=wait_for(wait)
        )
        return frame_of(pb.Term, self.call("SpotService/ListTopics", request).topics).drop("origin")

    def watch(
        self,
        city: str,
        topic: str | None = None,
        *,
        wait: Waiting = "applied",
        **filters: Unpack[SpotFilters],
    ) -> Iterator[pb.WatchSpotsResponse]:
        """A snapshot of a list, then its changes, for ever.

        A lost connection is made again, and brings a new snapshot whose message has `first` set.
        """
        request, pause_s = pb.WatchSpotsRequest(query=_query(city, topic, wait, filters)), None
        while True:
            try:
                for answer in self.stream("SpotService/WatchSpots", request, endless=True):
                    pause_s = _FIRST_PAUSE_S
                    yield answer
            except Unavailable:
                # A server that never answered is more likely a wrong address than an outage.
                if pause_s is None:
                    raise
            request.query.ClearField("wait")
            time.sleep(pause_s := min(2 * (pause_s or _FIRST_PAUSE_S), _LAST_PAUSE_S))

    def curate(
        self, city: str, spot: str, *, hidden: bool | None = None, name: str | None = None
    ) -> pb.CurateResponse:
        """Hides or shows a spot for good, or names it. An empty name restores the automatic one."""
        if hidden is not None and name is not None:
            raise InvalidInput("Hide or show a spot in one call, and name it in another.")
        action: dict[str, Any] = {"hidden": hidden, "name": name}
        return self.call("SpotService/Curate", pb.CurateRequest(city=city, spot=spot, **action))

    def exclude(self, city: str, lat: float, lon: float, radius_m: float) -> str:
        """Keeps a circle out of every spot and cell. A radius of 0 lifts the exclusion at that centre."""
        area = pb.Exclusion(center=pb.Point(lat=lat, lon=lon), radius_m=radius_m)
        return self.call("SpotService/Curate", pb.CurateRequest(city=city, exclude=area)).token


def _query(
    city: str, topic: str | None, wait: Waiting, filters: SpotFilters, offset: int = 0
) -> pb.ListSpotsRequest:
    shapes = {"bbox": _shape(pb.Bounds, filters.get("bbox")), "near": _shape(pb.Point, filters.get("near"))}
    fields: dict[str, Any] = {**filters, **shapes}
    try:
        return pb.ListSpotsRequest(city=city, topic=topic or "", offset=offset, wait=wait_for(wait), **fields)
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"A filter of this list is unknown, or has a wrong value: {error}") from None


def _shape(message: Any, numbers: Sequence[float] | None) -> Any:
    names = list(message.DESCRIPTOR.fields_by_name)
    if numbers is None:
        return None
    if len(numbers) != len(names):
        raise InvalidInput(f"Give {len(names)} numbers, not {len(numbers)}: {','.join(names)}.")
    return message(**dict(zip(names, numbers, strict=True)))


def frame_of(message: Any, rows: Sequence[Any]) -> pl.DataFrame:
    """A column for each plain field of the messages. An unset optional field is null."""

    def column(field: Any) -> pl.Series:
        name, dtype = field.name, _TYPES[field.type]
        if field.is_repeated:
            return pl.Series(name, [getattr(row, name)[:] for row in rows], pl.List(dtype))
        unset = field.has_presence
        return pl.Series(
            name, [None if unset and not row.HasField(name) else getattr(row, name) for row in rows], dtype
        )

    return pl.DataFrame([column(field) for field in message.DESCRIPTOR.fields if not field.message_type])
