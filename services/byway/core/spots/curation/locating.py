"""Finds the spots that marks are for, in whichever city they were made and however this one is drawn."""

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.table import Keys, Rows
from byway.core.spots.clustering.levels import (
    ALL_LEVELS,
    CELL_M,
    LEVEL_DISTANCES_M,
    PLACES,
    SIGHT_LEVEL,
    place_keys,
)
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.curation.ground import on_ground
from byway.core.spots.places.finder import PlaceFinder
from byway.core.spots.text.words import fold, respellings
from byway.geo.cities import City
from byway.geo.grid import cell_centers, cell_keys, distance_m, project

# How far a place of the marked name may be from the mark. Shops have namesakes in the next street.
NAMESAKE_M, _NAMESAKE_BUSINESS_M = 450.0, 60.0
# How far a mapped place may have moved from a mark that has only its point.
_MOVED_M = 50.0
# Shares of visits: of a spot on a mark's ground, or of the ground in a spot.
_MUCH, _MOST, _NEARLY_ALL = 0.25, 0.5, 0.9
_LOCATED = ("key", "spot", "borrowed")


def of_kind(marks: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    return marks.filter(pl.col("kind").is_in(kinds)).sort("key")


def in_force(located: pl.DataFrame, *kinds: str) -> pl.DataFrame:
    """The marks of some kinds. A spot's own put aside those that it borrows."""
    return of_kind(located, *kinds).filter(~pl.col("borrowed") | pl.col("borrowed").all().over("spot"))


class Locator:
    """The marks that name, hide or show, under one fit of a city.

    `covered` is (key, patch) for the patches on each mark's ground. `subjects` is (key, shape, place, gap_m)
    for the finder's candidates that each mark may have been made for.
    """

    def __init__(self, marks: pl.DataFrame, city: City, tree: SpotTree, finder: PlaceFinder) -> None:
        marks = of_kind(marks, "name", "hide", "show").filter(pl.col("level").is_in(ALL_LEVELS))
        self._tree, self._finder = tree, finder
        lat, lon = marks["lat"].to_numpy(), marks["lon"].to_numpy()
        here = pl.Series(city.contains(lat, lon) | (tree.cells.find(cell_keys(lat, lon, CELL_M)) >= 0))
        # With no ground, what is hidden just outside the city is taken to be of the usual size for its level.
        usual_m = pl.Series(np.array(LEVEL_DISTANCES_M)[marks["level"].to_numpy()] / 2)
        self.marks = marks.with_columns(here=here).with_columns(
            radius_m=pl.when(pl.col("ground").is_not_null())
            .then("radius_m")
            .otherwise((~pl.col("here") & (pl.col("kind") == "hide")) * usual_m)
        )
        self.covered = pl.DataFrame(schema={"key": pl.UInt64, "patch": pl.Int64})
        self.subjects = self._subjects(self.marks.filter(level=PLACES))

    def attach(self, cells: Rows, places: Keys) -> None:
        """Gives rows of the tree's cells their patches, so that each is wholly on or off each ground."""
        pairs = on_ground(self.marks, *cell_centers(self._tree.cells["key"][cells], CELL_M))
        zones, row = np.zeros(len(cells), np.uint64), pairs["row"].to_numpy()
        np.add.at(zones, row, pairs["key"].to_numpy())
        self._tree.attach(cells, places, zones)
        if pairs.height:
            fresh = pairs.select("key", patch=self._tree.cells["patch"][cells[row]])
            self.covered = pl.concat([self.covered, fresh]).unique()

    def locate(self, visits: Rows) -> pl.DataFrame:
        """The marks, each with a `spot` that it is for. `visits` counts each patch's people.

        A mark on a place is for the place of that name, whichever photos lie at it. Failing that, and for
        an area, it is for the spots on its ground, or with no ground for the one at its point.
        A `borrowed` row is for another spot that stands or falls with those.
        """
        marks = self.marks.drop("ground").with_columns(spot=pl.lit(-1, pl.Int64), borrowed=False)
        if marks.is_empty():
            return marks
        holders = self._tree.holders()
        named = self.subjects.with_columns(spot=self._tree.spots.find(self.subjects["place"].to_numpy()))
        # Of several places at one point, the mark is for the one that has photos.
        named = named.sort("gap_m", pl.col("spot") < 0, "place").unique("key", keep="first")
        pointed = self._at_points(holders)
        by_point = pointed.filter("here", pl.col("ground").is_null()).join(named, on="key", how="anti")
        found = pl.concat(
            [
                *(each.with_columns(borrowed=False).select(_LOCATED) for each in (named, by_point)),
                self._by_ground(named, holders, visits),
            ]
        ).filter(pl.col("spot") >= 0)
        found = marks.drop("spot", "borrowed").join(found, on="key")
        lent = [
            self._lent_to_places(found, pointed, holders, visits),
            self._lent_names(found, holders, visits),
        ]
        rows = pl.concat(each.select(_LOCATED) for each in (found, *lent))
        rows = rows.sort(_LOCATED).unique(["key", "spot"], keep="first")
        return marks.drop("spot", "borrowed").join(rows, on="key").sort("key", "spot")

    def _subjects(self, marks: pl.DataFrame) -> pl.DataFrame:
        if marks.is_empty():
            schema = {"key": pl.UInt64, "shape": pl.Int64, "place": pl.UInt64, "gap_m": pl.Float64}
            return pl.DataFrame(schema=schema)
        candidates, gap_m = self._finder.candidates, pl.col("gap_m")
        places = candidates.frame.select(
            "name", "role", own_lat="lat", own_lon="lon", shape=pl.int_range(pl.len())
        ).with_columns(place=place_keys(candidates["key"]))

        def spelt(frame: pl.DataFrame, column: str) -> pl.DataFrame:
            return pl.concat(frame.with_columns(term=fold(each)) for each in respellings(pl.col(column)))

        pairs = spelt(marks["key", "lat", "lon", "subject"], "subject").join(spelt(places, "name"), on="term")
        points = shapely.points(project(pairs["lat"].to_numpy(), pairs["lon"].to_numpy(), self._tree.origin))
        pairs = pairs.with_columns(
            gap_m=shapely.distance(points, candidates.shapes[pairs["shape"].to_numpy()])
        )
        found = [
            pairs.filter(gap_m <= pl.when(role="business").then(_NAMESAKE_BUSINESS_M).otherwise(NAMESAKE_M))
        ]

        # A mark with no ground is on a mapped place's own position, which has five decimals, or on a cell.
        mapped = places.drop_nulls("own_lat").filter(
            pl.col("place").is_in(self._finder.places["key"].implode())
        )
        for key, lat, lon in marks.filter(pl.col("ground").is_null())["key", "lat", "lon"].rows():
            if max(abs(round(lat, 5) - lat), abs(round(lon, 5) - lon)) < 1e-9:
                gaps_m = distance_m(mapped["own_lat"].to_numpy(), mapped["own_lon"].to_numpy(), lat, lon)
                near = mapped.with_columns(key=pl.lit(key, pl.UInt64), gap_m=gaps_m)
                found.append(near.filter(gap_m <= _MOVED_M))
        return pl.concat(each.select("key", "shape", "place", gap_m.round(1)) for each in found).unique()

    def _at_points(self, holders: Rows) -> pl.DataFrame:
        """The marks that go by their points, with the `spot` of their level there, and the `place`."""
        marks = self.marks.filter("here", pl.col("ground").is_null() | (pl.col("level") == SIGHT_LEVEL))
        patches = self._tree.patches_at(marks["lat"].to_numpy(), marks["lon"].to_numpy())
        marks, patches = marks.filter(patches >= 0), patches[patches >= 0]
        return marks.with_columns(
            spot=holders[marks["level"].to_numpy(), patches], place=holders[PLACES, patches]
        )

    def _by_ground(self, named: pl.DataFrame, holders: Rows, visits: Rows) -> pl.DataFrame:
        """Hiding takes every spot of the mark's level on its ground. A name or a showing takes one."""
        pairs = _overlaps(self.covered, holders, visits).join(self.marks.drop("ground"), on="key")
        spot, of_spot, of_ground = pairs["spot"].to_numpy(), pl.col("of_spot"), pl.col("of_ground")
        places = self._finder.places.filter(pl.col("role") != "line")["key"].to_numpy()
        nameless = pl.col("subject").is_null() & ~pl.lit(
            pl.Series(np.isin(self._tree.spots["key"][spot], places))
        )
        pairs = pairs.filter(
            pl.col("level") == pl.Series(self._tree.spots["level"][spot]),
            (of_spot >= _MOST) | nameless & (of_spot >= _MUCH) & (of_ground >= _MOST),
        )
        hides = pairs.filter(kind="hide").with_columns(
            borrowed=pl.col("key").is_in(named.filter(pl.col("spot") >= 0)["key"].implode())
        )
        # What is shown by name must not pass to a home or a clinic that takes over its ground.
        others = pairs.join(named, on="key", how="anti").filter(
            (pl.col("kind") == "name") | (pl.col("kind") == "show") & pl.col("subject").is_null(),
            of_ground >= _MUCH,
        )
        others = others.with_columns(own=self._tree.spots["key"][others["spot"].to_numpy()], borrowed=False)
        others = others.sort("of_ground", "own").unique("key", keep="last")
        return pl.concat([hides.select(_LOCATED), others.select(_LOCATED)])

    def _lent_to_places(
        self, found: pl.DataFrame, pointed: pl.DataFrame, holders: Rows, visits: Rows
    ) -> pl.DataFrame:
        """A mark on a sight's area is for the place there, unless the area is only a corner of a park."""
        lent = pointed.filter(level=SIGHT_LEVEL).join(found, on="key", how="semi")
        parks = self._finder.places.filter(
            pl.col("lat").is_not_null(), pl.col("role").is_in(["ground", "land"])
        )
        in_park = np.isin(self._tree.spots["key"][lent["place"].to_numpy()], parks["key"].to_numpy())
        corner = [
            park
            and 2 * visits[(holders[PLACES] == place) & (holders[SIGHT_LEVEL] == area)].sum()
            < visits[holders[PLACES] == place].sum()
            for park, (area, place) in zip(in_park, lent["spot", "place"].rows(), strict=True)
        ]
        return lent.filter(~np.array(corner, bool)).with_columns(spot="place", borrowed=True)

    def _lent_names(self, found: pl.DataFrame, holders: Rows, visits: Rows) -> pl.DataFrame:
        """An area's name is also that of each spot, at any level, that has nearly the same photos."""
        areas = found.filter(pl.col("level") != PLACES, kind="name")
        depth, patch = np.nonzero(np.isin(holders, areas["spot"].to_numpy()))
        members = pl.DataFrame({"spot": holders[depth, patch], "patch": patch}).join(areas, on="spot")
        alike = _overlaps(members["key", "patch"], holders, visits)
        return alike.filter(pl.min_horizontal("of_spot", "of_ground") >= _NEARLY_ALL).with_columns(
            borrowed=True
        )


def _overlaps(covered: pl.DataFrame, holders: Rows, visits: Rows) -> pl.DataFrame:
    """From (key, patch) to (key, spot, of_spot, of_ground): the share of each one's visits in both."""
    patch, depths = covered["patch"].to_numpy(), len(holders)
    pairs = pl.DataFrame(
        {
            "key": np.tile(covered["key"].to_numpy(), depths),
            "spot": holders[:, patch].ravel(),
            "visits": np.tile(visits[patch], depths),
        }
    )
    shared = pl.col("visits")
    pairs = pairs.group_by("key", "spot").sum().filter(shared > 0)
    whole = np.bincount(holders.ravel(), np.tile(visits, depths))[pairs["spot"].to_numpy()]
    return pairs.select(
        "key", "spot", of_spot=shared / whole, of_ground=depths * shared / shared.sum().over("key")
    )
