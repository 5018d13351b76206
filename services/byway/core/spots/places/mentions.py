"""Which places people name, and where they stood when they did."""

import json

import numpy as np
import polars as pl
import shapely

from byway.core.spots.context import Context
from byway.core.spots.places.candidates import Candidates
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import WORD, fold, respellings, word_runs

# Further than this from a place, its name says what is seen, not where one is.
NAMING_REACH_M = 200.0
_PART_WEIGHT, _LEAST_WEIGHT = 0.8, 0.2
_MOST_WORDS, _MIN_PART_BYTES = 4, 4
_BRACKETS = r"\s*[(\[（][^)\]）]*[)\]）]"


def find_mentions(
    places: Candidates, said: pl.DataFrame, context: Context, districts: pl.Series
) -> pl.DataFrame:
    """(cell, person, term, place, weight) for each use in `said` of a name of a row of `places` nearby.

    A whole name weighs 1. Part of one weighs less, and only as far as its uses gather around that place.
    """
    spellings = _spellings(places, said["term"].unique(), context.vocabulary, context.city_terms)
    said = said.select("term", "cell", "person", "x", "y").join(spellings, on="term", how="semi")
    spots = said.group_by("term", "cell").agg(pl.col("x", "y").first(), people=pl.col("person").n_unique())
    spots = spots.with_columns(everywhere=pl.col("people").sum().over("term"))
    pairs = spots.join(spellings, on="term")
    # A ferry may be called after its district, which is what people mean by the word.
    pairs = pairs.with_columns(pl.col("whole") & ~pl.col("term").is_in(districts.implode()))
    place = pairs["place"].to_numpy()
    reach_m = NAMING_REACH_M + places["size_m"][place]
    west, south, east, north = shapely.bounds(places.shapes).reshape(-1, 4)[place].T
    x, y = pairs["x"].to_numpy(), pairs["y"].to_numpy()
    near = (x > west - reach_m) & (x < east + reach_m) & (y > south - reach_m) & (y < north + reach_m)
    near[near] = shapely.dwithin(places.shapes[place[near]], shapely.points(x[near], y[near]), reach_m[near])
    gathered = pl.col("people").sum().over("term", "place") / pl.col("everywhere")
    # A word that several places nearby have in their names is shared out among them.
    covered = pl.col("covered") / pl.col("covered").sum().over("term", "cell").clip(1).round(9)
    weight = pl.col("weight")
    pairs = pairs.filter(near).with_columns(
        weight=pl.when("whole").then(1.0).otherwise(_PART_WEIGHT * gathered * covered)
    )
    # "Zwinger" is the Zwinger, and not the Hotel am Zwinger too.
    pairs = pairs.filter(
        weight >= _LEAST_WEIGHT, pl.col("whole") | ~pl.col("whole").any().over("term", "cell")
    )
    uses = said.select("cell", "person", "term").unique()
    return uses.join(pairs.select("cell", "term", "place", "weight"), on=["cell", "term"])


def _spellings(
    places: Candidates, used: pl.Series, vocabulary: Vocabulary, city_terms: set[str]
) -> pl.DataFrame:
    """(place, term, whole, covered): the `used` terms that write a place's name, or a share of it."""
    own = places.frame.with_row_index("place").select(pl.col("place").cast(pl.Int64), "name", "names", "role")
    others = [
        (place, name, role)
        for place, names, role in own.drop_nulls("names").select("place", "names", "role").rows()
        for listed in json.loads(names).values()
        for name in listed.split(";")
    ]
    names = own.drop("names")
    names = pl.concat([names, pl.DataFrame(others, names.schema, orient="row")])
    name, word, term = pl.col("name"), pl.col("word"), pl.col("term")
    names = pl.concat([names, names.with_columns(name.str.replace_all(_BRACKETS, ""))])
    names = pl.concat(names.with_columns(name=spelt) for spelt in respellings(name)).unique()
    words = names.with_row_index("variant").with_columns(word=name.str.extract_all(WORD)).explode("word")
    words = words.drop_nulls("word").with_columns(fold(word))
    plain = vocabulary.classify(words["word"].unique()).filter("generic")["term"]
    words = words.with_columns(city=word.is_in(city_terms)).with_columns(
        telling=~word.is_in(plain.implode()) & ~pl.col("city") & (word.str.len_bytes() >= _MIN_PART_BYTES)
    )
    # Zoo Dresden is "the zoo" to those who are in it.
    short = (
        words.filter(~pl.col("city")).group_by("variant").agg(pl.col("place").first(), term=word.str.join(""))
    )
    wholes = pl.concat([names.select("place", term=fold(name)), short.select("place", "term")])
    runs = [wholes.with_columns(whole=True, covered=1.0)]
    words = words.filter(pl.col("role") != "business")
    for length in range(1, _MOST_WORDS + 1):
        told = pl.sum_horizontal(pl.col("telling").shift(-step) for step in range(length))
        run = pl.when(told > 0).then(word_runs("variant", length))
        runs.append(
            words.select(
                "place", term=run, whole=False, covered=told / pl.col("telling").sum().over("variant")
            )
        )
    found = pl.concat(runs).filter(term.is_in(used.implode()), ~term.is_in(city_terms))
    # A statue called "Night" is not what people mean by the word.
    common = vocabulary.classify(found["term"].unique()).filter("generic", pl.col("role") != "sight")
    return (
        found.join(common, on="term", how="anti")
        .group_by("place", "term")
        .agg(pl.col("whole").any(), pl.col("covered").max())
    )


def people_naming(mentions: pl.DataFrame, size: int) -> np.ndarray:
    """For each place, how many people name it. One who writes only part of its name counts in part."""
    people = mentions.group_by("place", "person").agg(pl.col("weight").max()).sort("place", "weight")
    return np.bincount(people["place"].to_numpy(), people["weight"].to_numpy(), size)
