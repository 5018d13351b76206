"""When plain documents are copied, and how many at a time. It reads no clock."""

import math

_QUIET_S = 0.5
# Under a stream, rows wait this long, so that one which keeps changing is copied once for many changes.
_STREAM_WAIT_S = 5.0
# More new rows a second than this are a bulk load, which copying would slow by a third.
_BULK_RATE, _BULK_WAIT_S, _WINDOW_S = 1_500, 60.0, 3.0
# Small commits in a quiet spell, so that the next write does not wait.
_WHEN_QUIET, _WHEN_OVERDUE = 300, 3_000


class MirrorPace:
    def __init__(self, now: float) -> None:
        self._quiet_at, self._waiting_since = now, math.inf
        self._window_began, self._window_rows, self._bulk = now, 0, False

    def note_written(self, rows: int) -> None:
        self._window_rows += rows

    def note_step(self, now: float, busy: bool, behind: bool) -> None:
        """`busy` is whether the step had other work, and `behind` whether any rows wait to be copied."""
        if busy:
            self._quiet_at = now + _QUIET_S
        if (window_s := now - self._window_began) >= _WINDOW_S:
            self._bulk = self._window_rows > _BULK_RATE * window_s
            self._window_began, self._window_rows = now, 0
        self._waiting_since = min(self._waiting_since, now) if behind else math.inf

    def next_at(self) -> float:
        return min(self._quiet_at, self._overdue_at())

    def room(self, now: float) -> int:
        """How many documents this commit may have."""
        return _WHEN_OVERDUE if now >= self._overdue_at() else _WHEN_QUIET if now >= self._quiet_at else 0

    def _overdue_at(self) -> float:
        return self._waiting_since + (_BULK_WAIT_S if self._bulk else _STREAM_WAIT_S)
