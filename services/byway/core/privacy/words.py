"""A reader's topic, as groups of photos that are each counted on their own.

If alternatives were pooled, adding one to a question would show where a person used it and no other.
"""

import numpy as np
import polars as pl

from byway.core.arrays.keys import text_key, text_keys
from byway.core.arrays.table import Rows, distinct
from byway.core.arrays.tally import distinct_pairs
from byway.core.spots.text.topics import Flags, TopicSearch
from byway.core.spots.text.words import spellings, words_of

USES = pl.Schema({"row": pl.Int64, "word": pl.UInt64})


class WordGroups(TopicSearch):
    """A group is one term, one concept of the vocabulary, or several of those on one photo.

    Its `word` is the same however it was asked for. A term that too few people use is in no group.
    """

    def uses(self, topic: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The topic's `USES`, and its matching terms with their exact counts."""
        found, origins = [USES.to_frame()], dict[int, str]()
        for phrase in filter(words_of, topic.split(",")):
            # What one alternative finds must not depend on the others.
            self._origins = {}
            found.append(self._alternative(phrase))
            origins = self._origins | origins
        uses, self._origins = _distinct(pl.concat(found)), origins
        return uses, self._terms(self._flags(uses))

    def _alternative(self, phrase: str) -> pl.DataFrame:
        uses = self._word(phrase)
        if len(words := words_of(phrase)) > 1 and (words := self._telling(words)):
            uses = pl.concat([uses, self._together(words)])
        if self._exact or uses.is_empty():
            return uses
        return pl.concat([uses, self._each(self._related(self._flags(uses)), "related")])

    def _word(self, word: str) -> pl.DataFrame:
        [own] = spellings([word])
        uses = self._each(self._own_codes(own), "query")
        if self._exact or not own:
            return uses
        return pl.concat([uses, *(self._concepts(own) or [self._each(self._wider_codes(own, {}), "query")])])

    def _together(self, words: list[str]) -> pl.DataFrame:
        """The photos that have all the words. A word that rules out too few people has no effect."""
        held: dict[tuple[int, ...], tuple[str, Flags]] = {}
        for word, own in zip(words, spellings(words), strict=True):
            spelt = self._each(self._own_codes(own), "query")
            uses = pl.concat(([] if self._exact else self._concepts(own)) or [spelt])
            held[tuple(uses["word"].unique().sort())] = word, self._flags(uses)

        def with_all(but: object = None) -> Flags:
            return np.logical_and.reduce([flags for each, (_, flags) in held.items() if each != but])

        if not with_all().any():
            return USES.to_frame()
        for each in sorted(held):
            if len(held) > 1:
                ruled_out = self._photos.table["person"][with_all(but=each) & ~with_all()]
                if len(np.unique(ruled_out)) < self._floor:
                    del held[each]
        if len(held) == 1:
            return pl.concat(self._word(word) for word, _ in held.values())
        together = pl.lit(text_key(repr(sorted(held))), pl.UInt64)
        return pl.DataFrame({"row": np.flatnonzero(with_all())}).with_columns(word=together)

    def _concepts(self, own: set[str]) -> list[pl.DataFrame]:
        return [
            self._each(self._wider_codes(set(), {name: terms}), "vocabulary").with_columns(
                word=pl.lit(text_key(f"concept {name}"), pl.UInt64)
            )
            for name, terms in self._vocabulary.concepts_of(own).items()
        ]

    def _each(self, codes: Rows, origin: str) -> pl.DataFrame:
        row, code = self._index.photos_with(codes)
        row, code = row[usable := self._usable[row]], code[usable]
        people = np.bincount(distinct_pairs(code, self._photos.table["person"][row])[0])
        common = np.flatnonzero(people >= self._floor)
        self._origins = dict.fromkeys(common.tolist(), origin) | self._origins
        words = np.zeros(len(people), np.uint64)
        words[common] = text_keys(self._index.terms[common])
        kept = people[code] >= self._floor
        return pl.DataFrame({"row": row[kept], "word": words[code[kept]]}, USES)

    def _flags(self, uses: pl.DataFrame) -> Flags:
        found = np.zeros(len(self._usable), bool)
        found[uses["row"].to_numpy()] = True
        return found


def _distinct(uses: pl.DataFrame) -> pl.DataFrame:
    """As `unique`. There are few words, so sorting numbers is several times as quick."""
    word = uses["word"].to_numpy()
    words = distinct(word)
    number, row = distinct_pairs(np.searchsorted(words, word), uses["row"].to_numpy())
    return pl.DataFrame({"row": row, "word": words[number]}, USES)
