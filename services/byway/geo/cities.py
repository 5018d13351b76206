"""A city and its boundary."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import ArrayLike, NDArray

from byway.errors import InvalidInput
from byway.geo.grid import METRES_PER_DEGREE, distance_m, enclosing_circle, wrap_degrees
from byway.geo.names import slug

__all__ = ["MAX_RADIUS_KM", "City", "circle", "fit_area", "polygon", "slug"]

MAX_RADIUS_KM = 500
MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class City:
    """An area that is ranked as one.

    `boundary` is GeoJSON geometry text. When it is empty the city is the circle at `lat`, `lon`, which
    otherwise encloses it.
    """

    id: str
    name: str
    time_zone: str
    lat: float
    lon: float
    radius_m: float
    boundary: str = ""

    @property
    def short_name(self) -> str:
        """As people write it: Portland for "Portland, Oregon"."""
        return self.name.partition(",")[0]

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """(south, west, north, east) around the city. West exceeds east across the antimeridian."""
        reach = self.radius_m / METRES_PER_DEGREE
        south, north = self.lat - reach, self.lat + reach
        if south <= -90 or north >= 90:
            return max(south, -90.0), -180.0, min(north, 90.0), 180.0
        width = math.degrees(math.asin(math.sin(math.radians(reach)) / math.cos(math.radians(self.lat))))
        return south, math.remainder(self.lon - width, 360), north, math.remainder(self.lon + width, 360)

    def contains(self, lat: ArrayLike, lon: ArrayLike) -> NDArray[np.bool_]:
        """Whether each point is in the city. NaN is outside. A point beyond `bounds` is cheap."""
        lats, lons = (
            np.array(lat, np.float64, ndmin=1, copy=None),
            np.array(lon, np.float64, ndmin=1, copy=None),
        )
        south, west, north, east = self.bounds
        inside = (lats >= south) & (lats <= north)
        inside &= (lons >= west) & (lons <= east) if west <= east else (lons >= west) | (lons <= east)
        near = inside.nonzero()[0]
        if len(near) and self.boundary:
            from byway.geo.outline import covers

            inside[near] = covers(self.boundary, self.lon, lats[near], lons[near])
        elif len(near):
            inside[near] = distance_m(lats[near], lons[near], self.lat, self.lon) <= self.radius_m
        return inside


def circle(name: str, lat: float, lon: float, radius_km: float, time_zone: str = "") -> City:
    """A round city. With no `time_zone` it takes that of the nearest known town."""
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise InvalidInput(
            f"The centre {lat},{lon} is not on Earth. Give the latitude (-90 to 90), then the longitude "
            "(-180 to 180)."
        )
    if not 0 < radius_km <= MAX_RADIUS_KM:
        raise InvalidInput(f"The radius is {radius_km:g} km. Give one above 0 and up to {MAX_RADIUS_KM} km.")
    return _city(name, time_zone, lat, lon, radius_km * 1000)


def polygon(name: str, geojson_text: str, time_zone: str = "") -> City:
    """A city made of all the polygons in a GeoJSON geometry, Feature or FeatureCollection."""
    from byway.geo.gazetteer import find_city
    from byway.geo.outline import read_outline

    # A known city keeps its true centre, so that it is the same whether it is added by name or whole.
    known = find_city(name)
    if known and known.boundary and (known.name, known.boundary) == (name, geojson_text):
        return replace(known, time_zone=_time_zone(time_zone or known.time_zone))
    boundary, (lat, lon, radius_m) = read_outline(geojson_text)
    if radius_m > MAX_RADIUS_KM * 1000:
        raise InvalidInput(
            f"The boundary reaches {radius_m / 1000:,.0f} km from its centre, and the limit is "
            f"{MAX_RADIUS_KM} km. Split it into several cities."
        )
    return _city(name, time_zone, lat, lon, math.ceil(radius_m) + 1.0, boundary)


def fit_area(name: str, lat: ArrayLike, lon: ArrayLike) -> City:
    """A circle around a regional set of points, leaving out strays far from the rest."""
    points = np.column_stack((np.asarray(lat, np.float64), np.asarray(lon, np.float64)))
    lats, lons = points[np.isfinite(points).all(axis=1)].T
    if not len(lats):
        raise InvalidInput("There are no photos to fit an area to. Import a file that has coordinates.")
    typical_lon = np.degrees(np.angle(np.exp(1j * np.radians(lons)).mean()))
    middle = np.median(lats), typical_lon + np.median(wrap_degrees(lons - typical_lon))
    away_m = distance_m(lats, lons, *middle)
    # Photos crowd at one end of a lake or a park, so anything within a day's outing belongs.
    limit_m = min(max(3 * np.quantile(away_m, 0.9), 50_000), MAX_RADIUS_KM * 1000)
    kept = away_m <= limit_m
    if kept.mean() >= 0.8:
        center_lat, center_lon, radius_m = enclosing_circle(lats[kept], lons[kept])
        radius_km = min(math.ceil(radius_m * 1.05 / 100) / 10 + 0.5, MAX_RADIUS_KM)
        return circle(name, center_lat, center_lon, radius_km)
    raise InvalidInput(
        f"The photos spread over more than {MAX_RADIUS_KM} km, too far for one area. Import them without "
        "--area, and add cities with `byway cities add`."
    )


def _city(name: str, time_zone: str, lat: float, lon: float, radius_m: float, boundary: str = "") -> City:
    name = " ".join(name.split())
    if not slug(name) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInput(
            f"A city's name needs a letter or a digit, and at most {MAX_NAME_LENGTH} printable characters."
        )
    if not time_zone:
        from byway.geo.gazetteer import time_zone_at

        time_zone = time_zone_at(lat, lon)
    return City(slug(name), name, _time_zone(time_zone), float(lat), float(lon), float(radius_m), boundary)


def _time_zone(time_zone: str) -> str:
    try:
        ZoneInfo(time_zone)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise InvalidInput(
            f"There is no time zone {time_zone[:60]!r}. Give an IANA name, such as Asia/Tokyo."
        ) from None
    return time_zone
