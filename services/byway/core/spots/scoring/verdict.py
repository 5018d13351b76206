"""What a spot's figures make of it as a place to go. Every list, panel and export shows this one verdict."""

import math

import numpy as np
import polars as pl

from byway.core.spots.scoring.contenders import least_gems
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

_LEANS = ("obscurity", "obscurity_low", "obscurity_high")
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
    """For one level's spots: whether each is `crowded`, and among the `busiest`: from `busy_mark` people."""
    most = people[quality >= ORDINARY_QUALITY].max(initial=0)
    top = np.sort(people)[-math.ceil(_BUSIEST_SHARE * len(people)) :]
    mark = max(_CROWD_PEOPLE, min(top, default=0))
    return {
        "crowded": people >= max(_CROWD_PEOPLE, _CROWD_SHARE * most),
        "busiest": people >= mark,
        "busy_mark": np.full(len(people), float(mark)),
    }


def compared(spots: pl.DataFrame) -> pl.DataFrame:
    """Adds what a verdict needs to know of the other spots: those of `crowding`, `stretch` and `kept`."""
    level, people, quality = (spots[name].to_numpy() for name in ("level", "heard", "quality"))
    flags = {name: np.zeros(spots.height, bool) for name in ("crowded", "busiest")}
    flags["busy_mark"] = np.zeros(spots.height)
    for each in np.unique(level):
        at = level == each
        for name, values in crowding(people[at], quality[at]).items():
            flags[name][at] = values
    # The stretches of one river are numbered from 1, the likeliest to be a find first.
    place = pl.struct(-pl.col("obscurity_low").round(6), "key").rank("ordinal").over("line")
    stretch = pl.when(pl.col("line").is_not_null()).then(place).otherwise(0)
    spots = spots.with_columns(**flags, stretch=stretch)
    return spots.with_columns(kept=_kept_shares(spots))


def _kept_shares(spots: pl.DataFrame) -> np.ndarray:
    """How much of its `_ringless_gem` each spot keeps. As a share, it holds under a filter too."""
    gem, ringless = spots.select(gem=_own_gem(), ringless=_ringless_gem()).to_numpy().round(9).T
    gem = np.maximum(gem, _RINGLESS_CREDIT * ringless)
    level, shown, least = spots["level"].to_numpy(), ~spots["hidden"].to_numpy(), np.zeros(spots.height)
    for each in np.unique(level):
        listed = shown & (level == each)
        least[listed] = least_gems(gem[listed], ringless[listed])
    return np.divide(least, ringless, out=np.full(spots.height, _RINGLESS_CREDIT), where=least > gem)


def verdicts(scale: float | pl.Expr = 1.0) -> list[pl.Expr]:
    """`gem` and `quadrant`, from a row of `SPOTS` whose obscurity is at most `scale`."""
    lean, low, high = (pl.col(name) / scale for name in _LEANS)
    gem = pl.max_horizontal(_own_gem(scale), pl.col("kept") * _ringless_gem(scale))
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


def _own_gem(scale: float | pl.Expr = 1.0) -> pl.Expr:
    """What a spot's own figures give it."""
    lean, low, high = (pl.col(name) / scale for name in _LEANS)
    quiet = _QUIET_CREDIT * _above_zero(high) * ~pl.col("crowded")
    local = quiet + (1 - quiet) * _local(cautious_lean(lean, low))
    return local * _size(pl.col("heard")) * _merit()


def _ringless_gem(scale: float | pl.Expr = 1.0) -> pl.Expr:
    """The same without a ring's worth of its visitors."""
    heard = pl.col("heard")
    rest = heard - (heard * (1 - pl.col("local_share"))).clip(upper_bound=RING)
    # A place that would be none without a ring has nothing to keep.
    remains = ((pl.col("people") - RING) / _FEWEST_WHO_CAME - 1).clip(0, 1)
    return _local(pl.col("ringless_lean") / scale) * _size(rest) * remains * _merit()


def _local(lean: pl.Expr) -> pl.Expr:
    """Past a clear lean, more of it adds little."""
    return _above_zero(lean + _LEAN_ALLOWANCE)


def _size(people: pl.Expr) -> pl.Expr:
    """Few people are thin evidence, and many make a place less of a find."""
    came = (people - pl.col("passers_by")).clip(_FEWEST_WHO_CAME)
    # From half the mark to twice it. At a step, a few accounts could take the whole discount.
    busy = (1 + (people / pl.col("busy_mark")).clip(0.5, 2).log(2)) / 2
    return came / (came + _THIN_PEOPLE) * _BUSY_DISCOUNT**busy


def _merit() -> pl.Expr:
    """The factors that do not depend on the mix or size of the crowd."""
    quality = pl.col("quality")
    return (
        pl.col("backing")
        * quality**_QUALITY_POWER
        * (quality / ORDINARY_QUALITY).clip(0, 1)
        * _discount(_EVENT_DISCOUNT, pl.col("event"))
        * _discount(_UNNAMED_DISCOUNT, ~pl.col("named"))
        * _discount(_STRETCH_DISCOUNT, pl.col("stretch").clip(0, _MOST_STRETCHES))
    )


def _above_zero(value: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-_LEAN_STEEPNESS * value).exp())


def _discount(by: float, times: pl.Expr) -> pl.Expr:
    return by ** times.cast(pl.Int8)
