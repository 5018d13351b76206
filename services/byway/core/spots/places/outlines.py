"""A map's shapes as answers carry them."""

import numpy as np
import polars as pl
import shapely

from byway.core.spots.places.candidates import Shapes
from byway.geo.grid import unproject

_TOLERANCE_M = 3.0


def as_geojson(shapes: Shapes, origin: tuple[float, float]) -> pl.Series:
    """Each line or outline in degrees, and null for a point or for None."""
    simple = np.where(shapely.length(shapes) > 0, shapely.simplify(shapes, _TOLERANCE_M), np.array(None))
    degrees = shapely.transform(simple, lambda xy: np.column_stack(unproject(xy, origin)[::-1]).round(6))
    return pl.Series(shapely.to_geojson(degrees).tolist(), dtype=pl.String)
