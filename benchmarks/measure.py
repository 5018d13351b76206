"""Timing and tables that the benchmarks share."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

_ENOUGH_S = 3.0
_MAX_RUNS = 5


class Scale(NamedTuple):
    photos: int
    people: int
    friendships: int


PAPER = Scale(photos=929_403, people=837_633, friendships=3_082_408)
QUICK = Scale(photos=30_000, people=40_000, friendships=150_000)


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

    def cells(self) -> list[str]:
        ratio = self.peer_s / self.byway_s
        target = f"{self.target:g}×, {'met' if ratio >= self.target else 'missed'}" if self.target else ""
        answers = f"{'agree' if self.agrees else 'DIFFER'}: {self.evidence}"
        return [
            self.work,
            f"{self.byway_s:.3g} s",
            self.peer,
            f"{self.peer_s:.3g} s",
            f"{ratio:.1f}×",
            target,
            answers,
        ]


@dataclass(frozen=True)
class Figure:
    """A measurement with no peer, and the most that it should be or, with `least`, the least."""

    work: str
    value: float
    unit: str
    limit: float | None = None
    least: bool = False

    def cells(self) -> list[str]:
        limit = ""
        if self.limit:
            met = self.value >= self.limit if self.least else self.value <= self.limit
            limit = f"{self.limit:g} {self.unit}, {'met' if met else 'missed'}"
        return [self.work, f"{float(f'{self.value:.3g}'):g} {self.unit}", limit]


def timed[Answer](job: Callable[[], Answer]) -> tuple[float, Answer]:
    """The best wall-clock seconds of up to five runs, and the last answer. A slow job runs once."""
    seconds: list[float] = []
    while len(seconds) < _MAX_RUNS and sum(seconds) < _ENOUGH_S:
        began = time.perf_counter()
        answer = job()
        seconds.append(time.perf_counter() - began)
    return min(seconds), answer


def markdown(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *lines))


def row_table(rows: Iterable[Row]) -> str:
    header = ["Work", "Byway", "Peer", "Peer's time", "Ratio", "Target", "Answers"]
    return markdown(header, (row.cells() for row in rows))


def figure_table(figures: Iterable[Figure]) -> str:
    return markdown(["Work", "Measured", "Limit"], (figure.cells() for figure in figures))


def once(job: Callable[..., object], *arguments: object) -> float:
    """The seconds of one run, for work that a second run would find done."""
    began = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - began
