"""Sums up rows by group. Where groups are many and small, Polars' `group_by` takes five times as long."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import numbered


class Groups:
    """The rows of a frame that agree in the columns `by`, which hold whole numbers of a small range.

    Groups are numbered in the order of those columns, and `of_row` has each row's. Each method gives columns
    with a value for each group, and passes over nulls.
    """

    def __init__(self, frame: pl.DataFrame, *by: str) -> None:
        self._frame, self._by = frame, by
        axes = [column - column.min(initial=0) for column in map(pl.Series.to_numpy, frame.select(by))]
        keys, self.of_row = numbered(np.ravel_multi_index(axes, [each.max(initial=0) + 1 for each in axes]))
        self._size = len(keys)
        self._members = np.empty(self._size, np.int64)
        self._members[self.of_row] = np.arange(frame.height)

    def rows(self, *shared: str) -> pl.DataFrame:
        """The columns `by`, and others in which the rows of a group agree."""
        return self._frame.select(*self._by, *shared)[self._members]

    def sizes(self) -> pl.Series:
        return pl.Series(np.bincount(self.of_row, minlength=self._size))

    def sum(self, name: str) -> pl.Series:
        return self._reduced(np.add, name, 0)

    def min(self, name: str) -> pl.Series:
        return self._reduced(np.minimum, name, self._frame[name].max())

    def max(self, name: str) -> pl.Series:
        return self._reduced(np.maximum, name, self._frame[name].min())

    def means(self, *names: str) -> list[pl.Series]:
        means = []
        for name in names:
            groups, values = self._present(name)
            totals, counts = (np.bincount(groups, each, self._size) for each in (values, None))
            means.append(pl.Series(name, totals / np.where(counts, counts, np.nan), nan_to_null=True))
        return means

    def _reduced(self, operation: np.ufunc, name: str, start: Any) -> pl.Series:
        groups, values = self._present(name)
        found, empty = np.full(self._size, start or 0, values.dtype), np.ones(self._size, bool)
        operation.at(found, groups, values)
        empty[groups] = False
        return pl.Series(name, found).scatter(np.flatnonzero(empty), None)

    def _present(self, name: str) -> tuple[NDArray[np.int64], NDArray[Any]]:
        column = self._frame[name]
        groups = self.of_row[column.is_not_null().to_numpy()] if column.has_nulls() else self.of_row
        return groups, column.drop_nulls().to_numpy()
