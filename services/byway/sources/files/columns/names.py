"""The usual names of each field's column."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from byway.core.records.fields import FIELDS

# What only a file has, each with the field that it is listed after and its usual names.
_OF_FILES: dict[str, dict[str, tuple[str, ...]]] = {
    "taken_at": {"time_of_day": ()},
    "accuracy": {"accuracy_m": ("accuracym positionalaccuracy coordinateuncertaintyinmeters",)},
    "friend_id": {"is_friend": ()},
}


def _groups(kind: str) -> dict[str, list[frozenset[str]]]:
    usual: dict[str, tuple[str, ...]] = {}
    for name, field in FIELDS[kind].items():
        # A file's dates say by their spelling which clock they are on.
        if name != "clock":
            usual |= {name: field.columns or (name.replace("_", ""),), **_OF_FILES.get(name, {})}
    return {name: [frozenset(group.split()) for group in groups] for name, groups in usual.items()}


GROUPS = {kind: _groups(kind) for kind in FIELDS}
REQUIRED = {
    kind: tuple(name for name, field in fields.items() if field.required) for kind, fields in FIELDS.items()
}
# These say when a photo was put online, or may: they stand for the date taken only at the user's word.
UPLOAD_DATES = frozenset[str]().union(*GROUPS["photos"]["uploaded_at"])
FRIEND_FLAGS = frozenset(
    {"isfriend", "isfriends", "arefriends", "friend", "friends", "friendship", "connected", "isconnected"}
    | {"linked", "link", "edge", "follows", "iscontact", "exists"}
)
# These say what kind of friendship a row is, so false does not undo it.
FRIEND_QUALIFIERS = frozenset(
    {"family", "isfamily", "mutual", "ismutual", "reciprocal", "reciprocated", "ignored", "close", "directed"}
)
TIMES_OF_DAY = frozenset(
    {"time", "timeofday", "timetaken", "takentime", "phototime", "capturetime", "eventtime", "localtime"}
    | {"utctime", "timeutc", "checkintime"}
)


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """A name without case, spacing or punctuation: "Date Taken" and "date_taken" agree."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=4096)
def rank(kind: str, field: str, column: str) -> int | None:
    """How surely a column holds a field: 0 is surest, and None is not at all."""
    spellings = (simplify(column), simplify(re.sub(r"\(.*\)|\[.*\]", "", column)))
    groups = enumerate(GROUPS[kind][field])
    return next((place for place, group in groups if not group.isdisjoint(spellings)), None)


def surest(kind: str, field: str, columns: Iterable[str]) -> str | None:
    """The first of the columns that most surely hold a field, if any may."""
    ranks = {column: found for column in columns if (found := rank(kind, field, column)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)
