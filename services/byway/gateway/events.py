"""Live updates: WatchSpots as server-sent events."""

import asyncio
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from byway.errors import BywayError, InvalidInput, OverLimit
from byway.gateway.endpoints import error_json, fields_of
from byway.gateway.questions import as_json
from byway.gateway.remote_questions import RemoteQuestions
from byway.v1.spot_pb2 import SPOT_CHANGE_SNAPSHOT

# Proxies close a connection that says nothing for a minute.
_HEARTBEAT_S = 15.0
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


class Events:
    """An ASGI endpoint. Watchers have threads of their own, so they cannot starve the other requests."""

    def __init__(self, questions: RemoteQuestions, most_watchers: int) -> None:
        self._questions, self._most = questions, most_watchers
        self._pool = ThreadPoolExecutor(most_watchers, thread_name_prefix="watch")
        self._open: set[Future[None]] = set()  # cancelling one ends its stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fields = fields_of(Request(scope))
        snapshot = fields.pop("snapshot", "true")
        if snapshot not in ("true", "false"):
            raise InvalidInput(f"Cannot read snapshot={snapshot[:60]!r}. Give true or false.")
        if len(self._open) >= self._most:
            raise OverLimit("Too many live maps are open. Close one, or raise BYWAY_MAX_WATCHERS.")
        watch: Future[None] = Future()

        def on_end(cancel: Callable[[], object]) -> None:
            watch.add_done_callback(lambda _: cancel())

        async def end_when_gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            watch.cancel()

        answers = self._questions.watch(fields, on_end)
        self._open.add(watch)
        listening = asyncio.create_task(end_when_gone())
        try:
            await self._relay(_as_events(answers, snapshot == "true"), send)
        finally:
            listening.cancel()
            watch.cancel()
            self._open.discard(watch)

    def close(self) -> None:
        for watch in list(self._open):
            watch.cancel()
        self._pool.shutdown(wait=False)

    async def _relay(self, events: Iterator[str], send: Send) -> None:
        def fetch() -> asyncio.Future[str]:
            return asyncio.wrap_future(self._pool.submit(next, events, ""))

        async def write(text: str, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        # A bad question fails here, while it can still get an HTTP status.
        event = await fetch()
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        try:
            while event:
                await write(event)
                coming = fetch()
                while not (await asyncio.wait([coming], timeout=_HEARTBEAT_S))[0]:
                    await write(":\n\n")
                event = coming.result()
        except BywayError as error:
            await write(_event("error", error_json(error)))
        await write("", more=False)


def _as_events(answers: Iterator[Any], with_snapshot: bool) -> Iterator[str]:
    for answer in answers:
        if not with_snapshot and answer.events and answer.events[0].change == SPOT_CHANGE_SNAPSHOT:
            answer.ClearField("events")
        if answer.first or answer.events:
            yield _event("spots", as_json(answer))


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
