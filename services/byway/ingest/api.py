"""`IngestService`: validates writes, and answers once the bus has them."""

import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import polars as pl

from byway.core.arrays.keys import person_keys
from byway.core.records.city_counts import count_photos
from byway.core.records.fields import DEFAULT_SOURCE, SCHEMAS
from byway.core.records.marks import mark_record
from byway.core.spots.clustering.levels import ALL_LEVELS
from byway.engine.bus.log import Outgoing
from byway.engine.reading.city_records import city_message
from byway.engine.reading.reader import Reader
from byway.engine.store.encoding import FORMAT
from byway.errors import InvalidInput, Lagging, OverLimit
from byway.ingest import comparing, forgetting
from byway.ingest.barring import sealed_by
from byway.ingest.contents import ArchiveContents, draw_city
from byway.ingest.listing import page, stored_places
from byway.ingest.writes.admission import input_messages
from byway.ingest.writes.barred_copy import BarredCopy
from byway.ingest.writes.sending import Sending
from byway.rpc.call import Call
from byway.rpc.columns import from_columns, to_columns
from byway.topology import INPUT, SERVICES
from byway.v1 import ingest_pb2 as pb
from byway.v1.common_pb2 import Wait
from byway.v1.events_pb2 import Command, Input

_LATEST = Wait(token="latest")
_MAX_LISTED_PEOPLE, _MAX_LISTED_PHOTOS = 200, 20_000


class Api:
    def __init__(self, reader: Reader) -> None:
        self._node, self._reader = reader.node, reader
        self._barred = BarredCopy(reader)
        self._sending = Sending(reader.node, self._barred)

    def send_photos(self, request: pb.SendPhotosRequest, call: Call) -> pb.SendPhotosResponse:
        return pb.SendPhotosResponse(receipt=self._sending.messages("photos", request.source, request.photos))

    def send_users(self, request: pb.SendUsersRequest, call: Call) -> pb.SendUsersResponse:
        return pb.SendUsersResponse(receipt=self._sending.messages("users", request.source, request.users))

    def send_friendships(self, request: pb.SendFriendshipsRequest, call: Call) -> pb.SendFriendshipsResponse:
        return pb.SendFriendshipsResponse(
            receipt=self._sending.messages("friendships", request.source, request.friendships)
        )

    def send_labels(self, request: pb.SendLabelsRequest, call: Call) -> pb.SendLabelsResponse:
        return pb.SendLabelsResponse(receipt=self._sending.messages("labels", request.source, request.labels))

    def send_places(self, request: pb.SendPlacesRequest, call: Call) -> pb.SendPlacesResponse:
        return pb.SendPlacesResponse(receipt=self._sending.messages("places", request.source, request.places))

    def send_columns(self, request: pb.SendColumnsRequest, call: Call) -> pb.SendColumnsResponse:
        if request.kind not in SCHEMAS:
            raise InvalidInput(
                f"{request.kind[:40]!r} is not a kind of record. Use one of: {', '.join(SCHEMAS)}."
            )
        frame = from_columns(request.columns, SCHEMAS[request.kind])
        return pb.SendColumnsResponse(receipt=self._sending.frame(request.kind, request.source, frame))

    def stream_photos(
        self, requests: Iterator[pb.StreamPhotosRequest], call: Call
    ) -> Iterator[pb.StreamPhotosResponse]:
        for request in requests:
            if request.photos and request.columns:
                raise InvalidInput("A batch has both `photos` and `columns`. Send them in separate batches.")
            if request.columns:
                receipt = self._sending.frame(
                    "photos", request.source, from_columns(request.columns, SCHEMAS["photos"])
                )
            else:
                receipt = self._sending.messages("photos", request.source, request.photos)
            yield pb.StreamPhotosResponse(receipt=receipt)

    def send_mark(self, request: pb.SendMarkRequest, call: Call) -> pb.SendMarkResponse:
        if request.level not in ALL_LEVELS:
            raise InvalidInput(
                f"There is no level {request.level}. Give -1 for a place, or 0 to 4 for an area."
            )
        rows = mark_record(
            **{field.name: getattr(request, field.name) for field in request.DESCRIPTOR.fields}
        )
        return pb.SendMarkResponse(
            token=self._sending.publish(list(input_messages("marks", "", rows, self._node.partitions)))
        )

    def add_city(self, request: pb.AddCityRequest, call: Call) -> pb.AddCityResponse:
        city = city_message(draw_city(request.city))
        revision = self._contents(call, Wait()).next_revision(city.id)
        return pb.AddCityResponse(token=self._command(Command(set_city=city, issued_ns=revision)), city=city)

    def remove_city(self, request: pb.RemoveCityRequest, call: Call) -> pb.RemoveCityResponse:
        contents = self._contents(call, _LATEST)
        city = contents.tracked_id(request.city)
        return pb.RemoveCityResponse(
            token=self._command(Command(remove_city=city, issued_ns=contents.next_revision(city)))
        )

    def list_cities(self, request: pb.ListCitiesRequest, call: Call) -> pb.ListCitiesResponse:
        contents = self._contents(call, request.wait)
        response = pb.ListCitiesResponse(
            cities=map(city_message, contents.cities()), freshness=contents.freshness
        )
        for city in () if request.boundaries else response.cities:
            city.boundary = ""
        return response

    def count_cities(self, request: pb.CountCitiesRequest, call: Call) -> pb.CountCitiesResponse:
        contents = self._contents(call, request.wait)
        shards = (contents.records(source, "photos", "lat", "lon", "person") for source in contents.sources())
        tracked, others = count_photos(contents.cities(), chain.from_iterable(shards))
        counts = (
            pb.CityCount(
                city=city_message(replace(city, boundary="")),
                tracked=is_tracked,
                photos=photos,
                people=people,
            )
            for is_tracked, cities in ((True, tracked), (False, others))
            for city, photos, people in cities
        )
        return pb.CountCitiesResponse(cities=counts, freshness=contents.freshness)

    def list_sources(self, request: pb.ListSourcesRequest, call: Call) -> pb.ListSourcesResponse:
        contents = self._contents(call, request.wait)
        sources = [pb.Source(name=name, **contents.counts(name)) for name in contents.sources()]
        return pb.ListSourcesResponse(sources=sources, freshness=contents.freshness)

    def remove_source(self, request: pb.RemoveSourceRequest, call: Call) -> pb.RemoveSourceResponse:
        contents = self._contents(call, _LATEST)
        contents.require_source(request.source)
        # A caller who has given up may have written again since, and the frontier may include that.
        if not call.active() or time.monotonic() >= call.deadline:
            raise Lagging(
                "The deadline came before the source could be removed. Nothing was erased. Try again."
            )
        command = Command(remove_source=request.source, before=contents.frontier)
        return pb.RemoveSourceResponse(token=self._command(command))

    def list_photos(self, request: pb.ListPhotosRequest, call: Call) -> pb.ListPhotosResponse:
        if len(request.user_ids) > _MAX_LISTED_PEOPLE:
            raise OverLimit(f"Ask for the photos of at most {_MAX_LISTED_PEOPLE} people at a time.")
        contents, source = self._contents(call, request.wait), request.source or DEFAULT_SOURCE
        photos = contents.photos_of(
            source, person_keys(source, pl.Series(request.user_ids[:], dtype=pl.String))
        )
        each = _MAX_LISTED_PHOTOS // max(photos["user_id"].n_unique(), 1)
        photos = photos.filter(pl.int_range(pl.len()).over("user_id") < each)
        return pb.ListPhotosResponse(columns=to_columns(photos), freshness=contents.freshness)

    def list_places(self, request: pb.ListPlacesRequest, call: Call) -> pb.ListPlacesResponse:
        contents = self._contents(call, request.wait)
        places = stored_places(contents, request.city, request.source)
        return pb.ListPlacesResponse(
            columns=to_columns(page(places, request.offset, request.limit)),
            total=places.height,
            freshness=contents.freshness,
        )

    def find_overlaps(self, request: pb.FindOverlapsRequest, call: Call) -> pb.FindOverlapsResponse:
        return comparing.find_overlaps(self._contents(call, request.wait), request)

    def forget(self, request: pb.ForgetRequest, call: Call) -> pb.ForgetResponse:
        command, response = forgetting.plan(self._contents(call, _LATEST), request)
        response.token = self._command(command)
        self._barred.add(sealed_by(command, self._node.secret))
        return response

    def rebuild(self, request: pb.RebuildRequest, call: Call) -> pb.RebuildResponse:
        if request.service not in ("", "all", *SERVICES):
            raise InvalidInput(
                f"There is no service {request.service[:40]!r}. Name one of: {', '.join(SERVICES)}."
            )
        return pb.RebuildResponse(token=self._command(Command(rebuild=request.service or "all")))

    def _contents(self, call: Call, wait: Wait) -> ArchiveContents:
        return ArchiveContents(self._reader, *self._reader.shards(call, wait))

    def _command(self, command: Command) -> str:
        command.id = uuid.uuid4().hex
        event = Input(format=FORMAT, command=command).SerializeToString()
        # Shard 0 hears first and relays, so either every shard obeys or none does.
        first, *others = (Outgoing(INPUT, number, event) for number in range(self._node.partitions))
        return self._sending.publish([first], others)
