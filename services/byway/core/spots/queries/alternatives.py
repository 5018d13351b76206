"""Instead of X, go to Y: quieter places nearby that people describe in the same words."""

import numpy as np
import polars as pl

from byway.core.spots.queries.query import Area
from byway.core.spots.queries.stored import Row
from byway.core.spots.scoring.obscurity import ORDINARY_QUALITY
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import fold

_MAX_CROWD_SHARE = 1 / 3
# Nearer than this, a spot is the same sight seen from across the street.
_MIN_GAP_M = 500.0
# What a spot with no word in common keeps of its score, and what a word that names no kind of sight weighs.
_UNLIKE, _PLAIN_WORD_WEIGHT = 0.05, 0.3
_HALVING_M = 8000.0
_MOST_SHARED = 5
# Each spot is taken to have an unknown term of this weight, so that one stray word makes no close likeness.
_DOUBT = 0.3
# Kinds of sight that stand in for each other.
_KIN = {"palace": "castle", "park": "garden", "shrine": "temple", "monastery": "church", "canal": "river"}


def find_alternatives(
    crowded: Row, peers: pl.DataFrame, reach_m: float, vocabulary: Vocabulary
) -> pl.DataFrame:
    """The `peers` (one level's spots, with details) worth going to, best first.

    Adds `distance_m`, `similarity` and `shared_terms`.
    """
    quieter = (
        Area(circle=(crowded["lat"], crowded["lon"], reach_m))
        .keep(peers)
        .filter(
            pl.col("people") <= _MAX_CROWD_SHARE * crowded["people"],
            pl.col("obscurity") > crowded["obscurity"],
            pl.col("distance_m") >= max(_MIN_GAP_M, 2 * crowded["radius_m"]),
            pl.col("quality") >= ORDINARY_QUALITY,
            ~pl.col("event"),
        )
    )
    alike = quieter.join(_likeness(crowded["key"], peers, vocabulary), on="key", how="left").with_columns(
        pl.col("similarity").fill_null(0.0), pl.col("shared_terms").fill_null([])
    )
    merit = (_UNLIKE + pl.col("similarity")) * pl.col("gem") * 0.5 ** (pl.col("distance_m") / _HALVING_M)
    return alike.sort(merit.round(9), "key", descending=[True, False])


def _likeness(key: int, peers: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """The cosine between each spot's terms and those of the spot `key`. A rare term weighs more."""
    uses = (
        peers.select("key", "people", text="terms", users="term_people").explode("text", "users").drop_nulls()
    )
    uses = uses.with_columns(term=fold(pl.col("text")).replace(_KIN))
    uses = uses.group_by("key", "people", "term").agg(pl.col("text").min(), pl.col("users").sum())
    uses = uses.join(vocabulary.classify(uses["term"].unique()), on="term")
    kind = pl.col("generic") & (pl.col("role") == "sight")
    rarity = (np.log1p(peers.height) - pl.len().over("term").log()).sqrt()
    weight = (
        pl.col("users") / pl.col("people") * rarity * pl.when(kind).then(1.0).otherwise(_PLAIN_WORD_WEIGHT)
    )
    uses = uses.with_columns(weight=weight)
    uses = uses.with_columns(
        pl.col("weight") / (pl.col("weight").pow(2).sum().over("key") + _DOUBT**2).sqrt()
    )
    own = uses.filter(pl.col("key") == key).select("term", own="weight")
    shared = uses.join(own, on="term").with_columns(part=(pl.col("weight") * pl.col("own")).round(9))
    ranked = shared.sort("part", "term", descending=[True, False]).group_by("key")
    return ranked.agg(
        similarity=pl.col("part").sum().clip(0, 1), shared_terms=pl.col("text").head(_MOST_SHARED)
    )
