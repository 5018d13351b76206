"""What a reader who watches a list is told: a spot's figures stand until several people have changed them."""

import polars as pl

from byway.core.privacy.floors import Floors
from byway.core.privacy.reader_spots import PLAIN
from byway.core.spots.queries.stored import Row

# The exact figures that decide when a spot has changed. No watcher is told them.
UNTOLD = ("came", "came_locals")
_AT_ONCE = {*PLAIN, "spot_id", "parent_id"} - {"event"}
_POSITION = {"lat", "lon", "radius_m", "distance_m"}
# With no newcomer at a spot, only a new map or a changed city moves a score by so much.
_SHIFTS = {"obscurity": 0.25, "quality": 0.1}


def with_untold(shown: pl.DataFrame, exact: pl.DataFrame) -> pl.DataFrame:
    """A reader's list, with `UNTOLD` from the `exact` spots behind it."""
    behind = exact.select("key", came="people", came_locals=pl.col("people") * pl.col("local_share"))
    return shown.join(behind, on="key", maintain_order="left")


def steadied(held: Row, now: Row, floors: Floors) -> Row:
    """What takes the place of the spot that one watcher holds, which may be `held` itself.

    Names and hiding pass at once, and a spot that is on no map never moves.
    """
    passing = now.keys() - _POSITION if _due(held, now, floors.figure) else _AT_ONCE
    if now["mapped"]:
        passing = passing | _POSITION
    news = {name: now[name] for name in passing if name in now and now[name] != held[name]}
    return held | news if news else held


def _due(held: Row, now: Row, several: int) -> bool:
    def moved(name: str) -> float:
        return 0 if now[name] is None or held[name] is None else abs(now[name] - held[name])

    if moved("came") >= several or moved("came_locals") >= several:
        return True
    if moved("came") == 0 and any(moved(name) >= least - 1e-9 for name, least in _SHIFTS.items()):
        return True
    # By more than one person and the noise can.
    return "matching_people" in now and moved("matching_people") >= max(
        held["matching_people"] / 2, 2 * several
    )
