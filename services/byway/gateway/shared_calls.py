"""Lets HTTP requests share a call, without ever giving one an answer from before it arrived."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple

# Each call gives a later moment than the last.
moment = count().__next__


class _Running[Value](NamedTuple):
    began: int
    outcome: asyncio.Future[Value]


class SharedCalls[Value]:
    """Runs blocking calls on its threads, as a rule one at a time for each key. For one event loop."""

    def __init__(self, name: str, threads: int, patience_s: float) -> None:
        """After `patience_s` a call starts beside an earlier one, which a frozen replica may hold."""
        self._patience_s = patience_s
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        self._running: dict[Hashable, _Running[Value]] = {}

    async def result(
        self,
        key: Hashable,
        call: Callable[[], Value],
        since: int,
        will_do: Callable[[Value], bool] = lambda _: False,
    ) -> Value:
        """That of a call which began after the moment `since`, or of an earlier one if it `will_do`."""
        running = self._running.get(key)
        if running and running.began < since:
            await asyncio.wait([running.outcome], timeout=self._patience_s)
            earlier = running.outcome
            if earlier.done() and not earlier.exception() and will_do(earlier.result()):
                return earlier.result()
            running = self._running.get(key)
        if not running or running.began < since:
            running = self._start(key, call)
        return await asyncio.shield(running.outcome)

    def close(self) -> None:
        self._pool.shutdown(wait=False)

    def _start(self, key: Hashable, call: Callable[[], Value]) -> _Running[Value]:
        def forget(_: object) -> None:
            if self._running.get(key) is running:
                del self._running[key]

        running = self._running[key] = _Running(moment(), asyncio.wrap_future(self._pool.submit(call)))
        running.outcome.add_done_callback(forget)
        return running
