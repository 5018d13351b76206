"""Finds the towns and territories in a line of free text.

The text is cut into names. A territory narrows the name before it ("London, ON"), and so does a larger
town ("Chelsea, London"). What is left over is a list of separate places.
"""

import re
import unicodedata
from typing import NamedTuple

from byway.geo import extents
from byway.geo.grid import distance_m
from byway.geo.lookup import best_town
from byway.geo.names import words
from byway.geo.territories import Territory, territories
from byway.geo.towns import name_key, towns

_PHRASE_BREAK = re.compile(r"[,;/|()、・•·>→&+]|\s-+\s")
# Chinese and Japanese addresses have no spaces: they break after "prefecture", "city" or "ward".
_ADDRESS_UNIT = re.compile(r"(^日本国?|東京都|北海道|..[府県省市区區])|在住")
_LONGEST_NAME = 5
# Words that may stand beside a name without making it part of something else.
_FILLERS = frozenset(
    "the in near of and y und et from currently now living live lives based i im am greater metro area city "
    "downtown uptown central north south east west northern southern eastern western nw ne sw se bay region "
    "county province provinsi prefecture state shi ku beautiful sunny".split()
)
# Each is also some town's name, and is seldom meant as one.
_COMMON_WORDS = _FILLERS | frozenset(
    "home earth world here there everywhere nowhere somewhere anywhere global worldwide internet online "
    "europe asia africa mars moon heaven hell paradise eden hope love best university college union liberty "
    "independence enterprise mobile normal none unknown private planet space universe midwest all over".split()
)
# Amid other words, or by another of its names, only a town this large is likelier than a coincidence.
_FAMOUS_POPULATION = 200_000
_NEIGHBOURHOOD_M = 60_000


class _Name(NamedTuple):
    key: str
    phrase: int
    alone: bool  # nothing but other names and fillers shares its phrase
    after_unknown: bool


def read_places(text: str) -> list[int | Territory]:
    """The separate places that `text` names, each a town or, where no town is known, a territory."""
    names = _names(text)
    places: list[int | Territory] = []
    while names:
        place, used = _read_place(names)
        if place is not None:
            places.append(place)
        names = names[used:]
    return _most_precise(places)


def _names(text: str) -> list[_Name]:
    found: list[_Name] = []
    unknown_before = False
    spaced = text if text.isascii() else _ADDRESS_UNIT.sub(r"\1,", unicodedata.normalize("NFKC", text))
    for number, phrase in enumerate(_PHRASE_BREAK.split(spaced)):
        parts, start, alone = words(phrase), 0, True
        keys: list[tuple[str, bool]] = []
        while start < len(parts):
            key, stop = _longest_name(parts, start)
            if key:
                keys.append((key, unknown_before))
                unknown_before = False
            elif parts[start] not in _FILLERS and not any(map(str.isdigit, parts[start])):
                alone, unknown_before = False, True
            start = stop
        found += [_Name(key, number, alone, after_unknown) for key, after_unknown in keys]
    return found


def _longest_name(parts: list[str], start: int) -> tuple[str, int]:
    table, regions = towns(), territories().by_name
    for stop in range(min(start + _LONGEST_NAME, len(parts)), start, -1):
        key = name_key(parts[start:stop])
        if key in regions or key in table.by_name or key in table.by_other_name:
            return key, stop
        if stop == start + 1:
            # 京都市 is the city of 京都, and 東京都 the metropolis of 東京.
            for name in (key, key.rstrip("市区區"), key.removesuffix("都")):
                if best_town(name) is not None:
                    return name, stop
    return "", start + 1


def _read_place(names: list[_Name]) -> tuple[int | Territory | None, int]:
    """The place that starts the list, and how many names it takes up."""
    table, regions = towns(), territories().by_name
    name = names[0]
    within = []
    for later in names[1:3]:
        if later.key not in regions or later.after_unknown:
            break
        within.append(regions[later.key])
    for count in range(len(within), 0, -1):
        town = best_town(name.key, within[:count])
        if town is not None and (name.alone or table.population[town] >= _FAMOUS_POPULATION):
            return town, 1 + count
    if len(names) > 1 and (district := _district(name.key, names[1].key)) is not None:
        return district, 1
    town = None if name.key in _COMMON_WORDS else best_town(name.key)
    territory = _territory(name, within)
    if territory is not None and (town is None or _means_territory(name, territory, town)):
        return territory, 1
    if town is None or (within and _is_territory(names[1])):
        return None, 1  # a namesake too small to be listed: "Paris, Maine"
    own_name = town in table.by_name.get(name.key, ()) or not name.key.isascii()
    famous = table.population[town] >= _FAMOUS_POPULATION
    sure = (own_name or famous or len(name.key) > 5) if name.alone else (famous and len(name.key) > 2)
    return (town if sure else None), 1


def _territory(name: _Name, within: list[list[Territory]]) -> Territory | None:
    readings = territories().by_name.get(name.key, [])
    if within:
        countries = {outer.country for outer in within[0]}
        readings = [reading for reading in readings if reading.country in countries] or readings
    if not readings or (_is_code(name.key) and not name.alone):
        return None
    # Short codes are also words, so only the familiar ones stand by themselves.
    if _is_code(name.key) and name.key not in ("us", "usa", "uk", "uae") and not name.after_unknown:
        readings = [reading for reading in readings if reading.province and name.key not in _CODE_WORDS]
    return readings[0] if readings else None


_CODE_WORDS = frozenset("in me or hi ok oh on go ma pa id act".split())


def _is_code(key: str) -> bool:
    return len(key) <= 3 and key.isascii()


def _is_territory(name: _Name) -> bool:
    """Whether a name that follows a town can only be the territory around it, not a second town."""
    town = best_town(name.key)
    return name.alone and (town is None or _means_territory(name, territories().by_name[name.key][0], town))


def _means_territory(name: _Name, territory: Territory, town: int) -> bool:
    """Whether a name that both bear means the territory: "Florida" does, "Singapore" does not."""
    table = towns()
    if territory.province is None:
        return not territory.holds(town) or territory.circle[2] > extents.MAX_TOWN_RADIUS_M
    if name.after_unknown and territory.country == "US":
        return territory.province != "DC"  # "Smallville, New York"
    own_name = town in table.by_name.get(name.key, ()) or _is_code(name.key)
    return not (own_name and table.population[town] >= 0.15 * territory.population)


def _district(key: str, city_key: str) -> int | None:
    """The town called `key` that lies by the town called `city_key`."""
    table, city = towns(), best_town(city_key)
    if city is not None:
        for town in (*table.by_name.get(key, ()), *table.by_other_name.get(key, ())):
            if table.country[town] == table.country[city] and _apart_m(town, city) <= _NEIGHBOURHOOD_M:
                return town
    return None


def _apart_m(town: int, other: int) -> float:
    table = towns()
    return float(distance_m(table.lat[town], table.lon[town], table.lat[other], table.lon[other]))


def _most_precise(places: list[int | Territory]) -> list[int | Territory]:
    """Drops each place that only surrounds another in the list."""
    places = list(dict.fromkeys(places))
    return [
        outer for outer in places if not any(_surrounds(outer, inner) for inner in places if inner != outer)
    ]


def _surrounds(outer: int | Territory, inner: int | Territory) -> bool:
    if isinstance(outer, int):
        return isinstance(inner, int) and outer < inner and _apart_m(outer, inner) <= _NEIGHBOURHOOD_M
    if isinstance(inner, int):
        return outer.holds(inner)
    return outer.province is None and outer.country == inner.country
