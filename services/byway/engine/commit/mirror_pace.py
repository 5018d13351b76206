"""When plain documents are copied. It reads no clock.

They are copied a few in each commit, in *passes* over the rows that have changed notably. The other rows wait
for a quiet spell.
"""

# Longer than the gap between a stream's rounds.
_QUIET_S = 1.5
# Under a stream, a pass begins this often, so that a row is copied once for many changes.
_PASS_S = 4.0
# Between its commits the shard then has this long for other work.
_TURN_S = 0.1
# More new rows a second than this are a bulk load, which copying would slow by a third.
_BULK_RATE, _BULK_TURN_S, _WINDOW_S = 2_000, 2.0, 3.0


class MirrorPace:
    def __init__(self, now: float) -> None:
        self._quiet_at = self._turn_at = self._pass_at = self._window_began = now
        self._window_rows, self._bulk = 0, False

    def note_written(self, rows: int) -> None:
        self._window_rows += rows

    def note_step(self, now: float, busy: bool) -> None:
        """`busy` is whether the step had other work."""
        if busy:
            self._quiet_at = now + _QUIET_S
        if (window_s := now - self._window_began) >= _WINDOW_S:
            self._bulk = self._window_rows > _BULK_RATE * window_s
            self._window_began, self._window_rows = now, 0

    def note_copied(self, now: float, began_pass: bool) -> None:
        self._turn_at = now + (_BULK_TURN_S if self._bulk else _TURN_S)
        if began_pass:
            self._pass_at = now + _PASS_S

    def is_quiet(self, now: float) -> bool:
        return now >= self._quiet_at

    def next_at(self, in_pass: bool) -> float:
        return min(self._quiet_at, self._turn_at if in_pass else max(self._turn_at, self._pass_at))
