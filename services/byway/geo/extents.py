"""How far each town reaches. GeoNames gives only a point and a population, so this is an estimate.

A town is a circle that grows with the cube root of its population. One that lies well inside a larger
town is a district of it, with a smaller circle. Where a big neighbour's circle overlaps, the ground goes
to whichever is nearer in proportion to its radius.
"""

import json
from functools import cache

import numpy as np

from byway.geo.grid import Floats, project, unproject
from byway.geo.territories import is_capital
from byway.geo.towns import towns

MAX_TOWN_RADIUS_M = 32_000.0
_MIN_TOWN_RADIUS_M = 3_000.0
_RADIUS_M_OF_A_MILLION = 14_500
_SPRAWL = dict.fromkeys(("US", "CA", "AU", "NZ"), 1.3)
_DISTRICT_SCALE = 0.45
# A town in the same province and this share of a larger one's radius is its district, however populous.
_CORE = 0.6
# A neighbour counts as big from this population, and this share of the town's own.
_BIG_POPULATION, _BIG_SHARE = 100_000, 0.2
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_RAYS = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))


@cache
def full_radii_m() -> Floats:
    """Each town's radius if it is no district."""
    table = towns()
    sprawl = np.array([_SPRAWL.get(country, 1.0) for country in table.country])
    radii_m = _RADIUS_M_OF_A_MILLION * np.cbrt(table.population / 1e6) * sprawl
    return np.clip(np.round(radii_m, -2), _MIN_TOWN_RADIUS_M, MAX_TOWN_RADIUS_M)


@cache
def parent(town: int) -> int | None:
    """The city of which `town` is a ward, borough or suburb."""
    table = towns()
    others, away_m = table.near(table.lat[town], table.lon[town], MAX_TOWN_RADIUS_M)
    depth = away_m / full_radii_m()[others]
    covering = (others < town) & (depth <= 1)
    capital = is_capital(town)
    for share, other in sorted(zip(depth[covering].tolist(), others[covering].tolist(), strict=True)):
        small = table.population[town] < _BIG_SHARE * table.population[other]
        central = share <= _CORE and table.province[other] in (table.province[town], "") and not capital
        if table.country[other] == table.country[town] and (small or central) and parent(other) is None:
            return other
    return None


def radius_m(town: int) -> float:
    """The radius of the circle that encloses the town."""
    return float(round(full_radii_m()[town] * (1 if parent(town) is None else _DISTRICT_SCALE)))


def boundary(town: int) -> str:
    """The town's circle less its big neighbours' ground, as GeoJSON; empty if the circle is whole."""
    table, own_m = towns(), radius_m(town)
    center = table.lat[town], table.lon[town]
    others, away_m = table.near(*center, own_m + MAX_TOWN_RADIUS_M)
    big = table.population[others] >= max(_BIG_POPULATION, _BIG_SHARE * table.population[town])
    touching = big & (away_m > 0) & (away_m < own_m + full_radii_m()[others])
    rivals = [other for other in others[touching].tolist() if parent(other) == parent(town)]
    if not rivals:
        return ""
    # A ray leaves the town at the first t where |t·ray − rival| / rival's radius = t / own radius.
    xy = project(table.lat[rivals], table.lon[rivals], center)
    ratio = np.array([radius_m(rival) for rival in rivals]) / own_m
    toward, squared = _RAYS @ xy.T, (xy * xy).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        exits = squared / (toward + np.sqrt(toward * toward - (1 - ratio * ratio) * squared))
    reach_m = np.where(exits > 0, exits, np.inf).min(axis=1)
    if reach_m.min() >= own_m:
        return ""
    # Stay a little inside the circle, so that rounding leaves no vertex beyond it.
    lat, lon = unproject(_RAYS * np.minimum(reach_m, own_m - 2)[:, None], center)
    ring = np.column_stack((lon, lat)).round(5).tolist()
    return json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]]]}, separators=(",", ":"))
