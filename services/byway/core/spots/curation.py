"""What curators' marks do to spots: hide, show, rename, exclude."""

from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import ALL_LEVELS, LEAF_LEVEL, LEVELS, PLACES, SIGHT_LEVEL
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.geo.grid import distance_m

Flags = NDArray[np.bool_]


def of_kind(marks: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    return marks.filter(pl.col("kind").is_in(kinds)).sort("key")


def excluded(areas: pl.DataFrame, lat: NDArray[np.float64], lon: NDArray[np.float64]) -> Flags:
    """Whether each point lies in one of the excluded `areas`."""
    inside = np.zeros(len(lat), bool)
    for area in areas.iter_rows(named=True):
        inside |= distance_m(lat, lon, area["lat"], area["lon"]) <= area["radius_m"]
    return inside


def locate(marks: pl.DataFrame, tree: SpotTree, places: pl.DataFrame, visits: Rows) -> pl.DataFrame:
    """The marks that name, hide or show, each with the `spot` that now holds its point.

    One on a mapped place's own position is for that place alone, whichever photos lie at it. One on a
    sight-sized area has a second, `borrowed` row for the place there, unless that is a mapped park of which
    the area is only a corner. `visits` counts each patch's people.
    """
    marks = of_kind(marks, "name", "hide", "show").filter(pl.col("level").is_in(ALL_LEVELS))
    patches = tree.patches_at(marks["lat"].to_numpy(), marks["lon"].to_numpy())
    held = np.full((len(ALL_LEVELS), marks.height), -1)
    held[:, patches >= 0] = tree.holders(patches[patches >= 0])
    marks = marks.with_columns(
        spot=held[marks["level"].to_numpy(), np.arange(marks.height)], place=held[PLACES], borrowed=False
    )
    mapped = places.filter(pl.col("lat").is_not_null())
    mapped = mapped.select("lat", "lon", "role", own=tree.spots.find(mapped["key"].to_numpy()))
    # Of several places at one point, the mark is for the one that has photos.
    alone = mapped.filter(pl.col("own") == pl.col("own").max().over("lat", "lon")).unique(["lat", "lon"])
    direct = marks.join(alone.drop("role"), on=["lat", "lon"], how="left", maintain_order="left")
    direct = direct.with_columns(spot=pl.coalesce(pl.when(level=PLACES).then("own"), "spot")).drop("own")

    parks = mapped.filter(pl.col("role").is_in(["ground", "land"]))["own"].implode()
    holders = tree.holders()
    lent = marks.filter(pl.col("spot") >= 0, level=SIGHT_LEVEL)
    corner = [
        2 * visits[(holders[PLACES] == place) & (holders[SIGHT_LEVEL] == area)].sum()
        < visits[holders[PLACES] == place].sum()
        for area, place in lent["spot", "place"].rows()
    ]
    lent = lent.filter(~(pl.col("place").is_in(parks) & pl.Series(corner, dtype=pl.Boolean)))
    located = pl.concat([direct, lent.with_columns(spot="place", borrowed=True)])
    return located.drop("place").filter(pl.col("spot") >= 0)


def in_force(located: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    """The marks of some kinds. A spot's own put aside those that it borrows."""
    return of_kind(located, *kinds).filter(~pl.col("borrowed") | pl.col("borrowed").all().over("spot"))


class Visibility(NamedTuple):
    """By spot, but for `muted`, which is by patch."""

    hidden: Flags  # left out of a reader's answers
    withheld: Flags  # hidden for its own sake, and not only because it would give a hidden place away
    shown: Flags  # by a curator
    muted: Flags  # its words and photos are for hidden spots alone


def visibility(
    tree: SpotTree, located: pl.DataFrame, private: Flags, public: Flags, visits: Rows
) -> Visibility:
    """`private` and `public` are by spot, and `visits` counts each patch's people.

    A spot is withheld by a mark, by being `private`, or with the areas that it lies in, unless it is shown.
    Showing a sight shows its parts; showing a district does not show its clinics. Of two marks on a spot,
    hide wins. A small area that is mostly one place is hidden and shown with it; its other places are not.
    """
    level, parent, holders = tree.spots["level"], tree.spots["parent"], tree.holders()
    leaf, place = holders[LEAF_LEVEL], holders[PLACES]
    is_place, small, finest = level == PLACES, level >= SIGHT_LEVEL, level == LEAF_LEVEL
    mostly = partial(_mostly, holders, visits, len(level))

    marked, shown = np.zeros((2, len(level)), bool)
    spot, kind = (column.to_numpy() for column in in_force(located, "hide", "show")["spot", "kind"])
    marked[spot[kind == "hide"]] = shown[spot[kind == "show"]] = True
    shown[finest] |= (shown & ~marked)[parent[finest]]
    shown &= ~marked
    withheld = marked.copy()
    for depth in LEVELS[1:]:
        withheld[level == depth] |= withheld[parent[level == depth]]
        withheld &= ~shown
    # A home next door makes no museum private.
    private = private & ~shown & ~(is_place & mostly(shown[leaf]))
    private[finest] |= private[parent[finest]]
    withheld |= private & ~shown & ~mostly(public[place])
    withheld |= is_place & ~shown & mostly(withheld[leaf])

    hidden = withheld & ~(small & ~marked & mostly(shown[place])) | small & ~shown & mostly(withheld[place])
    return Visibility(hidden, withheld, shown, is_muted(withheld[leaf], withheld[place], shown[place]))


def is_muted(area_withheld: Flags, place_withheld: Flags, place_shown: Flags) -> Flags:
    return place_withheld | area_withheld & ~place_shown


def _mostly(holders: Rows, visits: Rows, size: int, patches: Flags) -> Flags:
    """For each of `size` spots, whether these patches have at least half of its visits."""
    inside, whole = (
        np.bincount(holders.ravel(), np.tile(each, len(holders)), size) for each in (visits * patches, visits)
    )
    return (inside > 0) & (2 * inside >= whole)


def with_thin_parents(tree: SpotTree, spots: Visibility, people: Rows, floor: int) -> Flags:
    """Also hides a spot that is little more than its hidden parts, since it would give them away."""
    level, parent = tree.spots["level"], tree.spots["parent"]
    hidden = spots.hidden.copy()
    for depth in reversed(LEVELS[1:]):
        rows = np.flatnonzero(level == depth)
        unseen = np.bincount(parent[rows], people[rows] * hidden[rows], len(level))
        seen = np.bincount(parent[rows], ~hidden[rows] & (people[rows] >= floor), len(level))
        hidden |= (unseen > 0) & (seen == 0) & (people - unseen < floor) & ~spots.shown
    return hidden
