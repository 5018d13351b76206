"""The districts of a city's map, and which of them a point is in."""

from typing import Any

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.keys import text_keys
from byway.core.arrays.table import Keys, Rows
from byway.core.spots.places.candidates import Candidates
from byway.core.spots.places.outlines import as_geojson
from byway.core.spots.tables import DISTRICTS
from byway.geo.grid import Floats, unproject

_REACH_M, _LARGEST_M2 = 2000.0, 12e6
# Neighbours' outlines are simplified one by one, which leaves slivers between them.
_SLIVER_M = 5.0


class Districts:
    """A point has one district that divides the city, and one `neighbourhood` that helps to name it.

    The city is divided by the outlines whose names are `chosen`. Without those it is divided by the
    map's own, if they cover its middle, and else into its neighbourhoods.
    """

    def __init__(
        self, entries: Candidates, city_terms: list[str], chosen: pl.Series, origin: tuple[float, float]
    ) -> None:
        self._entries, self._origin = entries, origin
        self._own_name = entries.frame["term"].is_in(city_terms).to_numpy()
        self.terms = entries.frame["term"].filter(~self._own_name)
        own = np.flatnonzero(entries.outlined & entries.frame["name"].is_in(chosen.implode()).to_numpy())
        mapped = np.flatnonzero(entries.outlined & ~self._own_name)
        # One outline around the middle, and no other within the city's, is the city under another name.
        central = shapely.dwithin(entries.shapes[mapped], shapely.points(0, 0), _REACH_M)
        divided = central.sum() > 1 and shapely.contains_xy(entries.shapes[mapped], 0, 0).any()
        self._dividing = own if len(own) else mapped if divided else None

    def names_at(self, xy: Floats) -> pl.Series:
        """The name of each point's district, or null."""
        return self._entries.frame["name"].gather(pl.Series(self._rows_at(xy)).replace(-1, None))

    def keys_at(self, xy: Floats) -> Keys:
        """The same as keys of `table`, or 0."""
        return np.append(text_keys(self._entries.frame["name"]), np.uint64(0))[self._rows_at(xy)]

    def table(self, occupied: Keys) -> pl.DataFrame:
        """`DISTRICTS` for those with these keys, and the others that lie among them."""
        entries = self._entries
        keys = text_keys(entries.frame["name"])
        rows = np.flatnonzero(~self._own_name) if self._dividing is None else self._dividing
        listed = np.isin(keys[rows], occupied)
        if self._dividing is not None:
            ground = shapely.convex_hull(shapely.geometrycollections(entries.shapes[rows[listed]]))
            listed |= shapely.intersects(entries.shapes[rows], ground)
        named = entries.frame.with_columns(key=keys, row=np.arange(len(entries)))[rows[listed]]
        named = named.group_by("key", maintain_order=True).agg(
            pl.col("name", "names", "credit").first(), "row"
        )
        shapes = np.array([self._joined(own.to_numpy()) for own in named["row"]], object)
        middles = shapely.get_coordinates(shapely.point_on_surface(shapes))
        lat, lon = unproject(middles, self._origin)
        named = named.with_columns(
            outline=as_geojson(shapes, self._origin), lat=lat.round(4), lon=lon.round(4)
        )
        return named.select(DISTRICTS.names()).cast(DISTRICTS)

    def neighbourhoods_at(self, xy: Floats) -> pl.DataFrame:
        """The (name, names, term) of each point's neighbourhood, or nulls."""
        rows = pl.Series(self._neighbourhoods(xy.reshape(-1, 2))).replace(-1, None)
        return self._entries.frame.select(pl.col("name", "names", "term").gather(rows))

    def _joined(self, rows: Rows) -> Any:
        """Entries of one name are one district: their outlines together, or else the first point."""
        outlines = self._entries.shapes[rows[self._entries.outlined[rows]]]
        return shapely.union_all(outlines) if len(outlines) else self._entries.shapes[rows[0]]

    def _rows_at(self, xy: Floats) -> Rows:
        xy = xy.reshape(-1, 2)
        if self._dividing is None:
            return self._neighbourhoods(xy)
        found = self._smallest_around(xy, self._dividing)
        loose = np.flatnonzero(found < 0)
        point, near = shapely.STRtree(self._entries.shapes[self._dividing]).query_nearest(
            shapely.points(xy[loose]), _SLIVER_M, all_matches=False
        )
        found[loose[point]] = self._dividing[near]
        return found

    def _neighbourhoods(self, xy: Floats) -> Rows:
        """The smallest outline around each point or, where those are whole towns, the nearest named point.

        The city itself is none.
        """
        shapes, area = self._entries.shapes, shapely.area(self._entries.shapes)
        found, dots = self._smallest_around(xy, np.flatnonzero(area > 0)), np.flatnonzero(area == 0)
        loose = np.flatnonzero(
            np.append(self._own_name | (area > _LARGEST_M2), True)[found] & bool(len(dots))
        )
        point, dot = shapely.STRtree(shapes[dots]).query_nearest(
            shapely.points(xy[loose]), _REACH_M, all_matches=False
        )
        # A village across the town's boundary is not where one is.
        town = np.append(shapes, np.array([None]))[found[loose[point]]]
        same = shapely.is_missing(town) | shapely.contains(town, shapes[dots[dot]])
        found[loose[point[same]]] = dots[dot[same]]
        found[np.append(self._own_name, True)[found]] = -1
        return found

    def _smallest_around(self, xy: Floats, rows: Rows) -> Rows:
        """For each point, the smallest of these entries' outlines that holds it, or -1."""
        found, (x, y), shapes = np.full(len(xy), -1), xy.T, self._entries.shapes
        for row in rows[np.argsort(-shapely.area(shapes[rows]), kind="stable")]:
            west, south, east, north = shapes[row].bounds
            near = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
            found[near[shapely.contains_xy(shapes[row], x[near], y[near])]] = row
        return found
