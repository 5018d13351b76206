"""The WatchSpots streams that HTTP watchers share.

A stream holds back each change until several people have made it, counted from its own snapshot. So only
watchers who begin at the same version of a list can share one.
"""

import asyncio
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import suppress

from byway.errors import BywayError
from byway.gateway.backlog import Backlog, Update
from byway.gateway.json_text import FreshnessText
from byway.gateway.kept import KeptAnswers
from byway.gateway.questions import Fields
from byway.gateway.remote_questions import RemoteQuestions
from byway.gateway.shared_calls import moment
from byway.v1.spot_pb2 import WatchSpotsResponse


class Stream:
    """One thread reads it, and the event loop hands each message to the watchers."""

    def __init__(
        self, questions: RemoteQuestions, fields: Fields, with_snapshot: bool, on_closed: Callable[[], object]
    ) -> None:
        self._with_snapshot = with_snapshot  # whether its first watcher wants that
        self.began = moment()
        self.version: str | None = None  # of the snapshot
        self._snapshot: list[Update] = []
        self._backlogs: set[Backlog] = set()
        self._on_closed: Callable[[], object] | None = on_closed  # called once it can take no more watchers
        self._wanted: Future[None] = Future()
        answers = questions.watch(fields, lambda cancel: self._wanted.add_done_callback(lambda _: cancel()))
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, args=(answers, loop), name="watch", daemon=True).start()

    def add(self, backlog: Backlog) -> None:
        self._backlogs.add(backlog)
        for update in self._snapshot:
            backlog.add(update)

    def remove(self, backlog: Backlog) -> None:
        self._backlogs.discard(backlog)
        if not self._backlogs:
            self.close()
            self._wanted.cancel()

    def close(self) -> None:
        """Takes no more watchers."""
        if self._on_closed:
            self._on_closed()
        self._on_closed, self._snapshot = None, []

    def _read(self, answers: Iterator[WatchSpotsResponse], loop: asyncio.AbstractEventLoop) -> None:
        failure = None
        # The loop may close before a cancelled stream has ended.
        with suppress(RuntimeError):
            try:
                for update in map(Update, answers):
                    if self._with_snapshot or not update.of_snapshot:
                        _ = update.text  # Made here, it holds up no request.
                    loop.call_soon_threadsafe(self._hand_out, update)
            except BywayError as error:
                failure = error
            finally:
                loop.call_soon_threadsafe(self._end, failure)

    def _hand_out(self, update: Update) -> None:
        if update.message.first:
            self.version = update.message.freshness.version
        if not update.of_snapshot:
            self.close()
        elif self._on_closed:
            self._snapshot.append(update)
        for backlog in self._backlogs:
            backlog.add(update)

    def _end(self, error: BywayError | None) -> None:
        self.close()
        for backlog in self._backlogs:
            backlog.end(error)


class Streams:
    def __init__(self, questions: RemoteQuestions, kept: KeptAnswers) -> None:
        self._questions, self._kept = questions, kept
        self._open: dict[Hashable, Stream] = {}  # by question, one that has sent no change yet

    async def join(self, fields: Fields, with_snapshot: bool) -> tuple[Stream, Backlog, FreshnessText | None]:
        """A stream whose snapshot is the list as it now stands, and any freshness later than its own.

        The backlog has the first message, or has ended. The caller must remove it from the stream.
        """
        key, arrived = tuple(sorted(fields.items())), moment()
        now = await self._kept.freshness(fields) if key in self._open else None
        while True:
            if key not in self._open:
                self._open[key] = Stream(self._questions, fields, with_snapshot, lambda: self._open.pop(key))
            stream, backlog = self._open[key], Backlog(with_snapshot)
            stream.add(backlog)
            try:
                await backlog.wait()
            except asyncio.CancelledError:
                stream.remove(backlog)
                raise
            if stream.began > arrived:
                return stream, backlog, None
            if now and stream.version == now.version:
                return stream, backlog, now
            stream.close()
            stream.remove(backlog)
