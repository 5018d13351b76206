"""Reads the plain `Photo` messages that other systems put on the photos topic, and forwards the good ones."""

from collections.abc import Sequence
from itertools import groupby

import polars as pl
from google.protobuf.message import DecodeError

from byway.core.records.fields import DEFAULT_SOURCE
from byway.core.records.identity import with_keys
from byway.core.records.validation import check_source
from byway.engine import metrics
from byway.engine.bus.log import FILLER, Message
from byway.engine.commit.shard import Shard, WorkerSpec
from byway.errors import InvalidInput
from byway.ingest.writes.admission import input_messages, record_frame, validate
from byway.v1.records_pb2 import Photo


class IntakeShard(Shard):
    def note_gap(self, offset: int) -> None:
        """Byway has acknowledged nothing on this topic, so the loss is only reported."""
        self.set_aside(Message(self.number, offset, b""), "Kafka has lost messages that came before this one")

    def note_hole(self, offset: int) -> None:
        """Transactions leave holes."""

    def consume(self, messages: Sequence[Message]) -> None:
        read = [(message, photo) for message in messages if (photo := self._read(message)) is not None]
        for source, group in groupby(read, key=lambda pair: pair[1].source or DEFAULT_SOURCE):
            sent, photos = zip(*group, strict=True)
            records, rejected = validate("photos", record_frame("photos", photos))
            for position, reason in rejected:
                self.set_aside(sent[position], reason)
            bad = {position for position, _ in rejected}
            offsets = [message.offset for position, message in enumerate(sent) if position not in bad]
            rows = with_keys("photos", source, records).with_columns(
                origin_offset=pl.Series(offsets, dtype=pl.Int64)
            )
            self.outgoing += input_messages("photos", source, rows, self.node.partitions, self.number)
            metrics.RECORDS.labels("photos").inc(rows.height)

    def _read(self, message: Message) -> Photo | None:
        if message.value == FILLER:
            return None
        try:
            photo = Photo.FromString(message.value)
            check_source(photo.source or DEFAULT_SOURCE)
        except DecodeError:
            self.set_aside(message, "not a Photo message")
        except InvalidInput:
            self.set_aside(message, "not a valid name for a source")
        else:
            return photo
        return None


WORKER = WorkerSpec("ingest_intake", IntakeShard)
