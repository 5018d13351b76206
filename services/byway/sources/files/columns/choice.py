"""Decides which column holds which field, and refuses to guess between equals."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.columns import names
from byway.sources.files.table import column_names

_MEANINGS = {
    "user_id": "the person",
    "friend_id": "the friend",
    "taken_at": "the date taken",
    "lat": "the latitude",
    "lon": "the longitude",
}
_LISTED_COLUMNS = 30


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
    drawn = ("lat", "lon") if geometry_column(kind, columns, choices) else ()
    return sum(
        field in drawn or bool(chosen(field, columns, choices) or names.surest(kind, field, columns))
        for field in names.REQUIRED[kind]
    )


def geometry_column(kind: str, columns: Sequence[str], choices: Mapping[str, str]) -> str | None:
    """The column of outlines and lines, which can stand for the position."""
    if "geometry" not in names.GROUPS[kind] or choices.get("geometry") == "":
        return None
    return chosen("geometry", columns, choices) or names.surest(kind, "geometry", columns)


def chosen(field: str, columns: Sequence[str], choices: Mapping[str, str]) -> str | None:
    """The column that the user named for a field, if it is among `columns`."""
    wanted = choices.get(field)
    if not wanted or wanted in columns:
        return wanted or None
    return next((column for column in columns if names.simplify(column) == names.simplify(wanted)), None)


def choose(kind: str, table: str, batch: pl.DataFrame, choices: Mapping[str, str]) -> dict[str, str]:
    """Maps fields to the columns of a table's first batch. Raises unless every required field has one."""
    columns = column_names(batch)
    times = [column for column in columns if kind == "photos" and _is_time_of_day(batch[column])]
    mapping = extend(kind, table, batch.drop(times), choices, {})
    require(kind, table, mapping, columns, choices)
    homes_from_city = kind == "users" and names.rank("labels", "city", mapping["location"]) is not None
    if homes_from_city and "location" not in choices and required_found("labels", columns, {}) == 3:
        raise InvalidInput(
            f"{table} says who is familiar with a city, not where people live. Import it with --labels, or "
            f"add {option('location', mapping['location'])} if that column is their home."
        )
    if times and "time_of_day" not in choices and not _has_times(batch[mapping["taken_at"]]):
        mapping["time_of_day"] = _only(table, "time_of_day", times, batch)
    return extend(kind, table, batch, choices, mapping)


def require(
    kind: str, table: str, mapping: Mapping[str, str], columns: list[str], choices: Mapping[str, str]
) -> None:
    if missing := [field for field in names.REQUIRED[kind] if field not in mapping]:
        raise _lacking(kind, table, missing, columns, choices)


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
            # An upload time is not worth stopping an import for, and its names all mean much the same.
            found[field] = (
                max(sorted(surest), key=lambda column: (batch[column] != "").sum())
                if field == "uploaded_at"
                else _only(table, field, surest, batch)
            )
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


def _is_time_of_day(cells: pl.Series) -> bool:
    named = names.simplify(cells.name) in names.TIMES_OF_DAY
    return named and bool(cells.str.contains(r"^\s*[0-9]{1,2}:[0-9]{2}").any())


def _has_times(dates: pl.Series) -> bool:
    """A spreadsheet gives a bare date as its midnight."""
    return bool(dates.str.strip_suffix("00:00:00").str.contains(r"[0-9]:[0-9]{2}|^[0-9]{9}").any())
