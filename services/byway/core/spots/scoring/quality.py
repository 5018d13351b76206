"""Whether a spot is worth the trip: what it is, what stands around it, and what people do and write there."""

from dataclasses import dataclass

import polars as pl

from byway.core.arrays.groups import Groups
from byway.core.records.fields import DAY_S
from byway.core.spots.photos import REACTIONS, is_late, is_weekend
from byway.core.spots.places.kinds import PLAIN_ROLES, UNKNOWN_WORTH
from byway.core.spots.voices.hearing import weights

# Beyond three days, coming back is routine and no longer a compliment.
_MAX_RETURN_DAYS = 3
_MAX_STAY_MIN = 120
_WALK_M = 500.0
_MAX_DEVIATIONS = 2.5
# Every spot starts with this many imaginary people who found it ordinary.
_PRIOR_PEOPLE = 4
_STEEPNESS = 2.5
# Log-odds for each kind of evidence.
_WEIGHTS = {
    "standing": 1.0,
    "setting": 0.7,
    "appeal": 1.0,
    "attention": 0.6,
    "outing": 1.2,
    "unconfirmed": -1.2,
}
# The evidence that is a mean over a spot's people.
BY_PERSON = ("appreciation", "attention", "outing", "appeal")
_NAMING_WEIGHT, _DRAWING_WEIGHT, _USUAL_PEOPLE = 0.6, 0.4, 10


@dataclass(frozen=True)
class Norm:
    """Each photographer's mean of some measures, and how far values stray from such means across the city."""

    means: pl.DataFrame
    spreads: dict[str, float]

    @classmethod
    def fit(cls, frame: pl.DataFrame, measures: tuple[str, ...]) -> Norm:
        """A person with one value has no norm, and a measure that never varies says nothing."""
        means = frame.group_by("person").agg(
            pl.when(pl.col(name).count() > 1).then(pl.col(name).mean()).alias(f"usual_{name}")
            for name in measures
        )
        strays = frame.join(means, on="person").select(
            (pl.col(name) - pl.col(f"usual_{name}")).std() for name in measures
        )
        spreads = {name: spread for name, spread in strays.row(0, named=True).items() if (spread or 0) > 1e-6}
        return cls(means, spreads)

    def deviations(self, frame: pl.DataFrame) -> pl.Series:
        """For each row, the mean standardised deviation of the measures that it has; null with none."""
        if not self.spreads:
            return pl.repeat(None, frame.height, dtype=pl.Float64, eager=True)
        each = [
            ((pl.col(name) - pl.col(f"usual_{name}")) / spread).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
            for name, spread in self.spreads.items()
        ]
        beside = frame.join(self.means, on="person", how="left", maintain_order="left")
        return beside.select(pl.mean_horizontal(each)).to_series()


@dataclass(frozen=True)
class Norms:
    """The city's fit for every measure."""

    appreciation: Norm
    attention: Norm
    outing: Norm
    # (person, home_x, home_y): the middle of the places that each person goes to.
    bases: pl.DataFrame


def rate_photos(photos: pl.DataFrame, norms: Norms | None) -> tuple[pl.DataFrame, Norms]:
    """Adds `appreciation`, `attention` and `outing` to photos, fitting the norms on them if none are given.

    `photos` has person, sight (the photo's place), local_s, timed and the reactions, and holds
    every photo of its sights. All of a person's photos of a sight share the last two. An outing is far from
    the photographer's usual ground, and on a weekend's day.
    """
    reactions = photos.select("person", pl.col(REACTIONS).cast(pl.Float64).log1p())
    timed = photos.select(
        *("sight", "person", "x", "y"),
        day=pl.col("local_s") // DAY_S,
        clock=pl.when("timed").then("local_s"),
        free=is_weekend() & ~(pl.col("timed") & is_late()),
    )
    by_day = Groups(timed, "sight", "person", "day")
    outings = by_day.rows().with_columns(
        *by_day.means("x", "y", "free"),
        shots=by_day.sizes().log(),
        stay=((by_day.max("clock") - by_day.min("clock")) / 60).clip(0, _MAX_STAY_MIN).log1p(),
    )
    by_visit = Groups(outings, "sight", "person")
    visits = by_visit.rows().with_columns(
        *by_visit.means("shots", "stay", "x", "y", "free"),
        returns=by_visit.sizes().clip(1, _MAX_RETURN_DAYS).log(),
    )
    bases = (
        norms.bases
        if norms
        else visits.group_by("person").agg(home_x=pl.col("x").median(), home_y=pl.col("y").median())
    )
    away_m = ((pl.col("x") - pl.col("home_x")) ** 2 + (pl.col("y") - pl.col("home_y")) ** 2).sqrt()
    visits = visits.join(bases, on="person", how="left", maintain_order="left")
    visits = visits.with_columns(trip=(away_m + _WALK_M).log())
    norms = norms or Norms(
        Norm.fit(reactions, REACTIONS),
        Norm.fit(visits, ("shots", "stay", "returns")),
        Norm.fit(visits, ("trip", "free")),
        bases,
    )
    visit = by_visit.of_row[by_day.of_row]
    rated = photos.with_columns(
        appreciation=norms.appreciation.deviations(reactions),
        attention=norms.attention.deviations(visits).gather(visit),
        outing=norms.outing.deviations(visits).gather(visit),
    )
    return rated, norms


def shrunk_mean(name: str) -> pl.Expr:
    """The mean over a spot's people by `voice`, pulled towards zero where they are few; else null."""
    values, weight = pl.col(name), weights(pl.col("voice"))
    counted = (weight * values.is_not_null()).sum()
    return pl.when(values.count() > 0).then((weight * values).sum() / (counted + _PRIOR_PEOPLE))


def ratings() -> list[pl.Expr]:
    """`quality`, `appreciation` and `attention` (0 to 1), from a spot's evidence, as in `_WEIGHTS`.

    Appreciation counts for nothing: one half of a city's people does not predict the other's.
    The same three with `batch_` before their names rest on the people whom a reader's figures count.
    """
    return [*_ratings(""), *_ratings("batch_")]


def _ratings(prefix: str) -> list[pl.Expr]:
    own = {name: pl.col(prefix + name) for name in (*BY_PERSON, "standing")}
    # A check-in's title is its venue's name, which has given the kind already.
    own["appeal"] *= ~pl.col("venue")
    evidence = (weight * own.get(name, pl.col(name)).fill_null(0) for name, weight in _WEIGHTS.items())
    return [
        *(_probability(_STEEPNESS * own[name]).name.keep() for name in ("appreciation", "attention")),
        _probability(pl.sum_horizontal(evidence)).alias(f"{prefix}quality"),
    ]


def standing() -> pl.Expr:
    """A place's log-odds of being worth the trip, from its `worth`, `renown`, `namers` and `people`.

    That many people name a place, or go to it at all, counts only if it is no errand.
    """
    worth, people = pl.col("worth").fill_null(UNKNOWN_WORTH), pl.col("people")
    named = (pl.col("namers") * ~pl.col("venue") / (people + _PRIOR_PEOPLE)).clip(0, 1).fill_null(0)
    drawn = (people / _USUAL_PEOPLE).log().clip(0) * pl.col("worth").is_not_null()
    sought = (_NAMING_WEIGHT * named + _DRAWING_WEIGHT * drawn) * ~pl.col("role").is_in(
        PLAIN_ROLES
    ).fill_null(False)
    return (worth / (1 - worth)).log() + pl.col("renown").fill_null(0) + sought


def _probability(log_odds: pl.Expr) -> pl.Expr:
    # Rounded, so that the order of a sum cannot tip an ordinary spot into another quadrant.
    return (1 + (-log_odds).exp()).pow(-1).round(9)
