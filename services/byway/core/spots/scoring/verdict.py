"""What a spot's figures make of it as a place to go. Every list, panel and export shows this one verdict."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows

ORDINARY_QUALITY = 0.5
# The verdicts that need an interval clear of zero.
SETTLED = ("hidden gem", "local favourite", "local haunt", "famous sight", "tourist stop")

# A crowd is this many people, and this share of those at the busiest sight.
_CROWD_PEOPLE, _CROWD_SHARE = 20, 0.08
_BUSIEST_SHARE = 0.1
# A reader sees two decimals, and an interval must be seen to clear zero.
_CLEAR = 0.005
_SLIGHT_LEAN = 0.1
_EVENT_DISCOUNT, _BUSY_DISCOUNT, _UNNAMED_DISCOUNT = 0.4, 0.8, 0.8
# Each further stretch of one river or street is less of a find.
_STRETCH_DISCOUNT, _MOST_STRETCHES = 0.8, 3
_LEAN_STEEPNESS, _LEAN_ALLOWANCE, _THIN_PEOPLE = 6.0, 0.03, 4


def crowding(people: Rows, quality: np.ndarray) -> dict[str, np.ndarray]:
    """For one level's spots: whether each is `crowded`, and whether it is among the `busiest`."""
    most = people[quality >= ORDINARY_QUALITY].max(initial=0)
    crowded = people >= max(_CROWD_PEOPLE, _CROWD_SHARE * most)
    busier = len(people) - np.searchsorted(np.sort(people), people, "right")
    return {
        "crowded": crowded,
        "busiest": (people >= _CROWD_PEOPLE) & (busier < _BUSIEST_SHARE * len(people)),
    }


def verdicts(scale: float = 1.0) -> list[pl.Expr]:
    """`gem` and `quadrant`, from a row of `SPOTS` whose obscurity is at most `scale`."""
    lean, low, high = (pl.col(name) / scale for name in ("obscurity", "obscurity_low", "obscurity_high"))
    good, busiest, crowded = pl.col("quality") >= ORDINARY_QUALITY, pl.col("busiest"), pl.col("crowded")
    cases = {
        "event": pl.col("event"),
        "hidden gem": (low >= _CLEAR) & good & ~busiest,
        "local favourite": (low >= _CLEAR) & good,
        "local haunt": low >= _CLEAR,
        "famous sight": (high <= -_CLEAR) & good & crowded,
        "tourist stop": high <= -_CLEAR,
        "possible gem": (lean >= _SLIGHT_LEAN) & good & ~busiest,
        "mixed crowd": crowded | busiest,
        "too few to tell": pl.lit(True),
    }
    quadrant = pl.coalesce(pl.when(case).then(pl.lit(name)) for name, case in cases.items())
    # Halfway to the interval's lower end. Past a clear lean, more of it adds little.
    assured = 1 / (1 + (-_LEAN_STEEPNESS * ((lean + low) / 2 + _LEAN_ALLOWANCE)).exp())
    evidenced = pl.col("people") / (pl.col("people") + _THIN_PEOPLE)
    worthwhile = pl.col("quality") * (pl.col("quality") / ORDINARY_QUALITY).clip(0, 1)
    discount = (
        _EVENT_DISCOUNT ** pl.col("event").cast(pl.Int8)
        * _BUSY_DISCOUNT ** busiest.cast(pl.Int8)
        * _UNNAMED_DISCOUNT ** (~pl.col("named")).cast(pl.Int8)
        * _STRETCH_DISCOUNT ** pl.col("stretch").clip(0, _MOST_STRETCHES)
    )
    return [(assured * evidenced * worthwhile * discount).alias("gem"), quadrant.alias("quadrant")]
