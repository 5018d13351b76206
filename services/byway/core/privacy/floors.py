"""How many people a published fact needs, and how coarse a reader's figures are."""

from dataclasses import dataclass
from functools import cache

import polars as pl

_COUNT_STEP = 5


@dataclass(frozen=True)
class Floors:
    """The fewest people behind a spot or cell, behind a name or filtered figure, and behind photo links."""

    spot: int = 5
    figure: int = 3
    links: int = 10


def coarse_count(count: int, among: int) -> int:
    return min(round(count / _COUNT_STEP), among // _COUNT_STEP) * _COUNT_STEP


@cache
def head_counts(*, exact: bool) -> list[pl.Expr]:
    """`locals` and `visitors`, from `people` and `local_share`. Neither ever exceeds `people`."""
    step = 1 if exact else _COUNT_STEP
    people = pl.col("people")
    most = people // step * step
    locals_ = ((people * pl.col("local_share") / step).round() * step).cast(pl.Int64).clip(0, most)
    # Taken from the rounded locals: rounding both on their own would narrow down the exact count.
    visitors = (((people - locals_) / step).round() * step).cast(pl.Int64).clip(0, most)
    return [locals_.alias("locals"), visitors.alias("visitors")]


def as_shown(spots: pl.DataFrame, *, exact: bool, contrast: bool = False) -> pl.DataFrame:
    """Adds head counts. Coarse scores keep a watcher from reading one newcomer's authority off a change."""
    scores = pl.col("obscurity", "obscurity_low", "obscurity_high", "gem")
    coarse = scores.round_sig_figs(2) if contrast else scores.round(2)
    return spots.with_columns(*head_counts(exact=exact), scores if exact else coarse).drop(
        "scored", "local_share", "expected"
    )
