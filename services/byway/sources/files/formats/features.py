"""The outlines and lines of GeoJSON features."""

from collections.abc import Mapping
from typing import Any, TypeGuard

import shapely
import shapely.geometry


def is_feature(value: object) -> TypeGuard[Mapping[str, Any]]:
    return isinstance(value, dict) and value.get("type") == "Feature" and "geometry" in value


def shape_of(feature: Mapping[str, Any]) -> Any:
    """A feature's geometry, or None if it has none that can be read. Of a collection, its largest parts."""
    try:
        shape = shapely.geometry.shape(feature["geometry"])
    except LookupError, TypeError, AttributeError, ValueError, RecursionError, shapely.errors.ShapelyError:
        return None
    if shape.geom_type != "GeometryCollection":
        return shape
    parts = shapely.get_parts(shapely.get_parts(shape))
    for kind, join in (("Polygon", shapely.multipolygons), ("LineString", shapely.multilinestrings)):
        if alike := [part for part in parts if part.geom_type == kind]:
            return join(alike)
    return shape.centroid
