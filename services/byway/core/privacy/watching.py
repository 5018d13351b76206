"""What a reader who watches a list is told: a spot's figures stand until several people have changed them."""

import polars as pl

from byway.core.privacy.floors import Floors
from byway.core.privacy.reader_spots import PLAIN

_POSITION = ("lat", "lon", "radius_m", "distance_m")
# With no newcomer at a spot, only a new map or a changed city moves a score by so much.
_SHIFTS = {"obscurity": 0.25, "quality": 0.1}


class SteadyList:
    """One watcher's list. Names and hiding pass at once, and a spot that is on no map never moves."""

    def __init__(self, floors: Floors) -> None:
        self._floors, self._held = floors, pl.DataFrame()

    def follow(self, shown: pl.DataFrame, exact: pl.DataFrame) -> pl.DataFrame:
        """The list to tell of, from the reader's list as it now is and the `exact` spots behind it."""
        behind = exact.select("key", came="people", came_locals=pl.col("people") * pl.col("local_share"))
        now = shown.join(behind, on="key", maintain_order="left")
        if self._held.schema == now.schema:
            both = now.join(self._held, on="key", how="left", suffix="_held", maintain_order="left")
            new = pl.col("came_held").is_null()
            due = new | self._due(now.columns)
            now = both.with_columns(
                pl.when(new | pl.col("mapped") if name in _POSITION else due)
                .then(name)
                .otherwise(f"{name}_held")
                for name in now.columns
                if name not in PLAIN or name == "event"
            ).select(now.columns)
        self._held = now
        return now.select(shown.columns)

    def _due(self, columns: list[str]) -> pl.Expr:
        def moved(name: str) -> pl.Expr:
            return (pl.col(name) - pl.col(f"{name}_held")).abs()

        several = self._floors.figure
        shifted = pl.any_horizontal(moved(name) >= least - 1e-9 for name, least in _SHIFTS.items())
        due = (moved("came") >= several) | (moved("came_locals") >= several) | (moved("came") == 0) & shifted
        if "matching_people" in columns:
            # By more than one person and the noise can.
            due |= moved("matching_people") >= (pl.col("matching_people_held") / 2).clip(2 * several)
        return due
