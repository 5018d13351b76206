"""A city's evidence, straight from a folder of check-in files, with no service running."""

from pathlib import Path

import numpy as np
import polars as pl

from byway.core.arrays.keys import person_keys
from byway.core.authority.evidence import Evidence, Floats, Ints, column, folds
from byway.core.authority.location.model import VISIT_CELL_M
from byway.core.authority.social import propagation as social
from byway.core.authority.social.model import FOLDS
from byway.core.authority.temporal.history import summarise
from byway.core.records.fields import DEFAULT_SOURCE
from byway.geo.cities import City
from byway.geo.grid import cell_keys
from byway.geo.homes import lives_in, locate


def photo_evidence(folder: Path, city: City) -> Evidence:
    """From `photos.csv.gz` alone."""
    photos = _read(folder / "photos.csv.gz")
    photos = photos.with_columns(
        city=pl.Series(city.contains(photos["lat"], photos["lon"])).cast(pl.UInt64),
        cell=cell_keys(photos["lat"].to_numpy(), photos["lon"].to_numpy(), VISIT_CELL_M),
        day=pl.col("taken_at").dt.convert_time_zone(city.time_zone).dt.date().cast(pl.Int32),
    )
    unknown = dict.fromkeys(("social", "social_held_out", "home", "label", "group_share"), np.nan)
    people = summarise(photos).with_columns(in_degree=0, out_degree=0, **unknown)
    visits = photos.filter(city=1).select("person", "cell").unique(maintain_order=True)
    return Evidence(
        people, _rows(people, visits["person"]), np.unique_inverse(visits["cell"]).inverse_indices
    )


def with_profiles_and_friends(evidence: Evidence, folder: Path, city: City) -> Evidence:
    """Adds `users.csv` and `friends.csv.gz`."""
    users, friends = _read(folder / "users.csv"), _read(folder / "friends.csv.gz")
    homes = np.array([locate(text) or (np.nan,) * 3 for text in users["location"]])
    users = users.select("person", home=lives_in(city, *homes.T))
    friends = friends.select("person", friend=_keys(friends["friend_id"]))
    everyone = pl.concat([evidence.people["person"], users["person"], *friends]).unique().sort().to_frame()
    everyone = everyone.join(users, on="person", how="left", maintain_order="left")
    graph = social.build(*(_rows(everyone, ends) for ends in friends), len(everyone))

    seed = column(everyone, "home") == 1
    in_fold = folds(everyone, FOLDS)[:, None] == np.arange(FOLDS)
    by_fold = social.propagate(graph, (in_fold & seed[:, None]).astype(np.float64))
    kept = ~(in_fold & seed[:, None])
    everyone = everyone.with_columns(
        social=by_fold.sum(axis=1) / by_fold.sum(),
        social_held_out=(by_fold * kept).sum(axis=1) / (kept @ by_fold.sum(axis=0)),
        in_degree=graph.in_degree,
        out_degree=graph.out_degree,
    )
    people = evidence.people.with_columns(everyone[_rows(everyone, evidence.people["person"])])
    inside = friends.filter(pl.all_horizontal(pl.all().is_in(people["person"].implode())))
    return Evidence(people, evidence.visit_person, evidence.visit_cell, *(_rows(people, e) for e in inside))


def labels(evidence: Evidence, folder: Path, city: City) -> Floats:
    """Each person's answer in `labels.csv`, or NaN."""
    known = _read(folder / "labels.csv").filter(city=city.name)
    joined = evidence.people.select("person").join(known, on="person", how="left", maintain_order="left")
    return column(joined, "familiar")


def _read(path: Path) -> pl.DataFrame:
    table = pl.read_csv(path, try_parse_dates=True)
    return table.with_columns(person=_keys(table["user_id"]))


def _keys(user_ids: pl.Series) -> pl.Series:
    return pl.Series(person_keys(DEFAULT_SOURCE, user_ids.cast(pl.String)))


def _rows(people: pl.DataFrame, keys: pl.Series) -> Ints:
    return np.searchsorted(people["person"].to_numpy(), keys.to_numpy())
