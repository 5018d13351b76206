"""Each person's voice, from 0 to 1: how far the rest of a city's photos bear them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows
from byway.core.arrays.tally import distinct_pairs, padded
from byway.core.spots.photos import DAY_S, Photos
from byway.core.spots.voices.hearing import ESTABLISHED, RING
from byway.core.spots.voices.uploads import seasoning
from byway.geo.grid import Floats, cell_centers, cell_keys

# People meet in a square, and a person's breadth is counted in blocks: one park is not twenty places.
_SQUARE_M, _BLOCK_M = 50, 200
# Trust starts at the squares that have more people than a ring of accounts, and this share of the busiest's.
_BUSY_SHARE, _BUSIEST = 0.25, 5
_ROUNDS, _WITNESSES = 3, 2
# Those seen over a longer time than this pass for locals, and are held to the breadth of such people.
_STAY_S = 30 * DAY_S
# A full voice takes the breadth that this share of a person's peers reach, and at least so many.
_BROADEST_SHARE, _BROADEST, _HIGHEST_BAR = 0.1, 20, 40
# A full voice bears out this many people at most.
_MOST_SUPPORT = 5
# So many established people's use of a word elsewhere says where it belongs.
_OWNERS = 3


@dataclass(frozen=True)
class Voices:
    """A pure function of a city's photos, which stands from one fit to the next."""

    fitted: Floats  # by person
    # By person: how many people they bear out, themselves too. Among their peers it averages 1 a visit.
    fitted_support: Floats
    newcomer: float  # for whoever has come since
    settled: Keys  # the blocks where established people go

    @classmethod
    def fit(cls, photos: Photos, rows: Rows) -> Self:
        """Only established people bear others out, so accounts cannot vouch for one another."""
        table, size = photos.table, len(photos.people)
        people = table["person"][rows]
        keys, square = _numbered(cell_keys(table["lat"][rows], table["lon"][rows], _SQUARE_M))
        blocks, block_of = _numbered(cell_keys(*cell_centers(keys, _SQUARE_M), _BLOCK_M))
        square, person = distinct_pairs(square, people)
        seasoned, staying = seasoning(photos, rows), _staying(photos, rows)

        crowd = np.bincount(square, seasoned[person], len(keys)).round(6)
        busy = _BUSY_SHARE * min(np.sort(crowd)[-_BUSIEST:], default=0)
        borne_out = ((crowd > RING) & (crowd >= busy))[square]
        for _ in range(_ROUNDS):
            breadth = np.bincount(
                distinct_pairs(block_of[square[borne_out]], person[borne_out])[1], minlength=size
            )
            bars = [_bar(breadth[staying == each]) for each in (False, True)]
            voice = (seasoned * _reached(breadth, np.array(bars)[staying * 1])).round(6)
            # Where a bar is too low to judge by, having a voice proves nothing.
            witness = ((voice >= ESTABLISHED) & (breadth > 0))[person]
            borne_out |= np.bincount(square, witness, len(keys))[square] - witness >= _WITNESSES

        newcomer = float(_reached(np.zeros(1), np.array(bars[:1]))[0])
        known = np.bincount(people, minlength=size) > 0
        visited = distinct_pairs(block_of[square[witness]], person[witness])[0]
        settled = blocks[np.bincount(visited, minlength=len(blocks)) >= _WITNESSES]
        block, visitor = distinct_pairs(block_of[square], person)
        visitor = visitor[np.isin(blocks, settled)[block]]
        peers = staying[visitor] * 1
        usual = (np.bincount(peers, voice[visitor], 2) + 1) / (np.bincount(peers, seasoned[visitor], 2) + 1)
        support = voice / usual.round(6).round(2).clip(1 / _MOST_SUPPORT)[staying * 1]
        return cls(np.where(known, voice, newcomer), np.where(known, support, newcomer), newcomer, settled)

    def of(self, photos: Photos) -> Floats:
        """By person."""
        return padded(self.fitted, len(photos.people), self.newcomer)

    def support(self, photos: Photos) -> Floats:
        """By person."""
        return padded(self.fitted_support, len(photos.people), self.newcomer)

    def are_heard(self, photos: Photos, said: pl.DataFrame) -> pl.Series:
        """Whether each (row, term) may name something.

        A weak voice may echo an established one nearby, or say something new where those do not go.
        """
        rows = said["row"].to_numpy()
        person = photos.table["person"][rows]
        established = self.of(photos)[person] >= ESTABLISHED
        if established.all():
            return pl.Series(established)
        rows, photo = _numbered(rows)
        squares = cell_keys(photos.table["lat"][rows], photos.table["lon"][rows], _SQUARE_M)
        lat, lon = cell_centers(squares, _SQUARE_M)
        uses = said.select(
            "term",
            person=person,
            established=established,
            settled=np.isin(cell_keys(lat, lon, _BLOCK_M), self.settled)[photo],
            quarter=cell_keys(lat, lon, 4 * _BLOCK_M)[photo],
        )
        owned = uses.filter("established").group_by("term").agg(pl.col("person").n_unique() >= _OWNERS)
        new = ~pl.col("settled") & ~pl.col("term").is_in(owned.filter("person")["term"].implode())
        return uses.select(pl.col("established").any().over("term", "quarter") | new).to_series()


def _numbered(values: np.ndarray) -> tuple[np.ndarray, Rows]:
    return np.unique(values, return_inverse=True)


def _staying(photos: Photos, rows: Rows) -> np.ndarray:
    """By person: whether their photos span more than a stay."""
    times = pl.col("local_s")
    spans = photos.frame(rows, "person", "local_s").group_by("person").agg(times.max() - times.min())
    found = np.zeros(len(photos.people), bool)
    found[spans["person"].to_numpy()] = spans["local_s"].to_numpy() > _STAY_S
    return found


def _bar(breadths: Rows) -> int:
    """The breadth for a full voice among these peers. A few busy accounts cannot set it."""
    rank = max(_BROADEST, int(_BROADEST_SHARE * np.count_nonzero(breadths)))
    return min(int(np.sort(breadths)[-rank]), _HIGHEST_BAR) if len(breadths) >= rank else 0


def _reached(breadth: np.ndarray, bar: np.ndarray) -> Floats:
    """Nothing for one place or up to half the bar, so that many slight histories do not add up to one."""
    least = np.maximum(bar / 2, 1)
    return np.where(bar > 1, ((breadth - least) / np.maximum(bar - least, 1)).clip(0, 1), 1.0)
