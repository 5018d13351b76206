"""What every model of a city is: rows in, result tables out, with city-wide fits in between."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

import numpy as np
import polars as pl

from byway.core.arrays.rows import Delta, latest_rows
from byway.core.arrays.table import Keys
from byway.geo.cities import City

# Tables by name.
Frames = dict[str, pl.DataFrame]

# The lanes of fits. Only the paper's `location`, `svm` and `dwe` need the slow one.
MAIN, SLOW = "main", "slow"


class Results(Protocol):
    """Where a model writes its tables. Frames have a distinct `key` and always the same columns."""

    def write(self, table: str, frame: pl.DataFrame) -> None:
        """Makes `frame` the whole table."""

    def update(self, table: str, frame: pl.DataFrame) -> None:
        """Adds or replaces some rows."""

    def remove(self, table: str, keys: Keys) -> None: ...

    def retain(self, table: str, keys: Keys) -> None:
        """Removes every row but these."""


class CityModel:
    """One city in memory. It does no I/O, and only one thread at a time calls it.

    A new model is given each stored table whole, then fitted in the main lane, then scored. That also happens
    after a restart, a redrawn boundary and an erasure, so its first `score` must write every table that it
    can.
    """

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        """Takes changed rows, one for each `key`. Rows that are `gone` have null in their other columns."""
        raise NotImplementedError

    def score(self, results: Results) -> None:
        """Writes the results of all that was applied, under the standing fits."""
        raise NotImplementedError

    def score_in_haste(self, results: Results) -> bool:
        """As `score`, while rows keep coming. What is costly and hides nothing may wait for a `score`.

        Returns whether anything may have.
        """
        self.score(results)
        return False

    def needs_fit(self) -> bool:
        """Whether the standing main fit is void, so that `score` would first have to rerun it."""
        return False

    def fit(self, lane: str) -> Callable[[], Any]:
        """Takes a snapshot, and returns the work of fitting it, which may run on another thread."""
        raise NotImplementedError

    def install(self, lane: str, fitted: Any) -> None:
        """Adopts what that work returned. Rows may have been applied since the snapshot."""
        raise NotImplementedError


class CityTables(Protocol):
    """One city's inputs and results at one moment, wherever they are kept. Every question is asked of it."""

    @property
    def city(self) -> City: ...

    def table(self, name: str, columns: Sequence[str] = ()) -> pl.DataFrame | None:
        """A table's rows in no order, with `key` and at least `columns`; None if it has none."""

    def version(self, name: str) -> int:
        """A number that changes when the table does."""

    def changes(self, name: str, since: int, columns: Sequence[str] = ()) -> Delta:
        """A table's rows that changed after the `version` of an earlier delta, or from 0 all."""

    def cached[Value](self, key: Hashable, tables: Sequence[str], build: Callable[[Any], Value]) -> Value:
        """A value that is rebuilt when one of `tables` has changed. `build` gets the last value, or None."""


class ResultsInMemory:
    def __init__(self) -> None:
        self.tables: Frames = {}

    def write(self, table: str, frame: pl.DataFrame) -> None:
        self.tables[table] = frame

    def update(self, table: str, frame: pl.DataFrame) -> None:
        self.tables[table] = latest_rows([self.tables[table], frame]) if table in self.tables else frame

    def remove(self, table: str, keys: Keys) -> None:
        if (rows := self.tables.get(table)) is not None:
            self.tables[table] = rows.filter(~np.isin(rows["key"].to_numpy(), keys))

    def retain(self, table: str, keys: Keys) -> None:
        if (rows := self.tables.get(table)) is not None:
            self.tables[table] = rows.filter(np.isin(rows["key"].to_numpy(), keys))
