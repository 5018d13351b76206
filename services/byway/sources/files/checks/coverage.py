"""Decides which cities an import should add, from a sample of its photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from byway.core.records.city_counts import busy_cities
from byway.geo.cities import City, fit_area, slug
from byway.geo.gazetteer import cities_at, find_city
from byway.sources.files.staging import Reading

BUSIEST = 5
# Beyond the busiest, a city needs enough people to show a spot, and a share that makes it the file's subject.
MIN_PEOPLE = 5
MIN_SHARE = 0.02


@dataclass(frozen=True)
class Coverage:
    """`shares` pairs each city that will hold photos with its share of them, largest first.

    `untracked` does so for the busy cities among the photos `outside` those.
    """

    added: list[City]
    shares: list[tuple[City, float]]
    outside: float
    untracked: Sequence[tuple[City, float]] = ()


def labelled_cities(
    labels: Sequence[Reading], tracked: Sequence[City], area: str | None
) -> tuple[list[City], list[str]]:
    """The known cities that labels name and nothing tracks yet, and the names that are not known."""
    names = {name for reading in labels for records in reading.records() for name in records["city"].unique()}
    taken = {city.id for city in tracked} | {slug(area or "")}
    found = {name: find_city(name) for name in sorted(names) if slug(name) not in taken}
    cities = {city.id: city for city in found.values() if city and city.id not in taken}
    return list(cities.values()), [name for name, city in found.items() if city is None]


def cover(photos: pl.DataFrame, tracked: Sequence[City], named: Sequence[City], area: str | None) -> Coverage:
    """Adds the `named` cities, then one boundary fitted to `area` or else the busiest uncovered cities.

    `photos` has `user_id`, `lat` and `lon`.
    """
    if photos.is_empty():
        return Coverage(list(named), [], 0.0)
    lat, lon = photos["lat"].to_numpy(), photos["lon"].to_numpy()
    added = list(named) if area is None else [*named, fit_area(area, lat, lon)]
    cities = {city.id: city for city in (*tracked, *added)}
    covered = np.zeros(len(lat), bool)
    shares = []

    def include(city: City) -> None:
        inside = city.contains(lat, lon)
        covered[inside] = True
        if inside.any():
            shares.append((city, float(inside.mean())))

    for city in cities.values():
        include(city)
    # Loading the gazetteer is most of the cost of a small import into a tracked city.
    if area is None and 1 - covered.mean() >= MIN_SHARE:
        found, index = cities_at(lat, lon)
        counts = np.bincount(index[index >= 0], minlength=len(found))
        for place, number in enumerate(np.argsort(-counts, kind="stable")[:BUSIEST]):
            here = index == number
            is_busy = here.mean() >= MIN_SHARE and photos["user_id"].filter(here).n_unique() >= MIN_PEOPLE
            if (is_busy or place == 0) and covered[here].mean() < 0.5 and found[number].id not in cities:
                added.append(found[number])
                include(found[number])
    outside = float(1 - covered.mean())
    rest = photos.filter(~covered).rename({"user_id": "person"})
    busy = busy_cities(rest, cities.keys() | {city.id for city in added}) if outside >= MIN_SHARE else []
    untracked = [(each.city, each.photos / photos.height) for each in busy]
    return Coverage(added, sorted(shares, key=lambda pair: -pair[1]), outside, untracked)
