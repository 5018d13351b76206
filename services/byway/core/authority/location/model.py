"""Who goes to which cell, and in the slow lane the regions and the two latent groups."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.keys import mix
from byway.core.arrays.table import Rows, Table, numbered, order_of
from byway.core.authority.evidence import VISIT_CELL_M
from byway.core.model import CityModel, Results
from byway.core.records.fields import CITY_ACCURACY
from byway.geo.cities import City
from byway.geo.grid import cell_keys, project, unproject

if TYPE_CHECKING:
    from byway.core.authority.location.groups import Counts
    from byway.core.authority.location.regions import Regions

REGION_PHOTOS = 50_000


class Fitted(NamedTuple):
    regions: Regions
    rows: Rows
    region: NDArray[np.int32]
    group: NDArray[np.int8]


def fit_groups(origin: tuple[float, float], rows: Rows, photos: pl.DataFrame) -> Fitted | None:
    """Fits the photos in key order. Keys are hashes, so the first of them are a fair sample."""
    if not len(rows):
        return None
    from byway.core.authority.location.groups import sample_groups
    from byway.core.authority.location.regions import fit_regions

    order = order_of(photos["key"].to_numpy())
    xy = project(photos["lat"].to_numpy()[order], photos["lon"].to_numpy()[order], origin)
    regions = fit_regions(xy[:REGION_PHOTOS])
    region = regions.assign(xy)
    people, person = numbered(photos["person"].to_numpy()[order])
    return Fitted(
        regions,
        rows[order],
        region,
        sample_groups(person.astype(np.int32), region, len(people), len(regions.weights)),
    )


class LocationModel(CityModel):
    def __init__(self, city: City) -> None:
        self._origin = city.lat, city.lon
        # `moved` photos have changed since the last snapshot.
        columns = {
            "who": np.int32,
            "visit": np.int32,
            "lat": np.float64,
            "lon": np.float64,
            "moved": np.bool_,
        }
        self._photos = Table(columns | {"region": np.int32, "group": np.int8})
        self._people = Table({"photos": np.int64})
        self._visits = Table({"person": np.uint64, "cell": np.uint64, "photos": np.int64})
        self._touched: list[Rows] | None = None  # visits, once the whole table has been written
        self._regions: Regions | None = None
        self._counts: Counts | None = None
        self._fitted = False

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        photos = self._photos
        old = photos.find(rows["key"].to_numpy())
        old = old[old >= 0]
        old = old[photos["live"][old]]
        self._count(old, -1)
        photos["live"][old] = False
        if self._counts and len(old):
            self._counts.withdraw(photos["who"][old], photos["region"][old], photos["group"][old])
        rows = rows.filter(~pl.col("gone"), pl.col("accuracy").fill_null(CITY_ACCURACY + 1) > CITY_ACCURACY)
        if rows.is_empty():
            return
        person, cell = (
            rows["person"].to_numpy(),
            cell_keys(rows["lat"].to_numpy(), rows["lon"].to_numpy(), VISIT_CELL_M),
        )
        visit = self._visits.add(mix(person, cell))
        self._visits["person"][visit], self._visits["cell"][visit] = person, cell
        new = photos.upsert(rows.with_columns(who=self._people.add(person), visit=visit, moved=pl.lit(True)))
        self._count(new, 1)
        self._fold_in(new)

    def fit(self, lane: str) -> Callable[[], Any]:
        photos = self._photos
        rows = np.flatnonzero(photos["live"])
        photos["moved"][:] = False
        snapshot = {name: photos[name][rows] for name in ("key", "lat", "lon")}
        return partial(
            fit_groups,
            self._origin,
            rows,
            pl.DataFrame(snapshot | {"person": self._people["key"][photos["who"][rows]]}),
        )

    def install(self, lane: str, fitted: Fitted | None) -> None:
        self._fitted, self._regions, self._counts = True, None, None
        if fitted:
            from byway.core.authority.location.groups import Counts

            photos = self._photos
            kept = photos["live"][fitted.rows] & ~photos["moved"][fitted.rows]
            rows, region, group = fitted.rows[kept], fitted.region[kept], fitted.group[kept]
            photos["region"][rows], photos["group"][rows] = region, group
            self._regions = fitted.regions
            self._counts = Counts.from_assignments(
                photos["who"][rows], region, group, len(self._people), len(fitted.regions.weights)
            )
            self._fold_in(np.flatnonzero(photos["live"] & photos["moved"]))

    def score(self, results: Results) -> None:
        visits = self._visits
        rows = (
            np.arange(len(visits))
            if self._touched is None
            else np.unique(np.concatenate([*self._touched, np.zeros(0, np.int64)]))
        )
        made = rows[visits["photos"][rows] > 0]
        frame = pl.DataFrame({name: visits[name][made] for name in ("key", "person", "cell")})
        if self._touched is None:
            results.write("visits", frame)
        else:
            results.update("visits", frame)
            results.remove("visits", visits["key"][rows[visits["photos"][rows] == 0]])
        self._touched = []
        present = np.flatnonzero(self._people["photos"] > 0)
        if self._counts and self._regions:
            shares = {"key": self._people["key"][present], "group_share": self._counts.shares()[present, 0]}
            results.write("groups", pl.DataFrame(shares))
            results.write("regions", _describe(self._regions, self._counts, self._origin))
        else:
            # Until the first fit after a restart, the stored groups stand.
            results.retain("groups", self._people["key"][present])
            if self._fitted:
                results.retain("regions", np.zeros(0, np.uint64))

    def _count(self, rows: Rows, sign: int) -> None:
        visit = self._photos["visit"][rows]
        np.add.at(self._visits["photos"], visit, sign)
        np.add.at(self._people["photos"], self._photos["who"][rows], sign)
        if self._touched is not None:
            self._touched.append(visit)

    def _fold_in(self, rows: Rows) -> None:
        if self._counts and self._regions and len(rows):
            photos = self._photos
            photos["region"][rows] = self._regions.assign(
                project(photos["lat"][rows], photos["lon"][rows], self._origin)
            )
            photos["group"][rows] = self._counts.fold_in(photos["who"][rows], photos["region"][rows])


def _describe(regions: Regions, counts: Counts, origin: tuple[float, float]) -> pl.DataFrame:
    lat, lon = unproject(regions.means, origin)
    return pl.DataFrame(
        {
            "key": np.arange(len(lat), dtype=np.uint64),
            "lat": lat,
            "lon": lon,
            "radius_m": np.sqrt(np.trace(regions.covariances, axis1=1, axis2=2)),
            "weight": regions.weights,
            "photos": counts.omega.sum(axis=1),
            "first_group": counts.region_mixes()[:, 0],
        }
    )
