"""Whether two sets of photos hold the same people, who would count twice and so lower every privacy floor.

Photo ids play no part, since exports renumber or drop them. A photo is known by its `shot`: when and where.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix
from byway.geo.grid import cell_keys

COMPARED = ("user_id", "taken_at", "lat", "lon")
SAMPLED_PHOTOS = 150_000
# About 10 m, so that most points are the same whatever digits an export kept.
_STEPS_A_DEGREE = 1e4
# A shot that more people share, such as a day at a city's centre, tells nobody apart.
_MOST_AT_A_SHOT = 10
_BY_CHANCE = 1e-4
# Companions share a shot to the second now and then. This many make them one person.
_EXACT, _EXACT_IF_ALIKE = 5, 2
# Unrelated data sets number their people alike, and may both have an "anna", but not the same long code.
_NUMBERED = r"^\D*\d+$"
_CODE = r"^\S{10,}$", r"\d.*\d.*\d.*\d.*\d"
_FEWEST_NAMES, _SHARE_OF_NAMES = 3, 0.05
_HAUNT_M = 100


class Overlap(NamedTuple):
    source: str
    people: int  # at least this many are on both sides
    photos: int  # and this many of their photos
    same_ids: bool  # whether they have the same ids there


def shots(photos: pl.DataFrame) -> pl.DataFrame:
    """The compared columns and the `shot` of each photo that stands."""
    if "deleted" in photos.columns:
        photos = photos.filter(~pl.col("deleted").fill_null(False))
    photos = (
        photos.select(COMPARED).drop_nulls().filter(pl.col("lat").abs() <= 90, pl.col("lon").abs() <= 180)
    )
    lat, lon = (
        np.rint(photos[axis].to_numpy() * _STEPS_A_DEGREE).astype(np.int64) for axis in ("lat", "lon")
    )
    point = (lat * 2**32 + lon).view(np.uint64)
    return photos.with_columns(shot=mix(point, photos["taken_at"].to_numpy().view(np.uint64)))


def sample(batches: Iterable[pl.DataFrame]) -> pl.DataFrame | None:
    """The photos with the lowest shots, in that order. Any other set of photos would choose the same ones."""
    kept = None
    for batch in map(shots, batches):
        if kept is not None and kept.height == SAMPLED_PHOTOS:
            batch = batch.filter(pl.col("shot") <= kept["shot"].max())
        kept = (batch if kept is None else pl.concat([kept, batch])).bottom_k(SAMPLED_PHOTOS, by="shot")
    return None if kept is None or kept.is_empty() else kept.sort("shot")


def across_sources(new: pl.DataFrame, source: str, stored: pl.DataFrame) -> Overlap | None:
    """The people of a `sample` who are in another source, under the same ids or others."""
    found = [_namesakes(new, source, stored), _renamed(new, source, stored)]
    return max(filter(None, found), key=lambda each: each.people, default=None)


def within_source(new: pl.DataFrame, source: str, stored: pl.DataFrame) -> Overlap | None:
    """The people of a `sample` who are in their own source under other ids, if most of one side are."""
    new, stored = new.join(stored, on="user_id", how="anti"), stored.join(new, on="user_id", how="anti")
    found = _renamed(new, source, stored) if new.height and stored.height else None
    fewest = min(side["user_id"].n_unique() for side in (new, _sampled_like(new, stored))) if found else 0
    return found if found and 2 * found.people >= fewest else None


def _sampled_like(new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    return stored.filter(pl.col("shot") <= new["shot"].max())


def _namesakes(new: pl.DataFrame, source: str, stored: pl.DataFrame) -> Overlap | None:
    ours, theirs = (side["user_id"].unique() for side in (new, stored))
    shared = ours.filter(ours.is_in(theirs.implode()))
    if shared.is_empty():
        return None
    new, stored = (side.filter(pl.col("user_id").is_in(shared.implode())) for side in (new, stored))
    pairs = _pairs(_distinct(new), _distinct(_sampled_like(new, stored)), "user_id", "shot")
    names = shared.filter(~shared.str.contains(_NUMBERED))
    if (
        2 * pairs["alike"].sum() >= len(shared)
        or len(names) >= max(_FEWEST_NAMES, _SHARE_OF_NAMES * min(len(ours), len(theirs)))
        or _same_haunts(new, stored, shared)
    ):
        same = shared
    else:
        codes = names.filter(names.str.contains(_CODE[0]) & names.str.contains(_CODE[1]))
        same = pl.concat([codes, pairs.filter(pl.col("to_the_second") > 0)["user_id"]]).unique()
    if same.is_empty():
        return None
    photos = new.filter(pl.col("user_id").is_in(same.implode())).join(stored, ["user_id", "shot"], "semi")
    return Overlap(source, len(same), photos.height, True)


def _same_haunts(new: pl.DataFrame, stored: pl.DataFrame, ids: pl.Series) -> bool:
    """Whether people share more places with their namesakes than with those numbered next to them.

    Numbers often follow the date of joining or the count of photos, which makes near numbers alike anyway.
    """
    shifts = (-2, -1, 0, 1, 2)
    if len(ids) < len(shifts):
        return False
    ordered = ids.to_frame().sort(pl.col("user_id").str.len_bytes(), "user_id")
    numbers = ordered.with_columns(number=pl.int_range(pl.len()))
    ours, theirs = (
        side.select("user_id", cell=cell_keys(side["lat"].to_numpy(), side["lon"].to_numpy(), _HAUNT_M))
        .unique()
        .join(numbers, "user_id")
        for side in (new, stored)
    )
    met = pl.concat(
        ours.join(theirs.with_columns((pl.col("number") + shift) % len(ids)), ["number", "cell"], "semi")
        .group_by("number")
        .agg(cells=pl.len(), namesake=pl.lit(shift == 0))
        for shift in shifts
    )
    best = met.filter(pl.col("cells") == pl.col("cells").max().over("number"))
    winners = best.filter(pl.col("number").is_unique())["namesake"]
    return _unlikely(int(winners.sum()), len(winners), 1 / len(shifts))


def _renamed(new: pl.DataFrame, source: str, stored: pl.DataFrame) -> Overlap | None:
    if not stored["shot"].is_in(new["shot"].implode()).any():
        return None
    # A newer version may have only some months in common with the old.
    first, last = new["taken_at"].min(), new["taken_at"].max()
    stored = _sampled_like(new, stored).filter(pl.col("taken_at").is_between(first, last))
    then = pl.col("taken_at").is_between(stored["taken_at"].min(), stored["taken_at"].max())
    ours, theirs = (
        _distinct(side).filter(pl.len().over("shot") <= _MOST_AT_A_SHOT)
        for side in (new.filter(then), stored)
    )
    pairs = _pairs(ours, theirs, "shot")
    exact, alike = pl.col("to_the_second"), pl.col("alike")
    if _beyond_chance(pairs, ours, theirs):
        pairs = pairs.filter(alike | (exact > 0))
    else:
        pairs = pairs.filter(exact >= pl.when(alike).then(_EXACT_IF_ALIKE).otherwise(_EXACT))
    if pairs.is_empty():
        return None
    people = min(pairs[side].n_unique() for side in ("user_id", "other"))
    photos = new.join(pairs, "user_id", "semi").join(theirs, "shot", "semi")
    return Overlap(source, people, photos.height, False)


def _distinct(photos: pl.DataFrame) -> pl.DataFrame:
    """Each person's shots, with how many they have."""
    rows = photos.select("user_id", "shot", to_the_second=pl.col("taken_at") % 60 != 0)
    return rows.unique(["user_id", "shot"]).with_columns(size=pl.len().over("user_id"))


def _pairs(ours: pl.DataFrame, theirs: pl.DataFrame, *on: str) -> pl.DataFrame:
    """The people who share shots. They are `alike` if that is half the shots of either."""
    met = ours.join(theirs.with_columns(other="user_id"), on=on)
    return met.group_by("user_id", "other").agg(
        pl.col("to_the_second").sum(),
        alike=2 * pl.len() >= pl.min_horizontal(pl.first("size"), pl.first("size_right")),
    )


def _beyond_chance(pairs: pl.DataFrame, ours: pl.DataFrame, theirs: pl.DataFrame) -> bool:
    """Whether far more of the smaller side have a lookalike in the larger than its own people have.

    Where photos have a day but no time, or a venue's point, strangers and companions look alike too.
    """
    if not pairs["alike"].any():
        return False
    sides = (side["user_id"].n_unique() for side in (ours, theirs))
    (few, column, _), (many, _, larger) = sorted(
        zip(sides, ("user_id", "other"), (ours, theirs), strict=True), key=lambda side: side[0]
    )
    shared = larger.filter(pl.col("shot").is_duplicated())
    among_own = _pairs(shared, shared, "shot").filter("alike", pl.col("user_id") != pl.col("other"))
    usual = (among_own["user_id"].n_unique() + 1) / (many + 2)
    return _unlikely(pairs.filter("alike")[column].n_unique(), few, usual)


def _unlikely(hits: int, tries: int, chance: float) -> bool:
    from scipy.special import bdtrc

    return hits > 0 and bool(bdtrc(hits - 1, tries, chance) < _BY_CHANCE)
