"""Scores one level's spots: from stored results, or afresh under a filter, another method or Equation 10."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.authority.methods import SLOW_METHODS
from byway.core.records.fields import DAY_S
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.places.kinds import kinds_in_topic, kinds_meant
from byway.core.spots.queries.alternatives import alike
from byway.core.spots.queries.finding import find_spot
from byway.core.spots.queries.names import named_by
from byway.core.spots.queries.query import Area, Query, Scoring, Selection
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.queries.stored import EVIDENCE, StoredSpots
from byway.core.spots.scoring import obscurity
from byway.core.spots.scoring.obscurity import Crowds, Floats
from byway.core.spots.scoring.verdict import verdicts
from byway.core.spots.text.topics import Flags, TopicSearch
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.visits.periods import Period
from byway.core.visits.seasons import as_months, unless_overrun
from byway.errors import NotReady

# Their scores are no probabilities.
_RANKED_METHODS = ("social", "temporal")
_NEEDS = {
    "social": "friendships, and profiles that state a home in the city",
    "svm": "labels or stated homes",
    "dwe": "labels or stated homes",
}
# How much `gem` favours the spots where a filter's photos are typical over those where they are incidental.
_RELEVANCE_POWER = 0.25
_SORT_KEYS = {name: pl.col(name) for name in ("gem", "obscurity", "quality")} | {
    "popularity": pl.col("people"),
    "distance": -pl.col("distance_m"),
}


@dataclass(frozen=True)
class Ranking:
    """Scored spots in no order, what they rest on, where obscurity is 0, and a topic's matched terms."""

    spots: pl.DataFrame
    evidence: dict[str, int]
    baseline: float
    terms: pl.DataFrame = field(default_factory=pl.DataFrame)

    def select(self, query: Query, stored: StoredSpots, vocabulary: Vocabulary) -> pl.DataFrame:
        """The spots that the query keeps, in its order."""
        spots, by = query.area.keep(self.spots), _SORT_KEYS[query.sort]
        if query.kind:
            spots = spots.filter(pl.col("kind").is_in(kinds_meant(query.kind, vocabulary)))
        if query.like:
            found = find_spot(stored, query.like)
            if not query.area.circle:
                spots = Area(circle=(found["lat"][0], found["lon"][0], math.inf)).keep(spots)
            spots = alike(stored, found, spots, vocabulary)
            by = by * pl.col("similarity") if query.sort == "gem" else by
        if query.sort == "popularity" and "matching_people" in spots:
            by = pl.col("matching_people")
        # Rounded, so that the order of a sum cannot swap two equal spots.
        return spots.sort(by.round(9), "people", "key", descending=[True, True, False])


def rank(stored: StoredSpots, scoring: Scoring, vocabulary: Vocabulary) -> Ranking:
    stored.check_rankable()
    evidence = {name: stored.summary[name] for name in EVIDENCE}
    if stored.spots.is_empty():
        return Ranking(stored.spots, evidence, math.nan)
    if scoring.stored:
        return Ranking(stored.at_level(scoring.level), evidence, stored.baseline(scoring.level))
    with open_searchable(stored) as searchable:
        return _rescore(stored, searchable, scoring, vocabulary)


def _rescore(
    stored: StoredSpots, searchable: SearchablePhotos, scoring: Scoring, vocabulary: Vocabulary
) -> Ranking:
    table, floor, spots = searchable.photos.table, stored.floors.figure, stored.all
    selection, listed = scoring.selection or Selection(), (spots["level"] == scoring.level).to_numpy()
    authority, support = authority_of(stored, searchable, scoring.method), searchable.support(stored)
    spot_of, usable = searchable.places(stored, scoring.level)
    lead = meant_by(stored, searchable, selection, scoring.level, vocabulary).lead
    any_month, terms = selected(stored, searchable, replace(selection, month=0), scoring.level, vocabulary)
    rows = in_month(searchable, any_month, selection.month)
    spot, person, month = spot_of[rows], table["person"][rows], table["month"][rows]
    year = month // 12 + 1970

    if scoring.method == "fused":
        people, share, scored = spots["people", "local_share", "scored"].to_numpy().T
        crowds = Crowds(people, share * scored, scored)
        baseline, expected = stored.baseline(scoring.level), spots["expected"].to_numpy()
    else:
        crowds = Crowds.of_photos(spot_of[usable], table["person"][usable], authority, support, spots.height)
        baseline, expected = crowds.baseline(listed), None
    spots, whole = spots.with_columns(local_share=crowds.local_share), crowds
    if scoring.selection:
        passing = Crowds.of_photos(spot, person, authority, support, spots.height)
        crowds, matching = crowds.filtered(passing, floor), passing.people.astype(np.int64)
        spots = spots.with_columns(
            matching_people=matching,
            matching_share=passing.local_share,
            matching_photos=np.bincount(spot, minlength=spots.height + 1)[:-1],
        )
        if has_seasons(selection):
            best = seasons(stored, searchable, selection, spot_of[any_month], any_month, spots.height + 1)
            spots = with_seasons(spots, selection, best[:-1])
        listed &= matching >= floor

    scores, scale = crowds.scores(baseline, expected, whole), 1.0
    if scoring.score == "contrast":
        values = obscurity.contrast(spot, person, year, authority, spots.height + 1, floor)[:-1]
        scores, scale = dict.fromkeys(scores, values), np.abs(values).max() or 1.0
    spots = spots.with_columns(**scores).with_row_index("spot").filter(listed)
    spots = stored.visible(judged(spots, scale, lead))
    return Ranking(spots, evidence_of(person, year, authority, floor), baseline, terms)


def has_seasons(selection: Selection) -> bool:
    """Whether its spots have `best_months` of their own, as under a topic or a period."""
    return replace(selection, month=0) != Selection()


def seasons(
    stored: StoredSpots,
    searchable: SearchablePhotos,
    selection: Selection,
    groups: Indices,
    rows: Rows,
    size: int,
) -> Flags:
    """By (group, month), the best months of the photo `rows`, each in one of `size` `groups`."""
    sample = searchable.sample(stored).during(selection.since, selection.until)
    return sample.best_months(searchable.photos.visits(groups, rows), size, stored.floors)


def with_seasons(spots: pl.DataFrame, selection: Selection, best: Flags) -> pl.DataFrame:
    """Sets `best_months` from each spot's `seasons`."""
    spots = spots.with_columns(pl.when("event").then("best_months").otherwise(as_months(best)))
    # The maples of a famous temple have their season, however crowded it is.
    return spots if selection.topic else spots.with_columns(unless_overrun())


class Meant(NamedTuple):
    """By row of `stored.all`: how far ahead of the rest a place comes, and whether all its photos pass."""

    lead: Indices
    wholly: Flags


def meant_by(
    stored: StoredSpots,
    searchable: SearchablePhotos,
    selection: Selection,
    level: int,
    vocabulary: Vocabulary,
) -> Meant:
    """The places that a topic names, or names the kind of. An area is neither.

    Every photo at a church is on the topic "church", whatever was written on it, unless the topic is exact.
    """
    topic, exact = selection.topic, selection.exact

    def build() -> Indices:
        kinds = [] if exact else kinds_in_topic(topic, vocabulary)
        of_kind = pl.col("kind").is_in(kinds).fill_null(False) & (pl.col("level") == PLACES)
        either = pl.max_horizontal(named_by(stored, topic, vocabulary), of_kind.cast(pl.Int64))
        return stored.all.select(either).to_series().to_numpy()

    lead: Indices = np.zeros(stored.all.height, np.int64)
    if topic and level == PLACES:
        lead = searchable.remember(stored, ("meant", topic, exact), build)
    return Meant(lead, (lead > 0) & (not exact))


def judged(spots: pl.DataFrame, scale: float | pl.Expr, lead: Indices) -> pl.DataFrame:
    """Scored `spots`, with the verdict and `gem` that follow. `spot` is each one's position in `lead`."""
    spots = spots.with_columns(verdicts(scale))
    if "matching_people" in spots:
        gem = pl.col("gem") * (pl.col("matching_people") / pl.col("people")).clip(0, 1) ** _RELEVANCE_POWER
        # The churches come before the riverbanks that they were photographed from.
        spots = spots.with_columns((gem + pl.Series(lead[spots["spot"].to_numpy()])) / (lead.max() + 1))
    return spots.drop("spot")


def authority_of(stored: StoredSpots, searchable: SearchablePhotos, method: str) -> Floats:
    """How local each of the searchable's people is by `method`, from 0 to 1."""
    column = "authority" if method == "fused" else method
    scores = stored.tables.table("published" if method in SLOW_METHODS else "scores", [column])
    if scores is not None and method in _RANKED_METHODS:
        scores = scores.with_columns(pl.Series(column, obscurity.as_membership(scores[column].to_numpy())))
    values = searchable.by_person(scores, column)
    if np.isnan(values).all():
        raise NotReady(
            f"No one in {stored.tables.city.name} has a `{method}` score: it needs "
            f"{_NEEDS.get(method, 'photos, and time to settle')}. Import those, or use another method."
        )
    return values


def selected(
    stored: StoredSpots,
    searchable: SearchablePhotos,
    selection: Selection,
    level: int,
    vocabulary: Vocabulary,
) -> tuple[Rows, pl.DataFrame]:
    """The photos that pass. Terms are counted over all dates, so a period cannot single out a word."""
    spot_of, usable = searchable.places(stored, level)
    if topic := selection.topic:
        wholly = np.append(meant_by(stored, searchable, selection, level, vocabulary).wholly, False)[spot_of]
        floor, exact = stored.floors.figure, selection.exact
        heard = usable & ~searchable.telltales(stored)
        search = TopicSearch(searchable.photos, searchable.index(), heard, vocabulary, floor, exact)
        rows, terms = searchable.remember(stored, (topic, exact), lambda: search.run(topic))
        passing = wholly & usable
        passing[rows] = True
        rows = np.flatnonzero(passing)
    else:
        rows, terms = np.flatnonzero(usable), pl.DataFrame()
    rows = rows[
        Period(selection.since, selection.until).holds(searchable.photos.table["local_s"][rows] // DAY_S)
    ]
    return in_month(searchable, rows, selection.month), terms


def in_month(searchable: SearchablePhotos, rows: Rows, month: int) -> Rows:
    """Those of the photos that were taken in a month of the year, or for 0 all."""
    return rows[searchable.photos.table["month"][rows] % 12 == month - 1] if month else rows


def evidence_of(people: Indices, years: Indices, authority: Floats, floor: int) -> dict[str, int]:
    present = np.flatnonzero(np.bincount(people))
    if len(present) < floor:
        return dict.fromkeys(EVIDENCE, 0)
    shown = np.flatnonzero(np.bincount(distinct_pairs(years, people)[0]) >= floor)
    return obscurity.evidence(authority[present], len(people), shown)
