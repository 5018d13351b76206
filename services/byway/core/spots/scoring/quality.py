"""Whether a spot is worth the trip: appreciation and attention, each against the photographer's own norm."""

from dataclasses import dataclass

import polars as pl

from byway.core.arrays.lazy import collect
from byway.core.spots.photos import DAY_S, REACTIONS

# Beyond three days, coming back is routine and no longer a compliment.
_MAX_RETURN_DAYS = 3
_MAX_STAY_MIN = 120
_MAX_DEVIATIONS = 2.5
# Every spot starts with this many imaginary people who found it ordinary.
_PRIOR_PEOPLE = 4
_STEEPNESS = 2.5


@dataclass(frozen=True)
class Norm:
    """Each photographer's mean of some measures, and how far values stray from such means across the city."""

    means: pl.DataFrame
    spreads: dict[str, float]

    @classmethod
    def fit(cls, frame: pl.DataFrame, measures: tuple[str, ...]) -> "Norm":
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
    """The city's fit for both rankings."""

    appreciation: Norm
    attention: Norm


def rate_photos(photos: pl.DataFrame, norms: Norms | None) -> tuple[pl.DataFrame, Norms]:
    """Adds `appreciation` and `attention` to photos, fitting the norms on them if none are given.

    `photos` has person, sight (the spot at the default level), local_s, timed and the reactions, and holds
    every photo of its sights. All of a person's photos of a sight share one attention.
    """
    reactions = photos.select("person", pl.col(REACTIONS).cast(pl.Float64).log1p())
    clock = pl.col("clock")
    outings = (
        photos.lazy()
        .with_columns(day=pl.col("local_s") // DAY_S, clock=pl.when("timed").then("local_s"))
        .group_by("sight", "person", "day")
        .agg(shots=pl.len(), stay=(clock.max() - clock.min()) / 60)
        .with_columns(pl.col("shots").log(), pl.col("stay").clip(0, _MAX_STAY_MIN).log1p())
    )
    visits = (
        outings.group_by("sight", "person")
        .agg(pl.col("shots", "stay").mean(), returns=pl.len())
        .with_columns(pl.col("returns").clip(1, _MAX_RETURN_DAYS).log())
        .pipe(collect)
    )
    norms = norms or Norms(Norm.fit(reactions, REACTIONS), Norm.fit(visits, ("shots", "stay", "returns")))
    attention = visits.select("sight", "person", attention=norms.attention.deviations(visits))
    rated = photos.with_columns(appreciation=norms.appreciation.deviations(reactions))
    return rated.join(attention, on=["sight", "person"], how="left", maintain_order="left"), norms


def shrunk_mean(name: str) -> pl.Expr:
    """The mean over a spot's people, pulled towards zero where they are few; null if none has a value."""
    values = pl.col(name)
    return pl.when(values.count() > 0).then(values.sum() / (values.count() + _PRIOR_PEOPLE))


def ratings() -> list[pl.Expr]:
    """`quality`, `appreciation` and `attention` (0 to 1), from shrunk means of the last two and `appeal`."""
    parts = pl.col("appreciation"), pl.col("attention")
    total = pl.sum_horizontal(*parts, pl.col("appeal"))
    return [*(_squash(part).name.keep() for part in parts), _squash(total / 1.5).alias("quality")]


def _squash(deviation: pl.Expr) -> pl.Expr:
    # Rounded, so that the order of a sum cannot tip an ordinary spot into another quadrant.
    return (1 + (-_STEEPNESS * deviation).exp()).pow(-1).round(9)
