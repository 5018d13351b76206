"""Which cities an analysis covers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.analysis.inputs import Inputs
from byway.errors import InvalidInput
from byway.geo.cities import City, slug
from byway.geo.tracked import known_city
from byway.sources.files.checks.coverage import Coverage, labelled_cities
from byway.sources.files.preparing import choose_cities
from byway.sources.files.summary import describe_cities

Cities = City | str | Sequence[City | str] | None


class Covered(NamedTuple):
    cities: list[City]  # the one that questions are about by default comes first
    lines: list[str]


def cover(inputs: Inputs, asked: Cities, area: str | None) -> Covered:
    """A list of cities is taken as it is. Otherwise they are those of an import, and the one asked for."""
    if isinstance(asked, list | tuple):
        if not asked:
            raise InvalidInput("The list of cities is empty. Name one, or leave `city` out.")
        if area:
            raise InvalidInput("A list of cities leaves no room for an area. Give `city` or `area`.")
        first, others = [_city(each, []) for each in asked], []
        for staging in inputs.stagings.values():
            staging.refuse_mirrored(first)
    else:
        others = _imported(inputs, [asked] if isinstance(asked, City) else [], area)
        first = [_city(wanted, others)] if (wanted := area if asked is None else asked) is not None else []
    coverage = _coverage(inputs, _distinct([*first, *others]))
    cities = _distinct([*first, *(city for city, _ in coverage.shares), *others])
    if not cities:
        raise InvalidInput('The photos lie in no known city. Name their region, as in area="Lake District".')
    labels = [reading for staging in inputs.stagings.values() for reading in staging.of_kind("labels")]
    return Covered(cities, list(describe_cities(coverage, labelled_cities(labels, cities, area)[1])))


def _imported(inputs: Inputs, tracked: list[City], area: str | None) -> list[City]:
    """The cities that are tracked once each source has been imported. The last fits the area."""
    for staging in inputs.stagings.values():
        added = choose_cities(staging, tracked, area).coverage.added
        tracked = list({city.id: city for city in (*tracked, *added)}.values())
    return tracked


def _city(wanted: object, tracked: Sequence[City]) -> City:
    if isinstance(wanted, City):
        return wanted
    if not isinstance(wanted, str):
        raise InvalidInput(f"A city is a name or a byway.geo.cities.City, not {type(wanted).__name__}.")
    return next((city for city in tracked if city.id == slug(wanted)), None) or known_city(wanted)


def _distinct(cities: Sequence[City]) -> list[City]:
    by_id: dict[str, City] = {}
    for city in cities:
        by_id.setdefault(city.id, city)
    return list(by_id.values())


def _coverage(inputs: Inputs, cities: Sequence[City]) -> Coverage:
    points = pl.concat(photos.select("lat", "lon") for _, photos in inputs.records("photos"))
    covered, shares = np.zeros(points.height, bool), []
    for city in cities:
        inside = city.contains(points["lat"].to_numpy(), points["lon"].to_numpy())
        covered |= inside
        shares += [(city, float(inside.mean()))] * bool(inside.any())
    return Coverage([], sorted(shares, key=lambda pair: -pair[1]), float(1 - covered.mean()))
