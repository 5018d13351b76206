"""What curators' marks do to spots: hide, show, rename, exclude."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import ALL_LEVELS, LEAF_LEVEL, LEVELS, PLACES, SIGHT_LEVEL
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.geo.grid import distance_m

Flags = NDArray[np.bool_]

MARKS = pl.Schema(
    {
        "key": pl.UInt64,
        "kind": pl.String,
        "lat": pl.Float64,
        "lon": pl.Float64,
        "level": pl.Int64,
        "radius_m": pl.Float64,
        "text": pl.String,
    }
)


def of_kind(marks: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    return marks.filter(pl.col("kind").is_in(kinds)).sort("key")


def excluded(areas: pl.DataFrame, lat: NDArray[np.float64], lon: NDArray[np.float64]) -> Flags:
    """Whether each point lies in one of the excluded `areas`."""
    inside = np.zeros(len(lat), bool)
    for area in areas.iter_rows(named=True):
        inside |= distance_m(lat, lon, area["lat"], area["lon"]) <= area["radius_m"]
    return inside


def locate(marks: pl.DataFrame, tree: SpotTree, places: pl.DataFrame) -> pl.DataFrame:
    """The marks that name, hide or show, each with the `spot` that now holds its point.

    A mark on a sight-sized area has a second row, for the place there. One on a mapped place's own position
    is for that place, whichever photos lie at it.
    """
    marks = of_kind(marks, "name", "hide", "show").filter(pl.col("level").is_in(ALL_LEVELS))
    marks = pl.concat([marks, marks.filter(level=SIGHT_LEVEL).with_columns(level=pl.lit(PLACES, pl.Int64))])
    level, patches = (
        marks["level"].to_numpy(),
        tree.patches_at(marks["lat"].to_numpy(), marks["lon"].to_numpy()),
    )
    spots = np.full(marks.height, -1)
    spots[patches >= 0] = tree.holders(patches[patches >= 0])[
        level[patches >= 0], np.arange(np.sum(patches >= 0))
    ]
    mapped = places.select("lat", "lon", own=tree.spots.find(places["key"].to_numpy())).filter(
        pl.col("own") >= 0
    )
    mapped = (
        mapped.drop_nulls().unique(["lat", "lon"], keep="none").with_columns(level=pl.lit(PLACES, pl.Int64))
    )
    located = marks.with_columns(spot=spots).join(
        mapped, on=["lat", "lon", "level"], how="left", maintain_order="left"
    )
    return located.with_columns(spot=pl.coalesce("own", "spot")).drop("own").filter(pl.col("spot") >= 0)


def hidden_spots(tree: SpotTree, located: pl.DataFrame, private: Flags, visits: Rows) -> tuple[Flags, Flags]:
    """Which spots are hidden, and which a curator has shown. `visits` counts each patch's people.

    A spot is hidden by a mark, by being `private`, or with its parent, unless it is shown. Showing a sight
    shows its parts; showing a district does not show its clinics. Of two marks on a spot, hide wins. A place
    and the small areas that are mostly the same photos are hidden and shown together.
    """
    level, parent, holders = tree.spots["level"], tree.spots["parent"], tree.holders()
    is_place, small = level == PLACES, level >= SIGHT_LEVEL

    def mostly(patches: Flags) -> Flags:
        inside, whole = (
            np.bincount(holders.ravel(), np.tile(each, len(holders)), len(level))
            for each in (visits * patches, visits)
        )
        return (inside > 0) & (2 * inside >= whole)

    marked, shown = np.zeros((2, len(level)), bool)
    spot, kind = located["spot"].to_numpy(), located["kind"].to_numpy()
    marked[spot[kind == "hide"]] = shown[spot[kind == "show"]] = True
    shown &= ~marked
    shown |= small & ~marked & mostly(shown[holders[PLACES]])
    hidden = marked | private & ~shown
    hidden |= small & ~shown & mostly(hidden[holders[PLACES]])
    for depth in LEVELS[1:]:
        rows = np.flatnonzero(level == depth)
        if depth > SIGHT_LEVEL:
            shown[rows] |= shown[parent[rows]] & ~marked[rows]
        hidden[rows] = (hidden[rows] | hidden[parent[rows]]) & ~shown[rows]
    return hidden | is_place & ~shown & mostly(hidden[holders[LEAF_LEVEL]]), shown


def muted_patches(tree: SpotTree, hidden: Flags, shown: Flags) -> Flags:
    """The patches whose words and photos no spot but a hidden one may show."""
    leaf, place = tree.patches["leaf"], tree.patches["place"]
    return hidden[leaf] & ~shown[place] | hidden[place] & ~shown[leaf]


def with_thin_parents(tree: SpotTree, hidden: Flags, shown: Flags, people: Rows, floor: int) -> Flags:
    """Also hides a spot that is little more than its hidden parts, since it would give them away."""
    level, parent = tree.spots["level"], tree.spots["parent"]
    hidden = hidden.copy()
    for depth in reversed(LEVELS[1:]):
        rows = np.flatnonzero(level == depth)
        unseen = np.bincount(parent[rows], people[rows] * hidden[rows], len(level))
        seen = np.bincount(parent[rows], ~hidden[rows] & (people[rows] >= floor), len(level))
        hidden |= (unseen > 0) & (seen == 0) & (people - unseen < floor) & ~shown
    return hidden
