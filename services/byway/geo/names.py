"""One spelling for all the ways to write a name."""

import re
import unicodedata
from collections.abc import Iterable

# Letters that Unicode does not split into a base and an accent, and marks that do not part words.
_PLAIN = dict(zip("øłđðħı", "olddhi", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_PLAIN |= dict.fromkeys("'’‘`ʻʼʾʿ", "")
_SHORT_WORDS = {"saint": "st", "sankt": "st", "sainte": "ste", "fort": "ft", "mount": "mt"}
_ACCENTS = re.compile("[\u0300-\u036f]+")


class _Letters(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if letter in _PLAIN:
            self[code] = _PLAIN[letter]
        elif letter.isalnum():
            self[code] = letter
        else:
            self[code] = "" if unicodedata.category(letter).startswith("M") else " "
        return self[code]


_LETTERS = _Letters()


def words(text: str) -> list[str]:
    """The runs of letters and digits in `text`, in any script, without case or accents."""
    if text.isascii():
        return text.lower().translate(_LETTERS).split()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_LETTERS).split()


def slug(text: str) -> str:
    """An id of letters, digits and '-': "Kyōto" is "kyoto", "New York" is "new-york", 京都 stays."""
    return "-".join(words(text))


def name_key(parts: Iterable[str]) -> str:
    """The form in which names are compared, from their `words`. Spacing does not count."""
    return "".join([_SHORT_WORDS.get(word, word) for word in parts])


def is_code(key: str) -> bool:
    """Whether a `name_key` is as short as the code of a state, a country or an airport."""
    return len(key) <= 3 and key.isascii()
