"""The world's towns of 15,000 people or more, and their names. Data: GeoNames (geonames.org), CC BY 4.0."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from byway.geo.geonames import load_columns
from byway.geo.grid import METRES_PER_DEGREE, Floats, distance_m


class NameIndex:
    """The towns that go by each `name_key`, the most populous first. An unknown key has none."""

    def __init__(self, keys: str, rows: str) -> None:
        self._rows = dict(zip(keys.split("\n"), rows.split("\n"), strict=True))

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __getitem__(self, key: str) -> list[int]:
        return list(map(int, self._rows.get(key, "").split()))


class Towns:
    """Columns with one row a town, the most populous first. A town is known by its row."""

    def __init__(self) -> None:
        columns = load_columns()
        self.name: list[str] = columns["name"]
        self.country: list[str] = columns["countrycode"]
        self.province: list[str] = columns["admin1code"]
        self.time_zone: list[str] = columns["timezone"]
        self.lat: Floats = np.array(columns["latitude"])
        self.lon: Floats = np.array(columns["longitude"])
        self.population: Floats = np.array(columns["population"], np.float64)
        self.by_name = NameIndex(*columns["by_name"])
        self._other_names = columns["by_other_name"]
        self._northward = np.argsort(self.lat, kind="stable")
        self._northward_lat, self._northward_lon = self.lat[self._northward], self.lon[self._northward]

    @cached_property
    def by_other_name(self) -> NameIndex:
        """Translations, old names and nicknames. They are ten times as many, so unpacked only when needed."""
        return NameIndex(*self._other_names)

    def near(self, lat: float, lon: float, within_m: float) -> tuple[NDArray[np.intp], Floats]:
        """The towns within a distance of a point, and how far each is in metres."""
        reach = within_m / METRES_PER_DEGREE
        band = slice(*self._northward_lat.searchsorted((lat - reach, lat + reach)))
        turn = np.abs(self._northward_lon[band] - lon)
        width = reach / np.cos(np.radians(min(abs(lat) + reach, 90)))
        found = self._northward[band][(turn <= width) | (turn >= 360 - width)]
        away_m = distance_m(self.lat[found], self.lon[found], lat, lon)
        return found[away_m <= within_m], away_m[away_m <= within_m]


@cache
def towns() -> Towns:
    """The table, read on first use."""
    return Towns()
