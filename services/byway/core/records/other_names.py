"""A place's other names: a JSON object from a language code, or one of `VARIANTS`, to a name."""

import json
import re
from collections.abc import Mapping

VARIANTS = ("alt", "old", "short", "official", "loc")
MAX_NAME_CHARS = 200
MAX_NAMES_CHARS = 20_000

_LANGUAGE = re.compile(r"[a-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}")
_NAME = re.compile(rf"[^\x00\ud800-\udfff]{{1,{MAX_NAME_CHARS}}}")


def is_entry(key: str, name: object) -> bool:
    known = key in VARIANTS or _LANGUAGE.fullmatch(key)
    return bool(known and isinstance(name, str) and _NAME.fullmatch(name) and name.strip())


def is_readable(text: str) -> bool:
    try:
        names = json.loads(text) if len(text) <= MAX_NAMES_CHARS else None
    except ValueError, RecursionError:
        return False
    return isinstance(names, dict) and all(is_entry(key, name) for key, name in names.items())


def to_text(names: Mapping[str, object]) -> str | None:
    """The sound entries as JSON, as many as fit, or None if there are none."""
    entries = sorted((entry for entry in names.items() if is_entry(*entry)), key=_importance)
    while entries:
        text = json.dumps(dict(entries), ensure_ascii=False, separators=(",", ":"))
        if len(text) <= MAX_NAMES_CHARS:
            return text
        entries.pop()
    return None


def _importance(entry: tuple[str, object]) -> tuple[bool, int, str]:
    """The widely spoken languages have the short codes."""
    return entry[0] not in VARIANTS, len(entry[0]), entry[0]
