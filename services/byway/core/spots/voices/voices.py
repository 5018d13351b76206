"""Each person's voice, from 0 to 1: how far the rest of a city's photos bear them out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.table import Keys, Rows, numbered
from byway.core.arrays.tally import distinct_pairs, padded
from byway.core.spots.photos import Photos
from byway.core.spots.voices.hearing import ESTABLISHED, RING
from byway.core.spots.voices.uploads import TRIP_S, seasoning
from byway.geo.grid import Floats, cell_centers, cell_keys, distance_m

Flags = NDArray[np.bool_]

# People meet in a square, and a person's *breadth* counts blocks, so that one park is not twenty places.
_SQUARE_M, _BLOCK_M, _QUARTER_M = 50, 200, 800
# Trust starts at the squares that have this share of the people of the city's fifth busiest.
# A ring must not be most of such a square's people.
_BUSY_SHARE, _BUSIEST, _LEAST_BUSY = 0.25, 5, 2 * RING
_ROUNDS, _WITNESSES = 4, 2
# A full voice takes the breadth that this share of a person's peers reach, and at least so many of them.
_BROADEST_SHARE, _BROADEST, _HIGHEST_BAR = 0.1, 2 * RING, 40
_MOST_SUPPORT = 5
# So many established people's use of a word says where it belongs.
_OWNERS = 3
# A new word needs this share of the support of those who wrote in its block, but for a trace.
_LEAST_SAY, _TRACE = 0.2, 0.1


@dataclass(frozen=True)
class Voices:
    """A pure function of a city's photos, which stands from one fit to the next."""

    fitted: Floats  # by person
    fitted_support: Floats  # likewise
    newcomer: float  # both, for whoever has come since
    settled: Keys  # the blocks where established people go

    @classmethod
    def fit(cls, photos: Photos, rows: Rows) -> Self:
        across_m, lasted_s = _spans(photos, rows)
        trails, seasoned = _Trails(photos, rows, across_m > _QUARTER_M), seasoning(photos, rows)
        # Those seen for longer than a trip may pass for locals, and must go as widely.
        peers = (lasted_s > TRIP_S).astype(np.int64)
        crowd = trails.crowds(seasoned)
        busy = _BUSY_SHARE * min(np.sort(crowd)[-_BUSIEST:], default=0)
        borne_out = (crowd >= max(busy, _LEAST_BUSY))[trails.square]
        # Only established people bear others out, so accounts cannot vouch for one another.
        for _ in range(_ROUNDS):
            breadth = trails.breadth(borne_out)
            bars = np.array([_bar(breadth[peers == each]) for each in (0, 1)])
            bar = bars[peers]
            # Nothing up to half the bar, so that many slight histories do not add up to one.
            voice = (seasoned * _ramp(breadth, bar / 2, bar)).round(6)
            # Where a bar is too low to judge by, having a voice proves nothing.
            witness = (voice >= ESTABLISHED) & (breadth > 0)
            borne_out |= trails.crowds(witness)[trails.square] - witness[trails.person] >= _WITNESSES

        block, visitor = trails.visits()
        settled = np.bincount(block, witness[visitor], len(trails.blocks)) >= _WITNESSES
        # A slight history that keeps to where others go still has some support, which steadies real shares.
        along = breadth / np.bincount(visitor, minlength=len(voice)).clip(1)
        credit = np.maximum(voice, seasoned * _ramp(breadth, 1, bar) * along**2)
        visitor = visitor[settled[block]]
        total, usual = (np.bincount(peers[visitor], each[visitor], 2) + 1 for each in (credit, seasoned))
        support = credit / (total / usual).round(6).round(2).clip(1 / _MOST_SUPPORT)[peers]

        newcomer, known = float(bars[0] <= 1), np.bincount(trails.person, minlength=len(voice)) > 0
        return cls(
            np.where(known, voice, newcomer),
            np.where(known, support, newcomer),
            newcomer,
            trails.blocks[settled],
        )

    def of(self, photos: Photos) -> Floats:
        """Each person's voice."""
        return padded(self.fitted, len(photos.people), self.newcomer)

    def support(self, photos: Photos) -> Floats:
        """How many people each person bears out, themselves too. Among their peers it averages 1 a visit."""
        return padded(self.fitted_support, len(photos.people), self.newcomer)

    def are_heard(self, photos: Photos, said: pl.DataFrame) -> pl.Series:
        """Whether each (row, term) may name something.

        A weak voice may echo an established one nearby. Where those do not go it may say something new,
        unless nearly all the support there lies with people who say something else.
        """
        rows, photo = numbered(said["row"].to_numpy())
        person = photos.table["person"][rows]
        lat, lon = cell_centers(_squares(photos, rows), _SQUARE_M)
        block = cell_keys(lat, lon, _BLOCK_M)
        uses = pl.DataFrame(
            {
                "person": person,
                "established": self.of(photos)[person] >= ESTABLISHED,
                "support": self.support(photos)[person],
                "settled": np.isin(block, self.settled),
                "block": block,
                "quarter": cell_keys(lat, lon, _QUARTER_M),
            }
        )[photo].with_columns(term=said["term"].hash())
        owners = uses.filter("established").select("term", "person").unique().group_by("term").len()
        owned = pl.col("term").is_in(owners.filter(pl.col("len") >= _OWNERS)["term"].implode())
        echoed = pl.col("established").any().over("term", "quarter")
        uses = uses.with_row_index("use").with_columns(echoed=echoed)
        new = uses.filter(~pl.col("settled"))
        say = _support_over("term", "quarter") + _TRACE
        new = new.filter(~owned, say >= _LEAST_SAY * _support_over("block"))
        return uses["echoed"].scatter(new["use"], True)


class _Trails:
    """Where people have been: `square` and `person` have each pair of the two once."""

    def __init__(self, photos: Photos, rows: Rows, roamed: Flags) -> None:
        """`roamed` is by person: whether they went to more than one site."""
        self._people, self._roamed = len(photos.people), roamed
        squares, square = numbered(_squares(photos, rows))
        blocks = cell_keys(*cell_centers(squares, _SQUARE_M), _BLOCK_M)
        self.blocks, self._block_of = np.unique(blocks, return_inverse=True)
        self.square, self.person = distinct_pairs(square, photos.table["person"][rows])

    def crowds(self, weights: Floats | Flags) -> Floats:
        """By square: the sum of its people's weights."""
        return np.bincount(self.square, weights[self.person], len(self._block_of)).round(6).astype(np.float64)

    def visits(self, among: Flags | slice = slice(None)) -> tuple[Rows, Rows]:
        """Each (block, person) of some pairs."""
        return distinct_pairs(self._block_of[self.square[among]], self.person[among])

    def breadth(self, among: Flags) -> Rows:
        """By person: the blocks of some pairs. Those of someone who kept to one site count as one."""
        blocks = np.bincount(self.visits(among)[1], minlength=self._people)
        return np.where(self._roamed, blocks, blocks.clip(max=1))


def _support_over(*by: str) -> pl.Expr:
    """The summed support of each group's people."""
    return (pl.col("support") * pl.col("person").is_first_distinct()).sum().over(by).round(6)


def _squares(photos: Photos, rows: Rows) -> Keys:
    return cell_keys(photos.table["lat"][rows], photos.table["lon"][rows], _SQUARE_M)


def _spans(photos: Photos, rows: Rows) -> tuple[Floats, Floats]:
    """By person: the metres across the box that holds their photos, and the seconds from first to last."""
    where, when = pl.col("lat", "lon"), pl.col("local_s")
    own = photos.frame(rows, "person", "lat", "lon", "local_s").group_by("person")
    people = own.agg(where.min().name.prefix("least_"), where.max(), when.max() - when.min())
    person, across_m, lasted_s = people["person"].to_numpy(), *np.zeros((2, len(photos.people)))
    across_m[person] = distance_m(*people["least_lat", "least_lon", "lat", "lon"].to_numpy().T)
    lasted_s[person] = people["local_s"]
    return across_m, lasted_s


def _bar(breadths: Rows) -> int:
    """The breadth for a full voice among these peers. A few busy accounts cannot set it."""
    rank = max(_BROADEST, int(_BROADEST_SHARE * np.count_nonzero(breadths)))
    return min(int(np.sort(breadths)[-rank]), _HIGHEST_BAR) if len(breadths) >= rank else 0


def _ramp(breadth: Rows, least: Floats | int, bar: Rows) -> Floats:
    """From 0 at `least`, or at one place, to 1 at the bar. Where few have more than one, all are alike."""
    start = np.maximum(least, 1)
    return np.where(bar > 1, ((breadth - start) / np.maximum(bar - start, 1)).clip(0, 1), 1.0)
