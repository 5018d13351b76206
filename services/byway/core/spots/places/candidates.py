"""Places that photos may belong to, and the joining of several entries into one place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from byway.core.arrays.lazy import schema_of
from byway.core.arrays.table import Rows

Shapes = NDArray[Any]

# What a map may say of a place, beside its name.
LINKS = ("wikidata", "wikipedia", "website", "opening_hours")
CANDIDATE = schema_of(
    (pl.UInt64, "key"),
    # `term` is the folded name, and `names` is JSON by language.
    (pl.String, f"name term names kind role credit {' '.join(LINKS)}"),
    # `lat` and `lon` are null unless a map gives them. `renown` is log-odds for what marks it as notable.
    (pl.Float64, "x y lat lon worth draw size_m renown"),
    # A `venue` is checked into at one exact point.
    (pl.Boolean, "venue event"),
)

# With no photos, a place of this draw is still a landmark.
LANDMARK_DRAW = 6
# The people who name a place multiply its pull by this power of their number, and each adds to it.
_FAME_POWER, _PULL_A_NAMER = 0.3, 4.0
_SAME_PLACE_M, _SAME_BUSINESS_M, _SEARCH_M = 250.0, 40.0, 1500.0


@dataclass(frozen=True)
class Candidates:
    """Rows of `CANDIDATE`, and the point, line or outline of each, in metres."""

    frame: pl.DataFrame
    shapes: Shapes

    @classmethod
    def of(cls, frame: pl.DataFrame, shapes: Shapes | None = None) -> Candidates:
        """Columns that `frame` lacks are null, zero or false. Without `shapes`, each is its point."""
        blank = {"renown": 0.0, "venue": False, "event": False}
        whole = frame.with_columns(
            pl.lit(blank.get(name)).alias(name) for name in CANDIDATE if name not in frame
        )
        whole = whole.select(CANDIDATE.names()).cast(CANDIDATE).head(frame.height)
        return cls(
            whole, shapely.points(whole["x", "y"].to_numpy().reshape(-1, 2)) if shapes is None else shapes
        )

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.frame[name].to_numpy()

    def __add__(self, other: Candidates) -> Candidates:
        return Candidates(pl.concat([self.frame, other.frame]), np.concatenate([self.shapes, other.shapes]))

    def where(self, condition: pl.Expr | NDArray[np.bool_]) -> Candidates:
        rows = self.rows(condition)
        return Candidates(self.frame[rows], self.shapes[rows])

    def rows(self, condition: pl.Expr | NDArray[np.bool_]) -> Rows:
        return self.frame.with_row_index().filter(condition)["index"].to_numpy().astype(np.int64)

    @cached_property
    def index(self) -> Any:
        return shapely.STRtree(self.shapes)

    def pull(self, namers: NDArray[np.float64]) -> NDArray[np.float64]:
        """How many of the photos around each place are likely to be of it, given how many people name it."""
        # A square's renown is that of the sights around it, which people stand in it to photograph.
        prominence = self["draw"] * np.exp(self["renown"] * np.where(self["kind"] == "square", 0.3, 1))
        return prominence * (1 + namers) ** _FAME_POWER + _PULL_A_NAMER * namers

    @cached_property
    def outlined(self) -> NDArray[np.bool_]:
        return shapely.area(self.shapes) > 0


def is_sight() -> pl.Expr:
    """Whether a candidate is something that people set out to photograph."""
    return pl.col("role").is_in(["sight", "ground", "feature", "facility"]) & (pl.col("draw") >= 3)


def namesake_groups(places: Candidates) -> Rows:
    """A number for each entry, shared by those of one name that lie together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    if not len(places):
        return np.zeros(0, np.int64)
    # A third axis keeps different names further apart than the search reaches.
    apart = places.frame["term"].rank("dense").to_numpy() * 2 * _SEARCH_M
    one, other = (
        KDTree(np.column_stack([places["x"], places["y"], apart]))
        .query_pairs(_SEARCH_M, output_type="ndarray")
        .T
    )
    business = (places.frame["role"] == "business").to_numpy()
    reach_m = np.where(business[one] & business[other], _SAME_BUSINESS_M, _SAME_PLACE_M)
    near = shapely.dwithin(places.shapes[one], places.shapes[other], reach_m)
    links = coo_array((np.ones(near.sum()), (one[near], other[near])), (len(places),) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)


def width_m(shapes: Shapes) -> NDArray[np.float64]:
    """The diagonal of the box around each shape."""
    west, south, east, north = shapely.bounds(shapes).reshape(-1, 4).T
    return np.hypot(east - west, north - south)
