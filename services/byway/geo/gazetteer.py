"""Cities by name and by position, offline. Data: GeoNames (geonames.org), CC BY 4.0."""

import difflib
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from byway.geo import extents
from byway.geo.cities import MAX_NAME_LENGTH, City
from byway.geo.grid import METRES_PER_DEGREE, Floats, distance_m
from byway.geo.lookup import NICKNAMES, best_town
from byway.geo.names import name_key, slug, words
from byway.geo.territories import Territory, is_capital, territories
from byway.geo.towns import towns

_SUGGESTIONS = 5
# Only a capital answers to the bare name of a territory elsewhere with this many times its people.
_OVERSHADOWED = 2
# Farther than this from any town is open sea or ice, where clocks follow the longitude.
_TIME_ZONE_REACH_M = 1_500_000
# Rows of latitude this tall are searched for each town's points; a town touches at most two.
_BAND_DEGREES = 2.1 * extents.MAX_TOWN_RADIUS_M / METRES_PER_DEGREE


def find_city(text: str) -> City | None:
    """The city called `text` in any language, optionally followed by its state or country.

    Among namesakes the largest is meant. A city's own `name` and `id` always find it again.
    """
    town = _find_town(words(text[: 2 * MAX_NAME_LENGTH]))
    return None if town is None else _city(town)


def suggest(text: str) -> list[str]:
    """Up to five names that `find_city` knows and `text` may have meant, the likeliest first."""
    table = towns()
    name = text[:MAX_NAME_LENGTH].partition(",")[0]
    key = name_key(words(name))
    likeness = {
        town: difflib.SequenceMatcher(None, key, match).ratio()
        for match in difflib.get_close_matches(key, table.by_name, n=20, cutoff=0.75)
        for town in table.by_name[match]
    }
    ranked = sorted(likeness, key=lambda town: -likeness[town] - np.log10(table.population[town] + 1) / 10)
    for territory in territories().by_name.get(key, []):
        ranked[:0] = [town for town in territory.members[:50] if extents.parent(town) is None]
    return [_unique_name(town) for town in list(dict.fromkeys(ranked))[:_SUGGESTIONS]]


def cities_at(lat: ArrayLike, lon: ArrayLike) -> tuple[list[City], NDArray[np.intp]]:
    """The cities that cover any of the points, and each point's position in that list, or -1.

    A ward or suburb yields to its city, and where cities overlap the most populous takes the point.
    Costs a sort of the points, then a fraction of a millisecond for each city found.
    """
    lats, lons = np.asarray(lat, np.float64), np.asarray(lon, np.float64)
    table, cities = towns(), list[City]()
    index = np.full(len(lats), -1, np.intp)
    for town, nearby in _points_near_towns(lats, lons):
        free = nearby[index[nearby] < 0]
        if not len(free):
            continue
        away_m = distance_m(lats[free], lons[free], table.lat[town], table.lon[town])
        free = free[away_m <= extents.full_radii_m()[town]]
        if not len(free) or extents.parent(town) is not None:
            continue
        city = _city(town)
        inside = free[city.contains(lats[free], lons[free])] if city.boundary else free
        if len(inside):
            index[inside] = len(cities)
            cities.append(city)
    return cities, index


def time_zone_at(lat: float, lon: float) -> str:
    """The IANA time zone of the nearest town. It can be the neighbour's close to a border."""
    table = towns()
    away_m = distance_m(table.lat, table.lon, lat, lon)
    if away_m.min() > _TIME_ZONE_REACH_M:
        return f"Etc/GMT{-round(lon / 15):+d}"
    return table.time_zone[away_m.argmin()]


def _points_near_towns(lat: Floats, lon: Floats) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Each town that has points in a box around it, the most populous first, with those points."""
    table = towns()
    reach = extents.full_radii_m() / METRES_PER_DEGREE
    width = reach / np.cos(np.radians(np.abs(table.lat) + reach))
    # Points by the antimeridian appear on both sides of it.
    edge = np.flatnonzero(np.abs(lon) > 180 - width.max())
    points = np.concatenate((np.arange(len(lat)), edge))
    position = np.floor(lat[points] / _BAND_DEGREES) * 1000 + np.append(
        lon, lon[edge] - 360 * np.sign(lon[edge])
    )
    order = np.argsort(position)
    points, position = points[order], position[order]
    middle = (np.floor((table.lat - reach) / _BAND_DEGREES) + np.array([[0], [1]])) * 1000 + table.lon
    start, stop = position.searchsorted(middle - width), position.searchsorted(middle + width, "right")
    for town in np.flatnonzero((stop > start).any(axis=0)).tolist():
        yield town, np.concatenate([points[start[band, town] : stop[band, town]] for band in (0, 1)])


def _find_town(parts: list[str]) -> int | None:
    """Reads `parts` as a name, then any territories around it, then a rank among remaining namesakes."""
    if len(parts) > 2 and parts[-1].isdecimal():
        for split in range(len(parts) - 2, 0, -1):
            for territory in territories().by_name.get(name_key(parts[split:-1]), []):
                twins = _namesakes(parts[:split], territory)
                if 0 < int(parts[-1]) <= len(twins):
                    return twins[int(parts[-1]) - 1]
    town = _qualified_town(parts, [])
    for territory in territories().by_name.get(name_key(parts), []):
        # "Bali" is the island, and not a suburb of Kolkata.
        if town is None or territory.holds(town) or is_capital(town) or name_key(parts) in NICKNAMES:
            break
        if territory.population > _OVERSHADOWED * towns().population[town]:
            return None
    return town


def _qualified_town(parts: list[str], within: list[list[Territory]]) -> int | None:
    town = best_town(name_key(parts), within)
    for split in range(1, len(parts)):
        if (
            town is None
            and len(within) < 2
            and (readings := territories().by_name.get(name_key(parts[split:])))
        ):
            town = _qualified_town(parts[:split], [*within, readings])
    return town


def _namesakes(parts: list[str], territory: Territory) -> list[int]:
    return [town for town in towns().by_name[name_key(parts)] if territory.holds(town)]


def _unique_name(town: int) -> str:
    """The first of "London", "London, Ontario", "London, Canada" and "London, Canada (2)" to find it."""
    table = towns()
    name, country = table.name[town], table.country[town]
    if _find_town(words(name)) == town:
        return name
    for province in (table.province[town], None):
        territory = territories().by_code.get((country, province))
        if territory and _find_town(words(f"{name}, {territory.name}")) == town:
            return f"{name}, {territory.name}"
    nation = territories().by_code[country, None]
    return f"{name}, {nation.name} ({_namesakes(words(name), nation).index(town) + 1})"


@cache
def _city(town: int) -> City:
    table, name = towns(), _unique_name(town)
    center = float(table.lat[town]), float(table.lon[town])
    return City(
        slug(name), name, table.time_zone[town], *center, extents.radius_m(town), extents.boundary(town)
    )
