"""How far a spot's people stand apart."""

import polars as pl

_MIN_RADIUS_M = 10
# For people spread evenly over a disc, its radius is this many times their root-mean-square distance.
_RADIUS_PER_RMS = 2**0.5


def radius_m() -> pl.Expr:
    """Over people with their `x` and `y`, to 5 m."""
    rms_m = (pl.col("x").var(0) + pl.col("y").var(0)).sqrt()
    return ((rms_m * _RADIUS_PER_RMS / 5).round(6).round() * 5).clip(_MIN_RADIUS_M)
