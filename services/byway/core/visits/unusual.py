"""Which months, weekdays or hours draw more or fewer people than chance explains."""

from typing import NamedTuple

import numpy as np

from byway.core.visits.visits import Flags
from byway.geo.grid import Floats

_LONGEST_RUN, _MOST_NAMED = 3, 3
# How seldom chance may explain the other years, once the one that stands out most is left out.
_BY_CHANCE_AGAIN = 0.05


class Bar(NamedTuple):
    """A slot is named from `ratio` times its expected people, in a run that `chance` explains so seldom."""

    ratio: float
    chance: float


# Every spot of a list is asked for its season. It has 36 runs of months, so 1 in 300 gets one by chance.
SEASON = Bar(1.35, 1e-4)
# Weekdays and hours are asked of one spot, and no estimate of growth blurs them.
TIME_OF_WEEK = Bar(1.2, 1e-3)


def above(observed: Floats, expected: Floats, floor: int) -> Flags:
    """By (group, slot), the few slots with the most people to spare, each with `floor` people or more.

    Both arrays are by (group, year, slot), and agree in each year's total. Slots go round, as months do.
    With several years, a slot must stand out in more than one.
    """
    seen, usual = observed.sum(axis=1).round(9), expected.sum(axis=1).round(9)
    clear = (seen >= SEASON.ratio * usual) & (seen >= floor)
    return _first_few(clear & _in_a_run(observed, expected, 1, clear, SEASON.chance), seen - usual)


def below(observed: Floats, expected: Floats, bar: Bar = SEASON) -> Flags:
    """As `above`, the emptiest few. Slots that tie are all named."""
    seen, usual = observed.sum(axis=1).round(9), expected.sum(axis=1).round(9)
    clear = seen * bar.ratio < usual
    return _first_few(clear & _in_a_run(observed, expected, -1, clear, bar.chance), -seen / usual.clip(1e-9))


def numbers(named: Flags, first: int) -> list[list[int]]:
    """Each group's slots, numbered from `first`."""
    return [(np.flatnonzero(slots) + first).tolist() for slots in named]


def _first_few(named: Flags, merit: Floats) -> Flags:
    merit = np.where(named, merit.round(6), -np.inf)
    return named & (merit >= np.sort(merit, axis=1)[:, -_MOST_NAMED, None])


def _in_a_run(observed: Floats, expected: Floats, side: int, clear: Flags, chance: float) -> Flags:
    """Whether each slot is in a run that lies beyond chance on this `side`, 1 or -1."""
    found, groups = np.zeros_like(clear), np.flatnonzero(clear.any(axis=1))
    if not len(groups):
        return found
    both = np.stack([observed[groups], expected[groups]])
    people, runs = both[0].sum(axis=2), np.zeros_like(both)
    for length in range(1, _LONGEST_RUN + 1):
        runs += np.roll(both, 1 - length, axis=3)
        seen, usual = runs.sum(axis=2)
        total = np.broadcast_to(people.sum(axis=1)[:, None], seen.shape)
        # Only a run that is a standard deviation out is worth an exact test.
        group, slot = np.nonzero(side * (seen - usual) > np.sqrt(usual * (1 - usual / total).clip(0)))
        seen, usual, total = seen[group, slot], usual[group, slot], total[group, slot]
        beyond = _chance(seen, usual, total, side) <= chance
        if observed.shape[1] > 1 and beyond.any():
            own, due = runs[0, group, :, slot], runs[1, group, :, slot]
            top = np.arange(len(group)), (side * (own - due)).round(9).argmax(axis=1)
            others = seen - own[top], usual - due[top], total - people[group, top[1]]
            beyond &= _chance(*others, side) <= _BY_CHANCE_AGAIN
        for step in range(length):
            found[groups[group[beyond]], (slot[beyond] + step) % clear.shape[1]] = True
    return found


def _chance(seen: Floats, usual: Floats, total: Floats, side: int) -> Floats:
    """The binomial tail: how often so many of `total` people would be seen, or so few."""
    from scipy.special import betainc

    seen, usual = (seen, usual) if side > 0 else (total - seen, total - usual)
    seen, usual, total = (each.round(9).clip(0) for each in (seen, usual, total))
    return betainc(seen + 1e-12, (total - seen).clip(0) + 1, (usual / total.clip(1e-9)).clip(1e-9, 1))
