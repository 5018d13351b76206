"""Keyed NumPy columns: the in-memory form of everything that a worker scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

Keys = NDArray[np.uint64]
Rows = NDArray[np.int64]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def distinct(keys: Keys) -> Keys:
    """As `np.unique`, which hashes, and is many times slower on large arrays."""
    ordered = np.sort(keys)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


class Table:
    """Rows found by a 64-bit key. A row keeps its number for good, so other arrays can point at it.

    Finding or adding m keys costs about O(m), whatever the size. New rows are zero, or NaN in float columns.
    Every table has the columns `key` and `live`; `table[name]` is a writable view that lasts until the next
    add.
    """

    def __init__(self, columns: Mapping[str, DTypeLike] | None = None) -> None:
        dtypes = {"key": np.uint64, "live": np.bool_, **(columns or {})}
        self._columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}
        # A hash table of rows, with linear probing, at most half full.
        self._slots = np.full(2, -1, np.int32)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._size]

    def find(self, keys: Keys) -> Rows:
        """The row of each key, or -1."""
        if not self._size:
            return np.full(len(keys), -1)
        held, slots = self["key"], self._home(keys)
        rows = self._slots[slots].astype(np.int64)
        probing = np.flatnonzero((rows >= 0) & (held[rows] != keys))
        slots = slots[probing]
        while len(probing):
            slots = (slots + 1) % len(self._slots)
            rows[probing] = found = self._slots[slots]
            onward = (found >= 0) & (held[found] != keys[probing])
            probing, slots = probing[onward], slots[onward]
        return rows

    def add(self, keys: Keys) -> Rows:
        """The row of each key, made if there is none.

        Keys may repeat. New rows come in the order of their keys.
        """
        rows = self.find(keys)
        if len(unknown := np.flatnonzero(rows < 0)):
            keys, first = keys[unknown], self._size
            new = distinct(keys)
            self._grow(first + len(new))
            self["key"][first:] = new
            self._index(first)
            rows[unknown] = self.find(keys)
        return rows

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

    def _home(self, keys: Keys) -> Rows:
        # Fibonacci hashing, since a grid's keys are far from random.
        return (keys * _GOLDEN >> np.uint64(65 - len(self._slots).bit_length())).view(np.int64)

    def _index(self, first: int) -> None:
        """Gives a slot to each row from `first` on. Of rows that want the same free slot, one wins."""
        if 2 * self._size > len(self._slots):
            self._slots, first = np.full(2 << self._size.bit_length(), -1, np.int32), 0
        rows, slots = np.arange(first, self._size, dtype=np.int32), self._home(self["key"][first:])
        while len(rows):
            taken = self._slots[slots]
            self._slots[slots] = np.where(taken < 0, rows, taken)
            lost = self._slots[slots] != rows
            rows, slots = rows[lost], (slots[lost] + 1) % len(self._slots)

    def _grow(self, size: int) -> None:
        for name, column in self._columns.items():
            if size > len(column):
                grown = np.full(size + size // 4, np.nan if column.dtype.kind == "f" else 0, column.dtype)
                grown[: self._size] = column[: self._size]
                self._columns[name] = grown
        self._size = size
