"""Decides which column holds which field, and refuses to guess between equals."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files import names, values
from byway.sources.files.table import column_names

_MEANINGS = {
    "user_id": "the person",
    "friend_id": "the friend",
    "taken_at": "the date taken",
    "lat": "the latitude",
    "lon": "the longitude",
}
_LISTED_COLUMNS = 30
# Every pair of four people. Fewer rows may simply be a few people who are all friends.
_FEWEST_PAIRS = 6


class OtherTable(InvalidInput):
    """The table holds some other kind of thing. Within a folder or archive it is passed over."""


def parse_choices(options: Sequence[str]) -> dict[str, str]:
    """Reads `--column FIELD=NAME` options."""
    fields = sorted({field for kind in names.GROUPS.values() for field in kind})
    choices = {}
    for option in options:
        field, equals, column = option.partition("=")
        if not equals or field.strip() not in fields:
            raise InvalidInput(
                f"--column {option} is not FIELD=NAME with a known field. The fields are {', '.join(fields)}."
            )
        choices[field.strip()] = column.strip()
    return choices


def option(field: str, column: str) -> str:
    """The option that reads `field` from `column`, ready to paste into a shell."""
    return f"--column {shlex.quote(f'{field}={column}')}"


def required_found(kind: str, columns: Iterable[str], choices: Mapping[str, str]) -> int:
    """How many of a kind's required fields these names could supply. This is what marks a header."""
    columns = list(columns)
    return sum(
        chosen(field, columns, choices) is not None
        or any(names.rank(kind, field, column) is not None for column in columns)
        for field in names.REQUIRED[kind]
    )


def chosen(field: str, columns: Sequence[str], choices: Mapping[str, str]) -> str | None:
    """The column that the user named for a field, if it is among `columns`."""
    wanted = choices.get(field)
    if not wanted or wanted in columns:
        return wanted or None
    return next((column for column in columns if names.simplify(column) == names.simplify(wanted)), None)


def choose(kind: str, table: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> dict[str, str]:
    """Maps fields to the columns of a table's first batch. Raises unless every required field has one."""
    columns = column_names(batch)
    if kind == "friendships":
        mapping = _ends(table, batch, choices)
    else:
        mapping = extend(kind, table, batch, choices, {})
    missing = [field for field in names.REQUIRED[kind] if field not in mapping]
    if missing:
        raise _lacking(kind, table, missing, columns, choices)
    if kind == "friendships" and "is_friend" not in choices:
        mapping |= _friend_flag(table, batch, mapping)
    homes_from_city = kind == "users" and names.rank("labels", "city", mapping["location"]) is not None
    if homes_from_city and "location" not in choices and required_found("labels", columns, {}) == 3:
        raise InvalidInput(
            f"{table} says who is familiar with a city, not where people live. Import it with --labels, or "
            f"add {option('location', mapping['location'])} if that column is their home."
        )
    if kind == "photos" and "time_of_day" not in choices:
        mapping |= _time_of_day(batch, mapping)
    return mapping


def extend(
    kind: str, table: str, batch: pl.DataFrame, choices: Mapping[str, str], mapping: Mapping[str, str]
) -> dict[str, str]:
    """Adds the fields that `batch` has and `mapping` lacks."""
    columns = column_names(batch)
    fields = names.GROUPS[kind]
    found = {field: column for field in fields if (column := chosen(field, columns, choices))} | dict(mapping)
    for field in fields:
        if field in found or choices.get(field) == "":
            continue
        ranks = {
            column: names.rank(kind, field, column) for column in columns if column not in found.values()
        }
        ranked = {column: rank for column, rank in ranks.items() if rank is not None}
        if ranked:
            surest = [column for column, rank in ranked.items() if rank == min(ranked.values())]
            found[field] = _only(table, field, surest, batch)
    return {field: found[field] for field in fields if field in found}


def _only(table: str, field: str, candidates: list[str], batch: pl.DataFrame) -> str:
    filled = [column for column in candidates if (batch[column] != "").any()] or candidates
    if all(batch[column].equals(batch[filled[0]]) for column in filled[1:]):
        return filled[0]
    raise InvalidInput(
        f"{table}: {' and '.join(map(repr, filled))} could each be {_MEANINGS.get(field, field)}. "
        f"Choose with {' or '.join(option(field, column) for column in filled)}."
    )


def _lacking(
    kind: str, table: str, missing: list[str], columns: list[str], choices: Mapping[str, str]
) -> InvalidInput:
    upload = next((column for column in columns if names.simplify(column) in names.UPLOAD_DATES), None)
    if missing == ["taken_at"] and upload and "taken_at" not in choices:
        return InvalidInput(
            f"{table} has no date taken. {upload!r} may be the upload date, and a whole trip is often "
            f"uploaded on one day. To use it all the same, add {option('taken_at', upload)}."
        )
    listed = ", ".join(column[:60] for column in columns[:_LISTED_COLUMNS])
    found = f"Its columns are: {listed}{', …' if len(columns) > _LISTED_COLUMNS else ''}."
    if columns[:1] == ["1"]:
        found = f"It has no header, so its columns are numbered 1 to {len(columns)}."
    unknown = "".join(f" None is named {choices[field]!r}." for field in missing if choices.get(field))
    meanings = ", ".join(_MEANINGS.get(field, field) for field in missing)
    fix = " ".join(f"--column {field}=NAME" for field in missing)
    foreign = len(missing) >= 2 and not (kind == "photos" and missing == ["lat", "lon"])
    return (OtherTable if foreign else InvalidInput)(
        f"{table} has no column for {meanings}. {found}{unknown} If it holds {kind}, add {fix}."
    )


def _ends(table: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> dict[str, str]:
    """Maps a friendship table, whose two ends often have no names, or names of their author's own."""
    columns = column_names(batch)
    # A column named "friend" may hold true or false rather than a person.
    people = [name for name in columns if name in columns[:2] or not _is_flag(batch[name])]
    mapping = extend("friendships", table, batch.select(people), choices, {})
    weighted_edge_list = columns[:1] == ["1"] and 2 <= len(columns) <= 4
    if not {"user_id", "friend_id"} & set(mapping) and (len(people) == 2 or weighted_edge_list):
        mapping |= {"user_id": columns[0], "friend_id": columns[1]}
    # Only now may the remaining fields take the true-or-false columns.
    return extend("friendships", table, batch, choices, mapping) if "friend_id" in mapping else mapping


def _friend_flag(table: str, batch: pl.DataFrame, mapping: Mapping[str, str]) -> dict[str, str]:
    """Finds the column that says whether a listed pair are friends at all."""
    spare = [column for column in column_names(batch) if column not in mapping.values()]
    for column in spare:
        if names.simplify(column) in names.FRIEND_FLAGS and values.booleans(batch[column]).count():
            return {"is_friend": column}
    flags = [column for column in spare if _is_flag(batch[column])]
    if not flags or batch.height < _FEWEST_PAIRS:
        return {}
    people, friends = (batch[mapping[field]].n_unique() for field in names.REQUIRED["friendships"])
    if people < 3 or batch.height < 0.45 * people * (friends - 1):
        return {}
    # Among all pairs, friends are the few. A column that is mostly true may say the opposite.
    if len(flags) == 1 and 0 < values.booleans(batch[flags[0]]).sum() <= batch.height / 2:
        return {"is_friend": flags[0]}
    raise InvalidInput(
        f"{table} lists nearly every pair of people, and {flags[0]!r} is true or false. If it says who "
        f"are friends, add {option('is_friend', flags[0])}; if every row is a friendship, "
        "add --column is_friend=."
    )


def _is_flag(cells: pl.Series) -> bool:
    if not values.booleans(cells.drop_nulls().head(100)).count():
        return False
    truths = values.booleans(cells)
    return not truths.all() and truths.count() >= 0.95 * values.present(cells).count()


def _time_of_day(batch: pl.DataFrame, mapping: Mapping[str, str]) -> dict[str, str]:
    """Finds the time that goes with a column of bare dates."""
    for column in column_names(batch):
        if column not in mapping.values() and names.simplify(column) in ("time", "timeofday"):
            timed = batch[column].str.contains(r"^\s*\d{1,2}:\d\d").any()
            if timed and not batch[mapping["taken_at"]].str.contains(r"\d:\d\d|^\d{9}").any():
                return {"time_of_day": column}
    return {}
