"""What a city shard does next. The functions read no clock, and change nothing."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from byway.core.model import MAIN, SLOW
from byway.engine.frontier import Frontier, covers, earliest, latest
from byway.engine.scheduling.city_head import CityHead

Fit = tuple[str, str]  # a city and a lane
_ASKED_LOOK_S, _IDLE_LOOK_S = 0.02, 0.25
# A small city is refitted once it has this many times its fitted rows, so that a young stream soon has a fair
# fit.
_OUTGROWN = 4
_FEW_ROWS, _FAIR_ROWS = 2_000, 100_000


@dataclass
class Due:
    """A fit that is not settled."""

    through: Frontier  # the input that the stored results are settled for
    dirty: bool = False  # whether rows changed after the last snapshot
    first_change: float = 0.0
    last_change: float = 0.0
    asked: Frontier | None = None  # the input that a reader waits to have settled
    running: Frontier | None = None  # the input that a running fit includes


@dataclass
class Schedule:
    quiet_s: float
    max_age_s: float
    fits: dict[Fit, Due] = field(default_factory=dict)
    upstream: dict[Fit, Frontier] = field(default_factory=dict)  # `through` of the due fits there
    looked_at: float = 0.0
    retry_at: float = 0.0


@dataclass(kw_only=True)
class Loaded:
    """A city that is in memory."""

    rows: int = 0
    fitted_rows: int = 0
    scored: bool = False


class Plan(NamedTuple):
    score: set[str]  # those not in memory are loaded first, which reruns their main fit
    exact: set[str]  # those of them whose every difference is written
    refit: list[Fit]  # to start on other threads, after the scoring


def lanes_within(lane: str) -> tuple[str, ...]:
    return (MAIN, SLOW) if lane == SLOW else (MAIN,)


def next_look(head: CityHead, schedule: Schedule, rest_until: float) -> float:
    """When to make the next plan, if no message comes."""
    if head.frontier != head.recorded:
        at = rest_until
    elif any(due.asked or due.running for due in schedule.fits.values()):
        at = schedule.looked_at + _ASKED_LOOK_S
    else:
        at = schedule.looked_at + _IDLE_LOOK_S if schedule.fits or head.unscored else math.inf
    return max(at, schedule.retry_at)


def unscored(head: CityHead) -> set[str]:
    """The cities that the next plan will load and score, whatever comes from upstream."""
    return set(head.unscored).intersection(head.tracked)


def plan(
    head: CityHead,
    schedule: Schedule,
    loaded: Mapping[str, Loaded],
    finished: Collection[Fit],
    reached: Frontier,
    now: float,
) -> Plan:
    """The work that takes the results from the head's frontier to `reached`."""
    score = unscored(head)
    exact = {city for city, _ in finished}
    for city in score.union(head.approximate).intersection(head.tracked):
        # Settled results must be exact, even when only a fit upstream has run.
        due = schedule.fits.get((city, MAIN), Due(head.frontier))
        if _moved_on(schedule, (city, MAIN), due, reached) != due:
            exact.add(city)
    refit = []
    busy = {fit[1] for fit, due in schedule.fits.items() if due.running and fit not in finished}
    for city, lane in _ripe(schedule, loaded, reached, now):
        if lane not in busy:
            if city not in loaded:
                score.add(city)
            if city in loaded or lane != MAIN:
                refit.append((city, lane))
                busy.add(lane)
    exact |= {city for city in score if city not in loaded or not loaded[city].scored}
    return Plan(score | exact, exact, refit)


def still_due(schedule: Schedule, before: Frontier, reached: Frontier) -> dict[Fit, Due]:
    """The fits that are not settled, once the results are scored from `before` to `reached`."""
    fits = {fit: Due(before) for fit in schedule.upstream} | schedule.fits
    moved = {fit: _moved_on(schedule, fit, due, reached) for fit, due in fits.items()}
    return {
        fit: replace(due, asked=None) if due.asked and covers(due.through, due.asked) else due
        for fit, due in moved.items()
        if due
    }


def settled_input(schedule: Schedule, fit: Fit, reached: Frontier) -> Frontier:
    """The input that a fit would settle if it began now."""
    return earliest([reached, *_held_up(schedule, fit)])


def _held_up(schedule: Schedule, fit: Fit) -> list[Frontier]:
    fits = ((fit[0], lane) for lane in lanes_within(fit[1]))
    return [schedule.upstream[each] for each in fits if each in schedule.upstream]


def _moved_on(schedule: Schedule, fit: Fit, due: Due, reached: Frontier) -> Due | None:
    """A fit that need not be rerun is as settled as those upstream. None if they all are."""
    if due.dirty or due.running:
        return due
    through = latest([due.through, settled_input(schedule, fit, reached)])
    return replace(due, through=through) if _held_up(schedule, fit) else None


def _ripe(schedule: Schedule, loaded: Mapping[str, Loaded], reached: Frontier, now: float) -> list[Fit]:
    """The fits to rerun now: those that a reader waits for, and then the oldest."""
    ripe = []
    for fit, due in schedule.fits.items():
        size = loaded.get(fit[0], Loaded())
        outgrown = size.fitted_rows < _FAIR_ROWS and size.rows > _OUTGROWN * max(size.fitted_rows, _FEW_ROWS)
        age_s = math.inf if outgrown and fit[1] == MAIN else now - due.first_change
        quiet = now - due.last_change >= schedule.quiet_s and not _held_up(schedule, fit)
        timely = quiet or age_s >= schedule.max_age_s
        if due.dirty and (covers(settled_input(schedule, fit, reached), due.asked) if due.asked else timely):
            ripe.append((not due.asked, -age_s, fit))
    return [fit for *_, fit in sorted(ripe)]
