"""Which of several namesakes a name means."""

from collections.abc import Sequence

from byway.geo.names import name_key, words
from byway.geo.territories import Territory
from byway.geo.towns import towns

# Short forms that people use and GeoNames lacks, or gives to an airport.
NICKNAMES = {
    "ny": "New York",
    "nyc": "New York",
    "newyorkcity": "New York",
    "sf": "San Francisco",
    "la": "Los Angeles",
    "dc": "Washington",
    "atx": "Austin",
    "atl": "Atlanta",
    "pdx": "Portland",
    "nola": "New Orleans",
    "rio": "Rio de Janeiro",
    "cdmx": "Mexico City",
    "kl": "Kuala Lumpur",
    "hk": "Hong Kong",
    "bcn": "Barcelona",
    "bkk": "Bangkok",
    "frankfurt": "Frankfurt am Main",
    "bronx": "The Bronx",
}
# A town is meant by its own name unless another that also goes by it is this many times larger.
_OWN_NAME_WEIGHT = 20
_SURE_POPULATION = 100_000


def is_town_name(key: str) -> bool:
    """Whether any town goes by this `name_key`."""
    return key in NICKNAMES or key in towns().by_name or key in towns().by_other_name


def best_town(key: str, within: Sequence[Sequence[Territory]] = ()) -> int | None:
    """The town that a `name_key` most likely means.

    `within` has the readings of each qualifier ("CA": California or Canada); the town lies in one of each.
    """
    table = towns()
    if key in NICKNAMES:
        key = name_key(words(NICKNAMES[key]))

    def first(candidates: Sequence[int]) -> int | None:
        for town in candidates:
            if all(any(territory.holds(town) for territory in readings) for readings in within):
                return town
        return None

    own = first(table.by_name[key])
    if own is not None and table.population[own] >= _SURE_POPULATION:
        return own
    other = first(table.by_other_name[key])
    if own is None or other is None:
        return other if own is None else own
    return other if table.population[other] > _OWN_NAME_WEIGHT * table.population[own] else own
