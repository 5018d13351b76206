"""Timing and tables that the benchmarks share."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

Answer = TypeVar("Answer")

_ENOUGH_S = 3.0
_MAX_RUNS = 5


@dataclass(frozen=True)
class Row:
    """One job done by Byway and by a peer. `target` is the speed-up aimed at, if this peer sets one."""

    work: str
    byway_s: float
    peer: str
    peer_s: float
    target: float | None
    agrees: bool
    evidence: str

    @property
    def ratio(self) -> float:
        return self.peer_s / self.byway_s


def timed(job: Callable[[], Answer]) -> tuple[float, Answer]:
    """The best wall-clock seconds of up to five runs, and the last answer. A slow job runs once."""
    seconds: list[float] = []
    while len(seconds) < _MAX_RUNS and sum(seconds) < _ENOUGH_S:
        began = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - began)
    return min(seconds), answer


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def table(rows: Iterable[Row]) -> str:
    header = ["Work", "Byway", "Peer", "Peer's time", "Ratio", "Target", "Answers"]
    return markdown(header, map(_cells, rows))


def _cells(row: Row) -> list[str]:
    target = (
        "" if row.target is None else f"{row.target:g}×, {'met' if row.ratio >= row.target else 'missed'}"
    )
    answers = f"{'agree' if row.agrees else 'DIFFER'}: {row.evidence}"
    return [
        row.work,
        f"{row.byway_s:.3g} s",
        row.peer,
        f"{row.peer_s:.3g} s",
        f"{row.ratio:.1f}×",
        target,
        answers,
    ]
