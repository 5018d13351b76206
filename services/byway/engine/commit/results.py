"""Result tables, of which only the rows that moved are written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.rows import selected
from byway.core.arrays.table import Keys, Rows, Table
from byway.engine.store.ledger import Ledgers

TOLERANCE = 0.0005
_NOTABLE = 0.005
# Smaller differences come from the order of additions.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Output:
    """How one result table is stored.

    Between fits a row is rewritten if a column that is not a float changed, or if one of the floats in
    `watch` (by default, all) is out by `TOLERANCE`: absolutely, or with `relative` as a share of its value.
    After a fit every difference counts. With `documents`, the columns that it returns for some rows are also
    kept as plain documents in the collection `<service>.<table>`.

    A row has changed *notably* if a column that is not a float has, or once the moves of its `headline`
    floats add up to `_NOTABLE`.
    """

    watch: Sequence[str] | None = None
    relative: bool = False
    documents: Callable[[pl.DataFrame], pl.DataFrame] | None = None
    headline: Sequence[str] = ()


class Written(NamedTuple):
    table: str
    rows: pl.DataFrame
    notable: Keys  # of those that have changed notably


class StoredResults:
    """One city's result tables. Frames have a distinct `key` and always the same columns."""

    def __init__(
        self,
        ledgers: Ledgers,
        city: str,
        outputs: Mapping[str, Output],
        journal: list[Written] | None = None,
    ) -> None:
        """Each table and rows that are appended are noted in `journal`."""
        self._ledgers, self._city, self._outputs, self._journal = ledgers, city, outputs, journal
        self.written: set[str] = set()  # the tables that have been given rows, moved or not
        self._stored: dict[str, _Stored] = {}
        self.exact = False  # true during a `score` that settles
        self.revising = False  # true during one that follows results of an earlier revision

    @property
    def empty(self) -> bool:
        """Whether the tables that it holds in memory have no rows left."""
        return not any(stored.table["live"].any() for stored in self._stored.values())

    def write(self, table: str, frame: pl.DataFrame) -> None:
        """Makes `frame` the whole table."""
        self._store(table, frame, whole=True)

    def update(self, table: str, frame: pl.DataFrame) -> None:
        """Adds or replaces some rows."""
        if frame.height:
            self._store(table, frame, whole=False)

    def remove(self, table: str, keys: Keys) -> None:
        if len(keys) and (stored := self._load(table)):
            self._remove(table, stored.table.find(keys))

    def retain(self, table: str, keys: Keys) -> None:
        """Removes every row but these."""
        if stored := self._load(table):
            self._remove(table, stored.others(stored.table.find(keys)))

    def _load(self, table: str) -> _Stored | None:
        if table not in self._stored and (rows := self._ledgers.get(self._city, table).read()) is not None:
            self._stored[table] = _Stored(rows.drop("gone"), self._outputs[table])
        return self._stored.get(table)

    def _store(self, table: str, frame: pl.DataFrame, whole: bool) -> None:
        self.written.add(table)
        stored = self._load(table)
        if self.revising or (stored and stored.schema.keys() != frame.schema.keys()):
            ledger = self._ledgers.get(self._city, table)
            ledger.replace(_reshaped(ledger.read(), frame.schema))
            self._stored.pop(table, None)
        stored = self._load(table) or self._stored.setdefault(
            table, _Stored(frame.clear(), self._outputs[table])
        )
        rows, moved, notable = stored.take(frame, self.exact)
        if moved.any():
            changed = frame if moved.all() else frame.filter(moved)
            self._append(Written(table, changed.with_columns(gone=pl.lit(False)), notable))
        if whole:
            self._remove(table, stored.others(rows))

    def _remove(self, table: str, rows: Rows) -> None:
        stored, rows = self._stored[table], rows[rows >= 0]
        if len(rows := rows[stored.table["live"][rows]]):
            stored.table["live"][rows] = False
            blank, keys = pl.DataFrame(schema=stored.schema).clear(len(rows)), stored.table["key"][rows]
            self._append(Written(table, blank.with_columns(key=keys, gone=pl.lit(True)), keys))

    def _append(self, written: Written) -> None:
        self._ledgers.get(self._city, written.table).append(written.rows)
        if self._journal is not None:
            self._journal.append(written)


def _reshaped(rows: pl.DataFrame | None, schema: pl.Schema) -> pl.DataFrame | None:
    """The same rows under other columns, of which those that are new, or hold something else, are null."""
    if rows is None:
        return None
    alike = (
        name
        for name, was in rows.schema.items()
        if name in schema and (was == schema[name] or (was.is_numeric() and schema[name].is_numeric()))
    )
    return selected(rows.select(alike), schema.names()).cast(schema, strict=False)


class _Stored:
    """Enough of a stored table to tell which rows moved: its floats, and a hash of the other columns."""

    def __init__(self, frame: pl.DataFrame, output: Output) -> None:
        self.schema, self._output = frame.schema, output
        self._floats = [name for name, dtype in frame.schema.items() if dtype.is_float()]
        self._others = [name for name in frame.columns if name not in self._floats]
        self.table = Table(
            {"digest": np.uint64, "drift": np.float32, **{f"_{name}": np.float64 for name in self._floats}}
        )
        self._last: tuple[Keys, Rows] = np.zeros(0, np.uint64), np.zeros(0, np.int64)
        self.take(frame, exact=True)

    def others(self, rows: Rows) -> Rows:
        absent = np.ones(len(self.table), bool)
        absent[rows[rows >= 0]] = False
        return np.flatnonzero(absent)

    def take(self, frame: pl.DataFrame, exact: bool) -> tuple[Rows, np.ndarray, Keys]:
        """Remembers the rows that moved.

        Returns each row's number, whether it moved, and the keys of those that have changed notably.
        """
        table, output, keys = self.table, self._output, frame["key"].to_numpy()
        rows = self._last[1] if np.array_equal(keys, self._last[0]) else table.add(keys)
        self._last = keys, rows
        digest = frame[self._others].hash_rows().to_numpy()
        values = {name: frame[name].to_numpy() for name in self._floats}
        altered = ~table["live"][rows] | (table["digest"][rows] != digest)
        moved, tolerance = altered.copy(), _ROUNDING if exact else TOLERANCE
        for name in self._floats if exact or output.watch is None else output.watch:
            before, now = table[f"_{name}"][rows], values[name]
            limit = tolerance * np.abs(now) if output.relative else tolerance
            moved |= (np.abs(now - before) > limit) | (np.isnan(now) != np.isnan(before))
        changed = rows[moved]
        drift = table["drift"][changed] + sum(
            np.abs(values[name][moved] - table[f"_{name}"][changed]) for name in output.headline
        )
        notable = altered[moved] | ~(drift < _NOTABLE)
        table["live"][changed], table["digest"][changed] = True, digest[moved]
        table["drift"][changed] = np.where(notable, 0, drift)
        for name, now in values.items():
            table[f"_{name}"][changed] = now[moved]
        return rows, moved, keys[moved][notable]
