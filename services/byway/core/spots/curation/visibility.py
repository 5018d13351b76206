"""Which spots a reader may see, and which photos count in them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import LEAF_LEVEL, LEVELS, PLACES, SIGHT_LEVEL
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.curation.ground import Flags
from byway.core.spots.curation.locating import in_force
from byway.geo.grid import Floats


class Visibility(NamedTuple):
    hidden: Flags  # by spot: it is left out of a reader's answers
    barred: Flags  # by spot: a curator wants it hidden, so its name is struck out too
    muted: Flags  # by patch: its photos count in hidden spots alone


class Privacy(NamedTuple):
    """By spot, what is known apart from the marks that hide and show."""

    private: Flags  # a home or a clinic
    public: Flags  # a mapped park or sight
    vouched: Flags  # a place that enough other people treat as public
    excluded: Flags  # a mapped place in an excluded area, photographed from outside it


def visibility(
    tree: SpotTree, located: pl.DataFrame, grounds: pl.DataFrame, known: Privacy, visits: Rows, floor: int
) -> Visibility:
    """`grounds` is (patch, kind, level) for the patches on marks' grounds. `visits` counts a patch's people.

    A spot is withheld by a mark, by being private, or with the areas that it lies in, unless it is shown.
    Showing a sight shows its parts; showing a district does not show its clinics. Of two marks on a spot,
    hide wins. A small area that is mostly one place is hidden and shown with it; its other places are not.
    """
    level, parent, holders = tree.spots["level"], tree.spots["parent"], tree.holders()
    leaf, place = holders[LEAF_LEVEL], holders[PLACES]
    is_place, small, finest = level == PLACES, level >= SIGHT_LEVEL, level == LEAF_LEVEL

    def visits_in(patches: Flags) -> Floats:
        return np.bincount(holders[:, patches].ravel(), np.tile(visits[patches], len(holders)), len(level))

    whole = visits_in(visits > 0)

    def mostly(patches: Flags) -> Flags:
        inside = visits_in(patches)
        return (inside > 0) & (2 * inside >= whole)

    marked, shown = known.excluded.copy(), np.zeros(len(level), bool)
    if located.height:
        spot, kind = (column.to_numpy() for column in in_force(located, "hide", "show")["spot", "kind"])
        marked[spot[kind == "hide"]] = shown[spot[kind == "show"]] = True
    shown &= ~marked
    in_area, at_place = _hidden_ground(grounds, shown[holders])
    shown[finest] |= shown[parent[finest]] & ~marked[finest]
    barred = marked.copy()
    for depth in LEVELS[1:]:
        barred[level == depth] |= barred[parent[level == depth]]
        barred &= ~shown
    in_area |= barred[leaf]
    barred |= is_place & ~shown & mostly(in_area)

    # A home next door makes no museum private.
    private = known.private & ~shown & ~(is_place & mostly(shown[leaf]))
    private[finest] |= private[parent[finest]]
    # A home beside such a place stays hidden. Only words that would take the place itself away are overruled.
    public = known.public | known.vouched & (private | mostly(private[leaf]))
    withheld = barred | private & ~shown & ~mostly(public[place])
    withheld |= is_place & ~shown & mostly(in_area | withheld[leaf])

    at_place |= withheld[place]
    muted = at_place | (in_area | withheld[leaf]) & ~shown[place]
    hidden = withheld & ~(small & ~marked & mostly(shown[place]))
    hidden |= small & ~shown & mostly(at_place | in_area & muted)
    # Next to nothing is left of these, and the admin may still want to see them.
    unheard = visits_in(muted)
    return Visibility(hidden | (unheard > 0) & (whole - unheard < floor), barred, muted)


def _hidden_ground(grounds: pl.DataFrame, shown: Flags) -> tuple[Flags, Flags]:
    """The patches on a hidden area's ground, and on a hidden place's. `shown` is by (level, patch).

    An area's yields to a finer area that is shown, and a place's to a shown place on its own ground.
    """
    in_area, at_place, at_shown = np.zeros((3, shown.shape[1]), bool)
    patch, level = grounds["patch"].to_numpy(), grounds["level"].to_numpy()
    hides, of_place = (grounds["kind"] == "hide").to_numpy(), level == PLACES
    finest_shown = np.where(shown[:PLACES, patch], np.array(LEVELS)[:, None], -1).max(axis=0)
    in_area[patch[hides & ~of_place & (level >= finest_shown)]] = True
    at_place[patch[hides & of_place]] = True
    at_shown[patch[(grounds["kind"] == "show").to_numpy() & of_place]] = True
    return in_area, at_place & ~(at_shown & shown[PLACES])
