"""Where people say they live, from the free text of a profile."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from byway.geo import extents
from byway.geo.addresses import read_places
from byway.geo.cities import City
from byway.geo.grid import Floats, distance_m, enclosing_circle
from byway.geo.territories import Territory
from byway.geo.towns import towns

_MAX_LENGTH = 200
_COORDINATES = re.compile(r"(?<![\d.])([-+]?\d{1,2}\.\d+)\s*[,;/ ]\s*([-+]?\d{1,3}\.\d+)")
_COORDINATE_RADIUS_M = 1_000.0
# People live beyond a territory's outermost town. This also makes any territory vaguer than any town.
_COUNTRYSIDE_M = 2 * extents.MAX_TOWN_RADIUS_M


class Home(NamedTuple):
    """Somewhere within `radius_m` of a point: a few kilometres for a town, hundreds for a country."""

    lat: float
    lon: float
    radius_m: float


@lru_cache(maxsize=1 << 16)
def locate(text: str) -> Home | None:
    """The home that `text` states, or None if it names no place.

    Text that names several places ("NYC and SF") gives one circle around them all.
    """
    text = text[:_MAX_LENGTH]
    if match := _COORDINATES.search(text):
        lat, lon = float(match[1]), float(match[2])
        if abs(lat) <= 90 and abs(lon) <= 180 and (lat or lon):
            return Home(lat, lon, _COORDINATE_RADIUS_M)
    homes = [_home(place) for place in read_places(text)]
    if len(homes) < 2:
        return homes[0] if homes else None
    lats, lons, radii_m = np.array(homes).T
    lat, lon, _ = enclosing_circle(lats, lons)
    return Home(lat, lon, float((distance_m(lats, lons, lat, lon) + radii_m).max()))


def lives_in(city: City, lat: ArrayLike, lon: ArrayLike, radius_m: ArrayLike) -> Floats:
    """For each home: 1 in the city, 0 surely elsewhere, NaN if it could be either or is itself NaN."""
    vagueness_m = np.asarray(radius_m, np.float64)
    precise = vagueness_m <= max(extents.MAX_TOWN_RADIUS_M, city.radius_m)
    apart = distance_m(lat, lon, city.lat, city.lon) > city.radius_m + vagueness_m
    return np.where(precise & city.contains(lat, lon), 1.0, np.where(apart, 0.0, np.nan))


def _home(place: int | Territory) -> Home:
    if isinstance(place, Territory):
        lat, lon, radius_m = place.circle
        return Home(lat, lon, radius_m + _COUNTRYSIDE_M)
    return Home(float(towns().lat[place]), float(towns().lon[place]), extents.radius_m(place))
