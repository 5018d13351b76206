"""Gives every spot a name: a curator's, its own, those of the places in it, or a bearing from a landmark."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.clustering.spot_tree import Points
from byway.core.spots.curation.locating import in_force
from byway.core.spots.places.candidates import LANDMARK_DRAW
from byway.core.spots.places.languages import composed
from byway.geo.cities import City
from byway.geo.grid import project

_COMPASS = np.array(
    ["east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east"]
)
_STEP_M = 50
_LANDMARK_REACH_M = 4000.0
_CANDIDATES = 4
# As a landmark, a sight on the map counts like a spot of this many people.
_PLACE_FAME = 20
_SECOND_SHARE = 0.4
_FAME_POWER = 0.3


def name_spots(
    spots: pl.DataFrame, contents: pl.DataFrame, located: pl.DataFrame, mapped: pl.DataFrame, city: City
) -> pl.DataFrame:
    """(name, names, named, credit) for each of `spots`, in order. One that is not `named` has only a bearing.

    `contents` is (spot, place, visits) for the places in each area, and `mapped` the map's own places,
    each `whole` or a part of another. Nothing hidden lends its name, nor does `hearsay`.
    """
    x, y = project(spots["lat"].to_numpy(), spots["lon"].to_numpy(), (city.lat, city.lon)).T
    curated = in_force(located, "name").unique("spot", keep="first").select("spot", curated="text")
    spots = spots.with_columns(x=x, y=y).join(curated, on="spot", how="left", maintain_order="left")
    spots = spots.with_columns(
        name=pl.coalesce("curated", "name"), names=pl.when(pl.col("curated").is_null()).then("names")
    )
    trusted = pl.col("curated").is_not_null() | pl.col("name").is_not_null() & ~pl.col("hearsay")
    places = spots.filter(trusted, ~pl.col("hidden"), ~pl.col("event"), level=PLACES)
    areas = _area_names(spots.filter(pl.col("curated").is_null()), contents, places)
    spots = spots.update(areas, on="spot", maintain_order="left")
    columns = ("name", "x", "y", "people", "credit")
    unvisited = mapped.filter(
        "whole", pl.col("draw") >= LANDMARK_DRAW, ~pl.col("key").is_in(spots["key"].implode())
    )
    landmarks = pl.concat(
        [
            places.with_columns(pl.col("people") * pl.col("quality") ** 2).select(columns),
            unvisited.with_columns(people=_PLACE_FAME).select(columns),
        ],
        how="vertical_relaxed",
    ).sort("name", "x")
    bearing = pl.lit(
        _bearings(
            np.column_stack([x, y]),
            landmarks["x", "y"].to_numpy(),
            landmarks["name"],
            landmarks["people"].to_numpy(),
            city,
        )
    )
    subject = pl.col("subject").str.head(1).str.to_uppercase() + pl.col("subject").str.slice(1)
    return spots.select(
        pl.coalesce("name", subject + ", " + bearing, bearing.str.replace("^near", "Near")),
        "names",
        named=pl.col("name").is_not_null(),
        credit=pl.when(pl.col("name").is_null() | pl.col("district").is_not_null())
        .then(pl.lit(mapped["credit"].max(), pl.String))
        .otherwise("credit"),
    )


def _area_names(spots: pl.DataFrame, contents: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """(spot, name, names, credit): "Around" an area's main places, and on which side if others are too."""
    inside = contents.join(
        places.select("name", "names", "credit", "key", place="spot", own_x="x", own_y="y"), on="place"
    )
    inside = inside.join(spots.select("spot", "level", "x", "y", area="key"), on="spot").sort(
        "visits", "key", "area", descending=True
    )
    inside = inside.unique(["spot", "name"], keep="first", maintain_order=True)
    first, visits = pl.col("spot").is_first_distinct(), pl.col("visits")
    main = inside.filter(first)
    # A stretch's name has its district in it, which is long enough.
    stretch = pl.col("place").is_in(places.filter(role="line")["spot"].implode())
    rivals = inside.filter(
        ~first, ~stretch, ~stretch.first().over("spot"), visits >= _SECOND_SHARE * visits.max().over("spot")
    ).unique("spot", keep="first")
    second = main.select("spot").join(rivals, on="spot", how="left", maintain_order="left")
    named = main.with_columns(composed("Around {} and {}", main, second, alone="Around {}"))
    side = _compass(*(named[axis].to_numpy() - named[f"own_{axis}"].to_numpy() for axis in "xy"))
    repeated = ~pl.struct("level", "name").is_first_distinct()
    sided = composed(
        "{} ({})", named, named.select(name=pl.when(repeated).then(side), names=pl.lit(None, pl.String))
    )
    return named.select("spot", "credit").hstack(sided)


def _compass(east: Points, north: Points) -> pl.Series:
    return pl.Series(_COMPASS).gather((np.arctan2(north, east) * 4 / np.pi).round().astype(int) % 8)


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
            "way": _compass(east, north),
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
