"""The public check-in data that authority is judged on. docs/methods.md describes it."""

import os
import sys
from pathlib import Path

import numpy as np
import polars as pl

from byway.geo.cities import City, circle
from byway.geo.gazetteer import find_city
from byway.geo.grid import cell_keys, distance_m

_CITY_KM, _HOME_M, _APART_M = 30, 60_000, 100_000
_CENTRES = {
    "Austin": (30.27, -97.74),
    "Chicago": (41.88, -87.63),
    "New York": (40.73, -73.99),
    "San Francisco": (37.77, -122.42),
}
_GIVEN_SHARE, _LATER_PHOTOS, _FEWEST_OF_A_CLASS = 0.6, 5, 15


def folder() -> Path:
    """The folder that BYWAY_REAL_DATA names. Exits if there is none."""
    path = Path(os.environ.get("BYWAY_REAL_DATA", ""))
    if not (path / "new-york" / "photos.csv.gz").is_file():
        sys.exit("Set BYWAY_REAL_DATA to the folder that holds the public data sets: see docs/methods.md.")
    return path


def cities() -> dict[str, list[City]]:
    """Each labelled data set's cities. The circles are those that the labels were inferred for."""
    new_york = find_city("New York")
    assert new_york is not None
    around = {name: circle(name, *centre, _CITY_KM) for name, centre in _CENTRES.items()}
    return {
        "foursquare": [around[name] for name in ("Chicago", "New York", "San Francisco")],
        "new-york": [new_york],
        "world": [around[name] for name in ("Austin", "New York", "San Francisco")],
    }


def read_photos(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False).cast({"lat": pl.Float64, "lon": pl.Float64})


def inside(photos: pl.DataFrame, city: City) -> pl.DataFrame:
    return photos.filter(city.contains(photos["lat"].to_numpy(), photos["lon"].to_numpy()))


def thinned(photos: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A random tenth of each person's days, which is about as seldom as people post photos."""
    _, day = np.unique(photos["user_id"] + " " + photos["taken_at"].str.head(10), return_inverse=True)
    return photos.filter((np.random.default_rng(seed).random(day.max() + 1) < 0.1)[day])


def other_cities(photos: pl.DataFrame) -> tuple[pl.DataFrame, list[City], pl.DataFrame]:
    """The earlier photos, the cities that have no labels but enough people, and a truth for those.

    A person's home is their busiest place in the later photos, as in the data sets' own labels.
    """
    photos = photos.with_columns(square=cell_keys(*photos["lat", "lon"].to_numpy().T, 25_000)).sort(
        "taken_at"
    )
    split = int(_GIVEN_SHARE * photos.height)
    earlier, later = photos[:split], photos[split:]
    busiest = {"by": ("photos", "square"), "descending": True}
    middle = pl.col("lat", "lon").median(), pl.len().alias("photos")
    homes = later.filter(pl.len().over("user_id") >= _LATER_PHOTOS).group_by("user_id", "square").agg(*middle)
    homes = homes.sort(**busiest).unique("user_id", keep="first")
    centres, found, truths = list(_CENTRES.values()), [], []
    for lat, lon in earlier.group_by("square").agg(*middle).sort(**busiest)["lat", "lon"].rows():
        if distance_m(*np.transpose(centres), lat, lon).min() < _APART_M:
            continue
        centres.append((lat, lon))
        city = circle(f"Around {lat:.1f} {lon:.1f}", lat, lon, _CITY_KM)
        judged = homes.join(inside(earlier, city), on="user_id", how="semi")
        familiar = distance_m(*judged["lat", "lon"].to_numpy().T, lat, lon) <= _HOME_M
        if min(familiar.sum(), (~familiar).sum()) >= _FEWEST_OF_A_CLASS:
            found.append(city)
            truths.append(judged.select("user_id", familiar=familiar, city=pl.lit(city.name)))
    return earlier.drop("square"), found, pl.concat(truths)
