"""Live updates: WatchSpots as server-sent events."""

import asyncio

from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from byway.errors import InvalidInput, OverLimit
from byway.gateway.backlog import Backlog
from byway.gateway.endpoints import error_json, fields_of
from byway.gateway.json_text import FreshnessText, json_text
from byway.gateway.questions import Fields
from byway.gateway.streams import Streams

# Proxies close a connection that says nothing for a minute.
_HEARTBEAT_S = 15.0
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


class Events:
    """An ASGI endpoint. A watcher is a task, and has no thread."""

    def __init__(self, streams: Streams, most_watchers: int) -> None:
        self._streams, self._most = streams, most_watchers
        self._watchers: set[asyncio.Task[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        fields = fields_of(Request(scope))
        snapshot = fields.pop("snapshot", "true")
        if snapshot not in ("true", "false"):
            raise InvalidInput(f"Cannot read snapshot={snapshot[:60]!r}. Give true or false.")
        if len(self._watchers) >= self._most:
            raise OverLimit("Too many streams are open. Close one, or raise BYWAY_MAX_WATCHERS.")

        async def end_when_gone() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            watcher.cancel()

        watcher = asyncio.create_task(self._watch(fields, snapshot == "true", send))
        listening = asyncio.create_task(end_when_gone())
        self._watchers.add(watcher)
        try:
            await asyncio.wait([watcher])
        finally:
            listening.cancel()
            watcher.cancel()
            self._watchers.discard(watcher)
        if not watcher.cancelled():
            watcher.result()

    def close(self) -> None:
        """Ends every watch. Any thread may call it."""
        for watcher in self._watchers.copy():
            watcher.get_loop().call_soon_threadsafe(watcher.cancel)

    async def _watch(self, fields: Fields, with_snapshot: bool, send: Send) -> None:
        stream, backlog, freshness = await self._streams.join(fields, with_snapshot)
        try:
            # A bad question fails here, while it can still get an HTTP status.
            if backlog.error and not backlog.updates:
                raise backlog.error
            await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
            await _relay(backlog, freshness, send)
        finally:
            stream.remove(backlog)


async def _relay(backlog: Backlog, at_first: FreshnessText | None, send: Send) -> None:
    async def write(text: bytes, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": text, "more_body": more})

    while backlog.updates or not backlog.ended:
        if backlog.updates:
            update = backlog.updates.popleft()
            current = at_first and at_first.version == update.text.freshness.version
            await write(_event(b"spots", update.text.whole(at_first if current else None)))
        try:
            async with asyncio.timeout(_HEARTBEAT_S):
                await backlog.wait()
        except TimeoutError:
            await write(b":\n\n")
    await write(_event(b"error", json_text(error_json(backlog.error))) if backlog.error else b"", more=False)


def _event(name: bytes, data: bytes) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name, data)
