"""Finds places by the names that they bear, in any language."""

import json
import re

import polars as pl

from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import WORD, fold, fold_all, spellings

_SPELT_UMLAUT = re.compile(r"(?i)(?<=[aou])e")
_ASIDES = r"(?i)^the\s+|\s*[(\[（].*"


def as_names(text: str) -> list[str]:
    """The terms that a name may have, if `text` means it."""
    forms = spellings([text, _SPELT_UMLAUT.sub("", text), re.sub(_ASIDES, "", text)])
    return sorted(set[str]().union(*forms))


def names_of(stored: StoredSpots) -> pl.DataFrame:
    """(key, term, words, whole): each spot's names, and without an article or brackets, when not `whole`."""

    def build(last: tuple[pl.DataFrame, pl.DataFrame] | None) -> tuple[pl.DataFrame, pl.DataFrame]:
        spots = stored.all["key", "name", "names"]
        if last is None:
            return spots, _all_names(spots)
        # Every write makes a new version of the spots, and few change a name.
        same = spots.join(last[0], on=spots.columns, how="semi", nulls_equal=True)
        fresh = _all_names(spots.join(same, on="key", how="anti"))
        return spots, pl.concat([last[1].join(same, on="key", how="semi"), fresh], rechunk=True)

    return stored.tables.cached("names", ["spots"], build)[1]


def bearing(stored: StoredSpots, condition: pl.Expr) -> pl.Expr:
    """Whether one of a spot's `names_of` meets the condition."""
    return pl.col("key").is_in(names_of(stored).filter(condition)["key"].implode())


def named_by(stored: StoredSpots, topic: str, vocabulary: Vocabulary) -> pl.Expr:
    """For a place, 2 if the topic is its name, 1 if it is whole words of its name, and else 0.

    A word of the vocabulary names nothing: "maple" asks for maples, and not for Maple Street.
    """
    phrases = [each for each in dict.fromkeys([topic, *topic.split(",")]) if not vocabulary.knows(each)]
    runs = [
        run
        for run in pl.select(_words(pl.lit(pl.Series(phrases, dtype=pl.String)))).to_series()
        if run.strip()
    ]
    if not runs:
        return pl.lit(0)
    whole = pl.col("term").is_in([term for phrase in phrases for term in as_names(phrase)])
    return (
        pl.when(pl.col("hidden") & (not stored.with_hidden) | (pl.col("level") != PLACES))
        .then(0)
        .when(bearing(stored, whole))
        .then(2)
        # "300 m north of the Zwinger" is no part of the Zwinger.
        .otherwise(pl.col("named") & bearing(stored, pl.col("words").str.contains_any(runs)))
    )


def with_name_from(stored: StoredSpots, prefix: str) -> pl.DataFrame:
    """The named places that have a word, or a name, that starts with `prefix`. The busiest come first."""
    [term], places = fold_all([prefix[:200]]), stored.at_level().filter("named")
    if not term:
        return places.clear()
    start = pl.select(_words(pl.lit(prefix[:200]))).item().rstrip()
    begun = pl.col("term").str.starts_with(term) | pl.col("words").str.contains(start, literal=True)
    return places.filter(bearing(stored, begun)).sort(-pl.col("people"), "key")


def _words(text: pl.Expr) -> pl.Expr:
    """Its folded words, each between spaces."""
    return pl.format(" {} ", text.str.extract_all(WORD).list.eval(fold(pl.element())).list.join(" "))


def _all_names(spots: pl.DataFrame) -> pl.DataFrame:
    others = [
        (key, name)
        for key, names in spots.drop_nulls("names")["key", "names"].rows()
        for listed in json.loads(names).values()
        for name in listed.split(";")
    ]
    names = spots["key", "name"]
    names = pl.concat([names, pl.DataFrame(others, names.schema, orient="row")])
    name = pl.col("name")
    forms = (name, True), (name.str.replace_all(_ASIDES, ""), False), (name.str.replace_all("ß", "s"), True)
    spelt = pl.concat(names.select("key", form, whole=whole) for form, whole in forms)
    # Most names are the same in each form.
    spelt = spelt.group_by("key", "name").agg(pl.col("whole").any())
    return spelt.select("key", "whole", term=fold(name), words=_words(name))
