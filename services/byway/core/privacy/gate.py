"""The one gate: every figure that a reader gets is made here, or worked out from figures made here.

A *group* is some people who are counted together: all those at a spot or cell, or the *part* of them with
one word, month or run of years. Its noise is chosen by the secret, by who is counted (the cell key) and by
what they are counted for, so asking again or in other words gains nothing.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix, text_key
from byway.core.arrays.table import Keys, Rows
from byway.core.privacy.batch_figures import batch_counts, photos_each
from byway.core.privacy.batches import batch_sides
from byway.core.privacy.floors import Floors
from byway.core.spots.scoring.obscurity import Floats, sides
from byway.core.spots.voices.hearing import backing, heard

# The most that noise adds to or takes from the people of a spot, of a time and of a word.
# Two words, unlike two months, can have the same people but for one.
_WHOLE_REACH, _TIME_REACH, _WORD_REACH = 1, 2, 3
# The same for the locals' share, in standard errors of a share among so many people at most.
# A spot's share decides its rank, so it gets less.
_WHOLE_ERRORS, _PART_ERRORS, _ERROR_PEOPLE = 0.2, 1.0, 30
_SCORED_STEPS, _HEARD_STEPS = 4, 10
_OF_PERSON = ("ticket", "authority", "support")
# A city's totals move in steps of at least this many people.
_TOTAL_STEP, _SHARE_STEP = 5, 0.05
# The columns that say what a part is counted for. `span` is how many years from `year` on.
# A part may also have a `slot`, which numbers a weekday or an hour.
QUESTION = ("word", "month", "year", "span")


@dataclass(frozen=True)
class Gate:
    """Its methods take groups as rows of `batch_people`, `batch_key` and the columns of `batch_sides`."""

    secret: bytes = field(repr=False)
    floors: Floors

    def groups(self, photos: pl.DataFrame, by: Sequence[str], least: int) -> pl.DataFrame:
        """The groups of `least` people or more among photos that have `by`, person and `_OF_PERSON`."""
        people = photos.group_by(*by, "person").agg(pl.col(_OF_PERSON).first(), photos=pl.len())
        people = people.filter(pl.len().over(by) >= least)
        each = pl.DataFrame(
            sides(*(people[name].to_numpy() for name in ("authority", "support"))), orient="row"
        )
        grouped = people.hstack(each).group_by(by)
        groups = grouped.agg(*batch_counts(), pl.col(each.columns).sum(), batch_photos_each=photos_each())
        return groups.drop(each.columns).with_columns(**batch_sides(groups[each.columns].to_numpy()))

    def wholes(self, groups: pl.DataFrame) -> pl.DataFrame:
        """Sets `people`, `locals` and `scored` for spots or cells, allowing for those who wait."""
        people = groups["batch_people"].to_numpy() + (self.floors.figure - 1) // 2
        people = people + self._steps(groups, _WHOLE_REACH)
        return self._with_locals(groups, people.clip(self.floors.spot), _WHOLE_ERRORS)

    def parts(self, groups: pl.DataFrame) -> pl.DataFrame:
        """The same for parts, which have some of the columns of `QUESTION`."""
        return self._with_locals(groups, self.part_people(groups), _PART_ERRORS)

    def part_people(self, groups: pl.DataFrame) -> Rows:
        """Just the `people` of parts, which needs no authority."""
        worded = groups["word"].to_numpy() != 0 if "word" in groups else False
        noise = self._steps(groups, np.where(worded, _WORD_REACH, _TIME_REACH))
        return (groups["batch_people"].to_numpy() + noise).clip(self.floors.figure)

    def returns(self, days: Rows) -> Rows:
        """Groups' user-days beyond each person's first: to two digits, and in steps of several."""
        step = np.maximum(self.floors.figure, 10 ** (np.log10(days.clip(1)).astype(np.int64) - 1).clip(0))
        return (days / step).round().astype(np.int64) * step

    def hearing(self, spots: pl.DataFrame) -> dict[str, Floats]:
        """`heard` and `backing` for spots that have passed the gate."""
        counted, support, voices = (
            spots[f"batch_{name}"].to_numpy() for name in ("people", "support", "voices")
        )
        return {
            "heard": spots["people"].to_numpy() * _in_steps(heard(counted, support) / np.maximum(counted, 1)),
            "backing": _in_steps(backing(voices)),
        }

    def total(self, count: int, digits: int = 2) -> int:
        """A count over a whole city, which tells of no place: its first `digits`, and to the nearest 5."""
        step = max(_TOTAL_STEP, 10 ** (int(math.log10(max(count, 1))) + 1 - digits))
        return count and max(round(count / step) * step, self.floors.figure)

    def share(self, some: float, people: int) -> float:
        """A share of a whole city's people, in steps that one person seldom crosses."""
        step = max(_SHARE_STEP, 2 * _TOTAL_STEP / max(people, 4 * _TOTAL_STEP))
        return min(round(round(some / max(people, 1) / step, 9)) * step, 1)

    def evidence(self, exact: dict[str, int], most: int, photo_digits: int = 2) -> dict[str, int]:
        """What a list rests on, whose busiest spot shows `most` people."""
        people = self.total(exact["people"])
        people = people if people >= most else math.ceil(most / _TOTAL_STEP) * _TOTAL_STEP
        share = self.share(exact["likely_locals"], exact["people"])
        return exact | {
            "people": people,
            "likely_locals": min(self.total(round(people * share)), people),
            "photos": max(self.total(exact["photos"], photo_digits), people),
        }

    def baseline(self, groups: pl.DataFrame, other_locals: float = 0, other_visitors: float = 0) -> float:
        """The locals' share of the visits to `groups` that have passed the gate, and of some other visits."""
        step = 2 * _TOTAL_STEP
        locals_, visitors = (round(each / step) * step for each in (other_locals, other_visitors))
        own, scored = groups.select(
            (pl.col("locals") / pl.col("people") * pl.col("scored")).sum(), pl.col("scored").sum()
        ).row(0)
        share = round((own + locals_) / max(scored + locals_ + visitors, 1), 9)
        return min(max(round(share, 2), 0.01), 0.99)

    def _with_locals(self, groups: pl.DataFrame, people: Rows, errors: float) -> pl.DataFrame:
        """The noise shrinks with the smaller side, so that a spot of locals alone gets no visitors."""
        counted, locals_, scored, weight = (
            groups[f"batch_{name}"].to_numpy() for name in ("people", "locals", "scored", "weight")
        )
        # The authority of one or two people would be their own.
        known = scored >= np.minimum(self.floors.figure, counted)
        share = (locals_ / np.maximum(weight, 1e-9)).clip(0, 1) * known
        error = np.sqrt(share * (1 - share) / scored.clip(1, _ERROR_PEOPLE))
        share += errors * error * self._draws(groups, "locals")
        return groups.with_columns(
            people=people,
            locals=(people * share.clip(0, 1)).round(6).round().astype(np.int64),
            scored=people
            * known
            * np.ceil(scored / counted * _SCORED_STEPS)
            / _SCORED_STEPS
            * _in_steps(weight / np.maximum(scored, 1)),
        )

    def _steps(self, groups: pl.DataFrame, reach: Rows | int) -> Rows:
        return (self._draws(groups, "people") * (reach + 0.5)).round().astype(np.int64)

    def _draws(self, groups: pl.DataFrame, figure: str) -> Floats:
        """For each group a number from -1 to 1, spread evenly."""
        keys = mix(mix(groups["batch_key"].to_numpy().astype(np.uint64), self._keys[0]), text_key(figure))
        for name in QUESTION:
            keys = mix(keys, groups[name].to_numpy().astype(np.uint64) if name in groups else 0)
        if "slot" in groups:
            slots = groups["slot"].to_numpy().astype(np.uint64)
            keys = np.where(slots > 0, mix(keys, slots), keys)
        return (mix(keys, self._keys[1]) >> np.uint64(11)) / 2.0**52 - 1

    @cached_property
    def _keys(self) -> Keys:
        # Derived, since the store's secret also seals the forgotten.
        return np.frombuffer(
            hashlib.blake2b(self.secret, digest_size=16, person=b"byway gate").digest(), "<u8"
        )


def _in_steps(shares: Floats) -> Floats:
    return (shares * _HEARD_STEPS).round(6).round() / _HEARD_STEPS


def secret_of(photos: pl.DataFrame | None) -> bytes:
    """A secret where no store keeps one. Only someone who has every photo's id and time can work it out."""
    if photos is None:
        return b""
    keys = mix(photos["key"].to_numpy(), photos["local_s"].to_numpy().astype(np.uint64))
    return hashlib.blake2b(np.sort(keys).tobytes(), digest_size=16).digest()


def within(people: str, locals_: str) -> list[pl.Expr]:
    """`people` and `locals` of groups, moved so that neither side exceeds that of a whole that holds them."""
    held = pl.min_horizontal("people", people)
    own = (pl.col("locals") * held / pl.col("people")).round().cast(pl.Int64)
    own = pl.min_horizontal(pl.max_horizontal(own, held - pl.col(people) + pl.col(locals_)), locals_)
    return [held.alias("people"), own.alias("locals"), pl.col("scored") * held / pl.col("people")]
