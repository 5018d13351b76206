"""Stops photos on their way in, if their people are already stored and would count twice."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterable

import polars as pl

from byway.client.base import Connection
from byway.core.records.fields import DEFAULT_SOURCE
from byway.core.records.overlap import COMPARED, Overlap, sample
from byway.errors import Denied, InvalidInput, Lagging, Unavailable
from byway.questions.waiting import wait_for
from byway.rpc.columns import to_columns
from byway.sources.files.checks.doubles import refusal
from byway.v1 import ingest_pb2 as pb
from byway.v1.ingest_pb2_grpc import IngestServiceStub

log = logging.getLogger(__name__)

# Writes are acknowledged while the archive lags or is out of reach, so a `send` waits no longer for it.
_PATIENCE_S, _RETRY_S = 3.0, 60.0
_FEWEST_PHOTOS, _SHARE_OF_SENT = 100, 0.1
_ID_BYTES = 8 << 20


class DoubleCheck:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sent: Counter[str] = Counter()
        self._last_source: str | None = None
        self._retry_at: dict[str, float] = {}  # for the sources whose last check could not be made

    def before_sending(self, photos: pl.DataFrame, source: str, different_people: bool) -> None:
        """Checks a source's first batch, and those that add much to it. A long stream soon pays nothing."""
        source = source or DEFAULT_SOURCE
        sent = self._sent[source]
        due = not sent or photos.height >= max(_FEWEST_PHOTOS, _SHARE_OF_SENT * sent)
        if source in self._retry_at:
            due = time.monotonic() >= self._retry_at[source]
        if due and not different_people:
            try:
                # What this client has just sent to the same source cannot matter.
                anything = self._compared(source, False, source != self._last_source, _PATIENCE_S)
            except Denied, InvalidInput:
                # A writer may not ask, and an earlier release cannot answer.
                self._retry_at[source] = math.inf
            except (Lagging, Unavailable) as error:
                self._retry_at[source] = time.monotonic() + _RETRY_S
                log.warning("The photos for %s are not compared with other sources. %s", source, error)
            else:
                if anything:
                    self._refuse([photos], source, False)
                self._retry_at.pop(source, None)
        self._sent[source] += photos.height
        self._last_source = source

    def before_importing(self, batches: Iterable[pl.DataFrame], source: str) -> None:
        """Checks all of an import's photos, against their own source too."""
        if self._compared(source, True, True, self._connection.settings.timeout_s):
            self._refuse(batches, source, True)

    def _compared(self, source: str, own_source: bool, latest: bool, timeout_s: float) -> bool:
        """Whether there is anything to compare with, which is cheap to ask."""
        wait = wait_for("applied" if latest else "none")
        request = pb.FindOverlapsRequest(source=source, own_source=own_source, wait=wait)
        stub = self._connection.remote.stub(IngestServiceStub, timeout_s, patience_s=0)
        return bool(stub.FindOverlaps(request).compared)

    def _refuse(self, batches: Iterable[pl.DataFrame], source: str, own_source: bool) -> None:
        if (photos := sample(batches)) is None:
            return
        fitting = photos.filter(pl.col("user_id").str.len_bytes().cum_sum() <= _ID_BYTES)
        columns = to_columns(fitting.select(COMPARED), packed=True)
        request = pb.FindOverlapsRequest(source=source, own_source=own_source, columns=columns)
        if found := overlaps_in(self._connection.call("IngestService/FindOverlaps", request)):
            raise refusal(found)


def overlaps_in(answer: pb.FindOverlapsResponse) -> list[Overlap]:
    return [Overlap(*(getattr(each, name) for name in Overlap._fields)) for each in answer.overlaps]
