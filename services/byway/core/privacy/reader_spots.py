"""A city's stored results as a reader may see them. Every question about spots works on these unchanged."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np
import polars as pl

from byway.core.arrays.keys import text_keys
from byway.core.model import CityTables
from byway.core.privacy.gate import Gate, within
from byway.core.spots.clustering.levels import ALL_LEVELS, LEVELS, PLACES, level_name
from byway.core.spots.places.candidates import LINKS
from byway.core.spots.queries.stored import EVIDENCE, Row, StoredSpots
from byway.core.spots.scoring.obscurity import Crowds, Floats
from byway.core.spots.scoring.verdict import compared, verdicts
from byway.core.visits.seasons import unless_overrun

# The stored columns that hold no figure. Any other column reaches a reader only by a rule below.
PLAIN = (
    *("key", "parent", "level", "hidden", "event", "named", "mapped"),
    *("name", "names", "kind", "district", "credit", "line"),
)
_PLAIN_DETAILS = ("key", "renown", "parts", "outline", *LINKS)
_QUALITY_STEP, _RATING_STEP = 0.02, 0.05
# Positions lie on a grid of about 20 m, which doubles with a spot's radius from this one on.
_GRID_DEGREES, _GRID_RADIUS_M = 0.0002, 80


class ReaderSpots(StoredSpots):
    """Verdicts, scores and order are worked out from the gate's counts, so they cannot contradict them."""

    def __init__(self, tables: CityTables, gate: Gate) -> None:
        super().__init__(tables, gate.floors)
        self.gate, self._exact = gate, StoredSpots(tables, gate.floors)

    @cached_property
    def summary(self) -> Row:
        exact = {name: self._exact.summary[name] for name in EVIDENCE}
        return self.gate.evidence(exact, self.all["people"].to_numpy().max(initial=0)) | self._view[1]

    @cached_property
    def all(self) -> pl.DataFrame:
        return self._view[0]

    def check_rankable(self) -> None:
        self._exact.check_rankable()

    def details(self, spots: pl.DataFrame) -> pl.DataFrame:
        if self.tables.table("details") is None:
            return super().details(spots)
        details = self.kept("details", self._details)
        return spots.join(details, on="key", maintain_order="left")

    def heads(self, groups: pl.DataFrame) -> pl.DataFrame:
        """Sets the `people`, `locals` and `scored` of spots. No area has more than the one that holds it."""
        spots = self.gate.wholes(groups)
        for level in LEVELS[1:]:
            outer = spots.filter(level=level - 1).select(parent="key", all="people", all_locals="locals")
            spots = spots.join(outer, on="parent", how="left", maintain_order="left")
            spots = spots.with_columns(within("all", "all_locals")).drop("all", "all_locals")
        return spots

    @cached_property
    def _view(self) -> tuple[pl.DataFrame, dict[str, float]]:
        return self.kept("spots", self._spots)

    @property
    def _viewer(self) -> Hashable:
        return self.gate

    def _spots(self) -> tuple[pl.DataFrame, dict[str, float]]:
        spots = self.heads(self._exact.all)
        baselines = [self._baseline(spots, level) for level in ALL_LEVELS]
        baseline, crowds = np.array(baselines)[spots["level"].to_numpy()], crowds_of(spots)
        neighbourhoods = np.unique(spots["neighbourhood"].to_numpy(), return_inverse=True)[1]
        expected = _on_own_side(crowds, baseline, crowds.around(neighbourhoods, baseline))
        spots = spots.select(
            *PLAIN,
            *("people", "scored"),
            *_position(),
            *(_nearest(f"batch_{name}", _RATING_STEP).alias(name) for name in ("appreciation", "attention")),
            quality=_down("batch_quality", _QUALITY_STEP),
            photos=pl.col("people") * pl.col("batch_photos_each"),
            best_months="batch_best_months",
            passers_by=pl.col("passers_by").round(),
            local_share=pl.col("locals") / pl.col("people"),
            expected=expected,
            **self.gate.hearing(spots),
            **crowds.scores(baseline, expected),
        )
        named = {f"baseline_{level_name(level)}": baselines[level] for level in ALL_LEVELS}
        return compared(spots).with_columns(*verdicts(), unless_overrun()), named

    def _baseline(self, spots: pl.DataFrame, level: int) -> float:
        """The visits to spots too thin to show count too, as they do for the admin."""
        exact, summary = self._exact.all.filter(level=level), self._exact.summary
        visits = summary.get(f"visits_{level_name(level)}", 0)
        thin_locals = visits * summary.get(f"baseline_{level_name(level)}", 0)
        thin_locals -= (exact["local_share"] * exact["scored"]).sum()
        thin = visits - exact["scored"].sum()
        return self.gate.baseline(spots.filter(level=level), thin_locals, thin - thin_locals)

    def _details(self) -> pl.DataFrame:
        spots = self._exact.details(self.all["key", "level", "hidden", "people"])
        last = pl.col("batch_last_active_year")
        details = spots.select(
            *_PLAIN_DETAILS,
            *(_nearest(f"batch_{name}", _RATING_STEP).alias(name) for name in ("appeal", "outing")),
            # It is the year of one person's last visit.
            last_active_year=last - last % 2,
        )
        for part in (self._terms(spots), self._links(spots)):
            details = details.join(part, on="key", how="left")
        return details.with_columns(pl.col("terms", "term_people", "links").fill_null([]))

    def _terms(self, spots: pl.DataFrame) -> pl.DataFrame:
        """(key, terms, term_people), without the words that would point at their few users in the city."""
        terms = spots.select("key", "people", "batch_terms").explode("batch_terms").unnest("batch_terms")
        common = (pl.col("users") >= self.floors.spot).fill_null(True)
        terms = terms.filter(common, pl.col("batch_people") >= self.floors.figure)
        people = self.gate.part_people(terms.with_columns(word=text_keys(terms["term"])))
        terms = terms.with_columns(people=np.minimum(people, terms["people"].to_numpy()))
        ranked = terms.sort("people", "term", descending=[True, False])
        return ranked.group_by("key").agg(terms="term", term_people="people")

    def _links(self, spots: pl.DataFrame) -> pl.DataFrame:
        """(key, links). A link names its author, so only one photo by each person is shown in the city."""
        busy = spots.filter(pl.col("people") >= self.floors.links, ~pl.col("hidden"))
        links = busy.select("key", "level", "people", "links").explode("links").drop_nulls()
        photo, person = (pl.col("links").struct.field(name) for name in ("key", "person_key"))
        links = links.with_columns(photo=photo, person=person, rank=pl.int_range(pl.len()).over("key"))
        # Every place's best photo comes before any second best, and quiet places have fewest to choose from.
        chosen = links.sort(pl.col("level") != PLACES, "rank", "people", "key").unique("person", keep="first")
        return links.join(chosen, on="photo", how="semi").sort("rank").group_by("key").agg("links")


def crowds_of(groups: pl.DataFrame) -> Crowds:
    """From groups that have passed the gate."""
    people, locals_, scored = (
        groups[name].cast(pl.Float64).to_numpy() for name in ("people", "locals", "scored")
    )
    return Crowds(people, locals_ / np.maximum(people, 1) * scored, scored)


def _on_own_side(crowds: Crowds, baseline: Floats, expected: Floats) -> Floats:
    """A spot's neighbours may not turn its lean against its own counts."""
    lean = crowds.obscurity(baseline, expected)["obscurity"]
    return np.where((lean * (crowds.local_share - baseline) > 0) | (crowds.scored == 0), expected, baseline)


def _position() -> list[pl.Expr]:
    """`lat`, `lon` and `radius_m`, from a spot's first people. A mapped place keeps the map's position."""
    radius_m = 10 * 2 ** ((pl.col("batch_radius_m") / 10).log(2) * 2).round().truediv(2)
    step = _GRID_DEGREES * 2 ** (radius_m / _GRID_RADIUS_M).log(2).round(9).floor().clip(0)
    return [
        *(
            pl.when("mapped").then(name).otherwise(((pl.col(f"batch_{name}") / step).round() * step).round(4))
            for name in ("lat", "lon")
        ),
        ((radius_m / 5).round() * 5).alias("radius_m"),
    ]


def _nearest(name: str, step: float) -> pl.Expr:
    return ((pl.col(name) / step).round(6).round() * step).round(2)


def _down(name: str, step: float) -> pl.Expr:
    """Down, so that a spot is good for a reader only if it reaches the mark."""
    return ((pl.col(name) / step).round(6).floor() * step).round(2)
