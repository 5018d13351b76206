"""Turns changes to the archive into the facts that the other services need, city by city."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix, text_key
from byway.core.arrays.table import Rows
from byway.core.records.fields import DAY_S, Clock, routed, with_all
from byway.core.records.licenses import owed_credit
from byway.core.records.marks import MARKS
from byway.geo.cities import City
from byway.geo.grid import distance_m

# A park that straddles the boundary may have its position outside it.
PLACE_MARGIN_M = 2000
# Places share the `marks` table with curators' marks, where `kind` is taken.
PLACE_COLUMNS = {
    "place_kind" if name == "kind" else name: dtype
    for name, dtype in routed("places").items()
    if name not in ("lat", "lon")
}

_ROW = ("key", "gone", "position")
MARK_COLUMNS = {name: dtype for name, dtype in MARKS.items() if name != "key"} | PLACE_COLUMNS


class Fact(NamedTuple):
    city: str  # empty for the people topic
    table: str
    rows: pl.DataFrame


class _Areas:
    """Finds the points in each of many cities, without testing those at other latitudes."""

    def __init__(self, cities: Iterable[City]) -> None:
        self._cities = list(cities)
        self._spans = np.array([(city.bounds[0], city.bounds[2]) for city in self._cities]).reshape(-1, 2)

    def holding(self, points: pl.DataFrame) -> Iterator[tuple[City, Rows]]:
        lat, lon = points["lat"].to_numpy(), points["lon"].to_numpy()
        ordered = np.sort(lat)
        near = np.searchsorted(ordered, self._spans[:, 0]) < np.searchsorted(
            ordered, self._spans[:, 1], "right"
        )
        for city, maybe in zip(self._cities, near, strict=True):
            if maybe and len(rows := np.flatnonzero(city.contains(lat, lon))):
                yield city, rows


def surroundings(city: City) -> City:
    """The circle whose places a city gets."""
    return replace(city, radius_m=city.radius_m + PLACE_MARGIN_M, boundary="")


class Router:
    def __init__(self, cities: Iterable[City]) -> None:
        self.cities = {city.id: city for city in cities}
        self._areas = _Areas(self.cities.values())
        self._surroundings = _Areas(map(surroundings, self.cities.values()))

    def route(self, kind: str, source: str, changes: pl.DataFrame) -> Iterator[Fact]:
        """`changes` are archive rows with `gone` and `position`. A gone row still says where it was.

        Rows that were archived before a field existed have no column for it.
        """
        changes = with_all(MARK_COLUMNS if kind == "marks" else routed(kind), changes)
        match kind:
            case "photos":
                yield from self._photos(source, changes)
            case "users":
                yield _fact("", "users", changes.select(*_ROW, *routed(kind)))
            case "friendships":
                yield _fact("", "friendships", changes.select(*_ROW, "person", "friend", *routed(kind)))
            case "labels":
                named = pl.col("named")
                labels = changes.with_columns(
                    city=pl.when(named.is_in(list(self.cities))).then(named).otherwise("known")
                )
                for (named_city,), own in labels.partition_by("city", as_dict=True).items():
                    if named_city in self.cities:
                        yield _fact(str(named_city), "labels", own.select(*_ROW, "person", *routed(kind)))
            case "places":
                marks = changes.rename({"kind": "place_kind"}).with_columns(
                    kind=pl.lit("place"), level=pl.lit(0, pl.Int64), radius_m=0.0, text="name"
                )
                marks = with_all(MARK_COLUMNS, marks)
                # The position is part of a place's identity, so an edit or a deletion goes where it went.
                for city, rows in self._surroundings.holding(changes):
                    yield _fact(city.id, "marks", marks[rows].select(*_ROW, *MARK_COLUMNS))
            case "marks":
                yield from self._marks(changes)

    def _marks(self, marks: pl.DataFrame) -> Iterator[Fact]:
        """A mark goes to every city whose photos or places it may reach, wherever it was made."""
        lat, lon, radius_m = marks["lat", "lon", "radius_m"].to_numpy().T
        for city in map(surroundings, self.cities.values()):
            if (reached := distance_m(lat, lon, city.lat, city.lon) <= city.radius_m + radius_m).any():
                yield _fact(city.id, "marks", marks.filter(reached).select(*_ROW, *MARK_COLUMNS))

    def _photos(self, source: str, photos: pl.DataFrame) -> Iterator[Fact]:
        if photos["author"].count():
            # A name that will never be shown stays in the archive.
            photos = photos.with_columns(owed_credit())
        elsewhere = np.ones(photos.height, bool)
        for city, rows in self._areas.holding(photos):
            elsewhere[rows] = False
            here = photos if len(rows) == photos.height else photos[rows]
            local_s = _local_seconds(here, city.time_zone)
            timed = pl.col("clock") != Clock.DATE.value
            shown = here.select(*_ROW, "person", *routed("photos"), local_s=local_s, timed=timed)
            yield _fact(city.id, "photos", shown)
            yield _days(here, source, city.id, local_s)
        if elsewhere.any():
            away = photos.filter(elsewhere)
            # With no city there is no time zone, and the sun's hour is near enough.
            shift = (away["lon"] / 15).round().cast(pl.Int64) * 3600 * (away["clock"] == Clock.UTC.value)
            yield _days(away, source, "", away["taken_at"] + shift)


def _local_seconds(photos: pl.DataFrame, time_zone: str) -> pl.Series:
    taken_at, instants = photos["taken_at"], (photos["clock"] == Clock.UTC.value).fill_null(False)
    if not instants.any():
        return taken_at
    utc = (taken_at * 1000).cast(pl.Datetime("ms", "UTC"))
    return (
        utc.dt.convert_time_zone(time_zone)
        .dt.replace_time_zone(None)
        .dt.epoch("s")
        .zip_with(instants, taken_at)
    )


def _days(photos: pl.DataFrame, source: str, city: str, local_s: pl.Series) -> Fact:
    days = photos.select(*_ROW, "person", "user_id").with_columns(
        key=mix(photos["key"].to_numpy(), text_key(city)),
        source=pl.lit(source),
        city=pl.lit(city),
        day=(local_s // DAY_S).cast(pl.Int32),
    )
    return _fact("", "days", days)


def _fact(city: str, table: str, rows: pl.DataFrame) -> Fact:
    if rows["gone"].any():
        rows = rows.with_columns(pl.when(~pl.col("gone")).then(pl.exclude(*_ROW)))
    return Fact(city, table, rows)


def as_changes(rows: pl.DataFrame, position: int = 0, gone: bool = False) -> pl.DataFrame:
    """Archived records as `Router.route` takes them."""
    return rows.with_columns(gone=pl.lit(gone), position=pl.lit(position, pl.Int64))
