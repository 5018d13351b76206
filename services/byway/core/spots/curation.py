"""What curators' marks do to spots: hide, show, rename, exclude."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import DEFAULT_LEVEL, LEVELS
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


def locate(marks: pl.DataFrame, tree: SpotTree) -> pl.DataFrame:
    """The marks that name, hide or show, each with the `spot` that now holds its place."""
    marks = of_kind(marks, "name", "hide", "show")
    leaves = tree.leaves_at(marks["lat"].to_numpy(), marks["lon"].to_numpy())
    marks, leaves = marks.filter(leaves >= 0), leaves[leaves >= 0]
    return marks.with_columns(spot=tree.lineage(leaves)[marks["level"].to_numpy(), np.arange(len(leaves))])


def hidden_spots(tree: SpotTree, located: pl.DataFrame, private: Flags) -> tuple[Flags, Flags]:
    """Which spots are hidden, and which a curator has shown.

    A spot is hidden by a mark, by its `private` words, or with its parent, unless it is shown. Showing a
    sight shows its parts; showing a district does not show its clinics. Of two marks on a spot, hide wins.
    """
    level, parent = tree.spots["level"], tree.spots["parent"]
    marked, shown = np.zeros((2, len(level)), bool)
    spot, kind = located["spot"].to_numpy(), located["kind"].to_numpy()
    marked[spot[kind == "hide"]] = shown[spot[kind == "show"]] = True
    shown &= ~marked
    hidden = marked | private & ~shown
    for depth in LEVELS[1:]:
        rows = np.flatnonzero(level == depth)
        if depth > DEFAULT_LEVEL:
            shown[rows] |= shown[parent[rows]] & ~marked[rows]
        hidden[rows] = (hidden[rows] | hidden[parent[rows]]) & ~shown[rows]
    return hidden, shown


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
