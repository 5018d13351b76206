"""Takes batches of records to the input topic, and gives each its receipt once the bus has them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import polars as pl

from byway.core.records.fields import DEFAULT_SOURCE, MAX_BATCH_RECORDS
from byway.core.records.identity import with_keys
from byway.core.records.validation import check_source
from byway.engine import metrics
from byway.engine.bus.log import Outgoing
from byway.engine.frontier import to_token
from byway.engine.node import Node
from byway.errors import InvalidInput, OverLimit
from byway.ingest.writes.admission import input_messages, record_frame, validate
from byway.ingest.writes.barred_copy import BarredCopy
from byway.ingest.writes.sharing import Sharing
from byway.v1.ingest_pb2 import Receipt, Rejection

_MAX_LABELLED_CITIES = 1_000
_MOST_SHARED_PHOTOS = 100


class Sending:
    def __init__(self, node: Node, barred: BarredCopy) -> None:
        self._node, self._barred = node, barred
        self._sharing = Sharing[Sequence[Any], Receipt]()

    def messages(self, kind: str, source: str, records: Sequence[Any]) -> Receipt:
        source = _checked(source, len(records))
        if kind == "photos" and any(photo.source not in ("", source) for photo in records):
            raise InvalidInput(
                "A photo names another source than its request. Send each source in its own request."
            )
        prepare = partial(self._prepare_messages, kind, source)
        if kind == "photos" and len(records) <= _MOST_SHARED_PHOTOS:
            return self._sharing.outcome(source, records, prepare)
        return prepare([records])()[0]

    def frame(self, kind: str, source: str, frame: pl.DataFrame) -> Receipt:
        return self._prepare(kind, _checked(source, frame.height), frame, [frame.height])()[0]

    def publish(self, *batches: Sequence[Outgoing]) -> str:
        """One batch after another. Returns the write token."""
        frontier = [0] * self._node.partitions
        for messages in filter(None, batches):
            for message, offset in zip(messages, self._node.bus.publish(messages), strict=True):
                frontier[message.partition] = offset + 1
        return to_token(frontier)

    def _prepare_messages(
        self, kind: str, source: str, batches: list[Sequence[Any]]
    ) -> Callable[[], list[Receipt]]:
        return self._prepare(kind, source, record_frame(kind, [*chain(*batches)]), [*map(len, batches)])

    def _prepare(
        self, kind: str, source: str, frame: pl.DataFrame, sizes: list[int]
    ) -> Callable[[], list[Receipt]]:
        """`frame` holds batches of these `sizes`. Returns what publishes them, and gives their receipts."""
        records, rejected = validate(kind, frame) if frame.height else (frame, [])
        if kind == "labels" and records.height and records["city"].n_unique() > _MAX_LABELLED_CITIES:
            raise OverLimit(f"A batch of labels may name at most {_MAX_LABELLED_CITIES:,} cities. Split it.")
        valid, forgotten, messages = np.ones(frame.height, bool), np.zeros(frame.height, bool), []
        valid[[position for position, _ in rejected]] = False
        if records.height:
            rows = with_keys(kind, source, records)
            forgotten[valid] = barred = self._barred.get().named_in(kind, source, rows)
            rows = rows.filter(~barred) if barred.any() else rows
            messages = list(input_messages(kind, source, rows, self._node.partitions))
        accepted = valid & ~forgotten

        def finish() -> list[Receipt]:
            token = self.publish(messages)
            metrics.RECORDS.labels(kind).inc(int(accepted.sum()))
            return [
                Receipt(
                    token=token,
                    accepted=int(accepted[start:end].sum()),
                    rejected=[
                        Rejection(position=at - start, reason=why)
                        for at, why in rejected
                        if start <= at < end
                    ],
                    forgotten=int(forgotten[start:end].sum()),
                )
                for start, end in pairwise(accumulate(sizes, initial=0))
            ]

        return finish


def _checked(source: str, records: int) -> str:
    if records > MAX_BATCH_RECORDS:
        raise OverLimit(f"The batch has {records:,} records. Send at most {MAX_BATCH_RECORDS:,} at a time.")
    check_source(source := source or DEFAULT_SOURCE)
    return source
