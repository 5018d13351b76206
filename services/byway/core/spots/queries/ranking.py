"""Scores one level's spots: from stored results, or afresh under a filter, another method or Equation 10."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs
from byway.core.authority.methods import SLOW_METHODS
from byway.core.spots.queries.query import Query, Scoring, Selection
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.queries.stored import EVIDENCE, StoredSpots
from byway.core.spots.scoring import obscurity, seasons
from byway.core.spots.scoring.obscurity import Floats
from byway.core.spots.text.topics import Flags, TopicSearch
from byway.core.spots.text.vocabulary import Vocabulary, load_vocabulary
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
_SORT_KEYS = {"gem": "gem", "obscurity": "obscurity", "quality": "quality", "popularity": "people"}


@dataclass(frozen=True)
class Ranking:
    """Scored spots in no order, what they rest on, and the terms that matched a topic."""

    spots: pl.DataFrame
    evidence: dict[str, int]
    terms: pl.DataFrame = field(default_factory=pl.DataFrame)

    def select(self, query: Query) -> pl.DataFrame:
        """The spots in the query's area, best first."""
        by = _SORT_KEYS[query.sort]
        by = "matching_people" if by == "people" and "matching_people" in self.spots else by
        # Rounded, so that the order of a sum cannot swap two equal spots.
        return query.area.keep(self.spots).sort(
            pl.col(by).round(9), "people", "key", descending=[True, True, False]
        )


def rank(stored: StoredSpots, scoring: Scoring, vocabulary_file: Path | None) -> Ranking:
    stored.check_rankable()
    evidence = {name: stored.summary[name] for name in EVIDENCE}
    if stored.spots.is_empty():
        return Ranking(stored.spots, evidence)
    if scoring.stored:
        return Ranking(stored.spots.filter(pl.col("level") == scoring.level), evidence)
    with open_searchable(stored) as searchable:
        return _rescore(stored, searchable, scoring, load_vocabulary(vocabulary_file))


def _rescore(
    stored: StoredSpots, searchable: SearchablePhotos, scoring: Scoring, vocabulary: Vocabulary
) -> Ranking:
    table, floor, spots = searchable.photos.table, stored.floors.figure, stored.all
    authority = authority_of(stored, searchable, scoring.method)
    spot_of, usable = searchable.places(stored, scoring.level)
    rows, terms = _select(stored, searchable, usable, scoring.selection or Selection(), vocabulary)
    spot, person, month = spot_of[rows], table["person"][rows], table["month"][rows]

    if scoring.method == "fused":
        people = spots["people"].to_numpy().astype(np.float64)
        locals_, baseline = (
            spots["local_share"].to_numpy() * people,
            stored.summary[f"baseline_{scoring.level}"],
        )
    else:
        _, locals_, people = _count(spot_of[usable], table["person"][usable], authority, spots.height)
        listed = (spots["level"] == scoring.level).to_numpy()
        baseline = float(obscurity.baseline_shares(locals_[listed].sum(), people[listed].sum()))
    spots = spots.with_columns(local_share=locals_ / np.maximum(people, 1))
    kept = pl.col("level") == scoring.level
    if scoring.selection:
        matching, their_locals, their_people = _count(spot, person, authority, spots.height)
        weight = obscurity.weight_of_others(people - their_people, floor)
        locals_ = their_locals + weight * (locals_ - their_locals)
        people = their_people + weight * (people - their_people)
        spots = spots.with_columns(
            matching_people=matching, matching_photos=np.bincount(spot, minlength=spots.height + 1)[:-1]
        )
        kept &= pl.col("matching_people") >= floor
    if scoring.selection and scoring.selection.topic:
        counts = seasons.month_people(spot, person, month, spots.height + 1, floor)[:-1]
        spots = spots.with_columns(seasons.best_months(counts, matching))

    year = month // 12 + 1970
    scores = obscurity.share(locals_, people, baseline)
    del scores["local_share"]
    scale = 1.0
    if scoring.score == "contrast":
        values = obscurity.contrast(spot, person, year, authority, spots.height + 1, floor)[:-1]
        scores, scale = dict.fromkeys(scores, values), np.abs(values).max() or 1.0
    spots = stored.visible(spots.with_columns(**scores).filter(kept)).with_columns(obscurity.verdicts(scale))
    if scoring.selection:
        spots = spots.with_columns(
            pl.col("gem") * (pl.col("matching_people") / pl.col("people")).clip(0, 1) ** _RELEVANCE_POWER
        )
    return Ranking(spots, _evidence(person, year, authority, floor), terms)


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


def _select(
    stored: StoredSpots,
    searchable: SearchablePhotos,
    usable: Flags,
    selection: Selection,
    vocabulary: Vocabulary,
) -> tuple[Rows, pl.DataFrame]:
    """The photos that pass. Terms are counted over all dates, so a period cannot single out a word."""
    if topic := selection.topic:
        floor, exact = stored.floors.figure, selection.exact
        search = TopicSearch(searchable.photos, searchable.index(), usable, vocabulary, floor, exact)
        rows, terms = searchable.remember(stored, (topic, exact), lambda: search.run(topic))
    else:
        rows, terms = np.flatnonzero(usable), pl.DataFrame()
    month = searchable.photos.table["month"][rows]
    passing = month % 12 == selection.month - 1 if selection.month else np.ones(len(rows), bool)
    if selection.since is not None:
        passing &= month >= selection.since
    if selection.until is not None:
        passing &= month <= selection.until
    return rows[passing], terms


def _count(spots: Indices, people: Indices, authority: Floats, size: int) -> tuple[Rows, Floats, Floats]:
    """From photos to each spot's people, their summed authority, and how many of them have one."""
    spot, person = distinct_pairs(spots, people)
    scored = ~np.isnan(authority[person])
    weights = None, np.where(scored, authority[person], 0), scored
    everyone, locals_, known = (np.bincount(spot, each, size + 1)[:size] for each in weights)
    return everyone, locals_.astype(np.float64), known.astype(np.float64)


def _evidence(people: Indices, years: Indices, authority: Floats, floor: int) -> dict[str, int]:
    present = np.flatnonzero(np.bincount(people))
    if len(present) < floor:
        return dict.fromkeys(EVIDENCE, 0)
    shown = np.flatnonzero(np.bincount(distinct_pairs(years, people)[0]) >= floor)
    return obscurity.evidence(authority[present], len(people), shown)
