"""Keyed NumPy columns: the in-memory form of everything that a worker scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

Keys = NDArray[np.uint64]
Rows = NDArray[np.int64]
Integers = NDArray[np.integer[Any]]
Slots = NDArray[np.int32]
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def distinct[Value: np.integer[Any]](keys: NDArray[Value]) -> NDArray[Value]:
    """As `np.unique`, which hashes, and is many times slower on large arrays."""
    ordered = np.sort(keys)
    return ordered[_run_starts(ordered)]


def order_of(*columns: Integers) -> Rows:
    """The stable order of rows by their first column, then the next: a quicker `np.lexsort`."""
    order, _ = _sorted(columns[-1])
    for column in reversed(columns[:-1]):
        order = order.take(_sorted(column.take(order))[0])
    return order


def numbered[Value: np.integer[Any]](values: NDArray[Value]) -> tuple[NDArray[Value], Rows]:
    """The distinct values in order, and the position of each value among them."""
    order, ordered = _sorted(values)
    is_new, positions = _run_starts(ordered), np.empty_like(order)
    numbers = np.cumsum(is_new)
    numbers -= 1
    positions[order] = numbers
    return ordered.take(np.flatnonzero(is_new)), positions


def _sorted[Value: np.integer[Any]](values: NDArray[Value]) -> tuple[Rows, NDArray[Value]]:
    """The stable order of the values, and the values in that order."""
    if _ascends(values):
        return np.arange(len(values)), values
    # `np.sort` is far quicker than `np.argsort`, so each value carries its position in its lowest bits.
    position_bits, packed = len(values).bit_length(), values.astype(np.uint64)
    packed -= (least := values.min().astype(np.uint64))
    lost_bits = max(int(packed.max()).bit_length() + position_bits - 64, 0)
    if lost_bits:
        packed >>= np.uint64(lost_bits)
    packed <<= np.uint64(position_bits)
    packed |= np.arange(len(values), dtype=np.uint64)
    packed.sort()
    order = packed.view(np.int64) & (1 << position_bits) - 1
    if not lost_bits:
        packed >>= np.uint64(position_bits)
        packed += least
        return order, packed.astype(values.dtype, copy=False)
    if _ascends(ordered := values.take(order)):
        return order, ordered
    # The bits that made room leave few rows out of order, which a stable sort mends in one pass.
    mended = np.argsort(ordered, kind="stable")
    return order.take(mended), ordered.take(mended)


def _run_starts(ordered: Integers) -> NDArray[np.bool_]:
    starts = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def _ascends(values: Integers) -> bool:
    return bool((values[1:] >= values[:-1]).all())


class Table:
    """Rows found by a 64-bit key. A row keeps its number for good, so other arrays can point at it.

    Finding or adding m keys costs about O(m), whatever the size. New rows are zero, or NaN in float columns.
    Every table has the columns `key` and `live`; `table[name]` is a writable view that lasts until the next
    add.
    """

    def __init__(self, columns: Mapping[str, DTypeLike] | None = None) -> None:
        dtypes = {"key": np.uint64, "live": np.bool_, **(columns or {})}
        self._columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}
        # A hash table of rows, with linear probing, at most half full. The first search builds it, since
        # many a table is filled once and then only read by row.
        self._slots: Slots | None = None
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][: self._size]

    def find(self, keys: Keys) -> Rows:
        """The row of each key, or -1."""
        if not self._size:
            return np.full(len(keys), -1)
        if (slots := self._slots) is None:
            slots = np.full(2 << self._size.bit_length(), -1, np.int32)
            self._index(slots, 0)
            self._slots = slots
        held, at = self["key"], _home(keys, slots)
        rows = slots.take(at).astype(np.int64)
        probing = np.flatnonzero((rows >= 0) & (held.take(rows) != keys))
        at = at[probing]
        while len(probing):
            at = (at + 1) & (len(slots) - 1)
            rows[probing] = found = slots.take(at)
            onward = (found >= 0) & (held.take(found) != keys[probing])
            probing, at = probing[onward], at[onward]
        return rows

    def add(self, keys: Keys) -> Rows:
        """The row of each key, made if there is none.

        Keys may repeat. New rows come in the order of their keys.
        """
        if not self._size:
            return self._append(keys)
        rows = self.find(keys)
        if len(unknown := np.flatnonzero(rows < 0)):
            rows[unknown] = self._append(keys[unknown])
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
        return rows[order_of(self["key"][rows])]

    def _append(self, keys: Keys) -> Rows:
        """Adds keys that the table lacks, and returns their rows."""
        first, (new, positions) = self._size, numbered(keys)
        self._grow(first + len(new))
        self["key"][first:] = new
        if self._slots is not None and 2 * self._size <= len(self._slots):
            self._index(self._slots, first)
        else:
            self._slots = None
        return positions + first

    def _index(self, slots: Slots, first: int) -> None:
        """Gives a slot to each row from `first` on. Of rows that want the same free slot, one wins."""
        rows, at = np.arange(first, self._size, dtype=np.int32), _home(self["key"][first:], slots)
        while len(rows):
            taken = slots.take(at)
            slots[at] = np.where(taken < 0, rows, taken)
            lost = slots.take(at) != rows
            rows, at = rows[lost], (at[lost] + 1) & (len(slots) - 1)

    def _grow(self, size: int) -> None:
        # The first rows get no room to spare, since they are often the only ones.
        room = size + size // 4 if self._size else size
        for name, column in self._columns.items():
            if size > len(column):
                grown = np.full(room, np.nan if column.dtype.kind == "f" else 0, column.dtype)
                grown[: self._size] = column[: self._size]
                self._columns[name] = grown
        self._size = size


def _home(keys: Keys, slots: Slots) -> Rows:
    # Fibonacci hashing, since a grid's keys are far from random.
    return (keys * _GOLDEN >> np.uint64(65 - len(slots).bit_length())).view(np.int64)
