"""The usual names of each field's column."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from byway.core.records.fields import FIELDS

# What only a file has, each with the field that it is listed after and its usual names.
_OF_FILES: dict[str, dict[str, tuple[str, ...]]] = {
    "taken_at": {"time_of_day": ()},
    "accuracy": {
        "accuracy_m": (
            "accuracym positionalaccuracy coordinateuncertaintyinmeters",
            "publicpositionalaccuracy",
        )
    },
    "uploaded_at": {
        "home": (
            "userlocation ownerlocation authorlocation profilelocation homelocation userhome",
            "userhometown ownerhometown",
        )
    },
    "friend_id": {"is_friend": ()},
}


def _groups(kind: str) -> dict[str, list[list[str]]]:
    usual: dict[str, tuple[str, ...]] = {}
    for name, field in FIELDS[kind].items():
        # A file's dates say by their spelling which clock they are on.
        if name != "clock":
            usual |= {name: field.columns or (name.replace("_", ""),), **_OF_FILES.get(name, {})}
    return {name: [group.split() for group in groups] for name, groups in usual.items()}


GROUPS = {kind: _groups(kind) for kind in FIELDS}
REQUIRED = {
    kind: tuple(name for name, field in fields.items() if field.required) for kind, fields in FIELDS.items()
}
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
    | {"utctime", "timeutc", "checkintime", "timeobservationsstarted"}
)


_LONGEST_NAME = 300


@lru_cache(maxsize=4096)
def simplify(name: str) -> str:
    """A name without case, spacing or punctuation: "Date Taken" and "date_taken" agree."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(maxsize=65_536)
def rank(kind: str, field: str, column: str) -> int | None:
    """How surely a column holds a field: 0 is surest, and None is not at all."""
    found = preference(kind, field, column)
    return found[0] if found else None


def preference(kind: str, field: str, column: str) -> tuple[int, int] | None:
    """The group of a field's usual names that a column's name is in, and its place there."""
    spellings = (simplify(column), simplify(re.sub(r"\(.*\)|\[.*\]", "", column[:_LONGEST_NAME])))
    groups = enumerate(GROUPS[kind][field])
    places = ((place, at) for place, group in groups for at, name in enumerate(group) if name in spellings)
    return next(places, None)


def surest(kind: str, field: str, columns: Iterable[str]) -> str | None:
    """The first of the columns that most surely hold a field, if any may."""
    ranks = {column: found for column in columns if (found := rank(kind, field, column)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)
