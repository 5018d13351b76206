"""The matcher against a loop over every cell and place."""

import math

import numpy as np
import polars as pl
import pytest
import shapely

from byway.core.spots.clustering.geotags import Geotags
from byway.core.spots.places import matching
from byway.core.spots.places.candidates import Candidates
from byway.core.spots.places.kinds import with_traits
from byway.core.spots.places.matching import Matcher
from byway.core.spots.places.nesting import Nesting
from byway.core.spots.places.written import MENTIONS

KINDS = ["park", "church", "museum", "square", "statue", "bridge", "coffee", "station", "zoo"]
SIZE, CELLS, FLOOR, WIDTH_M = 40, 250, 5, 1500


def random_places(rng):
    x, y = rng.uniform(0, WIDTH_M, (2, SIZE))
    width_m, form = rng.uniform(20, 250, SIZE), rng.integers(0, 4, SIZE)
    lines = shapely.linestrings(np.column_stack([x, x + width_m]), np.column_stack([y, y - width_m]))
    shapes = np.choose(
        form.clip(0, 2), [shapely.box(x, y, x + width_m, y + width_m), lines, shapely.points(x, y)]
    )
    frame = pl.DataFrame({"key": rng.permutation(SIZE), "kind": rng.choice(KINDS, SIZE), "x": x, "y": y})
    frame = frame.with_columns(
        renown=rng.uniform(0, 1, SIZE),
        venue=(form == 3) & (rng.random(SIZE) < 0.5),
        event=(form == 2) & (rng.random(SIZE) < 0.3),
    )
    whole = np.arange(SIZE)
    whole[-8:] = rng.integers(0, SIZE - 8, 8)
    return Candidates.of(with_traits(frame), shapes), Nesting(whole, np.full(SIZE, -1))


def slow_rankings(matcher, places, whole, xy, people_of, shares, check_ins, hearsay):
    """For each cell, the whole places that beat its street, strongest first."""
    rankings = []
    for cell, point in enumerate(shapely.points(xy)):
        pulls = []
        for row, place in enumerate(places.frame.to_dicts()):
            shape, share = places.shapes[row], shares.get((cell, row), 0)
            gap_m, size_m = shape.distance(point), matcher._size_m[row] * (1 + share)
            shut = place["role"] == "business" and not (
                place["venue"] or check_ins or len(people_of[cell]) >= 3
            )
            if not share and (place["event"] or shut or gap_m > matcher._reach_m[row]):
                continue
            strength = matcher._pull[row] * matching._NAMED_HERE**share
            strength /= 1 if place["event"] else (1 + (gap_m / size_m) ** 2) ** 2
            if shape.area and shape.covers(point) and place["kind"] != "square":
                strength *= matching._INSIDE
            if place["venue"] and share:
                strength *= 1e6
            if strength >= matching._STREET_PULL:
                pulls.append((round(math.log(strength), 9), place["key"], row))
        if not check_ins and any(not hearsay[row] and not places["event"][row] for *_, row in pulls):
            pulls = [(*pull, row) for *pull, row in pulls if not hearsay[row] or whole[row] != row]
        rankings.append([whole[row] for *_, row in sorted(pulls, reverse=True)])
    return rankings


def best(rankings, closed):
    return [next((place for place in ranking if place not in closed), -1) for ranking in rankings]


def too_thin(rankings, people_of):
    """The places that give up their cells: first those with one person, then with two, and so on."""
    closed = set()
    for least in [*range(2, FLOOR + 1), FLOOR]:
        gathered = {}
        for place, people in zip(best(rankings, closed), people_of, strict=True):
            gathered.setdefault(place, set()).update(people)
        closed |= {place for place, people in gathered.items() if len(people) < least}
    return closed


@pytest.mark.parametrize(("seed", "blur_m", "check_ins"), [(0, 0, False), (1, 50, False), (2, 0, True)])
def test_the_matcher_gives_each_cell_the_place_that_a_loop_gives_it(seed, blur_m, check_ins):
    rng = np.random.default_rng(seed)
    places, nesting = random_places(rng)
    beside = rng.integers(0, SIZE, 2 * CELLS)
    points = places.frame["x", "y"].to_numpy()[beside] + rng.normal(0, 40, (2 * CELLS, 2))
    xy, later = points[:CELLS], points[CELLS:]
    cells = np.append(np.arange(CELLS), rng.integers(0, CELLS, CELLS // 2))
    people = rng.integers(0, 30, len(cells))
    people_of = [set(people[cells == cell]) for cell in range(CELLS)]
    shares = {(cell, int(beside[cell])): rng.random() for cell in range(0, CELLS, 4)}
    named = pl.DataFrame(
        [(*pair, share) for pair, share in shares.items()], ["cell", "place", "share"], orient="row"
    )
    mentions = named.with_columns(person="cell", term=pl.lit("name"), weight="share").select(MENTIONS.names())
    geotags, hearsay = Geotags(None, None, blur_m, check_ins), rng.random(SIZE) < 0.3
    matcher = Matcher(places, nesting, mentions.cast(MENTIONS), geotags, hearsay)

    rankings = slow_rankings(matcher, places, nesting.whole, xy, people_of, shares, check_ins, hearsay)
    closed = too_thin(rankings, people_of)
    chosen = matcher.fit(xy, cells, people, named, FLOOR).tolist()
    assert chosen == best(rankings, closed)
    assert min(len(set(chosen)), chosen.count(-1), len(closed)) >= 3

    unseen = slow_rankings(matcher, places, nesting.whole, later, [()] * CELLS, {}, check_ins, hearsay)
    assert matcher.assign(later).tolist() == best(unseen, closed)
