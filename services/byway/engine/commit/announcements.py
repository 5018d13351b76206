"""Tells a process's readers of its own workers' commits, which spares them asking the store."""

import threading
import time
from collections.abc import Collection, Sequence

from byway.engine.frontier import Frontier, covers

# A shard that has not committed here for so long may have moved to another process.
_HELD_S = 2.0


class Announcements:
    def __init__(self) -> None:
        self.count = 0
        self._changed = threading.Condition()
        self._last: dict[tuple[str, int], tuple[int, float, Frontier]] = {}

    def announce(self, worker: str, shard: int, frontier: Frontier) -> None:
        with self._changed:
            self.count += 1
            self._last[worker, shard] = self.count, time.monotonic(), list(frontier)
            self._changed.notify_all()

    def _short_of(self, worker: str, shards: Collection[int], wanted: Sequence[int]) -> bool:
        """Whether one of these shards is at work here, and has yet to reach `wanted`."""
        since = time.monotonic() - _HELD_S
        found = (self._last.get((worker, shard)) for shard in shards)
        return any(last and last[1] > since and not covers(last[2], wanted) for last in found)

    def await_reached(
        self, worker: str, shards: Collection[int], wanted: Sequence[int], timeout_s: float
    ) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._short_of(worker, shards, wanted), timeout_s)

    def await_next(self, worker: str, shards: Collection[int], count: int, timeout_s: float) -> None:
        """Sleeps until one of these shards has committed here since there were `count` commits."""
        with self._changed:
            self._changed.wait_for(
                lambda: any(self._last.get((worker, shard), (0,))[0] > count for shard in shards), timeout_s
            )
