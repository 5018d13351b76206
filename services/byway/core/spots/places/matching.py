"""Gives each cell to the place that its photos are most likely of."""

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.spots.clustering.geotags import Geotags
from byway.core.spots.places.candidates import Candidates, is_sight
from byway.core.spots.places.mentions import people_naming
from byway.core.spots.places.nesting import Nesting
from byway.core.spots.voices.hearing import RING
from byway.geo.grid import Floats

# A place must pull harder than the street that a cell is on.
_STREET_PULL = 0.4
# How many times the pull grows in a cell where everyone names the place, and inside its outline.
_NAMED_HERE, _INSIDE = 40.0, 3.0
# How far outside an outline people stand: a park is photographed from within, and a building is not.
_PARK_EDGE_M, _EDGE_M = 12.0, 35.0
_FURTHEST_SIZES = 3.5
_PILE_M = 20.0
# A check-in across the street from a church is at something else.
_CHECK_IN_SIZE = 0.45


class Matcher:
    """A place pulls at a cell with strength pull / (1 + (distance / size)²)², and the strongest gets it."""

    def __init__(
        self,
        places: Candidates,
        nesting: Nesting,
        mentions: pl.DataFrame,
        geotags: Geotags,
        hearsay: np.ndarray,
    ) -> None:
        self._places, self._whole = places, nesting.whole
        self.namers = people_naming(
            mentions.with_columns(place=nesting.whole[mentions["place"].to_numpy()]), len(places)
        )
        own_namers = people_naming(mentions, len(places))
        is_whole = nesting.whole == np.arange(len(places))
        pull = places.pull(np.where(is_whole, self.namers, own_namers))
        # People stand in a square to photograph what is around it.
        self._walled = places.outlined & (places["kind"] != "square")
        inner = np.flatnonzero(nesting.parent >= 0)
        # A zoo in a park must be able to win the photos at its own door.
        walled = inner[places.outlined[nesting.parent[inner]]]
        pull[walled] = np.maximum(pull[walled], 2 * _INSIDE * pull[nesting.parent[walled]])
        self._pull = pull
        extended = shapely.length(places.shapes) > 0
        size_m = np.where(
            extended,
            np.minimum(places["size_m"], np.where(places["role"] == "ground", _PARK_EDGE_M, _EDGE_M)),
            places["size_m"],
        )
        self._size_m = np.hypot(
            size_m * np.where(geotags.check_ins & ~places["venue"], _CHECK_IN_SIZE, 1), geotags.blur_m
        )
        self._business = (places.frame["role"] == "business").to_numpy() & ~places["venue"]
        self._check_ins = geotags.check_ins
        # An event is where people say that it is: at other times its streets are only streets.
        self._by_name_only = places["event"]
        # A check-in says just where it is. Other words from a few people do not take a mapped sight's photos.
        mapped = places.frame["lat"].is_not_null()
        self._sight = (mapped & places.frame.select(is_sight()).to_series()).to_numpy()
        self._yields = ~mapped.to_numpy() & is_whole & (self.namers <= RING) & (not geotags.check_ins)
        # Nor does hearsay take those of a place that others have named.
        self._attested = ~mapped.to_numpy() & ~hearsay & ~places["event"]
        self._hearsay = hearsay & is_whole & (not geotags.check_ins)
        self._open = np.ones(len(places), bool)
        reach = np.sqrt(np.maximum(np.sqrt(pull / _STREET_PULL) - 1, 0)).clip(0.1, _FURTHEST_SIZES)
        self._reach_m = np.where(self._business, _PILE_M, reach * self._size_m)
        margins = np.array([-1, -1, 1, 1]) * self._reach_m[:, None]
        self._index = shapely.STRtree(
            shapely.box(*(shapely.bounds(places.shapes).reshape(-1, 4) + margins).T)
        )

    def fit(self, xy: Floats, cells: Indices, people: Indices, named: pl.DataFrame, floor: int) -> Rows:
        """Each cell's place, or -1, given each photo's cell and person.

        `named` is (cell, place, share): how many of a cell's writers name a place. A place that gathers
        fewer people than `floor` gives its cells up to the next best, the weakest places first.
        """
        cells, people = distinct_pairs(cells, people)
        crowded = np.bincount(cells, minlength=len(xy)) >= 3
        cell, place = self._ranked(xy, crowded, named)
        for least in [*range(2, floor + 1), floor, 0]:
            chosen = self._best(len(xy), cell, place)
            taken = chosen[cells] >= 0
            gathered = np.bincount(
                distinct_pairs(chosen[cells][taken], people[taken])[0], minlength=len(self._open)
            )
            self._open &= (gathered == 0) | (gathered >= least)
        return chosen

    def assign(self, xy: Floats) -> Rows:
        """The place of each new cell, or -1, under the standing fit."""
        return self._best(len(xy), *self._ranked(xy, np.zeros(len(xy), bool), None))

    def _best(self, size: int, cell: Rows, place: Rows) -> Rows:
        chosen, kept = np.full(size, -1), self._open[place]
        chosen[cell[kept]] = place[kept]
        return chosen

    def _ranked(self, xy: Floats, crowded: np.ndarray, named: pl.DataFrame | None) -> tuple[Rows, Rows]:
        """The (cell, whole place) pairs that beat the street, weakest first."""
        points = shapely.points(xy)
        cell, place = self._index.query(points)
        kept = ~self._by_name_only[place] & (crowded[cell] | self._check_ins | ~self._business[place])
        pairs = pl.DataFrame({"cell": cell[kept], "place": place[kept], "share": np.zeros(kept.sum())})
        if named is not None:
            pairs = pl.concat([pairs, named], how="vertical_relaxed").group_by("cell", "place").max()
        cell, place, share = (pairs[name].to_numpy() for name in ("cell", "place", "share"))
        gap_m = self._gaps_m(xy, points, cell, place)
        inside = (gap_m == 0) & self._walled[place]
        # Those who name a place may stand further back from it. An event has no middle.
        size_m = np.where(self._by_name_only[place], np.inf, self._size_m[place] * (1 + share))
        strength = (
            self._pull[place]
            * _NAMED_HERE**share
            * np.where(inside, _INSIDE, 1)
            / (1 + (gap_m / size_m) ** 2) ** 2
        )
        # A check-in is of its own venue, however famous the one next door.
        strength[self._places["venue"][place] & (share > 0)] *= 1e6
        pulls = (strength >= _STREET_PULL) & ((share > 0) | (gap_m <= self._reach_m[place]))
        for yielding, firm in (self._yields, self._sight), (self._hearsay, self._attested):
            claimed = np.bincount(cell[pulls & firm[place]], minlength=len(xy)) > 0
            pulls &= ~(yielding[place] & claimed[cell])
        kept = np.flatnonzero(pulls)
        order = kept[np.lexsort((self._places["key"][place[kept]], np.log(strength[kept]).round(9)))]
        return cell[order], self._whole[place[order]]

    def _gaps_m(self, xy: Floats, points: np.ndarray, cell: Rows, place: Rows) -> Floats:
        places = self._places
        gap_m = np.hypot(xy[cell, 0] - places["x"][place], xy[cell, 1] - places["y"][place])
        shaped = np.flatnonzero((shapely.length(places.shapes) > 0)[place])
        gap_m[shaped] = shapely.distance(places.shapes[place[shaped]], points[cell[shaped]])
        return gap_m
