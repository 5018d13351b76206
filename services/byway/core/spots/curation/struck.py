"""The names of what a curator has hidden, which are struck out of all that is said of other spots."""

import json

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix, text_keys
from byway.core.arrays.lazy import schema_of
from byway.core.arrays.table import Rows
from byway.core.arrays.tally import padded
from byway.core.spots.context import Context
from byway.core.spots.curation.ground import Flags
from byway.core.spots.photos import Photos
from byway.core.spots.text.words import WORD, fold, respellings
from byway.geo.grid import distance_m

# A `term` is struck within `near_m` of its place, and in people's words `everywhere` unless another place
# has that name. One that is not its `own` is only what people call it.
STRUCK = schema_of(
    (pl.UInt64, "key"), (pl.String, "term"), (pl.Float64, "lat lon near_m"), (pl.Boolean, "own everywhere")
)
NEAR_M = 500.0
# A shorter name counts only as whole words: Indiana is not the statue of Diana.
_MIN_BYTES, _MIN_PIECE_BYTES = 3, 6


def struck_names(names: pl.DataFrame, others: pl.DataFrame, context: Context) -> pl.DataFrame:
    """`STRUCK` from (name, names, lat, lon, near_m, own). `others` is (name, lat, lon) of the open places."""
    translated = [
        [each for listed in json.loads(text or "{}").values() for each in listed.split(";")]
        for text in names["names"]
    ]
    names = names.with_columns(name=pl.concat_list("name", pl.Series(translated, dtype=pl.List(pl.String))))
    names, term = names.explode("name").drop_nulls("name"), pl.col("term")
    terms = pl.concat(names.with_columns(term=fold(each)) for each in respellings(pl.col("name")))
    # Hiding a park that is called "Park" takes no topic from the city.
    generic = context.vocabulary.classify(terms["term"].unique()).filter("generic")["term"]
    terms = terms.filter(term.str.len_bytes() >= _MIN_BYTES, ~term.is_in([*generic, *context.city_terms]))
    terms = terms.with_columns(
        key=mix(
            text_keys(terms["term"]),
            mix(*(terms[axis].to_numpy().view(np.uint64) for axis in ("lat", "lon"))),
        )
    )
    others = others.select(term=fold(pl.col("name")), at_lat="lat", at_lon="lon")
    namesakes = terms.join(others, on="term")
    far = namesakes.filter(_gaps_m(namesakes) > pl.col("near_m"))["term"]
    terms = terms.filter(pl.col("own") | ~term.is_in(others["term"].implode()))
    terms = terms.with_columns(everywhere=~term.is_in(far.implode())).select(STRUCK.names()).cast(STRUCK)
    return terms.sort("key", "own", "near_m").unique("key", keep="last", maintain_order=True)


def says(struck: pl.DataFrame, texts: pl.DataFrame) -> Flags:
    """Whether each (text, lat, lon, written) has a struck name in it.

    What people have `written` may have it anywhere. A map's name is another place's, unless it is near.
    """
    found = np.zeros(texts.height, bool)
    if struck.is_empty() or texts.is_empty():
        return found
    term, text = pl.col("term"), pl.col("text")
    texts = texts.select("text", "written", at_lat="lat", at_lon="lon").with_row_index("row")
    terms = struck["term"].unique().to_list()
    pairs = texts.with_columns(term=fold(text).str.extract_many(terms, overlapping=True).list.unique())
    pairs = pairs.filter(term.list.len() > 0).explode("term").join(struck, on="term")
    near = _gaps_m(pairs) <= pl.col("near_m")
    pairs = pairs.filter(pl.when("written").then(near | pl.col("everywhere")).otherwise(near & pl.col("own")))
    short = term.str.len_bytes() < _MIN_PIECE_BYTES
    words = text.str.extract_all(WORD).list.eval(fold(pl.element())).list.join(" ")
    whole = pl.format("(?:^| ){} ?(?: |$)", term.str.replace_all("(.)", "$1 ?").str.strip_suffix(" ?"))
    found[pairs.filter(~short)["row"].to_numpy()] = True
    found[pairs.filter(short).filter(words.str.contains(whole))["row"].to_numpy()] = True
    return found


class Telltales:
    """`flags` says which photos have a struck name in their title or tags."""

    def __init__(self) -> None:
        self.flags, self._struck = np.zeros(0, bool), STRUCK.to_frame()

    def update(self, photos: Photos, rows: Rows, struck: pl.DataFrame) -> Rows:
        """Reads the changed `rows`. With other names it reads all, and returns those that it changed for."""
        before = self.flags = padded(self.flags, len(photos.table))
        if struck is not self._struck and not struck.equals(self._struck):
            self.flags, rows = np.zeros(len(before), bool), photos.table.live_rows()
        self._struck = struck
        if struck.height:
            rows = rows[photos.table["live"][rows]]
            text = pl.concat_str("title", "tags", separator=" ", ignore_nulls=True)
            texts = photos.text(rows, "title", "tags").hstack(photos.frame(rows, "lat", "lon").drop("row"))
            self.flags[rows] = says(struck, texts.with_columns(text=text, written=True))
        return rows[:0] if self.flags is before else np.flatnonzero(self.flags != before)


def _gaps_m(pairs: pl.DataFrame) -> pl.Expr:
    return pl.lit(pl.Series(distance_m(*pairs["lat", "lon", "at_lat", "at_lon"].to_numpy().reshape(-1, 4).T)))
