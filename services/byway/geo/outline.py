"""GeoJSON polygons: reading them, and testing points against them."""

import json
import threading
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from byway.errors import InvalidInput
from byway.geo.grid import Floats, enclosing_circle, wrap_degrees

MAX_VERTICES = 20_000
_MAX_CHARACTERS = 4_000_000
# A prepared geometry builds its index on first use, which two threads must not do at once.
_LOCK = threading.Lock()


def read_outline(text: str) -> tuple[str, tuple[float, float, float]]:
    """The polygons in any GeoJSON object, as geometry text, and (lat, lon, radius_m) around them."""
    if len(text) > _MAX_CHARACTERS:
        raise InvalidInput(f"The boundary is over {_MAX_CHARACTERS:,} characters long. Simplify it.")
    try:
        polygons = [shapely.Polygon(rings[0], rings[1:]) for rings in _polygons(json.loads(text))]
    except (ValueError, TypeError, LookupError, RecursionError, OverflowError) as error:
        raise InvalidInput(
            f"The boundary is not valid GeoJSON ({error}). Give a Polygon, MultiPolygon, Feature or "
            "FeatureCollection."
        ) from None
    shape = shapely.MultiPolygon(polygons)
    lon, lat = shapely.get_coordinates(shape).T
    if not len(lat):
        raise InvalidInput("The boundary holds no polygon. Draw an area, not points or lines.")
    if len(lat) > MAX_VERTICES:
        raise InvalidInput(f"The boundary has {len(lat):,} vertices. Simplify it to {MAX_VERTICES:,}.")
    if not ((np.abs(lat) <= 90) & (np.abs(lon) <= 360)).all():
        raise InvalidInput(
            "The boundary's coordinates are not degrees. Export it in WGS 84 (EPSG:4326), longitude first."
        )
    center_lat, center_lon, _ = enclosing_circle(lat, lon)
    area = _centered(shape, center_lon)
    if area.is_empty:
        raise InvalidInput("The boundary has no area. Draw a polygon with at least three corners.")
    if area.bounds[2] - area.bounds[0] > 180:
        raise InvalidInput("The boundary goes round a pole, or half the world. Use a centre and a radius.")
    # Edges are straight in degrees, so they can bulge beyond the circle through the vertices.
    east, north = shapely.get_coordinates(shapely.segmentize(area, 0.02)).T
    return shapely.to_geojson(shape), enclosing_circle(
        np.append(center_lat, north), np.append(0, east) + center_lon
    )


def covers(boundary: str, center_lon: float, lat: Floats, lon: Floats) -> NDArray[np.bool_]:
    """Whether each point is inside or on `boundary`, which lies around `center_lon`."""
    with _LOCK:
        return shapely.intersects_xy(_prepared(boundary, center_lon), wrap_degrees(lon - center_lon), lat)


def _polygons(node: Any) -> list[list[Floats]]:
    match node["type"]:
        case "FeatureCollection":
            return [found for feature in node["features"] for found in _polygons(feature)]
        case "GeometryCollection":
            return [found for geometry in node["geometries"] for found in _polygons(geometry)]
        case "Feature" if node["geometry"]:
            return _polygons(node["geometry"])
        case "Polygon":
            return [_rings(node["coordinates"])]
        case "MultiPolygon":
            return [_rings(part) for part in node["coordinates"]]
    return []


def _rings(coordinates: Any) -> list[Floats]:
    rings = [np.array([position[:2] for position in ring], np.float64) for ring in coordinates]
    if not all(np.isfinite(ring).all() for ring in rings):
        raise ValueError("a coordinate is not a number")
    return rings


def _centered(shape: Any, center_lon: float) -> Any:
    """One valid area with longitudes counted from `center_lon`, so that the antimeridian is no edge."""
    moved = shapely.transform(
        shape, lambda points: np.column_stack((wrap_degrees(points[:, 0] - center_lon), points[:, 1]))
    )
    return moved if moved.is_valid else shapely.make_valid(moved, method="structure", keep_collapsed=False)


@lru_cache(maxsize=1024)
def _prepared(boundary: str, center_lon: float) -> Any:
    area = _centered(shapely.from_geojson(boundary), center_lon)
    shapely.prepare(area)
    return area
