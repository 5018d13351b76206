"""Reads the places that a line of free text states.

A territory narrows the name before it ("London, ON"), and so does a town nearby ("Chelsea, London").
What is left over is a list of separate places.
"""

from byway.geo import extents
from byway.geo.grid import distance_m
from byway.geo.lookup import NICKNAMES, best_town
from byway.geo.names import is_code, words
from byway.geo.phrases import FILLERS, Name, find_names
from byway.geo.territories import Territory, territories
from byway.geo.towns import towns

Place = int | Territory

# Each is also the name or code of some place, and by itself is seldom meant as one.
_COMMON_WORDS = FILLERS | frozenset(
    words(
        "home earth world here there everywhere nowhere somewhere anywhere global worldwide internet online "
        "europe asia africa mars moon heaven hell paradise eden hope love best university college union "
        "liberty independence enterprise normal none unknown private planet space universe midwest all over "
        "me or hi ok oh on go ma id act"
    )
)
# Other countries' codes are too often words or initials to stand by themselves.
_FAMILIAR_CODES = frozenset(("us", "usa", "uk", "uae"))
# Amid other words, or by a name unlike its own, only a town this large is likelier than a coincidence.
_FAMOUS_POPULATION = 350_000
# A town is meant before a province of the same name if it has this share of the province's people.
_TOWN_SHARE = 0.15
_NEIGHBOURHOOD_M = 60_000


def read_places(text: str) -> list[Place]:
    """The separate places that `text` names, each a town or, where no town is known, a territory."""
    names = find_names(text)
    places: dict[Place, None] = {}
    while names:
        place, used = _first_place(names)
        if place is not None:
            places[place] = None
        names = names[used:]
    return [outer for outer in places if not any(_surrounds(outer, inner) for inner in places)]


def _first_place(names: list[Name]) -> tuple[Place | None, int]:
    """The place that starts the list, and how many names it takes up."""
    name, regions = names[0], territories().by_name
    within: list[list[Territory]] = []
    for later in names[1:3]:
        if later.key not in regions or not later.continues or later.after_unknown:
            break
        within.append(regions[later.key])
    for count in range(len(within), 0, -1):
        town = best_town(name.key, within[:count])
        if town is not None and _fits_its_territory(name, town):
            return town, 1 + count
    if len(names) > 1 and names[1].continues and (district := _district(name, names[1])) is not None:
        return district, 2
    if name.key in regions and _means_territory(name):
        return _territory(name, within), 1
    if within and names[1].alone and _means_territory(names[1]):
        return None, 1  # a namesake too small to be listed: "Paris, Maine"
    town = best_town(name.key)
    if town is None or not _stands_by_itself(name, town):
        return None, 1
    if len(names) > 1 and not _is_famous(town) and _continues_with_a_city(names[1]):
        return None, 1  # an unlisted quarter with a namesake far away: "Soho, New York"
    return town, 1


def _continues_with_a_city(name: Name) -> bool:
    town = best_town(name.key)
    return name.continues and town is not None and _is_famous(town) and _is_own_name(name, town)


def _is_famous(town: int) -> bool:
    return bool(towns().population[town] >= _FAMOUS_POPULATION)


def _is_own_name(name: Name, town: int) -> bool:
    return name.key in NICKNAMES or town in towns().by_name[name.key]


def _fits_its_territory(name: Name, town: int) -> bool:
    if name.key in territories().by_name and not _is_own_name(name, town):
        return False  # "Long Island, NY" is not Long Island City
    return name.alone or _is_famous(town)


def _stands_by_itself(name: Name, town: int) -> bool:
    famous = _is_famous(town)
    if name.key in _COMMON_WORDS:
        return False
    if not name.alone:
        return famous and (len(name.key) > 2 or not name.key.isascii())
    translated = not name.key.isascii() or name.key[:2] == "".join(words(towns().name[town]))[:2]
    return famous or translated or _is_own_name(name, town)


def _means_territory(name: Name) -> bool:
    """Whether a territory's name means it and not a town: "Florida" does, "Singapore" does not."""
    town, territory = best_town(name.key), territories().by_name[name.key][0]
    if town is None:
        return True
    if territory.province is None:
        return not territory.holds(town) or territory.circle[2] > extents.MAX_TOWN_RADIUS_M
    if territory.country == "US" and (name.after_unknown or (name.continues and is_code(name.key))):
        return territory.province != "DC"  # "Smallville, New York", or "Springfield, LA"
    if name.after_unknown and not territory.holds(town):
        return True  # "Sanur, Bali" is on the island, and not in the Indian town
    if is_code(name.key):
        return name.key not in NICKNAMES or name.key == "ny"  # only "NY, NY" is surely the city
    return not (_is_own_name(name, town) and towns().population[town] >= _TOWN_SHARE * territory.population)


def _territory(name: Name, within: list[list[Territory]]) -> Territory | None:
    readings = territories().by_name[name.key]
    if within:
        countries = {outer.country for outer in within[0]}
        readings = [reading for reading in readings if reading.country in countries] or readings
    if is_code(name.key) and not name.alone:
        return None
    if is_code(name.key) and not name.continues and name.key not in _FAMILIAR_CODES:
        readings = [reading for reading in readings if reading.province and name.key not in _COMMON_WORDS]
    return readings[0] if readings else None


def _district(name: Name, outer: Name) -> int | None:
    """The town called `name` that is close to the town called `outer`, or in its province."""
    table, city = towns(), best_town(outer.key)
    if city is None or not name.alone:
        return None
    for town in (*table.by_name[name.key], *table.by_other_name[name.key]):
        if table.country[town] == table.country[city] and (
            table.province[town] == table.province[city] or _are_neighbours(town, city)
        ):
            return town
    return None


def _are_neighbours(town: int, other: int) -> bool:
    table = towns()
    return bool(
        distance_m(table.lat[town], table.lon[town], table.lat[other], table.lon[other]) <= _NEIGHBOURHOOD_M
    )


def _surrounds(outer: Place, inner: Place) -> bool:
    """Whether `outer` adds nothing to `inner`, as in "Japan / Kyoto"."""
    if isinstance(outer, int):
        return isinstance(inner, int) and extents.parent(inner) == outer
    if isinstance(inner, int):
        return outer.holds(inner)
    return outer.province is None and inner.province is not None and outer.country == inner.country
