"""Which of a shard's city-wide fits are due, and which input each standing fit includes."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from byway.core.model import MAIN, SLOW
from byway.engine.commit.heads import DueFit
from byway.engine.frontier import Frontier, covers, earliest, latest
from byway.settings import Settings

# A city and a lane.
Fit = tuple[str, str]
_ASKED_LOOK_S = 0.02
_IDLE_LOOK_S = 0.25
_FIT_NICENESS = 10


def lanes_within(lane: str) -> tuple[str, ...]:
    return (MAIN, SLOW) if lane == SLOW else (MAIN,)


@dataclass
class _Due:
    through: Frontier  # the input that the stored results are settled for
    dirty: bool = False  # rows changed after the last snapshot
    first_change: float = field(default_factory=time.monotonic)
    last_change: float = field(default_factory=time.monotonic)
    asked: Frontier | None = None
    job: "Future[Any] | None" = None
    job_through: Frontier = field(default_factory=list)


class Settling:
    """A fit with no entry here is settled as far as the shard's frontier."""

    def __init__(self, stored: Sequence[DueFit], timers: Settings) -> None:
        self._timers = timers
        self._due = {(each.city, each.lane): _Due(each.through, each.dirty) for each in stored}
        # The same entries of the services that this one reads.
        self.upstream: dict[Fit, Frontier] = {}
        self._looked_at = 0.0

    def stored(self) -> list[DueFit]:
        return [
            DueFit(city=city, lane=lane, through=due.through, dirty=due.dirty or due.job is not None)
            for (city, lane), due in self._due.items()
        ]

    def touch(self, fit: Fit, frontier: Frontier) -> None:
        due = self._due.setdefault(fit, _Due(list(frontier)))
        due.last_change = time.monotonic()
        if not due.dirty:
            due.dirty, due.first_change = True, due.last_change

    def hurry(self, fit: Fit) -> None:
        """Treats the fit as having reached its maximum age."""
        if fit in self._due:
            self._due[fit].first_change = -math.inf

    def ask(self, city: str, lane: str, frontier: Frontier) -> None:
        for each in lanes_within(lane):
            if (due := self._due.get((city, each))) and not covers(due.through, frontier):
                due.asked = latest([due.asked or frontier, frontier])

    def abandon(self, city: str) -> None:
        """Ignores the running fits of a model that was dropped."""
        for lane in (MAIN, SLOW):
            if (due := self._due.get((city, lane))) and due.job:
                due.job, due.dirty = None, True

    def forget(self, city: str) -> None:
        for lane in (MAIN, SLOW):
            self._due.pop((city, lane), None)
            self.upstream.pop((city, lane), None)

    def look_in_s(self) -> float:
        """How soon to look for fits to start or to install."""
        if any(due.asked or due.job for due in self._due.values()):
            return self._looked_at + _ASKED_LOOK_S - time.monotonic()
        return self._looked_at + _IDLE_LOOK_S - time.monotonic() if self._due else math.inf

    @property
    def follows_upstream(self) -> bool:
        """Whether upstream's fits may yet change this shard's input."""
        return bool(self.upstream) or any(not due.dirty and not due.job for due in self._due.values())

    def ripe(self, frontier: Frontier) -> Iterator[Fit]:
        """The fits to start now: at most one at a time in each lane, those asked for first."""
        for fit, due in sorted(self._due.items(), key=lambda item: (not item[1].asked, item[1].first_change)):
            busy = any(other.job for (_, lane), other in self._due.items() if lane == fit[1])
            if due.dirty and not busy and self._is_ripe(fit, due, frontier):
                yield fit

    def start(self, fit: Fit, work: Callable[[], Any], frontier: Frontier) -> None:
        due, job = self._due[fit], Future[Any]()
        due.dirty, due.job, due.job_through = False, job, self._bound(fit, frontier)

        def run() -> None:
            if sys.platform == "linux":
                # On Linux each thread has its own priority. New photos come before refits.
                os.nice(_FIT_NICENESS)
            try:
                job.set_result(work())
            except Exception as error:
                job.set_exception(error)

        # Not an executor, whose threads would hold up the process's exit.
        threading.Thread(target=run, name=f"fit-{fit[1]}", daemon=True).start()

    def finished(self) -> Iterator[tuple[Fit, Any]]:
        for fit, due in self._due.items():
            if due.job and due.job.done():
                fitted, due.job, due.through = due.job.result(), None, latest([due.through, due.job_through])
                yield fit, fitted

    def fitted_in_place(self, fit: Fit) -> None:
        if fit in self._due:
            self._due[fit].dirty = False

    def moves_on(self, fit: Fit, before: Frontier, frontier: Frontier) -> bool:
        """Whether `reconcile` will call more input settled without a refit, as when only upstream's fit has
        run."""
        due = self._due.get(fit, _Due(before))
        if due.dirty or due.job:
            return False
        return not self._held_up(fit) or not covers(due.through, self._bound(fit, frontier))

    def reconcile(self, before: Frontier, frontier: Frontier) -> None:
        """Moves the entries on, once the results are scored from `before` to `frontier`."""
        self._looked_at = time.monotonic()
        for fit in self.upstream:
            self._due.setdefault(fit, _Due(list(before)))
        for fit, due in list(self._due.items()):
            if not due.dirty and not due.job:
                if not self._held_up(fit):
                    del self._due[fit]
                    continue
                due.through = latest([due.through, self._bound(fit, frontier)])
            if due.asked and covers(due.through, due.asked):
                due.asked = None

    def _held_up(self, fit: Fit) -> list[Frontier]:
        fits = ((fit[0], lane) for lane in lanes_within(fit[1]))
        return [self.upstream[each] for each in fits if each in self.upstream]

    def _bound(self, fit: Fit, frontier: Frontier) -> Frontier:
        return earliest([frontier, *self._held_up(fit)])

    def _is_ripe(self, fit: Fit, due: _Due, frontier: Frontier) -> bool:
        if due.asked:
            return covers(self._bound(fit, frontier), due.asked)
        now = time.monotonic()
        quiet = now - due.last_change >= self._timers.settle_quiet_s and not self._held_up(fit)
        return quiet or now - due.first_change >= self._timers.settle_max_age_s
