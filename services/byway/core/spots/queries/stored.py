"""A city's stored results, as one call reads them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from byway.core.arrays.lazy import schema_of
from byway.core.model import CityTables
from byway.core.privacy.floors import Floors
from byway.core.spots.clustering.levels import PLACES, level_name
from byway.core.spots.scoring import obscurity
from byway.core.spots.scoring.verdict import GEMS, verdicts
from byway.core.spots.tables import DISTRICTS, SPOTS
from byway.errors import NotReady
from byway.geo.grid import wrap_degrees

Row = dict[str, Any]
EVIDENCE = ("people", "likely_locals", "photos", "first_year", "last_year")
_TERMS = schema_of(
    (pl.UInt64, "key"), (pl.List(pl.String), "terms parts"), (pl.List(pl.Int64), "term_people")
)


class StoredSpots:
    """A hidden spot exists only `with_hidden`. Reading no photo, it answers at the cost of the list."""

    def __init__(self, tables: CityTables, floors: Floors, with_hidden: bool = False) -> None:
        self.tables, self.floors, self.with_hidden = tables, floors, with_hidden

    @cached_property
    def summary(self) -> Row:
        table = self.tables.table("summary")
        return dict.fromkeys(EVIDENCE, 0) if table is None else table.row(0, named=True)

    @cached_property
    def all(self) -> pl.DataFrame:
        """Every spot with enough people, hidden or not, in key order."""

        def read(_: object) -> pl.DataFrame:
            spots = self.tables.table("spots")
            # An operator's new floor holds at once, though the worker stored these under the old one.
            spots = SPOTS.to_frame() if spots is None else spots.select(SPOTS.names())
            spots = spots.filter(pl.col("people") >= self.floors.spot).sort("key")
            shown = pl.col("parent").is_in(spots.filter(~pl.col("hidden"))["key"].implode())
            return spots.with_columns(*verdicts(), parent=pl.when(shown).then("parent").otherwise(0))

        return self.tables.cached("spots", ["spots"], read)

    @cached_property
    def spots(self) -> pl.DataFrame:
        return self.kept("visible", lambda: self.visible(self.all))

    @cached_property
    def districts(self) -> pl.DataFrame:
        """`DISTRICTS`, in key order."""
        table = self.tables.table("districts")
        return DISTRICTS.to_frame() if table is None else table.select(DISTRICTS.names()).sort("key")

    def at_level(self, level: int = PLACES) -> pl.DataFrame:
        return self.kept(("level", level), lambda: self.spots.filter(pl.col("level") == level))

    def kept[Value](self, key: Hashable, build: Callable[[], Value]) -> Value:
        """A value made from the spots and their details as this caller sees them, until those change."""
        return self.tables.cached((key, self._viewer), ["spots", "summary", "details"], lambda _: build())

    @property
    def _viewer(self) -> Hashable:
        return self.with_hidden

    def baseline(self, level: int) -> float:
        return self.summary[f"baseline_{level_name(level)}"]

    def visible(self, spots: pl.DataFrame) -> pl.DataFrame:
        return spots if self.with_hidden else spots.filter(~pl.col("hidden"))

    def check_rankable(self) -> None:
        name = self.tables.city.name
        if not self.summary["people"]:
            raise NotReady(
                f"{name} has no photos with an exact geotag. Import some with `byway import FILE`."
            )
        if self.summary["likely_locals"] < obscurity.MIN_LIKELY_LOCALS:
            raise NotReady(
                f"{name} has fewer than {obscurity.MIN_LIKELY_LOCALS} likely locals, too few to tell their "
                "spots from visitors'. Import more photos, over a longer time, or profiles or labels."
            )

    def bounds(self) -> dict[str, float] | None:
        if self.spots.is_empty():
            return None
        middle = self.tables.city.lon
        east = wrap_degrees(self.spots["lon"].to_numpy() - middle)
        lat, (west_edge, east_edge) = (
            self.spots["lat"].to_numpy(),
            wrap_degrees(middle + np.array([east.min(), east.max()])),
        )
        return {"west": west_edge, "south": lat.min(), "east": east_edge, "north": lat.max()}

    def details(self, spots: pl.DataFrame) -> pl.DataFrame:
        """`spots`, with each one's `DETAILS`."""
        details = self.tables.table("details")
        details = _TERMS.to_frame() if details is None else details.drop("gone", "version", strict=False)
        return spots.join(details, on="key", maintain_order="left")


def best_gems(spots: pl.DataFrame) -> pl.DataFrame:
    """The hidden and possible gems among the places that are shown, in the order of the default list."""
    gems = spots.filter(pl.col("quadrant").is_in(GEMS), ~pl.col("hidden"), level=PLACES)
    return gems.sort(pl.col("gem").round(9), "people", "key", descending=[True, True, False])
