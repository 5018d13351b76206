"""What a city shard does next. The functions read no clock, and change nothing."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from byway.core.model import MAIN, SLOW
from byway.engine.frontier import Frontier, covers, earliest, latest
from byway.engine.scheduling.city_head import WHOLE, CityHead, Failure

Fit = tuple[str, str]  # a city and a lane
_ASKED_LOOK_S, _BEHIND_LOOK_S, _IDLE_LOOK_S = 0.02, 0.05, 0.25
# Looks thin out to this share of the time that a wait has lasted, and so lengthen it by no more than that.
_LOOK_SHARE = 0.1
_MOST_GOALS = 16
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 300.0
# The refits that readers ask for take this share of the time, and unused time is saved up for so long.
_ASKED_SHARE, _SAVED_S = 0.2, 60.0
# A load takes several times the memory of the model that it leaves.
_LOADS_AT_ONCE = 3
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
    asked_fit_at: float | None = None  # when that began, if it was for a reader


@dataclass
class Setback:
    """A city or a fit that has failed here. By default, one that is to be tried again at once."""

    problem: str
    tried: Frontier  # the input that the failed attempt had
    renewed: bool = True  # whether rows have changed since
    count: int = 0  # of the failures in a row
    at: float = -math.inf
    took_s: float = 0.0

    @property
    def retry_at(self) -> float:
        """New rows may be the cure. Even so, a failing city gets no more than half of a thread."""
        doubled = _FIRST_RETRY_S * 2 ** min(0 if self.renewed else self.count, 20)
        return self.at + max(min(doubled, _LAST_RETRY_S), self.took_s)


@dataclass
class Schedule:
    quiet_s: float
    max_age_s: float
    idle_s: float
    fits: dict[Fit, Due] = field(default_factory=dict)
    upstream: dict[Fit, Frontier] = field(default_factory=dict)  # `through` of the due fits there
    behind_upstream: set[str] = field(default_factory=set)  # these cities are not scored here either
    failed_upstream: dict[Fit, Failure] = field(default_factory=dict)
    setbacks: dict[Fit, Setback] = field(default_factory=dict)
    rested_at: dict[Fit, float] = field(default_factory=dict)  # from when a reader may start it again
    looked_at: float = 0.0
    waiting_since: float = 0.0  # when input or a reader's request last came, or a fit began
    retry_at: float = 0.0


class Loaded(NamedTuple):
    """A city that is in memory."""

    rows: int = 0
    fitted_rows: int = 0
    scored: bool = False
    ready: bool = True  # whether it has been read and its first fits have ended
    working: bool = False  # whether a thread is reading or fitting it
    used_at: float = 0.0
    owed_at: float = math.inf  # when to score it in full, if it was last scored in haste


class Plan(NamedTuple):
    score: set[str]
    exact: set[str]  # those of them whose every difference is written
    refit: list[Fit]  # to start on other threads, after the scoring
    waiting: set[str]  # to score once they are loaded, which reruns their main fit, and upstream has them


def lanes_within(lane: str) -> tuple[str, ...]:
    return (MAIN, SLOW) if lane == SLOW else (MAIN,)


def next_look(head: CityHead, schedule: Schedule, loaded: Mapping[str, Loaded], rest_until: float) -> float:
    """When to make the next plan, if no message comes."""
    awaited = (fit for fit, due in schedule.fits.items() if due.asked or due.running)
    loading = (city for city, each in loaded.items() if not (each.scored or city in schedule.behind_upstream))
    pause_s = min(_LOOK_SHARE * (schedule.looked_at - schedule.waiting_since), _IDLE_LOOK_S)
    if head.frontier != head.recorded:
        at = rest_until
    elif any(loading) or any(not _failing(schedule, *fit) for fit in awaited):
        at = schedule.looked_at + max(_ASKED_LOOK_S, pause_s)
    elif any(not _failing(schedule, city) for city in head.behind):
        at = schedule.looked_at + max(_BEHIND_LOOK_S, pause_s)
    else:
        at = schedule.looked_at + _IDLE_LOOK_S if schedule.fits or head.unscored or head.behind else math.inf
    return max(at, schedule.retry_at)


def goals(head: CityHead, earlier: list[Frontier]) -> list[Frontier]:
    """The rounds of input that are recorded and not yet scored, oldest first. The last is all input.

    A shard scores once the services upstream have reached the first. Were it to wait for the newest, each
    service would begin the wait anew, and their delays would multiply.
    """
    waiting = [goal for goal in earlier if not covers(head.frontier, goal) and goal != head.recorded]
    return [*waiting[:_MOST_GOALS], list(head.recorded)]


def unscored(head: CityHead) -> set[str]:
    """The cities that the next plan wants scored, whatever comes from upstream."""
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
    new = {city for city, each in loaded.items() if not each.scored}
    wanted, exact = unscored(head), new | {city for city, _ in finished}
    for city in wanted.union(head.approximate).intersection(head.tracked):
        # Settled results must be exact, even when only a fit upstream has run.
        due = schedule.fits.get((city, MAIN), Due(head.frontier_of(city)))
        if _moved_on(schedule, (city, MAIN), due, reached) != due:
            exact.add(city)
    refit = []
    running = (fit for fit, due in schedule.fits.items() if due.running and fit not in finished)
    busy = {lane for city, lane in running if city not in new}
    for city, lane in _ripe(schedule, loaded, reached, now):
        if lane in busy or city in new or city in schedule.behind_upstream:
            continue
        if city in loaded:
            refit.append((city, lane))
            busy.add(lane)
        else:
            wanted.add(city)
    wanted |= exact.union(city for city, each in loaded.items() if each.owed_at <= now)
    score = {city for city in wanted - schedule.behind_upstream if city in loaded and loaded[city].ready}
    return Plan(score, exact & score, refit, wanted - score)


def to_load(
    head: CityHead, schedule: Schedule, loaded: Mapping[str, Loaded], wanted: Collection[str], now: float
) -> list[str]:
    """Those of the cities to start loading now. The ones that have failed come last."""
    room = _LOADS_AT_ONCE - sum(each.working and not each.scored for each in loaded.values())
    barred = {*loaded, *head.erasing, *(city for city, lane in schedule.failed_upstream if lane == WHOLE)}
    cities = (city for city in wanted if city not in barred and _may_try(schedule, (city, WHOLE), now))
    return sorted(cities, key=lambda city: ((city, WHOLE) in schedule.setbacks, city))[: max(room, 0)]


def idle_at(schedule: Schedule, loaded: Mapping[str, Loaded]) -> dict[str, float]:
    """When to unload each city that has no work ahead of it."""
    due = (fit for fit, each in schedule.fits.items() if each.dirty or each.running)
    busy = {city for city, lane in due if not _failing(schedule, city, lane)}
    return {
        city: each.used_at + schedule.idle_s
        for city, each in loaded.items()
        if not (each.working or city in busy) and (each.scored or (city, WHOLE) in schedule.failed_upstream)
    }


def still_due(
    head: CityHead, schedule: Schedule, reached: Frontier, waiting: Collection[str]
) -> dict[Fit, Due]:
    """The fits that are not settled, once all cities but those `waiting` are scored up to `reached`."""
    fits = {fit: Due(head.frontier_of(fit[0])) for fit in schedule.upstream} | schedule.fits
    held = schedule.behind_upstream.union(waiting)
    moved = {
        fit: due if fit[0] in held else _moved_on(schedule, fit, due, reached) for fit, due in fits.items()
    }
    return {
        fit: replace(due, asked=None) if due.asked and covers(due.through, due.asked) else due
        for fit, due in moved.items()
        if due
    }


def failures(
    head: CityHead, schedule: Schedule, reached: Frontier, unfinished: Collection[str]
) -> list[Failure]:
    """What fails, here or upstream. Nobody waits for input that was `tried`, so that stays put while a retry
    may have other rows, or an erasure is `unfinished`."""
    found = {}
    for (city, lane), each in schedule.setbacks.items():
        tried = each.tried if each.renewed or city in schedule.behind_upstream else reached
        found[city, lane] = Failure(city=city, lane=lane, problem=each.problem, tried=tried, own=True)
    found |= schedule.failed_upstream
    before, nothing = {(each.city, each.lane): each.tried for each in head.failures}, [0] * len(reached)

    def tried_now(fit: Fit, tried: Frontier) -> Frontier:
        return latest(
            [before.get(fit, nothing), nothing if fit[0] in unfinished else earliest([tried, reached])]
        )

    return [
        each.model_copy(update={"tried": tried_now(fit, each.tried)}) for fit, each in sorted(found.items())
    ]


def settled_input(schedule: Schedule, fit: Fit, reached: Frontier) -> Frontier:
    """The input that a fit would settle if it began now."""
    return earliest([reached, *_held_up(schedule, fit)])


def rested_after(schedule: Schedule, fit: Fit, began: float, ended: float) -> float:
    """When a reader may next start a fit that has just run for one."""
    return max(schedule.rested_at.get(fit, -math.inf), began - _SAVED_S) + (ended - began) / _ASKED_SHARE


def _failing(schedule: Schedule, city: str, lane: str | None = None) -> bool:
    """Whether the city fails or, with a `lane`, a fit that this lane needs."""
    fits = ((city, each) for each in (WHOLE, *(lanes_within(lane) if lane else ())))
    return any(fit in schedule.setbacks or fit in schedule.failed_upstream for fit in fits)


def _may_try(schedule: Schedule, fit: Fit, now: float) -> bool:
    return fit not in schedule.setbacks or schedule.setbacks[fit].retry_at <= now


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
        wanted = timely
        if due.asked:
            rested = now >= schedule.rested_at.get(fit, now)
            wanted = (rested or timely) and covers(settled_input(schedule, fit, reached), due.asked)
        if due.dirty and wanted and _may_try(schedule, fit, now):
            ripe.append((not due.asked, -age_s, fit))
    return [fit for *_, fit in sorted(ripe)]
