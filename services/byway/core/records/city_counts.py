"""How many photos and people each city has, whether or not it is tracked."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.privacy.floors import Floors
from byway.geo.cities import City


class CityCount(NamedTuple):
    city: City
    photos: int
    people: int


def count_photos(
    cities: Sequence[City], batches: Iterable[pl.DataFrame]
) -> tuple[list[CityCount], list[CityCount]]:
    """The counts of the tracked `cities`, and of the busy ones among the photos outside them.

    Each batch has `lat`, `lon` and `person`, and no person is in two.
    """
    counts = np.zeros((len(cities), 2), np.int64)
    rest = [pl.DataFrame(schema={"lat": pl.Float64, "lon": pl.Float64, "person": pl.UInt64})]
    for photos in batches:
        lat, lon = photos["lat"].to_numpy(), photos["lon"].to_numpy()
        outside = np.ones(photos.height, bool)
        for number, city in enumerate(cities):
            inside = city.contains(lat, lon)
            counts[number] += inside.sum(), photos["person"].filter(inside).n_unique()
            outside &= ~inside
        rest.append(photos.filter(outside).select(rest[0].columns))
    tracked = [CityCount(city, *count) for city, count in zip(cities, counts.tolist(), strict=True)]
    return tracked, busy_cities(pl.concat(rest), {city.id for city in cities})


def busy_cities(photos: pl.DataFrame, tracked: Collection[str]) -> list[CityCount]:
    """The known cities in which these photos have enough people to show a spot, with most photos first."""
    if photos["person"].n_unique() < Floors.spot:
        return []
    from byway.geo.gazetteer import cities_at

    cities, index = cities_at(photos["lat"].to_numpy(), photos["lon"].to_numpy())
    counts = (
        photos.select("person", city=pl.Series(index))
        .filter(pl.col("city") >= 0)
        .group_by("city")
        .agg(photos=pl.len(), people=pl.col("person").n_unique())
        .filter(pl.col("people") >= Floors.spot)
        .sort("photos", "city", descending=[True, False])
    )
    return [
        CityCount(cities[city], *rest) for city, *rest in counts.iter_rows() if cities[city].id not in tracked
    ]
