"""Sending records, and managing cities and sources."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import polars as pl

from byway.client.base import Connection
from byway.client.doubles import DoubleCheck, overlaps_in
from byway.client.outcomes import Erasure, SendResult, source_counts
from byway.core.records.fields import MAX_BATCH_RECORDS, PLACE_LISTING, SCHEMAS, conform
from byway.core.records.overlap import Overlap
from byway.engine.frontier import from_token, latest, to_token
from byway.engine.reading.city_records import city_from_message, city_message
from byway.geo.cities import City
from byway.questions.waiting import Waiting, wait_for
from byway.rpc.columns import from_columns, to_columns
from byway.sources.frames.records import Records, Sendable, sendable
from byway.sources.keywords import Columns, from_keywords, speaking_python
from byway.v1 import common_pb2, gateway_pb2
from byway.v1 import ingest_pb2 as pb
from byway.v1.gateway_pb2_grpc import GatewayServiceStub
from byway.v1.ingest_pb2_grpc import IngestServiceStub

log = logging.getLogger(__name__)

_BATCH_BYTES = 6 << 20
_CITY_COUNTS = pl.Schema({"id": str, "name": str, "tracked": bool, "photos": int, "people": int})


class RecordCalls(Connection):
    @property
    def _ingest(self) -> IngestServiceStub:
        return self._stub(IngestServiceStub)

    @cached_property
    def _doubles(self) -> DoubleCheck:
        return DoubleCheck(self)

    def send(
        self,
        kind: str,
        records: Records,
        source: str = "",
        *,
        columns: Columns | None = None,
        date_order: str | None = None,
        different_people: bool = False,
    ) -> SendResult:
        """Sends any number of "photos", "users", "friendships", "labels" or "places", as a frame or as dicts.

        In Byway's own columns, `taken_at` may be ISO 8601 text, a date, a datetime or seconds, and `tags` a
        list. A pandas, GeoPandas or Polars frame with other columns is read as `analyze()` reads it.

        Photos whose people are stored under another source are refused, unless they are `different_people`.
        That check needs the admin's role, and skips later batches that add little to those before.
        """
        given, receipts = sendable(kind, records, from_keywords(columns, date_order)), []
        if kind == "photos":
            with speaking_python():
                self._doubles.before_sending(given.records, source, different_people)
        for start, batch in _batches(given.records):
            request = pb.SendColumnsRequest(source=source, kind=kind, columns=to_columns(batch, packed=True))
            receipts.append((start, self._ingest.SendColumns(request).receipt))
        return _result(given, receipts)

    def stream_photos(
        self,
        batches: Iterable[Records],
        source: str = "",
        *,
        columns: Columns | None = None,
        date_order: str | None = None,
        different_people: bool = False,
    ) -> Iterator[SendResult]:
        """Sends batches, each as `send` takes it, over one stream. Yields each one's result in turn."""
        options = from_keywords(columns, date_order)
        unanswered: deque[Sendable] = deque()
        faults: list[Exception] = []

        def requests() -> Iterator[pb.StreamPhotosRequest]:
            # gRPC draws these on a thread of its own, and would hide the cause of a failure.
            try:
                for batch in batches:
                    given = sendable("photos", batch, options)
                    with speaking_python():
                        self._doubles.before_sending(given.records, source, different_people)
                    unanswered.append(given)
                    yield pb.StreamPhotosRequest(
                        source=source, columns=to_columns(given.records, packed=True)
                    )
            except Exception as error:
                faults.append(error)

        for answer in self._stub(IngestServiceStub, endless=True).StreamPhotos(requests()):
            yield _result(unanswered.popleft(), [(0, answer.receipt)])
        if faults:
            raise faults[0]

    def wait(self, token: str = "latest", settled: bool = False) -> common_pb2.Freshness:
        """Returns once every service has applied, or settled, the writes in every city.

        A city that fails is not waited for. That is logged as a warning, and the answer is stale.
        """
        request = gateway_pb2.AwaitRequest(wait=common_pb2.Wait(token=token, settled=settled))
        answer = self._stub(GatewayServiceStub).Await(request)
        for failure in answer.failures:
            log.warning("%s", failure.problem)
        return answer.freshness

    def status(self) -> list[gateway_pb2.ServiceStatus]:
        """Each service's progress, and any problem."""
        return list(self._stub(GatewayServiceStub).GetStatus(gateway_pb2.GetStatusRequest()).services)

    def cities(self, wait: Waiting = "applied", boundaries: bool = True) -> list[City]:
        """The tracked cities."""
        answer = self._ingest.ListCities(pb.ListCitiesRequest(wait=wait_for(wait), boundaries=boundaries))
        return [city_from_message(city) for city in answer.cities]

    def city_counts(self, wait: Waiting = "applied") -> pl.DataFrame:
        """The `photos` and `people` of each `tracked` city, then of the busy ones that are not."""
        answer = self._ingest.CountCities(pb.CountCitiesRequest(wait=wait_for(wait)))
        rows = [
            (each.city.id, each.city.name, each.tracked, each.photos, each.people) for each in answer.cities
        ]
        return pl.DataFrame(rows, _CITY_COUNTS, orient="row")

    def add_city(self, city: City | str) -> City:
        """Tracks a city drawn with `byway.geo.cities`, or a known one by name."""
        asked = common_pb2.City(name=city) if isinstance(city, str) else city_message(city)
        return city_from_message(self._ingest.AddCity(pb.AddCityRequest(city=asked)).city)

    def remove_city(self, city: str) -> str:
        """Stops tracking a city, and keeps its photos."""
        return self._ingest.RemoveCity(pb.RemoveCityRequest(city=city)).token

    def sources(self, wait: Waiting = "applied") -> pl.DataFrame:
        """Each source's name and its count of each kind of record."""
        return source_counts(self._ingest.ListSources(pb.ListSourcesRequest(wait=wait_for(wait))).sources)

    def overlaps(self, source: str, wait: Waiting = "applied") -> list[Overlap]:
        """The other sources that hold some of a source's people, who therefore count twice."""
        request = pb.FindOverlapsRequest(source=source, stored=True, wait=wait_for(wait))
        return overlaps_in(self._ingest.FindOverlaps(request))

    def remove_source(self, source: str) -> str:
        """Erases every record of a source."""
        return self._ingest.RemoveSource(pb.RemoveSourceRequest(source=source)).token

    def stored_photos(self, user_ids: Sequence[str], source: str = "") -> pl.DataFrame:
        """The id, time and place of up to 20,000 archived photos of up to 200 people."""
        request = pb.ListPhotosRequest(source=source, user_ids=user_ids, wait=wait_for("applied"))
        return conform("photos", from_columns(self._ingest.ListPhotos(request).columns, SCHEMAS["photos"]))

    def places(
        self, city: str = "", limit: int = 0, source: str = "", wait: Waiting = "applied"
    ) -> pl.DataFrame:
        """The stored places of a city, of a source, or of both, by name. A `limit` of 0 is all of them."""
        places, total = PLACE_LISTING.to_frame(), 1
        while places.height < min(total, limit or total):
            request = pb.ListPlacesRequest(
                city=city,
                source=source,
                offset=places.height,
                limit=limit and limit - places.height,
                wait=wait_for(wait),
            )
            answer = self._ingest.ListPlaces(request)
            places, total = places.vstack(from_columns(answer.columns, PLACE_LISTING)), answer.total
        return places.with_columns(pl.col(pl.String).replace("", None))

    def forget(self, user_id: str, source: str = "", *, all_sources: bool = False) -> Erasure:
        """Erases a person for good. Returns the write token, which also says what was `erased`, if anything.

        Without a `source`, the id is barred from every source, later ones too. If several have it, where it
        may name different people, that takes `all_sources`.
        """
        request = pb.ForgetRequest(user_id=user_id, source=source, all_sources=all_sources)
        with speaking_python():
            return Erasure.of(self._ingest.Forget(request))

    def rebuild(self, service: str = "") -> str:
        """Has one service, or all of them, compute its results again from the archive."""
        return self._ingest.Rebuild(pb.RebuildRequest(service=service)).token


def _batches(frame: pl.DataFrame, start: int = 0) -> Iterator[tuple[int, pl.DataFrame]]:
    """Slices that fit in a message, each with the position of its first record."""
    text_bytes = frame.select(
        pl.sum_horizontal(pl.col(pl.String).str.len_bytes().cast(pl.Int64).sum())
    ).item()
    filled = sum(series.null_count() < frame.height for series in frame)
    size = text_bytes + 8 * filled * frame.height
    parts = min(frame.height, max(size // _BATCH_BYTES, (frame.height - 1) // MAX_BATCH_RECORDS) + 1)
    if parts <= 1:
        yield start, frame
        return
    rows = -(-frame.height // parts)
    for offset in range(0, frame.height, rows):
        yield from _batches(frame.slice(offset, rows), start + offset)


def _result(given: Sendable, receipts: Sequence[tuple[int, pb.Receipt]]) -> SendResult:
    refused = [
        (given.positions[start + each.position], each.reason)
        for start, receipt in receipts
        for each in receipt.rejected
    ]
    result = SendResult(
        to_token(latest(from_token(receipt.token) for _, receipt in receipts)),
        sum(receipt.accepted for _, receipt in receipts),
        sorted([*given.rejected, *refused]),
    )
    result.forgotten = sum(receipt.forgotten for _, receipt in receipts)
    return result
