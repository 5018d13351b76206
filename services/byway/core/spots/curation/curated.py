"""All that a city's marks do to it under one fit."""

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Keys, Rows
from byway.core.spots.clustering.levels import PLACES, place_keys
from byway.core.spots.clustering.spot_tree import SpotTree
from byway.core.spots.context import Context
from byway.core.spots.curation.ground import Flags, clear_of, on_ground, within
from byway.core.spots.curation.locating import Locator, in_force, of_kind
from byway.core.spots.curation.struck import NEAR_M, STRUCK, says, struck_names
from byway.core.spots.curation.visibility import Privacy, Visibility, visibility
from byway.core.spots.places.candidates import LANDMARK_DRAW, width_m
from byway.core.spots.places.finder import PlaceFinder
from byway.geo.grid import unproject

# A park is not in an excluded circle if it is wider than this many radii.
WIDEST_RADII = 4


class Curation:
    """`review` sets `located`, and replaces `struck` if it changes. `locator` must attach every cell."""

    def __init__(self, marks: pl.DataFrame, context: Context, tree: SpotTree, finder: PlaceFinder) -> None:
        self.marks, self._context, self._tree, self._finder = marks, context, tree, finder
        self.locator = Locator(marks, context.city, tree, finder)
        self._exclusions = of_kind(marks, "exclude")
        sights = finder.places.filter(pl.col("lat").is_not_null(), pl.col("role").is_in(["ground", "sight"]))
        self._sights = sights["key"].to_numpy()

        frame = finder.candidates.frame
        lat, lon = unproject(frame["x", "y"].to_numpy().reshape(-1, 2), tree.origin)
        wide_m = width_m(finder.candidates.shapes)
        circles = on_ground(self._exclusions, lat, lon).join(self._exclusions["key", "radius_m"], on="key")
        row, radius_m = circles["row"].to_numpy(), circles["radius_m"].to_numpy()
        excluded = np.bincount(row[wide_m[row] <= WIDEST_RADII * radius_m], minlength=frame.height) > 0
        areas = self.locator.marks.filter(pl.col("level") != PLACES, kind="hide")
        self._places = frame.select("name", "names", "draw", shape=pl.int_range(pl.len())).with_columns(
            key=place_keys(finder.candidates["key"]),
            lat=lat.round(6),
            lon=lon.round(6),
            near_m=(NEAR_M + wide_m / 2).round(),
            excluded=excluded & frame["lat"].is_not_null().to_numpy(),
            closed=excluded | within(areas, lat, lon),
        )
        self._excluded = self._places.filter("excluded")["key"].to_numpy()
        self.struck = STRUCK.to_frame()
        self._struck_for: list[int] | None = None

    def review(self, private: Flags, vouched: Flags, visits: Rows) -> Visibility:
        """`private` and `vouched` are by spot, and `visits` counts each patch's people."""
        keys, locator = self._tree.spots["key"], self.locator
        self.located = locator.locate(visits)
        grounds = locator.covered.join(locator.marks["key", "kind", "level"], on="key")
        known = Privacy(private, self.is_public(keys), vouched, np.isin(keys, self._excluded))
        standing = visibility(self._tree, self.located, grounds, known, visits, self._context.floors.spot)
        barred = np.flatnonzero(standing.barred & (self._tree.spots["level"] == PLACES)).tolist()
        if self.marks.height and barred != self._struck_for:
            self.struck, self._struck_for = self._struck(standing.barred), barred
        return standing

    def undone_at(self) -> pl.DataFrame:
        """(key, mark, spot) for the marks that a new decision on each spot takes the place of.

        What is hidden along with something else can be shown without showing that.
        """
        own = self.located.filter(~pl.col("borrowed") | (pl.col("kind") != "hide"))
        spots = self._tree.spots["key"][own["spot"].to_numpy()]
        return own.select(key=mix(own["key"].to_numpy(), spots), mark="key", spot=spots)

    def is_public(self, keys: Keys) -> Flags:
        return np.isin(keys, self._sights)

    def unnamed(self, spots: pl.DataFrame) -> pl.DataFrame:
        """The spots, less the names and districts that have a hidden place's name in them."""
        if self.struck.is_empty():
            return spots
        written = ~pl.col("mapped") & ~pl.col("venue") & (pl.col("role") != "line")
        telling = self._telling(
            spots, pl.concat_str("name", "names", separator=" ", ignore_nulls=True), written
        )
        return spots.with_columns(
            pl.when(~telling).then(pl.col("name", "names")),
            pl.when(~self._telling(spots, pl.col("district"), pl.lit(False))).then("district"),
        )

    def landmarks(self, mapped: pl.DataFrame) -> pl.DataFrame:
        """The map's places that a bearing may start from, under curators' names."""
        if self.marks.is_empty():
            return mapped
        subjects = self._subjects()
        closed = [*self._places.filter("closed")["key"], *subjects.filter(kind="hide")["place"]]
        names = subjects.filter(kind="name").sort("key").unique("place", keep="first")
        mapped = mapped.filter(~pl.col("key").is_in(pl.Series(closed, dtype=pl.UInt64).implode()))
        mapped = mapped.filter(~says(self.struck, mapped.with_columns(text="name", written=False)))
        return mapped.update(names.select(key="place", name="text"), on="key", maintain_order="left")

    def placed(self, spots: pl.DataFrame) -> pl.DataFrame:
        """The spots, with no position in an excluded area."""
        hidden = pl.Series(np.isin(spots["key"].to_numpy(), self._excluded))
        for axes in (("lat", "lon"), ("batch_lat", "batch_lon")) if self._exclusions.height else ():
            moved = clear_of(self._exclusions, *(spots[axis].to_numpy() for axis in axes))
            spots = spots.with_columns(
                pl.when(hidden).then(axis).otherwise(values) for axis, values in zip(axes, moved, strict=True)
            )
        return spots

    def cleaned(self, spots: pl.DataFrame) -> pl.DataFrame:
        """The spots, less the parts and links from the map that name something hidden."""
        if self.marks.is_empty() or spots.is_empty():
            return spots
        mapped = pl.lit(False)
        parts = spots.select("key", "lat", "lon", "hidden", "parts").explode("parts").drop_nulls("parts")
        closed = pl.col("parts").is_in(self._places.filter("closed")["name"].implode()) & ~pl.col("hidden")
        parts = parts.filter(~closed, ~self._telling(parts, pl.col("parts"), mapped))
        parts = parts.group_by("key").agg("parts")
        spots = spots.drop("parts").join(parts, on="key", how="left", maintain_order="left")
        return spots.with_columns(
            pl.col("parts").fill_null([]),
            *(
                pl.when(~self._telling(spots, pl.col(link), mapped)).then(link)
                for link in ("wikipedia", "website")
            ),
        )

    def _telling(self, spots: pl.DataFrame, text: pl.Expr, written: pl.Expr) -> pl.Series:
        """Whether each spot is one that a reader sees, and its `text` names a hidden place."""
        texts = spots.select("lat", "lon", text=text, written=written)
        return ~spots["hidden"] & pl.Series(says(self.struck, texts))

    def _subjects(self) -> pl.DataFrame:
        """The marks that are for a place by its name or its position on the map, with that `place`."""
        nearest = self.locator.subjects.filter(pl.col("gap_m") == pl.col("gap_m").min().over("key"))
        return nearest.join(self.locator.marks["key", "kind", "text"], on="key")

    def _struck(self, barred: Flags) -> pl.DataFrame:
        """Every name of each hidden place: the map's, a curator's, and what people call it."""
        row = self._tree.spots.find(self._places["key"].to_numpy())
        is_spot = pl.Series(row >= 0)
        places = self._places.with_columns(
            hidden=pl.Series(np.append(barred, False)[row])
            | pl.col("key").is_in(self._subjects().filter(kind="hide")["place"].implode())
            | pl.col("closed") & ~is_spot & (pl.col("draw") >= LANDMARK_DRAW)
        )
        hidden = places.filter("hidden")
        called = hidden.drop("name", "names").join(self._finder.called, on="shape").rename({"term": "name"})
        given = in_force(self.located, "name")
        given = given.filter(barred[given["spot"].to_numpy()]).select("lat", "lon", name="text")
        marked = self.locator.marks.filter(kind="hide").select("lat", "lon", name="subject")
        names = [
            hidden.with_columns(own=True),
            called.with_columns(own=False),
            pl.concat([given, marked]).with_columns(own=True, near_m=NEAR_M),
        ]
        others = places.filter(is_spot, ~pl.col("hidden"))
        return struck_names(pl.concat(names, how="diagonal"), others, self._context)
