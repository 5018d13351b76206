"""The topics that a city has: the terms that set its sights apart."""

from difflib import get_close_matches

import polars as pl

from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import fold, fold_all

_MOST_SUGGESTIONS, _MOST_NEAR_MISSES = 8, 3


def city_topics(terms: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """From spots' `terms` and `term_people` to (term, text, people). Kinds of sight come first."""
    uses = terms.select(text="terms", people="term_people").explode("text", "people").drop_nulls()
    uses = uses.with_columns(term=fold(pl.col("text"))).sort("people", "text", descending=[True, False])
    topics = uses.group_by("term").agg(pl.col("text").first(), pl.col("people").sum())
    topics = topics.join(vocabulary.classify(topics["term"]), on="term")
    kind = pl.col("generic") & (pl.col("role") == "sight")
    return topics.sort(kind, "people", "term", descending=[True, True, False]).select(
        "term", "text", "people"
    )


def starting_with(topics: pl.DataFrame, prefix: str) -> pl.DataFrame:
    return topics.filter(pl.col("term").str.starts_with(fold_all([prefix[:200]])[0]))


def suggest_topics(topics: pl.DataFrame, asked: str) -> list[str]:
    """Topics spelt like the one asked for, then the city's commonest."""
    [term] = fold_all([asked])
    texts = dict(topics.filter(pl.col("term") != term).select("term", "text").rows())
    near = get_close_matches(term, texts, _MOST_NEAR_MISSES, cutoff=0.75)
    return [texts[each] for each in dict.fromkeys([*near, *texts])][:_MOST_SUGGESTIONS]
