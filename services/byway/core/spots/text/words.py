"""Turns tags and titles into terms that compare across case, accents, spacing and plurals."""

import re
from collections.abc import Iterable
from enum import IntEnum

import polars as pl

from byway.core.arrays.lazy import collect
from byway.core.records.fields import TAG_SEPARATOR


class Kind(IntEnum):
    """Where a term stood. A tag or a phrase of a title says more than one word out of it."""

    TAG = 0
    PHRASE = 1
    WORD = 2
    TITLE = -1  # a whole title, which only the finding of places reads


_PHRASE_BREAK = r"\s[-–—/@]\s|[,;:()\[\]|!#\n「」【】、。（）]"
WORD = r"[\p{L}\p{M}\p{N}]+"
_CAPITALISED = r"\p{Lu}[\p{L}'’-]+(?: \p{Lu}[\p{L}'’-]+){1,4}"
_MACHINE_TAG = r"\w:\w+="
_NUMBER_OR_FILE_NAME = r"^(?:img[a-z]?|dsc[a-z]?|cimg|pict?|sam|mg|p)?\d+(?:jpe?g)?$"
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_UMLAUTS = {"ä": "ae", "ö": "oe", "ü": "ue"}
_MAX_TERM_CHARS = 60
# Shorter pieces turn up inside unrelated words: Cambridge is no bridge.
_MIN_PIECE_CHARS = 4
_SPLIT_SHARE = 0.15


def fold(text: pl.Expr) -> pl.Expr:
    """Lower-case letters and digits only: "Große Brücke" becomes "grossebrucke"."""
    plain = text.str.normalize("NFKD").str.to_lowercase().str.replace_all("ß", "ss", literal=True)
    return plain.str.replace_all(r"[\u0300-\u036f]|[^\p{L}\p{M}\p{N}]", "").str.normalize("NFC")


def printable(text: pl.Expr) -> pl.Expr:
    """Without the characters that steer a terminal or reverse the direction of what follows."""
    return text.str.replace_all(r"[\p{Cc}\u202a-\u202e\u2066-\u2069]+", " ").str.strip_chars()


def is_latin(text: pl.Expr) -> pl.Expr:
    return text.str.contains(r"\p{Latin}")


def fold_all(texts: Iterable[str]) -> list[str]:
    return pl.select(fold(pl.lit(pl.Series(list(texts), dtype=pl.String)))).to_series().to_list()


def split_terms(captions: pl.DataFrame, names_in: str | None = None) -> pl.DataFrame:
    """From (row, title, tags) to (row, term, text, kind). Each distinct text is analysed once.

    To find `names_in` a city, it adds whole titles and their capitalised runs, with and without the city.
    """
    text = pl.col("text")
    tags = captions.lazy().select("row", text=pl.col("tags").str.split(TAG_SEPARATOR), kind=Kind.TAG.value)
    broken = pl.col("title").str.replace_all(_PHRASE_BREAK, "\n").str.split("\n")
    titles = captions.lazy().select("row", text=broken, kind=Kind.PHRASE.value)
    texts = [tags, titles]
    if names_in:
        title, city = pl.col("title"), pl.escape_regex(names_in)
        runs = title.str.extract_all(_CAPITALISED)
        runs = runs.list.set_union(runs.list.eval(pl.element().str.replace(f"^{city} | {city}$", "")))
        texts += [
            captions.lazy().select("row", text=pl.concat_list(title), kind=Kind.TITLE.value),
            captions.lazy().select("row", text=runs, kind=Kind.PHRASE.value),
        ]
    phrases = pl.concat(texts).explode("text").filter(text != "").rename({"text": "phrase"}).pipe(collect)

    distinct = phrases.lazy().select(pl.col("phrase").unique())
    distinct = distinct.filter(~pl.col("phrase").str.contains(_MACHINE_TAG))
    whole = distinct.with_columns(text=printable(pl.col("phrase")), part=False)
    words = distinct.with_columns(text=pl.col("phrase").str.extract_all(WORD), part=True)
    pieces = pl.concat([whole, words.filter(text.list.len() > 1).explode("text")]).pipe(collect)

    term = pl.col("term")
    terms = pieces.lazy().select(text.unique()).filter(text.str.len_chars() <= _MAX_TERM_CHARS)
    terms = terms.with_columns(term=fold(text))
    terms = terms.filter(term.str.len_bytes() > 1, ~term.str.contains(_NUMBER_OR_FILE_NAME))
    kind = pl.when("part").then(Kind.WORD.value).otherwise("kind").cast(pl.Int8)
    found = phrases.lazy().join(pieces.lazy().join(terms, on="text"), on="phrase")
    return found.select("row", "term", "text", kind=kind).pipe(collect)


def word_runs(group: str, length: int) -> pl.Expr:
    """Each row's `word` joined to those after it, or null where its `group` ends before `length` of them."""
    run = pl.concat_str(pl.col("word").shift(-step) for step in range(length))
    return pl.when(pl.col(group).shift(1 - length) == pl.col(group)).then(run)


def words_of(text: str) -> list[str]:
    return pl.Series([text]).str.extract_all(WORD)[0].to_list() if text else []


def usual_spellings(said: pl.LazyFrame, by: str) -> pl.LazyFrame:
    """From (`by`, text, person) to each group's `text`, as most people write it."""
    text = pl.col("text")
    # Tags lose their spaces and capitals, so a spelling that kept them is worth several that did not.
    care = 1 + 4 * text.str.contains(" ") + 2 * text.str.contains(r"^\p{Lu}.*\p{Ll}")
    votes = said.group_by(by, "text").agg(votes=pl.col("person").n_unique())
    ranked = votes.sort(pl.col("votes") * care, text, descending=[True, False])
    return ranked.group_by(by).agg(text.first())


def as_name(texts: pl.Series, terms: pl.Series, said: pl.DataFrame) -> pl.Series:
    """Gives bare tags back their capitals, and a space where people wrote the two halves side by side.

    `said` is (row, person, term) for the photos to learn from.
    """
    term, cut = pl.col("term"), pl.col("cut")
    names = pl.DataFrame({"text": texts, "term": terms})
    bare = pl.col("text") == pl.col("text").str.to_lowercase()
    chars = term.str.len_chars()
    joined = names.lazy().filter(bare, pl.col("text").str.len_chars() == chars).select(term.unique())
    cuts = joined.with_columns(cut=pl.int_ranges(2, chars.cast(pl.Int64) - 2)).explode("cut").drop_nulls()
    halves = cuts.with_columns(first=term.str.head(cut), second=term.str.slice(cut))
    uses = said.lazy()
    both = halves.join(uses, left_on="first", right_on="term").join(
        uses, left_on=["row", "second"], right_on=["row", "term"], how="semi"
    )
    users = uses.join(joined, on="term", how="semi").group_by("term").agg(users=pl.col("person").n_unique())
    votes = both.group_by("term", "cut").agg(votes=pl.col("person").n_unique()).join(users, on="term")
    agreed = (
        votes.filter(pl.col("votes") >= _SPLIT_SHARE * pl.col("users"))
        .sort("votes", "cut")
        .group_by("term")
        .last()
    )
    text = pl.col("text")
    spaced = pl.coalesce(text.str.head(cut) + " " + text.str.slice(cut), text)
    named = names.join(agreed.pipe(collect), on="term", how="left", maintain_order="left")
    # Flickr writes ß as one s. Those who typed ss show where.
    typed = said.filter(term.str.contains("ss")).group_by("term").agg(users=pl.col("person").n_unique())
    typed = typed.filter(pl.col("users") > 1).sort("users", "term")
    typed = typed.select(term.str.replace("ss", "s"), lost=term.str.extract("^(.*?)ss").str.len_chars())
    named = named.join(typed.unique("term", keep="last"), on="term", how="left", maintain_order="left")
    at = pl.col("lost") + (cut <= pl.col("lost")).fill_null(False)
    whole = pl.when(text.str.len_chars() == chars).then(spaced.str.head(at) + "s" + spaced.str.slice(at))
    return named.select(
        pl.when(bare).then(pl.coalesce(whole, spaced).str.to_titlecase()).otherwise(text)
    ).to_series()


def spellings(words: Iterable[str]) -> list[set[str]]:
    """For each word, the terms that write it: singular and plural, with umlauts spelt out or not."""
    listed = pl.DataFrame({"word": list(words)}, {"word": pl.String})
    forms = listed.select(fold(each).alias(str(n)) for n, each in enumerate(respellings(pl.col("word"))))
    return [{number for form in row if form for number in _numbers(form)} for row in forms.iter_rows()]


def respellings(text: pl.Expr) -> list[pl.Expr]:
    """The text as it is, with umlauts spelt out, and with ß as one s, which is how Flickr's tags have it."""
    return [
        text,
        text.str.to_lowercase().str.replace_many(_UMLAUTS),
        text.str.replace_all("ß", "s", literal=True),
    ]


def compound_pattern(terms: Iterable[str]) -> str:
    """A regular expression whose first group finds one of `terms` as the head of a joined word.

    Heads come last (Augustusbrücke, centralpark, 清水寺). Folded terms need no escaping.
    """
    ordered = sorted(terms, key=lambda term: (-len(term), term))
    unspaced = [term for term in ordered if _UNSPACED_SCRIPT.search(term)]
    spaced = [term for term in ordered if len(term) >= _MIN_PIECE_CHARS and term not in unspaced]
    never = "[^\\s\\S]"
    anywhere = "|".join(term if len(term) > 1 else f"{term}$" for term in unspaced) or never
    return f"(?:^.{{{_MIN_PIECE_CHARS},}}?({'|'.join(spaced) or never})$)|({anywhere})"


def _numbers(term: str) -> set[str]:
    """A term in the singular and the plural, by the commonest rules of English and its neighbours."""
    if not term.isascii() or len(term) < 3:
        return {term}
    forms = {term, term + "s"}
    if term.endswith(("s", "x", "ch", "sh")):
        forms.add(term + "es")
    if term.endswith("y"):
        forms.add(term[:-1] + "ies")
    if term.endswith("e") and len(term) > 4:
        forms.add(term + "n")
    if term.endswith("ies"):
        forms.add(term[:-3] + "y")
    if term.endswith(("sses", "xes", "ches", "shes")):
        forms.add(term[:-2])
    if term.endswith("s") and not term.endswith("ss") and len(term) > 3:
        forms.add(term[:-1])
    return forms
