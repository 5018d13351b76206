"""A city's shapes at one scale, as pieces of GeoJSON that an answer only has to choose and join."""

import numpy as np
import polars as pl
import shapely

from byway.core.records.geometry import Shapes
from byway.geo.grid import METRES_PER_DEGREE, Floats

# In pixels: how far a simplified shape may stray, and the least that can be seen.
_TOLERANCE, _LEAST_LENGTH, _LEAST_AREA = 0.5, 1.0, 4.0
# From this scale up, the fifth decimal is too small a part of a pixel to matter.
_FOUR_DECIMALS_M = 16
EDGES = ("west", "south", "east", "north")


def pieces(shapes: Shapes, scale_m: float, latitude: float) -> pl.DataFrame:
    """(text, *EDGES) for each of these lines or polygons that can be seen. `text` is its coordinates."""
    per_degree = METRES_PER_DEGREE / scale_m * np.array([max(np.cos(np.radians(latitude)), 0.01), 1])
    decimals = 5 if scale_m < _FOUR_DECIMALS_M else 4
    edges = shapely.bounds(shapes)
    seen = np.hypot(*((edges[:, 2:] - edges[:, :2]) * per_degree).T) >= _LEAST_LENGTH
    pixels, owners = shapely.transform(shapes[seen], lambda points: points * per_degree), np.flatnonzero(seen)
    if outlines := bool(shapely.area(pixels).any()):
        # A hole is smaller than the ring around it, so none is kept without that.
        rings, polygons = shapely.get_rings(shapely.orient_polygons(pixels), return_index=True)
        large = shapely.area(shapely.polygons(rings)) >= _LEAST_AREA
        pixels, owners = rings[large], owners[polygons[large]]
    points, lines = shapely.get_coordinates(
        shapely.simplify(pixels, _TOLERANCE, preserve_topology=outlines), return_index=True
    )
    texts = _arrays(_positions((points / per_degree).round(decimals)), pl.Series(lines, dtype=pl.Int64))
    texts = texts.with_columns(of=owners[texts["of"].to_numpy()])
    texts = _arrays(texts["text"], texts["of"]) if outlines else texts
    return texts.select("text", **dict(zip(EDGES, edges[texts["of"].to_numpy()].T, strict=True)))


def _positions(points: Floats) -> pl.Series:
    return pl.select(pl.format("[{},{}]", pl.Series(points[:, 0]), pl.Series(points[:, 1]))).to_series()


def _arrays(items: pl.Series, owners: pl.Series) -> pl.DataFrame:
    """(of, text): a JSON array of the `items` of each owner."""
    groups = pl.DataFrame({"of": owners, "text": items}).group_by("of", maintain_order=True).agg("text")
    return groups.with_columns(text=pl.format("[{}]", pl.col("text").list.join(",")))
