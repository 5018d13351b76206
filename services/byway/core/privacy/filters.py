"""A reader's list under a topic, month, period, method or score.

Whatever is asked, it is worked out from fixed parts of each spot's people: those with one word, in one month
of the year, in one run of years. A wider question adds whole parts, and never one person.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.privacy.batches import in_whole_batches, tickets
from byway.core.privacy.floors import SPANS
from byway.core.privacy.gate import within
from byway.core.privacy.reader_spots import ReaderSpots, crowds_of
from byway.core.privacy.words import USES, WordGroups
from byway.core.spots.queries.query import Scoring, Selection
from byway.core.spots.queries.ranking import (
    Ranking,
    authority_of,
    evidence_of,
    has_seasons,
    in_month,
    judged,
    meant_by,
    rank,
    seasons,
    with_seasons,
)
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.scoring.obscurity import Crowds, Floats
from byway.core.spots.text.topics import Flags
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.visits.periods import Period

_HEADS = ("people", "locals", "scored")
_SCORES = ("obscurity", "obscurity_low", "obscurity_high", "ringless_lean")
# The `word` of the part that has every photo.
_ANY = pl.lit(0, pl.UInt64)


def in_whole_years(selection: Selection | None) -> Selection | None:
    """The selection, with its period widened to whole years."""
    if selection is None:
        return None
    return replace(selection, **Period(selection.since, selection.until).in_whole_years()._asdict())


def ranked_together(scoring: Scoring) -> tuple[Scoring, ...]:
    """The scorings that cost little more together than this one alone: a topic in each of the months."""
    selection = scoring.selection
    if not (selection and selection.topic and selection.month):
        return (scoring,)
    return tuple(replace(scoring, selection=replace(selection, month=month)) for month in range(1, 13))


def rank_for_reader(
    stored: ReaderSpots, scorings: Sequence[Scoring], vocabulary: Vocabulary
) -> list[Ranking]:
    """For scorings that are `ranked_together`."""
    if stored.spots.is_empty():
        return [rank(stored, scoring, vocabulary) for scoring in scorings]
    stored.check_rankable()
    with open_searchable(stored) as searchable:
        return _Rescoring(stored, searchable, scorings, vocabulary).rankings()


class _Rescoring:
    """A `month` of 0 is all of the year."""

    def __init__(
        self,
        stored: ReaderSpots,
        searchable: SearchablePhotos,
        scorings: Sequence[Scoring],
        vocabulary: Vocabulary,
    ) -> None:
        scoring = self._scoring = scorings[0]
        self._months = [each.selection.month if each.selection else 0 for each in scorings]
        self._stored, self._searchable = stored, searchable
        self._vocabulary, self._gate, self._floors = vocabulary, stored.gate, stored.floors
        self._selection = in_whole_years(scoring.selection) or Selection()
        self._authority = authority_of(stored, searchable, scoring.method)
        self._support = searchable.support(stored)
        self._spot_of, self._usable = searchable.places(stored, scoring.level)
        self._counted = searchable.remember(stored, ("counted", scoring.level), self._count)

    def rankings(self) -> list[Ranking]:
        scoring, stored = self._scoring, self._stored
        meant = meant_by(stored, self._searchable, self._selection, scoring.level, self._vocabulary)
        wholes, baseline, expected = self._wholes()
        uses, terms = self._uses(meant.wholly)
        photos = self._photos(uses)
        counted = self._best_parts(photos, wholes) if scoring.selection else wholes.with_columns(month=0)
        spots = stored.all[counted["spot"]].hstack(counted["spot", "month"])
        # Before the scores: whether visitors overrun a spot does not depend on the filter.
        if has_seasons(self._selection):
            spots = with_seasons(spots, self._selection, self._seasons(photos, counted))
        spots = self._scored(spots, counted, wholes, baseline, expected).with_columns(scale=1.0)
        passing = self._passing(photos)
        if scoring.score == "contrast":
            spots = self._with_contrast(spots, counted, passing)
        spots = judged(spots.filter(level=scoring.level), pl.col("scale"), meant.lead).drop("scale")
        rankings = []
        for month in self._months:
            own = spots.filter(month=month).drop("month")
            rankings.append(
                Ranking(stored.visible(own), self._evidence(passing[month], own), baseline, terms)
            )
        return rankings

    def _best_parts(self, photos: pl.DataFrame, wholes: pl.DataFrame) -> pl.DataFrame:
        """For each `month` and `spot` that has any, the part with the most people."""
        parts = self._in_time(photos, self._by_word(photos, wholes))
        parts = parts if self._selection.month else parts.with_columns(month=0)
        best = parts.sort("spot", "people", "word", descending=[False, True, True])
        return best.unique(["spot", "month"], keep="first", maintain_order=True)

    def _scored(
        self,
        spots: pl.DataFrame,
        counted: pl.DataFrame,
        wholes: pl.DataFrame,
        baseline: float,
        expected: Floats | None,
    ) -> pl.DataFrame:
        """`spots`, which has one for each row of `counted`, with their scores."""
        rows = counted["spot"].to_numpy()
        wholes = wholes[rows]
        crowds = whole = crowds_of(wholes)
        if self._scoring.selection:
            crowds, people = whole.filtered(crowds_of(counted), self._floors.figure), counted["people"]
            spots = spots.with_columns(
                matching_people=people,
                matching_share=counted["locals"] / people,
                matching_photos=pl.min_horizontal(people * counted["batch_photos_each"], "photos"),
            )
        scores = crowds.scores(baseline, None if expected is None else expected[rows], whole)
        return spots.with_columns(local_share=wholes["locals"] / wholes["people"], **scores)

    def _seasons(self, photos: pl.DataFrame, parts: pl.DataFrame) -> Flags:
        """The best months of each part's word at its spot."""
        on = ["spot", "word"]
        words = parts.select(on).unique().with_row_index("group")
        photos = photos.filter("counted", pl.col("year").is_between(*self._period())).select(*on, "row")
        group, rows = photos.join(words, on=on)["group", "row"].cast(pl.Int64).to_numpy().T
        best = seasons(self._stored, self._searchable, self._selection, group, rows, words.height)
        return best[parts.join(words, on=on, maintain_order="left")["group"].to_numpy()]

    def _passing(self, photos: pl.DataFrame) -> dict[int, pl.DataFrame]:
        """The photos that each month's list rests on."""
        if self._selection.topic:
            photos = self._widespread(photos, ["word"]).filter(pl.col("row").is_first_distinct())
        photos = photos.select("person", "month", "year", "authority")
        photos = photos.filter(pl.col("year").is_between(*self._period()))
        return {month: photos.filter(month=month) if month else photos for month in self._months}

    def _with_contrast(
        self, spots: pl.DataFrame, counted: pl.DataFrame, passing: dict[int, pl.DataFrame]
    ) -> pl.DataFrame:
        values = np.zeros(spots.height)
        for month in counted["month"].unique():
            own = (counted["month"] == month).to_numpy()
            values[own] = self._contrast(crowds_of(counted.filter(own)), passing[month])
        values *= (spots["level"] == self._scoring.level).to_numpy()
        most = pl.col("obscurity").abs().max().over("month")
        return spots.with_columns(**dict.fromkeys(_SCORES, values)).with_columns(scale=most.replace(0, 1))

    def _count(self) -> Flags:
        """By photo: whether it is in a spot, and its person in one of the spot's whole batches."""
        photos, counted = self._searchable.photos, np.zeros(len(self._usable), bool)
        rows = np.flatnonzero(self._usable & (self._spot_of < self._stored.all.height))
        counted[rows] = in_whole_batches(self._spot_of[rows], photos, rows, self._floors)
        return counted

    def _wholes(self) -> tuple[pl.DataFrame, float, Floats | None]:
        """Each spot's heads by the method, the baseline, and the share that each spot is expected to have."""
        stored = self._stored
        people = pl.col("people")
        wholes = stored.all.with_row_index("spot").select(
            pl.col("spot").cast(pl.Int64),
            "people",
            "scored",
            locals=(people * pl.col("local_share")).round().cast(pl.Int64),
            batch_photos_each=pl.col("photos") // people,
        )
        if self._scoring.method == "fused":
            return wholes, stored.baseline(self._scoring.level), stored.all["expected"].to_numpy()
        photos = self._photos(_any_word(np.flatnonzero(self._usable))).filter("counted")
        own = self._gate.wholes(self._gate.groups(photos, ["spot"], self._floors.figure))
        shares = own.select("spot", share=pl.col("locals") / people, known=pl.col("scored") / people)
        wholes = wholes.join(shares, on="spot", how="left", maintain_order="left").fill_null(0)
        wholes = wholes.with_columns(
            locals=(people * pl.col("share")).round().cast(pl.Int64), scored=people * pl.col("known")
        )
        return wholes, self._gate.baseline(wholes), None

    def _uses(self, wholly: Flags) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The topic's `USES`, and its terms."""
        topic, exact, searchable = self._selection.topic, self._selection.exact, self._searchable
        if not topic:
            # Seasons need the photos of every month.
            month = 0 if has_seasons(self._selection) else self._selection.month
            return _any_word(in_month(searchable, np.flatnonzero(self._usable), month)), pl.DataFrame()
        floors, heard = self._floors, self._usable & ~searchable.telltales(self._stored)
        search = WordGroups(
            searchable.photos, searchable.index(), heard, self._vocabulary, floors.figure, exact
        )
        uses, terms = searchable.remember(self._stored, ("groups", topic, exact), lambda: search.uses(topic))
        terms = terms.filter(pl.col("people") >= floors.spot)
        terms = terms.with_columns(people=pl.Series(map(self._gate.total, terms["people"]), dtype=pl.Int64))
        at_meant = _any_word(np.flatnonzero(self._usable & np.append(wholly, False)[self._spot_of]))
        return pl.concat([uses, at_meant]), terms.sort("people", "text", descending=[True, False])

    def _photos(self, uses: pl.DataFrame) -> pl.DataFrame:
        photos, rows = self._searchable.photos, uses["row"].to_numpy()
        person, month = photos.table["person"][rows], photos.table["month"][rows]
        return uses.with_columns(
            spot=self._spot_of[rows].astype(np.int64),
            counted=self._counted[rows],
            person=person,
            ticket=tickets(photos.people["key"])[person],
            authority=pl.Series(self._authority[person], nan_to_null=True),
            support=self._support[person],
            month=month % 12 + 1,
            year=month // 12 + 1970,
        )

    def _parts(self, photos: pl.DataFrame, by: list[str], least: int) -> pl.DataFrame:
        """The heads of each spot's parts."""
        counted = self._widespread(photos, by).filter("counted")
        return self._gate.parts(self._gate.groups(counted, ["spot", *by], least))

    def _widespread(self, photos: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        """What only three or four people in the city share would show just where those few went together."""
        people = photos.group_by(by).agg(pl.col("person").n_unique())
        few = people.filter(pl.col("person") < self._floors.spot)
        return photos.join(few, on=by, how="anti") if few.height else photos

    def _by_word(self, photos: pl.DataFrame, wholes: pl.DataFrame) -> pl.DataFrame:
        """Each spot's parts with one word, at any time."""
        worded = self._parts(photos.filter(pl.col("word") != _ANY), ["word"], self._floors.figure)
        present = photos.select(pl.col("spot").filter("counted", word=_ANY).unique())
        whole = wholes.join(present, on="spot", how="semi").with_columns(word=_ANY)
        columns = ("spot", "word", *_HEADS, "batch_photos_each")
        return pl.concat([_inside(worded, wholes, ["spot"]).select(columns), whole.select(columns)])

    def _in_time(self, photos: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
        """`parts`, narrowed to each month and the period."""
        by = ["word"]
        if self._selection.month:
            photos, by = photos.filter(pl.col("month").is_in(self._months)), ["word", "month"]
            parts = _inside(self._parts(photos, by, self._floors.figure), parts, ["spot", "word"])
        (since, until), (first, last) = self._period(), self._city_years()
        if since <= first and until >= last:
            return parts
        runs = self._runs(photos.filter(pl.col("year").is_between(first, last)), by)
        year = pl.col("year")
        runs = runs.filter(
            year.clip(first) >= since, (year + pl.col("span") - 1).clip(upper_bound=last) <= until
        )
        # Summed and not pooled, which would show whether one run has a person whom the others lack.
        summed = runs.group_by("spot", *by).agg(pl.col(_HEADS).sum(), pl.col("batch_photos_each").min())
        return _inside(summed, parts, ["spot", *by])

    def _runs(self, photos: pl.DataFrame, by: list[str]) -> pl.DataFrame:
        """Parts by `year` and `span`. Each photo is in the shortest run of years that has enough people."""
        photos, by, runs = photos.with_columns(left=pl.col("counted")), [*by, "year", "span"], []
        for span in SPANS:
            # A single year, or one month of some years, says so nearly when that it needs as many as a spot.
            least = self._floors.spot if span == 1 or self._selection.month else self._floors.figure
            photos = photos.with_columns(year=pl.col("year") // span * span, span=span)
            runs.append(self._parts(photos.with_columns(counted="left"), by, least))
            taken = photos.join(runs[-1].select("spot", *by, taken=True), on=["spot", *by], how="left")
            photos = taken.with_columns(left=pl.col("left") & pl.col("taken").is_null()).drop("taken")
        return pl.concat(runs)

    def _period(self) -> tuple[int, int]:
        since, until = self._selection.since, self._selection.until
        return 0 if since is None else since // 12 + 1970, 9999 if until is None else until // 12 + 1970

    def _city_years(self) -> tuple[int, int]:
        return self._stored.summary["first_year"], self._stored.summary["last_year"]

    def _contrast(self, crowds: Crowds, photos: pl.DataFrame) -> Floats:
        """Equation 10, taking every year to be like all years together."""
        authority = photos.unique("person")["authority"].drop_nulls()
        people, share = (
            self._gate.total(len(authority)),
            self._gate.share(float(authority.sum()), len(authority)),
        )
        years = (
            photos.group_by("year")
            .agg(pl.col("person").n_unique())
            .filter(pl.col("person") >= self._floors.spot)
        )
        sides = (crowds.locals, share), (crowds.scored - crowds.locals, 1 - share)
        locals_, visitors = (here / max(people * part, here.max(), 1) for here, part in sides)
        return np.sqrt(max(years.height, 1)) * (locals_ - visitors)

    def _evidence(self, photos: pl.DataFrame, listed: pl.DataFrame) -> dict[str, int]:
        people, years = photos["person"].to_numpy(), photos["year"].to_numpy()
        exact = evidence_of(people, years, self._authority, self._floors.figure)
        most = listed.select(pl.col("matching_people" if self._scoring.selection else "people").max()).item()
        return self._gate.evidence(exact, most or 0, photo_digits=1 if self._scoring.selection else 2)


def _any_word(rows: Rows) -> pl.DataFrame:
    return pl.DataFrame({"row": rows}).with_columns(word=_ANY).cast(USES)


def _inside(parts: pl.DataFrame, wholes: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """The `parts` of the `wholes`, none with more locals or visitors than its whole."""
    beside = parts.join(wholes.select(*on, all="people", all_locals="locals"), on=on)
    return beside.with_columns(within("all", "all_locals")).drop("all", "all_locals")
