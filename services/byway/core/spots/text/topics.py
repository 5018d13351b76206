"""Finds the photos of a topic: by its words, their translations, related tags and neighbouring shots."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from byway.core.arrays.lazy import collect
from byway.core.arrays.table import Rows
from byway.core.arrays.tally import Indices, distinct_pairs, pair_keys, unpack_pairs
from byway.core.spots.photos import Photos
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.word_index import WordIndex
from byway.core.spots.text.words import compound_pattern, spellings, split_terms, usual_spellings, words_of
from byway.geo.grid import distance_m

Flags = NDArray[np.bool_]

# A tag is related when its users, on average, put this share of it on photos of the topic.
_RELATED_SHARE, _RELATED_LIFT = 0.6, 3.0
_RELATED_REACH, _MOST_RELATED = 0.05, 5
_SAMPLE_PHOTOS = 20_000
_NEIGHBOUR_S, _NEIGHBOUR_M = 600, 50.0
_MOST_TERMS, _SPELLING_PHOTOS = 20, 20


class Match(NamedTuple):
    """The topic's photo rows, and (text, people, origin) of the matching terms that enough people used."""

    rows: Rows
    terms: pl.DataFrame


class TopicSearch:
    """One search. Only the `usable` photos count, so those of hidden spots teach and reveal nothing."""

    def __init__(
        self, photos: Photos, index: WordIndex, usable: Flags, vocabulary: Vocabulary, floor: int, exact: bool
    ) -> None:
        self._photos, self._index, self._usable = photos, index, usable
        self._vocabulary, self._floor, self._exact = vocabulary, floor, exact
        self._origins: dict[int, str] = {}

    def run(self, topic: str) -> Match:
        """Commas separate alternatives. Several words match as one term, or each on its own in one photo."""
        found = np.zeros(len(self._usable), bool)
        for phrase in filter(words_of, topic.split(",")):
            found |= self._with_word(phrase)
            if len(words := words_of(phrase)) > 1 and (words := self._telling(words)):
                found |= np.logical_and.reduce([self._with_word(word) for word in words])
        if not self._exact and found.any():
            found |= self._with_codes(self._related(found), "related")
        terms = self._terms(found)
        if not self._exact and found.any():
            found[self._neighbours(found)] = True
        return Match(np.flatnonzero(found), terms)

    def _telling(self, words: list[str]) -> list[str]:
        roles = self._vocabulary.classify(pl.Series([min(forms, default="") for forms in spellings(words)]))
        return [word for word, role in zip(words, roles["role"], strict=True) if role != "filler"]

    def _with_word(self, word: str) -> Flags:
        [own] = spellings([word])
        found = self._with_codes(self._own_codes(own), "query")
        if self._exact or not own:
            return found
        concepts = self._vocabulary.concepts_of(own)
        return found | self._with_codes(
            self._wider_codes(own, concepts), "vocabulary" if concepts else "query"
        )

    def _own_codes(self, own: set[str]) -> Rows:
        return self._index.terms.is_in(list(own)).arg_true().to_numpy()

    def _wider_codes(self, own: set[str], concepts: dict[str, set[str]]) -> Rows:
        """The terms of `own` and of the `concepts`, and the joined words that end in one."""
        terms, wanted = self._index.terms, own.union(*concepts.values())
        codes = (terms.is_in(list(wanted)) | terms.str.contains(compound_pattern(wanted))).arg_true()
        if concepts:
            # A waterfall is no kind of fall.
            meant = self._vocabulary.classify(terms[codes])["concept"].is_in(list(concepts))
            codes = codes.filter(meant | terms[codes].is_in(list(wanted)))
        return codes.to_numpy()

    def _with_codes(self, codes: Rows, origin: str) -> Flags:
        self._origins = dict.fromkeys(codes.tolist(), origin) | self._origins
        found = np.zeros(len(self._usable), bool)
        found[self._index.photos_with(codes)[0]] = True
        return found & self._usable

    def _related(self, found: Flags) -> Rows:
        """The terms that seldom come without the topic. Each person has one vote."""
        index, person = self._index, self._photos.table["person"]
        least_share = max(_RELATED_SHARE, _RELATED_LIFT * found.sum() / self._usable.sum())
        least_people = max(self._floor, _RELATED_REACH * np.count_nonzero(np.bincount(person[found])))
        # A first cut by a sample, loose enough for one prolific user, spares reading most terms.
        rows = np.flatnonzero(found)
        stride = len(rows) // _SAMPLE_PHOTOS + 1
        sample = rows[self._photos.table["key"][rows] % np.uint64(stride) == 0]
        together = stride * np.bincount(index.codes_of(sample)[1], minlength=len(index.uses))
        likely = (together >= least_people) & (together >= index.uses * least_share / 2)
        likely[list(self._origins)] = False
        row, code = index.photos_with(np.flatnonzero(likely))
        row, code = row[usable := self._usable[row]], code[usable]
        terms = _votes(code, person[row], found[row])
        related = terms.filter(pl.col("share") >= least_share, pl.col("people") >= least_people)
        related = related.hstack(self._vocabulary.classify(index.terms[related["code"]]))
        # The vocabulary already says what its own words mean.
        ranked = related.filter(~pl.col("generic")).sort("people", "term", descending=[True, False])
        return ranked["code"].head(_MOST_RELATED).to_numpy()

    def _neighbours(self, found: Flags) -> Rows:
        """Untagged shots that their photographer took within minutes and metres of a matching one."""
        table = self._photos.table
        matching = np.flatnonzero(found & table["timed"])
        involved = np.zeros(len(self._photos.people), bool)
        involved[table["person"][matching]] = True
        untagged = np.flatnonzero(self._usable & table["timed"] & ~table["tagged"] & ~found)
        untagged = untagged[involved[table["person"][untagged]]]

        def moments(rows: Rows) -> Rows:
            return (table["person"][rows].astype(np.int64) << 40) + table["local_s"][rows]

        shots = pl.DataFrame({"moment": moments(untagged), "shot": untagged}).sort("moment")
        # The keys decide among a person's photos of the same second, not the order of arrival.
        tagged = pl.DataFrame({"moment": moments(matching), "beside": matching}).sort("moment")
        keys, starts = table["key"][tagged["beside"].to_numpy()], _starts(tagged["moment"].to_numpy())
        least = np.repeat(np.minimum.reduceat(keys, starts), np.diff(starts, append=len(keys)))
        tagged = tagged.filter(keys == least)
        pairs = shots.join_asof(tagged, on="moment", strategy="nearest", tolerance=_NEIGHBOUR_S)
        shot, beside = pairs.drop_nulls().select("shot", "beside").to_numpy().T
        gap_m = distance_m(table["lat"][shot], table["lon"][shot], table["lat"][beside], table["lon"][beside])
        return shot[gap_m <= _NEIGHBOUR_M]

    def _terms(self, found: Flags) -> pl.DataFrame:
        table = self._photos.table
        row, code = self._index.photos_with(np.array(list(self._origins), np.int64))
        row, code = row[found[row]], code[found[row]]
        codes, people = np.unique(distinct_pairs(code, table["person"][row])[0], return_counts=True)
        terms = pl.DataFrame({"code": codes, "term": self._index.terms[codes], "people": people})
        terms = terms.filter(people >= self._floor).sort("people", "term", descending=[True, False])
        terms = terms.head(_MOST_TERMS)
        uses = pl.LazyFrame({"code": code, "row": row, "key": table["key"][row]})
        samples = uses.join(terms.lazy(), on="code", how="semi").group_by("code")
        drawn = samples.agg(pl.col("row").bottom_k_by("key", _SPELLING_PHOTOS)).pipe(collect)["row"]
        rows = drawn.explode().drop_nulls().unique().to_numpy()
        said = split_terms(self._photos.text(rows, "title", "tags"))
        said = said.with_columns(person=table["person"][said["row"].to_numpy()])
        spelt = terms.join(
            usual_spellings(said.lazy(), "term").pipe(collect), on="term", maintain_order="left"
        )
        origins = pl.Series([self._origins[code] for code in spelt["code"]], dtype=pl.String)
        return spelt.select("text", "people", origin=origins)


def _votes(codes: Indices, people: Indices, found: Flags) -> pl.DataFrame:
    """For each `code`: the mean `share` of a person's uses that are found, and the `people` with any."""
    uses = np.sort(pair_keys(codes, people) << np.uint64(1) | found)
    starts = _starts(pairs := uses >> np.uint64(1))
    share = np.add.reduceat(uses & np.uint64(1), starts) / np.diff(starts, append=len(uses))
    votes = pl.DataFrame({"code": unpack_pairs(pairs[starts])[0], "share": share})
    return votes.group_by("code").agg(pl.col("share").mean().round(9), people=(pl.col("share") > 0).sum())


def _starts(ordered: Indices) -> Rows:
    """Where each run of equal numbers begins."""
    return np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
