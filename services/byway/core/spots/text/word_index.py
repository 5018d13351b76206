"""An index from terms to photos and back, whose look-ups cost what they find."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows, Table
from byway.core.arrays.tally import Indices, padded, pair_keys, unpack_pairs
from byway.core.spots.photos import Photos
from byway.core.spots.text.words import split_terms

_BLOCK_PHOTOS = 250_000


class _Pairs:
    """Distinct (left, right) pairs in sorted runs, each over twice as long as the next."""

    def __init__(self) -> None:
        self._runs: list[Keys] = []

    def add(self, keys: Keys) -> None:
        while self._runs and len(self._runs[-1]) <= 2 * len(keys):
            keys = np.concatenate([self._runs.pop(), keys])
        self._runs.append(np.sort(keys))

    def find(self, lefts: Indices) -> tuple[Rows, Rows]:
        firsts = np.sort(pair_keys(lefts, np.zeros_like(lefts)))
        found = [np.zeros(0, np.uint64)]
        for run in self._runs:
            starts = np.searchsorted(run, firsts)
            sizes = np.searchsorted(run, firsts + np.uint64(1 << 32)) - starts
            found.append(run[np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())])
        return unpack_pairs(np.concatenate(found))


class WordIndex:
    """A term's *code* is its position in `terms`, and `uses` counts the photos that have it.

    Each version of a photo gets an entry of its own, so an edit voids old pairs without finding them.
    """

    def __init__(self) -> None:
        self.terms = pl.Series("term", dtype=pl.String)
        self.uses = np.zeros(0, np.int64)
        self._codes = Table()
        self._by_term, self._by_entry = _Pairs(), _Pairs()
        self._row_of_entry, self._entry_of_row = np.zeros((2, 0), np.int64)

    def update(self, photos: Photos, rows: Rows) -> None:
        """Reads the distinct photo `rows` again."""
        self._entry_of_row = padded(self._entry_of_row, len(photos.table), -1)
        known = rows[self._entry_of_row[rows] >= 0]
        np.subtract.at(self.uses, self.codes_of(known)[1], 1)
        self._row_of_entry[self._entry_of_row[known]] = -1
        self._entry_of_row[known] = -1
        rows = rows[photos.table["live"][rows] & photos.table["worded"][rows]]
        self._entry_of_row[rows] = np.arange(len(rows)) + len(self._row_of_entry)
        self._row_of_entry = np.concatenate([self._row_of_entry, rows])
        for start in range(0, len(rows), _BLOCK_PHOTOS):
            self._add(split_terms(photos.text(rows[start : start + _BLOCK_PHOTOS], "title", "tags")))

    def photos_with(self, codes: Indices) -> tuple[Rows, Rows]:
        """Each (photo row, code) of some distinct codes."""
        code, entry = self._by_term.find(codes)
        row = self._row_of_entry[entry]
        return row[row >= 0], code[row >= 0]

    def codes_of(self, rows: Rows) -> tuple[Rows, Rows]:
        """Each (photo row, code) of some distinct rows."""
        entries = self._entry_of_row[rows]
        entry, code = self._by_entry.find(entries[entries >= 0])
        return self._row_of_entry[entry], code

    def _add(self, said: pl.DataFrame) -> None:
        said = said.select("row", "term", hash=pl.col("term").hash())
        distinct = said.unique("hash").drop("row")
        distinct = distinct.with_columns(code=self._codes.add(distinct["hash"].to_numpy()))
        fresh = distinct.filter(pl.col("code") >= len(self.terms)).sort("code")["term"]
        self.terms = pl.concat([self.terms, fresh], rechunk=self.terms.n_chunks() > 32)
        coded = said.drop("term").join(distinct.drop("term"), on="hash")
        pairs = pair_keys(self._entry_of_row[coded["row"].to_numpy()], coded["code"].to_numpy())
        pairs = pl.Series(pairs).sort().unique().to_numpy()
        entry, code = unpack_pairs(pairs)
        self._by_entry.add(pairs)
        self._by_term.add(pair_keys(code, entry))
        self.uses = padded(self.uses, len(self.terms)) + np.bincount(code, minlength=len(self.terms))
