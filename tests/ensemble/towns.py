"""Small simulated evidence for the authority tests."""

from dataclasses import replace

import numpy as np
import polars as pl

from byway.core.authority.evidence import VISIT_CELL_M, Evidence
from byway.core.authority.temporal.history import summarise
from byway.geo.grid import cell_keys

START_DAY = 17_000
# Along one street, three or four to a quarter.
CELLS = cell_keys(np.full(75, 35.0), 135 + np.arange(75) / 800, VISIT_CELL_M)


def people_with(days, elsewhere=None):
    """Person `i` has a photo here on each of `days[i]` and one elsewhere on each of `elsewhere[i]`."""
    rows = [(person, 1, START_DAY + int(day)) for person, mine in enumerate(days) for day in mine]
    rows += [(person, 0, START_DAY + int(day)) for person, mine in (elsewhere or {}).items() for day in mine]
    visits = pl.DataFrame(rows, {"person": pl.UInt64, "city": pl.UInt64, "day": pl.Int32}, orient="row")
    unknown = dict.fromkeys(("social", "social_held_out", "home", "label", "group_share"), np.nan)
    return summarise(visits).with_columns(in_degree=0, out_degree=0, **unknown)


def town(seed=0, size=600, gap_days=40, local_share=0.3):
    """Evidence in which history, places and friends each help and none settles it, and who is local.

    A local takes a photo every `gap_days` on average.
    """
    rng = np.random.default_rng(seed)
    local = rng.random(size) < local_share
    days = [_local_days(rng, gap_days) if is_local else _visitor_days(rng) for is_local in local]
    sights, backstreets = np.arange(15), np.arange(15, 75)
    visits = {
        (person, rng.choice(backstreets if rng.random() < (0.6 if local[person] else 0.2) else sights))
        for person in range(size)
        for _ in days[person]
    }
    pairs = rng.integers(size, size=(5 * size, 2))
    kept = (local[pairs[:, 0]] == local[pairs[:, 1]]) | (rng.random(len(pairs)) < 0.25)
    pairs = pairs[kept & (pairs[:, 0] != pairs[:, 1])]
    friendships = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    degree = np.bincount(friendships[:, 0], minlength=size)
    people = people_with(days).with_columns(in_degree=degree, out_degree=degree)
    return Evidence(people, *np.array(sorted(visits)).T, *friendships.T, CELLS), local.astype(float)


def given(evidence, **columns):
    return replace(evidence, people=evidence.people.with_columns(**columns))


def without_friends(evidence):
    return Evidence(evidence.people, evidence.visit_person, evidence.visit_cell, cell_keys=evidence.cell_keys)


def only(values, rows):
    """`values` at `rows`, and unknown elsewhere."""
    known = np.full(len(values), np.nan)
    known[rows] = values[rows]
    return known


def _local_days(rng, gap_days):
    return rng.integers(1000) + np.cumsum(rng.geometric(1 / gap_days, rng.geometric(0.1)))


def _visitor_days(rng):
    return np.concatenate(
        [rng.integers(2000) + np.arange(rng.geometric(0.4)) for _ in range(rng.geometric(0.7))]
    )
