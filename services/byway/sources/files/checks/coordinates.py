"""Refuses coordinates that are valid one by one and wrong as a whole: swapped, or without their sign."""

from collections.abc import Mapping, Sequence

import numpy as np
import numpy.typing as npt
import polars as pl

from byway.errors import InvalidInput
from byway.geo.cities import City
from byway.geo.gazetteer import cities_at
from byway.sources.files.columns.choice import option

_MIN_POINTS = 3
# The other reading must put this share of the points in cities, and several times as many as the file does.
_MIN_SHARE = 0.3
_MIN_GAIN = 3

Degrees = npt.NDArray[np.float64]


def refuse_mirrored(
    table: str, mapping: Mapping[str, str], points: pl.DataFrame, tracked: Sequence[City]
) -> None:
    """`points` is a sample of `lat` and `lon` as they were read, including those out of range."""
    if points.height < _MIN_POINTS:
        return
    lat, lon = points["lat"].to_numpy(), points["lon"].to_numpy()
    if any(city.contains(lat, lon).mean() * _MIN_GAIN >= 1 for city in tracked):
        return
    share, _ = _in_cities(lat, lon)
    if share * _MIN_GAIN >= 1:
        return
    lat_column, lon_column = mapping["lat"], mapping["lon"]
    south, west = option("lat", f"-{lat_column}"), option("lon", f"-{lon_column}")
    swap = f"{option('lat', lon_column)} {option('lon', lat_column)}"
    # A stray row or two may have kept its sign.
    unsigned_lat, unsigned_lon = (lat < 0).mean() < 0.05, (lon < 0).mean() < 0.05
    readings = [("latitude and longitude look swapped", swap, lon, lat)]
    if unsigned_lon:
        readings.append(("the longitudes look to have lost their minus sign", west, lat, -lon))
    if unsigned_lat:
        readings.append(("the latitudes look to have lost their minus sign", south, -lat, lon))
    if unsigned_lat and unsigned_lon:
        readings.append(
            ("latitudes and longitudes look to have lost their minus signs", f"{south} {west}", -lat, -lon)
        )
    (other_share, city), cause, fix = max((_in_cities(y, x), cause, fix) for cause, fix, y, x in readings)
    if other_share >= max(_MIN_SHARE, _MIN_GAIN * share):
        raise InvalidInput(
            f"{table}: {cause}. As written, {share:.0%} of the points lie in a city; mended, "
            f"{other_share:.0%} do, most in {city}. Add {fix}, or export the file again. "
            "If it is right as it is, name its region with --area NAME."
        )


def _in_cities(lat: Degrees, lon: Degrees) -> tuple[float, str]:
    """The share of the points that lie in any city, and the city that holds the most."""
    valid = (np.abs(lat) <= 90) & (np.abs(lon) <= 180)
    if not valid.any():
        return 0.0, ""
    cities, index = cities_at(lat[valid], lon[valid])
    inside = index[index >= 0]
    return (len(inside) / len(lat), cities[np.bincount(inside).argmax()].name) if len(inside) else (0.0, "")
