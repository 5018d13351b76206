"""Cuts a line of free text into the names of towns and territories, noting what stands around each."""

import re
import unicodedata
from typing import NamedTuple

from byway.geo.lookup import is_town_name
from byway.geo.names import is_code, name_key, words
from byway.geo.territories import territories

_LIST_BREAK = re.compile(r"[;/|・•·>→&+]")
_PHRASE_BREAK = re.compile(r"[,()、]|\s-+\s")
# Chinese and Japanese addresses have no spaces: they break after "prefecture", "city" or "ward".
_ADDRESS_UNIT = re.compile(r"(^日本国?|東京都|北海道|..[府県省市区區])|在住")
_LONGEST_NAME = 5
# Words that may stand beside a name without making it part of something else.
FILLERS = frozenset(
    words(
        "the in near of and y und et from currently now living live lives based i im am greater metro area "
        "city downtown uptown central north south east west northern southern eastern western nw sw bay "
        "region county province provinsi prefecture state shi ku beautiful sunny"
    )
)


class Name(NamedTuple):
    key: str
    alone: bool  # only other names, numbers and fillers share its phrase
    continues: bool  # it follows something in the same address, as "NY" does in "Smallville, NY"
    after_unknown: bool  # and that something is no known name


def find_names(text: str) -> list[Name]:
    """The names in `text`, in order. Where names overlap the longest wins, so 東京都 is never 京都."""
    if not text.isascii():
        text = _ADDRESS_UNIT.sub(r"\1,", unicodedata.normalize("NFKC", text))
    return [name for address in _LIST_BREAK.split(text) for name in _address_names(address)]


def _address_names(address: str) -> list[Name]:
    found: list[Name] = []
    continues = after_unknown = False
    for phrase in _PHRASE_BREAK.split(address):
        parts, start, alone = words(phrase), 0, True
        names: list[tuple[str, bool, bool]] = []
        while start < len(parts):
            key, stop = _longest_name(parts, start)
            if key:
                names.append((key, continues, after_unknown))
                continues, after_unknown = True, False
            elif parts[start] == "and":
                continues = after_unknown = False
            elif parts[start] not in FILLERS and not any(map(str.isdigit, parts[start])):
                alone, continues, after_unknown = False, True, True
            start = stop
        found += [Name(key, alone, *context) for key, *context in names]
    return found


def _longest_name(parts: list[str], start: int) -> tuple[str, int]:
    regions = territories().by_name
    for stop in range(min(start + _LONGEST_NAME, len(parts)), start, -1):
        key = name_key(parts[start:stop])
        # "in" is Indiana only at the end of a phrase.
        if is_code(key) and key in FILLERS and stop < len(parts):
            continue
        if key in regions or is_town_name(key):
            return key, stop
    city = parts[start].rstrip("市区區")
    return (city if is_town_name(city) else ""), start + 1
