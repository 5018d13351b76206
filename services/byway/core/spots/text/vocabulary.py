"""What words mean: kinds of sight in several languages, errands, private places and filler."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import polars as pl

from byway.core.spots.text.words import compound_pattern, spellings
from byway.errors import InvalidInput

Sections = Mapping[str, Mapping[str, list[str]]]

_BUILT_IN = Path(__file__).with_name("vocabulary.toml")
_SECTIONS = ("sights", "themes", "errands", "words")
_ROLES = {"sights": "sight", "themes": "theme", "errands": "errands"}
_WORD_LISTS = ("errands", "private", "private_alone", "filler")
# These mean nothing as the end of a longer word.
_WHOLE_ONLY = ("private_alone", "filler")


class Vocabulary:
    """Groups of terms. A *concept* is a group that can be searched for, named by its first word."""

    def __init__(self, sections: Sections) -> None:
        self.sections = sections
        listed = {word for groups in sections.values() for name in groups for word in (name, *groups[name])}
        spelt = dict(zip(listed, spellings(listed), strict=True))
        self._concepts = {
            name: {term for word in (name, *words) for term in spelt[word]}
            for section in _ROLES
            for name, words in sections[section].items()
        }
        self.sights = sorted(sections["sights"])
        entries = [
            (term, role, name)
            for section, role in _ROLES.items()
            for name in sections[section]
            for term in self._concepts[name]
        ]
        for role, words in sections["words"].items():
            entries += [(term, role, "") for word in words for term in spelt[word]]
        self._entries = pl.DataFrame(entries, ["head", "role", "concept"], orient="row").unique(
            "head", keep="first", maintain_order=True
        )
        self._pattern = compound_pattern(self._entries.filter(~pl.col("role").is_in(_WHOLE_ONLY))["head"])

    def concepts_of(self, terms: set[str]) -> dict[str, set[str]]:
        """The concepts that hold one of `terms`, each with all its terms."""
        return {name: group for name, group in self._concepts.items() if group & terms}

    def knows(self, word: str) -> bool:
        """Whether it is a common word of the vocabulary, as against a name."""
        [terms] = spellings([word])
        return self._entries["head"].is_in(list(terms)).any()

    def classify(self, terms: pl.Series) -> pl.DataFrame:
        """(term, role, concept, generic) for distinct terms. An unknown term's role and concept are empty.

        A joined word has the role of its head; `generic` marks the vocabulary's own words, as against
        proper names such as Frauenkirche.
        """
        term = pl.col("term")
        found = terms.to_frame("term").with_columns(
            generic=term.is_in(self._entries["head"].implode()), heads=term.str.extract_groups(self._pattern)
        )
        head = pl.when("generic").then(term).otherwise(pl.coalesce(pl.col("heads").struct.unnest()))
        known = found.with_columns(head=head).join(
            self._entries, on="head", how="left", maintain_order="left"
        )
        return known.select("term", pl.col("role", "concept").fill_null(""), "generic")


@cache
def load_vocabulary(extra: Path | None = None) -> Vocabulary:
    """The built-in vocabulary, extended by the TOML file `extra`."""
    sections: dict[str, dict[str, list[str]]] = {name: {} for name in _SECTIONS}
    for path in filter(None, [_BUILT_IN, extra]):
        for section, groups in _read(path).items():
            for name, words in groups.items():
                sections[section].setdefault(name, []).extend(words)
    return Vocabulary(sections)


def _read(path: Path) -> Sections:
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read the vocabulary {path}: {error}. Check BYWAY_VOCABULARY.") from error
    for section, groups in sections.items():
        if section not in _SECTIONS or not isinstance(groups, dict):
            raise InvalidInput(
                f"{path} has '{section}'. Use the sections [sights], [themes], [errands] and [words]."
            )
        for name, words in groups.items():
            if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise InvalidInput(f'In {path}, write {name} as a list of words: {name} = ["one", "two"].')
            if section == "words" and name not in _WORD_LISTS:
                raise InvalidInput(f"{path} has the list '{name}'. Use one of {', '.join(_WORD_LISTS)}.")
    return sections
