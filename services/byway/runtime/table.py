"""Keyed NumPy columns: the in-memory form of everything that a worker scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

Keys = NDArray[np.uint64]
Rows = NDArray[np.int64]


class Table:
    """Rows found by a 64-bit key. A row keeps its number for good, so other arrays can point at it.

    Finding or adding m keys among n costs O(m log² n), amortised. New rows are zero, or NaN in float columns.
    Every table has the columns `key` and `live`; `table[name]` is a writable view that lasts until the next
    add.
    """

    def __init__(self, columns: Mapping[str, DTypeLike] | None = None) -> None:
        dtypes = {"key": np.uint64, "live": np.bool_, **(columns or {})}
        self._columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}
        # Sorted runs of (keys, rows), each over twice as long as the next.
        self._runs: list[tuple[Keys, Rows]] = []
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._size]

    def find(self, keys: Keys) -> Rows:
        """The row of each key, or -1."""
        order = np.argsort(keys)
        rows = np.empty(len(keys), np.int64)
        rows[order] = self._find_sorted(keys[order])
        return rows

    def add(self, keys: Keys) -> Rows:
        """The row of each key, made if there is none. Keys may repeat."""
        distinct, inverse = np.unique(keys, return_inverse=True)
        rows = self._find_sorted(distinct)
        new = rows < 0
        if count := int(new.sum()):
            rows[new] = np.arange(self._size, self._size + count)
            self._grow(self._size + count)
            self["key"][-count:] = distinct[new]
            self._index(distinct[new], rows[new])
        return rows[inverse]

    def upsert(self, frame: pl.DataFrame) -> Rows:
        """Writes the columns that `frame` shares with the table.

        Keys are distinct; `gone` rows stop being live.
        """
        rows = self.add(frame["key"].to_numpy())
        self["live"][rows] = ~frame["gone"].to_numpy()
        for name in (self._columns.keys() & frame.columns) - {"key", "live"}:
            column = frame[name]
            if self[name].dtype.kind not in "fO" and column.has_nulls():
                column = column.fill_null(strategy="zero")
            self[name][rows] = column.to_numpy()
        return rows

    def live_rows(self) -> Rows:
        """The live rows in key order, which depends on the contents alone."""
        rows = np.flatnonzero(self["live"])
        return rows[np.argsort(self["key"][rows])]

    def _find_sorted(self, keys: Keys) -> Rows:
        rows = np.full(len(keys), -1, np.int64)
        for run_keys, run_rows in self._runs:
            at = np.minimum(np.searchsorted(run_keys, keys), len(run_keys) - 1)
            hit = run_keys[at] == keys
            rows[hit] = run_rows[at[hit]]
        return rows

    def _index(self, keys: Keys, rows: Rows) -> None:
        while self._runs and len(self._runs[-1][0]) <= 2 * len(keys):
            older_keys, older_rows = self._runs.pop()
            keys = np.concatenate([older_keys, keys])
            order = np.argsort(keys, kind="stable")
            keys, rows = keys[order], np.concatenate([older_rows, rows])[order]
        self._runs.append((keys, rows))

    def _grow(self, size: int) -> None:
        for name, column in self._columns.items():
            if size > len(column):
                grown = np.full(size + size // 4, np.nan if column.dtype.kind == "f" else 0, column.dtype)
                grown[: self._size] = column[: self._size]
                self._columns[name] = grown
        self._size = size
