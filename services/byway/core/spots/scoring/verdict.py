"""What a spot's figures make of it as a place to go. Every list, panel and export shows this one verdict."""

import numpy as np
import polars as pl

from byway.core.spots.scoring.obscurity import cautious_lean
from byway.core.spots.voices.hearing import RING

ORDINARY_QUALITY = 0.5
# The verdicts that need an interval clear of zero.
SETTLED = ("hidden gem", "local favourite", "local haunt", "famous sight", "tourist stop")
GEMS = ("hidden gem", "possible gem")

# A crowd is this many people, and this share of those at the busiest sight.
_CROWD_PEOPLE, _CROWD_SHARE = 20, 0.08
_BUSIEST_SHARE = 0.1
# A reader sees two decimals, and an interval must be seen to clear zero.
_CLEAR = 0.005
_SLIGHT_LEAN = 0.1

_LEAN_STEEPNESS, _LEAN_ALLOWANCE = 8.0, 0.03
# What a quiet place keeps for being quiet, as long as it may yet lean to locals.
_QUIET_CREDIT = 0.3
# A few fake accounts can pass for visitors, so a place keeps this much of what it would have without them.
_RINGLESS_CREDIT = 0.6
_THIN_PEOPLE, _FEWEST_WHO_CAME = 4, 2
_QUALITY_POWER = 1.5
_EVENT_DISCOUNT, _BUSY_DISCOUNT, _UNNAMED_DISCOUNT = 0.4, 0.7, 0.8
# Each further stretch of one river or street is less of a find.
_STRETCH_DISCOUNT, _MOST_STRETCHES = 0.85, 4


def crowding(people: np.ndarray, quality: np.ndarray) -> dict[str, np.ndarray]:
    """For one level's spots: whether each is `crowded`, and whether it is among the `busiest`."""
    most = people[quality >= ORDINARY_QUALITY].max(initial=0)
    busier = len(people) - np.searchsorted(np.sort(people), people, "right")
    return {
        "crowded": people >= max(_CROWD_PEOPLE, _CROWD_SHARE * most),
        "busiest": (people >= _CROWD_PEOPLE) & (busier < _BUSIEST_SHARE * len(people)),
    }


def compared(spots: pl.DataFrame) -> pl.DataFrame:
    """Adds what a verdict needs to know of the other spots: `crowded`, `busiest` and `stretch`."""
    level, people, quality = (spots[name].to_numpy() for name in ("level", "heard", "quality"))
    flags = {name: np.zeros(spots.height, bool) for name in ("crowded", "busiest")}
    for each in np.unique(level):
        at = level == each
        for name, values in crowding(people[at], quality[at]).items():
            flags[name][at] = values
    # The stretches of one river are numbered from 1, the likeliest to be a find first.
    place = pl.struct(-pl.col("obscurity_low").round(6), "key").rank("ordinal").over("line")
    return spots.with_columns(**flags, stretch=pl.when(pl.col("line").is_not_null()).then(place).otherwise(0))


def verdicts(scale: float = 1.0) -> list[pl.Expr]:
    """`gem` and `quadrant`, from a row of `SPOTS` whose obscurity is at most `scale`."""
    lean, low, high = (pl.col(name) / scale for name in ("obscurity", "obscurity_low", "obscurity_high"))
    gem = _gem(cautious_lean(lean, low), high, pl.col("ringless_lean") / scale)
    return [gem.alias("gem"), _quadrant(lean, low, high).alias("quadrant")]


def _quadrant(lean: pl.Expr, low: pl.Expr, high: pl.Expr) -> pl.Expr:
    good, busiest, crowded = pl.col("quality") >= ORDINARY_QUALITY, pl.col("busiest"), pl.col("crowded")
    backed = pl.col("backing") > 0
    local = (low >= _CLEAR) & backed
    first_that_holds = {
        "event": pl.col("event"),
        "hidden gem": local & good & ~busiest,
        "local favourite": local & good,
        "local haunt": local,
        "famous sight": (high <= -_CLEAR) & good & crowded,
        "tourist stop": high <= -_CLEAR,
        "possible gem": (lean >= _SLIGHT_LEAN) & backed & good & ~busiest,
        "mixed crowd": crowded | busiest,
        "too few to tell": pl.lit(True),
    }
    return pl.coalesce(pl.when(case).then(pl.lit(name)) for name, case in first_that_holds.items())


def _gem(lean: pl.Expr, high: pl.Expr, ringless_lean: pl.Expr) -> pl.Expr:
    def above_zero(value: pl.Expr) -> pl.Expr:
        return 1 / (1 + (-_LEAN_STEEPNESS * value).exp())

    def discount(by: float, times: pl.Expr) -> pl.Expr:
        return by ** times.cast(pl.Int8)

    def evidence(people: pl.Expr) -> pl.Expr:
        came = (people - pl.col("passers_by")).clip(_FEWEST_WHO_CAME)
        return came / (came + _THIN_PEOPLE)

    # Past a clear lean, more of it adds little.
    local, ringless = (above_zero(each + _LEAN_ALLOWANCE) for each in (lean, ringless_lean))
    quiet = _QUIET_CREDIT * above_zero(high) * ~pl.col("crowded")
    heard, quality = pl.col("heard"), pl.col("quality")
    rest = heard - (heard * (1 - pl.col("local_share"))).clip(upper_bound=RING)
    busy = discount(_BUSY_DISCOUNT, pl.col("busiest"))
    still_busy = discount(_BUSY_DISCOUNT, pl.col("busiest") & (rest >= _CROWD_PEOPLE))
    return (
        pl.max_horizontal(
            (quiet + (1 - quiet) * local) * evidence(heard) * busy,
            _RINGLESS_CREDIT * ringless * evidence(rest) * still_busy,
        )
        * pl.col("backing")
        * quality**_QUALITY_POWER
        * (quality / ORDINARY_QUALITY).clip(0, 1)
        * discount(_EVENT_DISCOUNT, pl.col("event"))
        * discount(_UNNAMED_DISCOUNT, ~pl.col("named"))
        * discount(_STRETCH_DISCOUNT, pl.col("stretch").clip(0, _MOST_STRETCHES))
    )
