"""Gives every spot a name: a curator's, a listed place's, its own words', or a bearing from a landmark."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import DEFAULT_LEVEL, LEVEL_DISTANCES_M, LEVELS
from byway.core.spots.clustering.spot_tree import Points
from byway.core.spots.curation import of_kind
from byway.core.spots.describing import Context
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import fold, printable
from byway.geo.cities import City
from byway.geo.grid import project

_COMPASS = np.array(
    ["east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"]
)
_STEP_M = 50
_LANDMARK_REACH_M = 4000.0
_MIN_PLACE_REACH_M = 100.0
_CANDIDATES = 4
# As a landmark, a listed place counts like a spot of this many people.
_PLACE_FAME = 20
_FAME_POWER = 0.3


def name_spots(
    spots: pl.DataFrame, marks: pl.DataFrame, located: pl.DataFrame, context: Context
) -> pl.DataFrame:
    """(name, named) for (spot, level, lat, lon, people, hidden, own_name, kind), in order.

    A spot that is not `named` has only a bearing. No hidden spot is a landmark.
    """
    city = context.city
    origin = city.lat, city.lon
    xy = project(spots["lat"].to_numpy(), spots["lon"].to_numpy(), origin)
    places = of_kind(marks, "place").with_columns(printable(pl.col("text")))
    places_xy = project(places["lat"].to_numpy(), places["lon"].to_numpy(), origin)
    curated = of_kind(located, "name").unique("spot", keep="first").select("spot", curated="text")
    spots = spots.join(curated, on="spot", how="left", maintain_order="left").with_columns(
        place=places["text"].gather(_listed_places(spots, xy, places_xy))
    )
    spots = spots.with_columns(name=pl.coalesce("curated", "place", "own_name"))

    is_landmark = _landmarks(spots, context.vocabulary)
    names = pl.concat([spots["name"].filter(is_landmark), places["text"]])
    fame = np.append(spots["people"].filter(is_landmark).to_numpy(), np.full(len(places_xy), _PLACE_FAME))
    bearings = _bearings(xy, np.concatenate([xy[is_landmark.to_numpy()], places_xy]), names, fame, city)
    kind = pl.col("kind").str.head(1).str.to_uppercase() + pl.col("kind").str.slice(1)
    bearing = pl.lit(bearings)
    alone = bearing.str.replace("^near", "Near")
    return spots.select(pl.coalesce("name", kind + ", " + bearing, alone), named=pl.col("name").is_not_null())


def _landmarks(spots: pl.DataFrame, vocabulary: Vocabulary) -> pl.Series:
    """Which are named sights, or blocks named as a sight that none of the sights is, such as a large park."""
    name, level = pl.col("name"), pl.col("level")
    blocks = spots.filter(level == DEFAULT_LEVEL - 1).select(name, term=fold(name)).drop_nulls()
    large = blocks.filter(vocabulary.classify(blocks["term"])["role"] == "sight")["name"].implode()
    sight = level == DEFAULT_LEVEL
    block = (level == DEFAULT_LEVEL - 1) & name.is_in(large) & ~name.is_in(name.filter(sight).implode())
    return spots.select(name.is_not_null() & ~pl.col("hidden") & (sight | block)).to_series()


def _listed_places(spots: pl.DataFrame, xy: Points, places_xy: Points) -> pl.Series:
    """For each spot, the index of the place that names it, or null. A place names one spot a level."""
    found = np.full(len(xy), -1)
    for level in LEVELS if len(places_xy) else ():
        from scipy.spatial import KDTree

        rows = np.flatnonzero(spots["level"].to_numpy() == level)
        reach_m = max(LEVEL_DISTANCES_M[level], _MIN_PLACE_REACH_M)
        gaps_m, near = KDTree(xy[rows]).query(places_xy, _CANDIDATES, distance_upper_bound=reach_m)
        # A busy spot a little way off has a better claim than a handful of people right beside the place.
        pull = np.append(spots["people"].to_numpy()[rows], 0)[near] / (1 + (4 * gaps_m / reach_m) ** 4)
        choice, strength = np.take_along_axis(near, pull.argmax(1)[:, None], 1)[:, 0], pull.max(1)
        order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        claimed, first = np.unique(choice[order], return_index=True)
        found[rows[claimed]] = order[first]
    return pl.Series(found).replace(-1, None)


def _bearings(xy: Points, landmarks_xy: Points, names: pl.Series, fame: Rows, city: City) -> pl.Series:
    """Such as "400 m north-east of Zwinger", from a near and well-known landmark or the city's centre."""
    from scipy.spatial import KDTree

    # With no landmark in reach, the tree answers with the index past its last point: the centre's.
    gaps_m, near = KDTree(landmarks_xy).query(xy, _CANDIDATES, distance_upper_bound=_LANDMARK_REACH_M)
    pull = np.append(fame, 0)[near] ** _FAME_POWER / (gaps_m + _STEP_M)
    nearest = near[np.arange(len(xy)), pull.argmax(axis=1)]
    east, north = (xy - np.vstack([landmarks_xy, [0, 0]])[nearest]).T
    offsets = pl.DataFrame(
        {
            "gap_m": (np.hypot(east, north) / _STEP_M).round().astype(np.int64) * _STEP_M,
            "way": pl.Series(_COMPASS).gather((np.arctan2(north, east) * 4 / np.pi).round().astype(int) % 8),
            "landmark": pl.concat([names, pl.Series([f"the centre of {city.name}"])]).gather(nearest),
        }
    )
    gap_m = pl.col("gap_m")
    return offsets.select(
        pl.when(gap_m < _STEP_M)
        .then(pl.format("near {}", "landmark"))
        .when(gap_m < 1000)
        .then(pl.format("{} m {} of {}", gap_m, "way", "landmark"))
        .otherwise(pl.format("{} km {} of {}", (gap_m / 1000).round(1), "way", "landmark"))
    ).to_series()
