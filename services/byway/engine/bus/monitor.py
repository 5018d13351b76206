"""Keeps an eye on the bus, and follows the end of the input topic to tell how old a frontier is."""

import time
from collections import deque
from collections.abc import Sequence

from byway.engine.bus.log import Bus
from byway.engine.frontier import Frontier, covers
from byway.errors import BywayError, Unavailable
from byway.topology import INPUT

STALE_AFTER_S = 5.0
_KEPT_LOOKS = 1800


class Monitor:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        # When each end was first seen, oldest first.
        self._ends: deque[tuple[float, Frontier]] = deque(maxlen=_KEPT_LOOKS)
        self._asked_at: float | None = None
        self._failure = self._unfit = ""

    def look(self) -> None:
        self._asked_at = time.monotonic()
        try:
            ends = self._bus.ends(INPUT)
        except BywayError as error:
            failure = str(error)
        else:
            failure = ""
            if not self._ends or ends != self._ends[-1][1]:
                self._ends.append((time.monotonic(), ends))
        self._failure, self._asked_at = failure, None
        try:
            self._bus.refresh()
            self._unfit = ""
        except Unavailable:
            pass  # The next look tells whether the bus is out of reach.
        except BywayError as error:
            self._unfit = str(error)

    @property
    def problem(self) -> str:
        """Why the end of the input is unknown, if it is."""
        asked_at = self._asked_at
        silent = asked_at is not None and time.monotonic() - asked_at > STALE_AFTER_S
        return self._unfit or self._failure or ("Kafka does not answer." if silent else "")

    def staleness_s(self, frontier: Sequence[int]) -> float:
        """The age of the oldest write that `frontier` lacks."""
        oldest = now = time.monotonic()
        for seen_at, ends in reversed(list(self._ends)):
            if covers(frontier, ends):
                break
            oldest = seen_at
        return now - oldest

    def is_stale(self, frontier: Sequence[int]) -> bool:
        return self.staleness_s(frontier) > STALE_AFTER_S

    def lag(self, frontier: Sequence[int]) -> int:
        """How many acknowledged batches `frontier` lacks."""
        ends = self._ends[-1][1] if self._ends else frontier
        return sum(max(0, end - have) for end, have in zip(ends, frontier, strict=True))
