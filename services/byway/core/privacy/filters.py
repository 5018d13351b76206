"""A reader's list under a topic, month, period, method or score.

Whatever is asked, it is worked out from fixed parts of each spot's people: those with one word, in one month
of the year, in one run of years. A wider question adds whole parts, and never one person.
"""

from dataclasses import replace

import numpy as np
import polars as pl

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
    judged,
    meant_by,
    rank,
    with_seasons,
)
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.scoring.obscurity import Crowds, Floats
from byway.core.spots.text.topics import Flags
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.visits.periods import Period

_HEADS = ("people", "locals", "scored")
# The `word` of the part that has every photo.
_ANY = pl.lit(0, pl.UInt64)


def in_whole_years(selection: Selection | None) -> Selection | None:
    """The selection, with its period widened to whole years."""
    if selection is None:
        return None
    return replace(selection, **Period(selection.since, selection.until).in_whole_years()._asdict())


def rank_for_reader(stored: ReaderSpots, scoring: Scoring, vocabulary: Vocabulary) -> Ranking:
    if scoring.stored or stored.spots.is_empty():
        return rank(stored, scoring, vocabulary)
    stored.check_rankable()
    with open_searchable(stored) as searchable:
        return _Rescoring(stored, searchable, scoring, vocabulary).ranking()


class _Rescoring:
    def __init__(
        self, stored: ReaderSpots, searchable: SearchablePhotos, scoring: Scoring, vocabulary: Vocabulary
    ) -> None:
        self._stored, self._searchable, self._scoring = stored, searchable, scoring
        self._vocabulary, self._gate, self._floors = vocabulary, stored.gate, stored.floors
        self._selection = in_whole_years(scoring.selection) or Selection()
        self._authority = authority_of(stored, searchable, scoring.method)
        self._support = searchable.support(stored)
        self._spot_of, self._usable = searchable.places(stored, scoring.level)
        self._counted = searchable.remember(stored, ("counted", scoring.level), self._count)

    def ranking(self) -> Ranking:
        scoring, stored, floor = self._scoring, self._stored, self._floors.figure
        spots, listed = stored.all, (stored.all["level"] == scoring.level).to_numpy()
        meant = meant_by(stored, self._searchable, self._selection, scoring.level, self._vocabulary)
        wholes, baseline, expected = self._wholes()
        crowds = whole = crowds_of(wholes)
        spots = spots.with_columns(local_share=wholes["locals"] / wholes["people"])
        uses, terms = self._uses(meant.wholly)
        photos = self._photos(uses)
        if scoring.selection:
            topical = self._by_word(photos, wholes)
            best = self._in_time(photos, topical).sort("people", "word", descending=True)
            best = best.unique("spot", keep="first")
            matching = wholes.select("spot").join(best, on="spot", how="left", maintain_order="left")
            matching = matching.fill_null(0)
            crowds, people = crowds.filtered(crowds_of(matching), floor), matching["people"]
            each = pl.min_horizontal(people * matching["batch_photos_each"], "photos")
            spots = spots.with_columns(
                matching_people=people,
                matching_share=matching["locals"] / people.clip(1),
                matching_photos=each,
            )
            if replace(self._selection, month=0) != Selection():
                own = photos.select("spot", "word", "row", "counted", "year")
                spots = self._with_seasons(spots, own.join(best, on=["spot", "word"], how="semi"))
            listed &= people.to_numpy() > 0

        passing = self._in_month(self._widespread(photos, ["word"]))
        passing = passing.filter(pl.col("year").is_between(*self._period()))
        passing = passing.select("row", "person", "year", "authority")
        if self._selection.topic:
            passing = passing.filter(pl.col("row").is_first_distinct())
        evidence = self._evidence(passing, spots.filter(listed))
        scores, scale = crowds.scores(baseline, expected, whole), 1.0
        if scoring.score == "contrast":
            values = self._contrast(crowds_of(matching if scoring.selection else wholes), passing) * listed
            scores, scale = dict.fromkeys(scores, values), np.abs(values).max() or 1.0
        spots = stored.visible(judged(spots, scores, scale, meant.lead).filter(listed))
        return Ranking(spots, evidence, baseline, terms)

    def _with_seasons(self, spots: pl.DataFrame, photos: pl.DataFrame) -> pl.DataFrame:
        photos = photos.filter("counted", pl.col("year").is_between(*self._period()))
        spot, rows = photos["spot"].to_numpy(), photos["row"].to_numpy()
        return with_seasons(spots, self._stored, self._searchable, self._selection, spot, rows)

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
        photos = self._photos(_any_word(self._usable)).filter("counted")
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
            return _any_word(self._usable), pl.DataFrame()
        floors, heard = self._floors, self._usable & ~searchable.telltales(self._stored)
        search = WordGroups(
            searchable.photos, searchable.index(), heard, self._vocabulary, floors.figure, exact
        )
        uses, terms = searchable.remember(self._stored, ("groups", topic, exact), lambda: search.uses(topic))
        terms = terms.filter(pl.col("people") >= floors.spot)
        terms = terms.with_columns(people=pl.Series(map(self._gate.total, terms["people"]), dtype=pl.Int64))
        at_meant = _any_word(self._usable & np.append(wholly, False)[self._spot_of])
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
        """`parts`, narrowed to the month and the period."""
        photos, by = self._in_month(photos), ["word", "month"] if self._selection.month else ["word"]
        if self._selection.month:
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
        summed = runs.group_by("spot", "word").agg(pl.col(_HEADS).sum(), pl.col("batch_photos_each").min())
        return _inside(summed, parts, ["spot", "word"])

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

    def _in_month(self, photos: pl.DataFrame) -> pl.DataFrame:
        return photos.filter(month=self._selection.month) if self._selection.month else photos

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


def _any_word(photos: Flags) -> pl.DataFrame:
    return pl.DataFrame({"row": np.flatnonzero(photos)}).with_columns(word=_ANY).cast(USES)


def _inside(parts: pl.DataFrame, wholes: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """The `parts` of the `wholes`, none with more locals or visitors than its whole."""
    beside = parts.join(wholes.select(*on, all="people", all_locals="locals"), on=on)
    return beside.with_columns(within("all", "all_locals")).drop("all", "all_locals")
