"""A question about spots."""

from dataclasses import dataclass

import polars as pl

from byway.core.authority.methods import METHODS
from byway.core.spots.clustering.levels import PLACES
from byway.geo.grid import distance_m

SCORES = ("share", "contrast")
SORTS = ("gem", "obscurity", "quality", "popularity", "distance")
# The most that one answer holds: a page of spots, a list that has no pages, and further spots in full.
PAGE_ROWS, MOST_ROWS, MOST_ALSO = 5000, 50_000, 200


@dataclass(frozen=True)
class Selection:
    """Which photos count. A period's ends are months since January 1970, both included."""

    topic: str = ""
    exact: bool = False
    month: int = 0
    since: int | None = None
    until: int | None = None


@dataclass(frozen=True)
class Scoring:
    """All that decides a list's scores."""

    level: int = PLACES
    score: str = SCORES[0]
    method: str = METHODS[0]
    selection: Selection | None = None

    @property
    def stored(self) -> bool:
        """Whether the worker's results answer it, with no photo read."""
        return self == Scoring(self.level)


@dataclass(frozen=True)
class Area:
    """Where to look: a box (west, south, east, north), a circle (lat, lon, distance_m), both or neither."""

    box: tuple[float, float, float, float] | None = None
    circle: tuple[float, float, float] | None = None

    def keep(self, places: pl.DataFrame) -> pl.DataFrame:
        """The rows whose `lat` and `lon` are inside. A circle adds their `distance_m`."""
        if self.box:
            west, south, east, north = self.box
            # Measured eastwards from the west edge, which also serves boxes across the 180th meridian.
            width = east - west if east >= west else (east - west) % 360
            along = (pl.col("lon") - west) % 360
            places = places.filter(pl.col("lat").is_between(south, north), along <= width)
        if self.circle:
            lat, lon, reach_m = self.circle
            gaps_m = distance_m(places["lat"].to_numpy(), places["lon"].to_numpy(), lat, lon)
            places = places.with_columns(distance_m=gaps_m.round()).filter(gaps_m <= reach_m)
        return places


@dataclass(frozen=True)
class Query:
    scoring: Scoring
    area: Area
    sort: str
    include_hidden: bool
    kind: str = ""
    like: str = ""  # a spot's id or name
