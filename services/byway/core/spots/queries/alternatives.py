"""Places like another: of the same kind, or offering the same thing."""

import polars as pl

from byway.core.spots.places.kinds import family_of, kind_table
from byway.core.spots.queries.query import Area
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.text.vocabulary import Vocabulary

_MAX_CROWD_SHARE = 1 / 3
# Nearer than this, a spot is the same sight seen from across the street.
_MIN_GAP_M = 500.0
_MIN_QUALITY = 0.4
# A list of what is alike is strict. Alternatives go on to the less alike when the others run out.
_MIN_SIMILARITY, _MIN_STAND_IN = 0.3, 0.2
_HALVING_M = 12_000.0
_MOST_SHARED = 5
# What a place's own kind weighs, and a vague one; and the most that a thing in its people's words does.
_OWN_KIND, _VAGUE_KIND, _WRITTEN = 1.0, 0.3, 0.7
# Whatever else they are, people come to places of these families to see a fine building.
_BUILDINGS, _AS_A_BUILDING = ("palace", "worship", "landmark", "stage"), 0.6
# Few people write what a sight is: one in this many doing so counts in full.
_WRITERS_A_PERSON = 12
# A castle for a palace is this much of another palace.
_SAME_FAMILY = 0.8
# Each spot is taken to offer an unknown thing of this weight, so that one stray word makes no close likeness.
_DOUBT = 0.3


def find_alternatives(
    stored: StoredSpots, found: pl.DataFrame, reach_m: float, vocabulary: Vocabulary
) -> pl.DataFrame:
    """The quieter places worth going to instead of the one `found`, best first.

    Adds `distance_m`, `similarity` and `shared_terms`.
    """
    crowded = found.row(0, named=True)
    quieter = (
        Area(circle=(crowded["lat"], crowded["lon"], reach_m))
        .keep(stored.at_level())
        .filter(
            pl.col("people") <= _MAX_CROWD_SHARE * crowded["people"],
            pl.col("obscurity") > crowded["obscurity"],
            pl.col("distance_m") >= _MIN_GAP_M,
            pl.col("quality") >= _MIN_QUALITY,
            ~pl.col("event"),
        )
    )
    merit = (
        pl.col("similarity")
        * pl.col("quality")
        * pl.col("gem") ** 0.25
        * 0.5 ** (pl.col("distance_m") / _HALVING_M + (pl.col("quadrant") == "famous sight"))
    )
    similar = alike(stored, found, quieter, vocabulary, _MIN_STAND_IN)
    return similar.sort(merit.round(9), "key", descending=[True, False])


def alike(
    stored: StoredSpots,
    found: pl.DataFrame,
    spots: pl.DataFrame,
    vocabulary: Vocabulary,
    least: float = _MIN_SIMILARITY,
) -> pl.DataFrame:
    """The other `spots` that are like the one `found`, with their `similarity` and `shared_terms`."""
    offers, key = stored.kept("offers", lambda: _offers(stored, stored.spots, vocabulary)), found["key"][0]
    own = offers.filter(key=key).select("family", own="weight", own_term="term")
    shared = offers.filter(pl.col("key") != key, pl.col("key").is_in(spots["key"].implode())).join(
        own, on="family"
    )
    kinship = pl.when(pl.col("term") == pl.col("own_term")).then(1.0).otherwise(_SAME_FAMILY)
    shared = shared.with_columns(part=(pl.col("weight") * pl.col("own") * kinship).round(9))
    likeness = (
        shared.sort("part", "term", descending=[True, False])
        .group_by("key")
        .agg(similarity=pl.col("part").sum().clip(0, 1), shared_terms=pl.col("term").head(_MOST_SHARED))
    )
    return spots.join(likeness.filter(pl.col("similarity") >= least), on="key")


def _offers(stored: StoredSpots, spots: pl.DataFrame, vocabulary: Vocabulary) -> pl.DataFrame:
    """(key, family, term, weight): each spot's kind and the sights that its people write of, as a vector."""
    table, kind = kind_table(), pl.col("kind")
    vague = kind.is_null() | kind.is_in(["attraction", "building", "historic site", "street"])
    uses = stored.details(spots["key", "people", "kind"]).select(
        "key", "people", "kind", term="terms", users="term_people"
    )
    uses = uses.explode("term", "users").filter(pl.col("term").is_in(vocabulary.sights))
    # In a park, "church" is what people saw from there. "Sunset" or "garden" is what a place offers.
    seen = table.filter((pl.col("role") == "sight") | pl.col("family").is_in(["bridge", "monument"]))[
        "kind"
    ].implode()
    uses = uses.filter(vague & (kind != "street").fill_null(True) | ~pl.col("term").is_in(seen))
    users = pl.col("users").sum().over("key", "family")
    uses = uses.with_columns(family=family_of(pl.col("term"))).sort("users", "term", descending=[True, False])
    uses = uses.with_columns(users).unique(["key", "family"], keep="first")
    users = pl.col("users")
    share = (_WRITERS_A_PERSON * users / pl.col("people")).clip(0, 1) * (users / users.max().over("key")) ** 2
    written = uses.select("key", "term", weight=_WRITTEN * share)
    kinds = spots.drop_nulls("kind").select(
        "key", term="kind", weight=pl.when(vague).then(_VAGUE_KIND).otherwise(_OWN_KIND)
    )
    # Only a map can say so: by its name alone, a "castle" may be a pub.
    built = spots.filter("mapped", family_of(kind).is_in(_BUILDINGS), kind != "attraction").select("key")
    offers = pl.concat(
        [kinds, written, built.with_columns(term=pl.lit("architecture"), weight=_AS_A_BUILDING)]
    ).with_columns(family=family_of(pl.col("term")))
    offers = offers.sort("weight", "term", descending=[True, False]).unique(["key", "family"], keep="first")
    return offers.with_columns(
        pl.col("weight") / (pl.col("weight").pow(2).sum().over("key") + _DOUBT**2).sqrt()
    )
