"""What kind of place something is, from its OpenStreetMap tags, a stated kind, or its name."""

import tomllib
from functools import cache
from pathlib import Path

import polars as pl

from byway.core.spots.text.vocabulary import Vocabulary, load_vocabulary
from byway.core.spots.text.words import WORD, fold, fold_all, spellings, word_runs
from byway.errors import InvalidInput

# Spots of these kinds are hidden until a curator shows them.
PRIVATE_KINDS = ("hospital", "clinic")
# What a place of no known kind is taken for: one from the user's own list, and one that only photos name.
LISTED, UNKNOWN_WORTH = "attraction", 0.3
UNKNOWN = {"role": "feature", "worth": UNKNOWN_WORTH, "draw": 4.0, "size_m": 40.0}

# A name's own subject ends where one of these begins: Museum of the City, Café am Park.
_QUALIFIER = (
    r"(?i)\s(?:of|at|on|in|for|by|near|am|an|im|zum|zur|beim?|de|du|des|del|della|di|da|do|dos|van)\s"
    r"|\sd['’]|\s[-–—/@]\s|[,:(\[（]"
)
# Whoever asks for the first means the others too.
_ALSO = {
    "garden": ("botanical garden",),
    "castle": ("palace",),
    "palace": ("castle",),
    "place of worship": ("church", "temple", "shrine", "mosque", "synagogue", "monastery"),
}
# Tags cannot tell these apart, and a name can.
_NARROWER = ("garden>botanical garden", "park>botanical garden", "castle>palace", "theatre>opera house")
# A house may be called after one of these.
_NO_BUILDING = ("street", "river", "mountain", "lake", "forest", "meadow", "island", "park", "viewpoint")
# At the end of an English name, these more often mean offices, flats or shops.
_ANY_BLOCK = ("tower", "towers", "plaza")
PLAIN_ROLES = ("business", "facility")


@cache
def kind_table() -> pl.DataFrame:
    """(kind, role, worth, draw, size_m, family, vague, tags), as kinds.toml explains them."""
    sections = tomllib.loads(Path(__file__).with_name("kinds.toml").read_text(encoding="utf-8"))
    rows = [
        {"kind": kind, "role": role, "family": kind, "vague": False, "tags": []} | entry
        for role, kinds in sections.items()
        for kind, entry in kinds.items()
    ]
    return pl.DataFrame(rows, infer_schema_length=None).cast({"size_m": pl.Float64})


def with_traits(places: pl.DataFrame) -> pl.DataFrame:
    """Adds the `role`, `worth`, `draw` and `size_m` of each one's `kind`."""
    traits = kind_table().select("kind", *UNKNOWN)
    found = places.drop(UNKNOWN, strict=False).join(traits, on="kind", how="left", maintain_order="left")
    return found.with_columns(pl.col(name).fill_null(value) for name, value in UNKNOWN.items())


def family_of(kind: pl.Expr) -> pl.Expr:
    return kind.replace(kind_table()["kind"], kind_table()["family"])


def kinds_in_topic(topic: str, vocabulary: Vocabulary) -> list[str]:
    """The kinds that a topic's words, separated by commas, name in any language."""
    table, terms = kind_table(), set[str]().union(*spellings(topic.split(",")))
    named = [kind for kind, own in zip(table["kind"], fold_all(table["kind"]), strict=True) if own in terms]
    named += [concept for concept in vocabulary.concepts_of(terms) if concept in table["kind"]]
    return sorted({*named, *(kind for general in named for kind in _ALSO.get(general, ()))})


def kinds_meant(text: str, vocabulary: Vocabulary) -> list[str]:
    """The same for a request's `kind`, which may also be a family or "event", and must mean something."""
    table, found = kind_table().filter(~pl.col("role").is_in(["district", "sign"])), list[str]()
    for word in text[:200].lower().split(","):
        kinds = (
            kinds_in_topic(word, vocabulary)
            or table.filter(pl.col("family") == word.strip())["kind"].to_list()
        )
        if not kinds and word.strip().removesuffix("s") != "event":
            choices = ", ".join(sorted([*table["kind"], "event"]))
            raise InvalidInput(f"There is no kind {word.strip()[:40]!r}. Choose from {choices}.")
        found += kinds or ["event"]
    return found


def with_kinds(places: pl.DataFrame, vocabulary: Vocabulary | None = None) -> pl.DataFrame:
    """Adds `kind` to (name, tags, place_kind). It is null where the tags are of nothing that Byway knows."""
    vocabulary, table = vocabulary or load_vocabulary(), kind_table()
    tagged = _kinds_from_tags(places["tags"])
    kind = stated_kinds(places["place_kind"], vocabulary).fill_null(tagged)
    named = kinds_from_names(places["name"], vocabulary)
    found = pl.DataFrame({"kind": kind, "named": named, "tags": places["tags"], "name": places["name"]})
    kind_, named_ = pl.col("kind"), pl.col("named")
    sights = table.filter(~pl.col("role").is_in([*PLAIN_ROLES, "line"]))["kind"].implode()
    # A bridge that only carries its street's name is a piece of that street.
    spans = pl.col("tags").str.contains(r"(?:^|;)bridge=[^n]").fill_null(False).all().over("name")
    better = (
        pl.when(kind_.is_null())
        .then(pl.when(pl.col("tags").is_null()).then(named_))
        .when(kind_ == "street")
        .then(
            pl.when(named_.is_in(["bridge", "square", "market", "promenade"]))
            .then(named_.replace("market", "square"))
            .when(spans & named_.is_null())
            .then(pl.lit("bridge"))
        )
        .when(kind_ == "place of worship")
        .then(pl.when(family_of(named_) == "worship").then(named_))
        .when(kind_.is_in(["artwork", "memorial"]))
        .then(pl.when(named_.is_in(["fountain", "monument", "statue", "street art"])).then(named_))
        .when(kind_ == "lake")
        .then(pl.when(named_.is_in(["fountain", "harbour"])).then(named_))
        .when(~kind_.is_in(table.filter("vague")["kind"].implode()))
        .then(pl.when(pl.concat_str(kind_, named_, separator=">").is_in(_NARROWER)).then(named_))
        .when(kind_ == "building")
        .then(pl.when(~named_.is_in(_NO_BUILDING)).then(named_))
        .when(named_.is_in(sights))
        .then(named_)
    )
    listed = pl.when(pl.col("tags").is_null()).then(pl.lit(LISTED))
    return places.with_columns(found.select(kind=pl.coalesce(better, kind_, listed)))


def stated_kinds(words: pl.Series, vocabulary: Vocabulary) -> pl.Series:
    """The kind that each record's own word for it means, or null."""
    stated, kinds = words.str.replace_all("_", " ").str.strip_chars().str.to_lowercase(), kind_table()["kind"]
    exact = stated.replace_strict(kinds, kinds, default=None, return_dtype=pl.String)
    return exact.fill_null(kinds_from_names(stated, vocabulary))


def kinds_from_names(names: pl.Series, vocabulary: Vocabulary) -> pl.Series:
    """The kind that each name gives its place, or null.

    It is in the last word (Prospect Park, Frauenkirche, 清水寺) or, in many languages, the first (Pont Neuf).
    A business anywhere in the name outweighs that: Burger Palace is no palace.
    """
    name, word, at, last = pl.col("name"), pl.col("word"), pl.col("at"), pl.col("last")
    distinct = names.drop_nulls().unique().to_frame("name")
    if distinct.is_empty():
        return pl.Series(names.name, dtype=pl.String).clear(len(names))
    subject = name.str.replace(_QUALIFIER, "\n").str.split("\n").list.first()
    words = distinct.with_columns(
        word=name.str.extract_all(WORD), last=subject.str.count_matches(WORD).cast(pl.Int64) - 1
    ).explode("word")
    words = words.with_columns(fold(word), at=pl.int_range(pl.len()).over("name")).drop_nulls()
    terms = pl.concat(
        words.with_columns(word=word_runs("name", length), at=at + length - 1, length=length)
        for length in (1, 2, 3)
    ).drop_nulls("word")
    meanings = vocabulary.classify(terms["word"].unique())
    meanings = meanings.with_columns(
        concept=pl.when(concept="", role="errands").then(pl.lit("errand")).otherwise("concept")
    )
    traits = kind_table().select(concept="kind", kind_role="role")
    meanings = meanings.join(traits, on="concept")
    terms = terms.join(meanings, left_on="word", right_on="term").filter(
        pl.col("generic") | (pl.col("length") == 1)
    )
    plain = pl.col("kind_role").is_in(PLAIN_ROLES)
    # In English a kind's name comes last. In front, it is part of another name: Park Slope, Garden State.
    leading = (at == pl.col("length") - 1) & (word != fold(pl.col("concept")))
    claim = (
        pl.when((pl.col("length") > 1) & ((at == last) | leading & (at > last)))
        .then(0)
        .when(plain & pl.col("generic") & ((at <= last) | (pl.col("kind_role") == "business")))
        .then(1)
        .when(at == last)
        .then(2)
        .when(leading)
        .then(3)
        .when(plain & pl.col("generic"))
        .then(4)
    )
    ranked = (
        terms.with_columns(claim=claim).drop_nulls("claim").sort("claim", -at, -pl.col("length"), "concept")
    )
    best = ranked.unique("name", keep="first").filter(
        ~(word.is_in(_ANY_BLOCK) & (at > 0) & (pl.col("length") == 1))
    )
    return names.replace_strict(best["name"], best["concept"], default=None, return_dtype=pl.String)


def _kinds_from_tags(tags: pl.Series) -> pl.Series:
    """Of the kinds that a place's tags allow, the one that draws most. An exact sight goes first."""
    rules = kind_table().explode("tags").rename({"tags": "tag"})
    tag = pl.col("tag")
    own = (
        tags.drop_nulls()
        .unique()
        .to_frame("tags")
        .with_columns(tag=pl.col("tags").str.split(";"))
        .explode("tag")
    )
    # A cemetery or a school has a religion too.
    own = own.filter(~tag.str.starts_with("religion=") | pl.col("tags").str.contains("place_of_worship"))
    found = pl.concat([own, own.with_columns(tag.str.replace("=.*", "=*"))]).join(rules, on="tag")
    telling = pl.col("role").is_in(["sight", "ground", "feature", "land"]) & ~pl.col("vague")
    best = found.sort(telling, "draw", "kind", descending=True).unique("tags", keep="first")
    return tags.replace_strict(best["tags"], best["kind"], default=None, return_dtype=pl.String)
