"""An app's traffic, from one event loop. It parses no answer meanwhile, so it costs less than the gateway."""

import asyncio
import gzip
import json
import math
import random
import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

import grpc

from byway.v1.ingest_pb2 import SendPhotosRequest
from byway.v1.ingest_pb2_grpc import IngestServiceStub
from byway.v1.spot_pb2 import WatchSpotsRequest
from byway.v1.spot_pb2_grpc import SpotServiceStub

_LENGTH, _ETAG = re.compile(rb"content-length: (\d+)"), re.compile(rb"etag: (\S+)")
# An open loop has no more requests waiting than this.
_MOST_CONNECTIONS = 512
# The gateway closes a connection after 5 idle seconds, and a request must not cross that.
_LONGEST_IDLE_S = 3


class Asked(NamedTuple):
    path: str
    seconds: float  # infinite if it was not answered in the gateway's time
    kept: bool  # whether the very same answer had come before this request was sent
    body: bytes = b""
    came_at: float = 0.0  # by the wall clock

    @property
    def age_s(self) -> float:
        """How long before it came the spot service had stored what it shows."""
        stored = json.loads(gzip.decompress(self.body))["freshness"]["updated_at"]
        return self.came_at - datetime.fromisoformat(stored).timestamp()


class Site:
    """The gateway's HTTP side, through connections that stay open."""

    def __init__(self, address: str) -> None:
        self._address = urlsplit(address)
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter, float]] = []
        self._room = asyncio.Semaphore(_MOST_CONNECTIONS)
        self._first_seen: dict[tuple[str, bytes], float] = {}

    async def get(self, path: str, due: float | None = None) -> Asked:
        """Takes the whole body, as a client with no cache would. Time counts from when it was `due`."""
        began = due or time.perf_counter()
        async with self._room:
            while self._idle and self._idle[-1][2] < time.perf_counter() - _LONGEST_IDLE_S:
                self._idle.pop()[1].close()
            reader, writer = self._idle.pop()[:2] if self._idle else await self._connect()
            head = await self._send(reader, writer, path)
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
            self._idle.append((reader, writer, time.perf_counter()))
        now = time.perf_counter()
        if not head.startswith(b"HTTP/1.1 200"):
            return Asked(path, math.inf, kept=False)
        kept = self._first_seen.setdefault((path, _ETAG.search(head)[1]), now) < began
        return Asked(path, now - began, kept, body, time.time())

    async def watch(self, path: str, heard: Callable[[], object]) -> None:
        reader, writer = await self._connect()
        try:
            await self._send(reader, writer, path)
            while text := await reader.read(1 << 20):
                assert b"event: error" not in text, text
                for _ in range(text.count(b"event: spots")):
                    heard()
            raise AssertionError("The gateway ended a watch.")
        finally:
            writer.close()

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        return await asyncio.open_connection(self._address.hostname, self._address.port, limit=1 << 20)

    async def _send(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, path: str) -> bytes:
        writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith((b"HTTP/1.1 200", b"HTTP/1.1 504")), (path, head)
        return head


async def back_to_back(site: Site, paths: Iterator[str], clients: int, seconds: float) -> list[Asked]:
    """Each client asks again as soon as it has an answer."""
    asked, until = [], time.perf_counter() + seconds

    async def client() -> None:
        while time.perf_counter() < until:
            asked.append(await site.get(next(paths)))

    await asyncio.gather(*(client() for _ in range(clients)))
    return asked


async def on_schedule(site: Site, paths: Iterator[str], rate: int, seconds: int) -> list[Asked]:
    """Requests leave at a fixed rate, however slow the answers, so that a stall counts in full."""
    began, asking = time.perf_counter(), []
    for number in range(rate * seconds):
        await asyncio.sleep((due := began + number / rate) - time.perf_counter())
        asking.append(asyncio.create_task(site.get(next(paths), due)))
    return await asyncio.gather(*asking)


def by_popularity(choices: Sequence[str], rng: random.Random) -> Iterator[str]:
    """For ever, the nth choice 1/n as often as the first."""
    weights = [1 / rank for rank in range(1, len(choices) + 1)]
    while True:
        yield from rng.choices(choices, weights, k=1000)


async def write(channel: grpc.aio.Channel, requests: Iterator[SendPhotosRequest]) -> None:
    """Each as soon as the last is acknowledged."""
    send = IngestServiceStub(channel).SendPhotos
    for request in requests:
        await send(request)


async def watch_grpc(
    channel: grpc.aio.Channel, request: WatchSpotsRequest, heard: Callable[[], object]
) -> None:
    async for _ in SpotServiceStub(channel).WatchSpots(request):
        heard()
