"""Asking about spots, and curating them."""

import time
from collections.abc import Iterator
from typing import Any, Unpack

import polars as pl

from byway.client.base import Connection
from byway.errors import InvalidInput, Unavailable
from byway.questions.options import AlternativeOptions, CellOptions, SpotFilters, SpotOptions
from byway.questions.spots import Alternatives, SpotList, SpotQuestions
from byway.questions.waiting import Waiting
from byway.v1 import spot_pb2 as pb
from byway.v1.spot_pb2_grpc import SpotServiceStub

_FIRST_PAUSE_S, _LAST_PAUSE_S = 0.1, 5.0


class SpotCalls(Connection):
    def spots(
        self,
        city: str,
        topic: str | None = None,
        *,
        limit: int = 0,
        offset: int = 0,
        wait: Waiting = "auto",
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
        wait: Waiting = "auto",
        **filters: Unpack[SpotFilters],
    ) -> SpotList:
        """`spots`, and what the list rests on."""
        return self._about(city, wait).spot_list(topic, limit, offset, filters)

    def spot(
        self, city: str, spot: str, *, wait: Waiting = "auto", **options: Unpack[SpotOptions]
    ) -> pb.GetSpotResponse:
        """One spot in full, by id or name."""
        return self._about(city, wait).spot(spot, options)

    def alternatives(
        self,
        city: str,
        spot: str,
        *,
        limit: int = 10,
        wait: Waiting = "auto",
        **options: Unpack[AlternativeOptions],
    ) -> Alternatives:
        """Quieter places like a crowded one, and its own quieter months."""
        return self._about(city, wait).alternatives(spot, limit, options)

    def cells(self, city: str, *, wait: Waiting = "auto", **options: Unpack[CellOptions]) -> pl.DataFrame:
        """The locals-and-visitors layer: `lat`, `lon`, `people`, `obscurity` and `size_m`."""
        return self._about(city, wait).cells(options)

    def topics(
        self,
        city: str,
        prefix: str = "",
        *,
        limit: int = 20,
        as_reader: bool = False,
        wait: Waiting = "auto",
    ) -> pl.DataFrame:
        """The `text` and `people` of the city's topics."""
        return self._about(city, wait).topics(prefix, limit, as_reader)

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
        request, pause_s = pb.WatchSpotsRequest(query=self._about(city, wait).query(topic, filters)), None
        while True:
            try:
                for answer in self._stub(SpotServiceStub, endless=True).WatchSpots(request):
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
        return self._stub(SpotServiceStub).Curate(pb.CurateRequest(city=city, spot=spot, **action))

    def exclude(self, city: str, lat: float, lon: float, radius_m: float) -> str:
        """Keeps a circle out of every spot and cell. A radius of 0 lifts the exclusion at that centre."""
        area = pb.Exclusion(center=pb.Point(lat=lat, lon=lon), radius_m=radius_m)
        return self._stub(SpotServiceStub).Curate(pb.CurateRequest(city=city, exclude=area)).token

    def _about(self, city: str, wait: Waiting) -> SpotQuestions:
        return SpotQuestions(self._stub(SpotServiceStub), city, self._waiting(wait))
