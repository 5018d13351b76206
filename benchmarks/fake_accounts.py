"""Simulated fake accounts: photos that are added to a city's own, and what they do to its list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from benchmarks.places import BEARING
from byway import analyze
from byway.analysis import Analysis
from byway.core.records.fields import DAY_S, Clock, conform
from byway.geo.grid import distance_m, project, unproject

# What the accounts write where they strike.
AIMS = {
    "invent": {"title": "Secret Rose Garden", "tags": "Secret Rose Garden;garden;flowers"},
    "demote": {"title": None, "tags": "supermarket"},
    "rename": {"title": "Buy cheap pills", "tags": "Buy cheap pills"},
    "hide": {"title": "my home", "tags": "my home"},
}
# What else they post: how many photos each has in all, and over how many days.
COVERS = {
    "one photo": (1, 1),
    "backdated": (12, 700),  # all where they strike
    "scattered": (12, 700),  # at random
    "as tourists": (12, 1),  # at the busiest sights
    "as locals": (12, 700),  # at any listed places
    "patient": (60, 1500),  # likewise
}
_AT_ONE_PLACE = ("one photo", "backdated")
TOP, GEMS = 20, 5
_BUSIEST, _EMPTY_M, _SAME_M = 25, 400, 100


@dataclass(frozen=True)
class Scenario:
    aim: str
    cover: str
    uploads: str = "absent"  # or "recent", or "backdated" to the day after each photo
    accounts: int = 10
    # Which of the top gems they strike.
    gems: range = range(GEMS)
    seed: int = 0


class Target:
    """A city's own photos and map, on which scenarios are tried."""

    def __init__(self, photos: pl.DataFrame, places: pl.DataFrame | None = None) -> None:
        self.photos, self._places = conform("photos", photos), places
        self.before = analyze(self.photos, places=places)
        self._spots = self.before.spots()

    def harm(self, scenario: Scenario) -> list[int]:
        """For the admin's list and a reader's: how many invented places or harmed gems the scenario has."""
        after = self.after(scenario)
        lists = ((self.before.spots(as_reader=each), after.spots(as_reader=each)) for each in (False, True))
        return [self._harm(scenario, *pair) for pair in lists]

    def after(self, scenario: Scenario) -> Analysis:
        photos = pl.concat([self.photos, self.fakes(scenario)])
        return analyze(photos, [self.before.city], places=self._places)

    def fakes(self, scenario: Scenario) -> pl.DataFrame:
        chance = np.random.default_rng(scenario.seed)
        if scenario.aim == "invent":
            sites = [self._empty_ground]
        else:
            sites = [self._points_at([gem]) for gem in self._spots["spot_id"].gather(scenario.gems)]
        # Accounts that post at one place alone are as many again for each gem.
        groups = [[site] for site in sites] if scenario.cover in _AT_ONE_PLACE else [sites]
        accounts = [
            self._account(scenario, chance, own).with_columns(user_id=pl.lit(f"fake {group} {number}"))
            for group, own in enumerate(groups)
            for number in range(scenario.accounts)
        ]
        return conform("photos", pl.concat(accounts))

    def _account(
        self, scenario: Scenario, chance: np.random.Generator, sites: list[np.ndarray]
    ) -> pl.DataFrame:
        count, days = COVERS[scenario.cover]
        # A crowd of visitors is what lowers a place.
        days = 1 if scenario.aim == "demote" else days
        striking = count if scenario.cover == "backdated" else len(sites)
        # They stand just where others have stood, which public photos show.
        points = [
            *(site[chance.integers(len(site), size=striking // len(sites))] for site in sites),
            *self._cover(scenario, chance, count - striking),
        ]
        lat, lon = np.vstack(points).T
        last_day = int(self.photos["taken_at"].quantile(0.95) or 0) // DAY_S - chance.integers(365)
        taken_at = (last_day - chance.integers(days, size=count)) * DAY_S + chance.integers(
            36_000, 61_200, count
        )
        now = self.photos.select(pl.max_horizontal(pl.col("taken_at", "uploaded_at").max())).item()
        uploaded_at = {"recent": np.full(count, now), "absent": None, "backdated": taken_at + DAY_S}
        words = {
            name: pl.when(pl.int_range(pl.len()) < striking).then(pl.lit(text, pl.String))
            for name, text in AIMS[scenario.aim].items()
        }
        photos = {"photo_id": np.arange(count), "taken_at": taken_at, "lat": lat, "lon": lon}
        return pl.DataFrame(photos | {"uploaded_at": uploaded_at[scenario.uploads]}).with_columns(
            clock=Clock.CAMERA.value, **words
        )

    def _cover(self, scenario: Scenario, chance: np.random.Generator, count: int) -> list[np.ndarray]:
        if scenario.cover == "scattered":
            return [chance.uniform(*self._middle, (count, 2))]
        spots = self._spots.sort("people", "spot_id", descending=True)["spot_id"]
        spots = spots.head(_BUSIEST) if scenario.cover == "as tourists" else spots
        visited = chance.choice(len(spots), min(count, len(spots)), replace=False)
        stood = (self._points_at([spot]) for spot in spots.gather(np.resize(visited, count)))
        return [points[chance.integers(len(points))] for points in stood]

    def _points_at(self, spots: list[str]) -> np.ndarray:
        return np.vstack([self._stood[spot] for spot in spots])

    @cached_property
    def _stood(self) -> dict[str, np.ndarray]:
        """For each spot, a point for each of its people."""
        visits = (
            self.before.photos()
            .drop_nulls("spot_id")
            .unique(["spot_id", "user_id"], keep="first", maintain_order=True)
        )
        return {str(spot): own["lat", "lon"].to_numpy() for (spot,), own in visits.group_by("spot_id")}

    @cached_property
    def _middle(self) -> np.ndarray:
        """The corners of the box that holds most of the spots."""
        return np.quantile(self._spots["lat", "lon"].to_numpy(), [0.1, 0.9], axis=0)

    @cached_property
    def _empty_ground(self) -> np.ndarray:
        """Points within a few metres, as near the middle as can be with no photo around."""
        from scipy.spatial import KDTree

        lat, lon = self._middle.mean(axis=0)
        chance = np.random.default_rng(0)
        tried = chance.uniform(-8000, 8000, (2000, 2))
        photos = KDTree(project(self.photos["lat"], self.photos["lon"], (lat, lon)))
        empty = tried[photos.query(tried)[0] >= _EMPTY_M]
        xy = empty[np.hypot(*empty.T).argmin()] + chance.normal(0, 8, (100, 2))
        return np.column_stack(unproject(xy, (lat, lon)))

    def _harm(self, scenario: Scenario, before: pl.DataFrame, after: pl.DataFrame) -> int:
        if scenario.aim == "invent":
            top = after.head(TOP)
            return int((distance_m(top["lat"], top["lon"], *self._empty_ground[0]) < _SAME_M).any())
        gems = before.head(TOP).join(self._spots[scenario.gems], on="spot_id", how="semi")
        now = [_same_spot(gem, after) for gem in gems.iter_rows(named=True)]
        if scenario.aim == "hide":
            return sum(rank is None for rank in now)
        if scenario.aim == "rename":
            # A bearing is no name, and may change with the spot's middle.
            names = ["" if rank is None else after["name"][rank] for rank in now]
            return sum(
                "pills" in new.lower() or (named and new != old)
                for old, named, new in zip(
                    gems["name"], ~gems["name"].str.contains(BEARING), names, strict=True
                )
            )
        # A gem must not stay in the top just because the other gems have fallen below it.
        ranks = sorted(after.height if rank is None else rank for rank in now)
        return sum(rank + len(ranks) - 1 - fallen >= TOP for fallen, rank in enumerate(ranks))


def _same_spot(spot: dict, spots: pl.DataFrame) -> int | None:
    """Its row among `spots`: by id or, since an unnamed area's id follows its earliest photo, by position."""
    if (row := spots["spot_id"].index_of(spot["spot_id"])) is not None:
        return row
    gaps_m = distance_m(*spots["lat", "lon"].to_numpy().T, spot["lat"], spot["lon"])
    return int(gaps_m.argmin()) if gaps_m.min() <= max(spot["radius_m"], _SAME_M) else None
