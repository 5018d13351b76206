"""Decides which column holds which field, and refuses to guess between equals for one that is required."""

import shlex
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from byway.errors import InvalidInput
from byway.sources.files.columns import names, values
from byway.sources.files.table import column_names

_MEANINGS = {
    "user_id": "the person",
    "friend_id": "the friend",
    "taken_at": "the date taken",
    "lat": "the latitude",
    "lon": "the longitude",
}
_LISTED_COLUMNS = 30
_SAMPLE_CHARS = 30


class OtherTable(InvalidInput):
    """The table is empty, or holds some other kind of thing. Among several it is passed over."""

    def __init__(self, message: str, fields_found: int = -1) -> None:
        super().__init__(message)
        # If all are refused, the one that has most of the fields is the likeliest to be meant.
        self.fields_found = fields_found


class NoPosition(InvalidInput):
    """The table has people and dates, and no column for where."""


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
        _refuse_ties(table, {"time_of_day": _unlike(times, batch)}, batch)
        mapping["time_of_day"] = times[0]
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
    ties = {}
    for field in fields:
        if field not in found and choices.get(field) != "":
            # Naming the author's column must not take it from the person, and so change who people are.
            taken = (column for other, column in found.items() if (field, other) != ("user_id", "author"))
            equals = _candidates(kind, field, batch, taken)
            if equals:
                found[field] = equals[0]
            if field in names.REQUIRED[kind]:
                ties[field] = equals
    _refuse_ties(table, ties, batch)
    return {field: found[field] for field in fields if field in found}


def tie(kind: str, field: str, batch: pl.DataFrame, mapping: Mapping[str, str]) -> str | None:
    """Says which column an optional field was read from, if others had as good a claim."""
    taken = [column for other, column in mapping.items() if other != field]
    equals = _candidates(kind, field, batch, taken)
    if len(equals) < 2 or equals[0] != mapping[field]:
        return None
    first, *others = (_with_sample(batch[column]) for column in equals)
    fix = option(field, equals[1])
    return f"For {field}, took {first} and not {' or '.join(others[:3])}. To change that, add {fix}"


def _candidates(kind: str, field: str, batch: pl.DataFrame, taken: Iterable[str]) -> list[str]:
    """The columns with the best claim to a field, the likeliest first. An empty one yields to any other."""
    free = set(column_names(batch)).difference(taken)
    ranks = {
        name: rank
        for name in column_names(batch)
        if name in free and (rank := names.rank(kind, field, name)) is not None
    }
    if field == "photo_id":
        # A lesser id in its place would give photos that are stored without one a second identity.
        ranks = {name: rank for name, rank in ranks.items() if rank == min(ranks.values())}
    filled = {name: rank for name, rank in ranks.items() if values.is_filled(batch[name])}
    if not filled:
        # Later rows may fill it. Until then, a required field's rows are set aside for lacking it.
        return sorted(ranks, key=ranks.__getitem__)[: field in names.REQUIRED[kind]]
    equals = _unlike([name for name, rank in filled.items() if rank == min(filled.values())], batch)
    if len(equals) == 1 or field in names.REQUIRED[kind]:
        return equals
    counts = {name: values.present(batch[name]).count() for name in equals}
    sparse = {name: 2 * count < max(counts.values()) for name, count in counts.items()}
    return sorted(equals, key=lambda name: (sparse[name], names.preference(kind, field, name), len(name)))


def _unlike(columns: Sequence[str], batch: pl.DataFrame) -> list[str]:
    """The first column, and those that differ from it."""
    return [columns[0], *(name for name in columns[1:] if not batch[name].equals(batch[columns[0]]))]


def _refuse_ties(table: str, ties: Mapping[str, Sequence[str]], batch: pl.DataFrame) -> None:
    questions = [
        f"{' and '.join(_with_sample(batch[column]) for column in shown)} could each be "
        f"{_MEANINGS.get(field, field)}. Choose with "
        f"{' or '.join(option(field, column) for column in shown)}."
        for field, columns in ties.items()
        if len(shown := columns[:_LISTED_COLUMNS]) > 1
    ]
    if questions:
        raise InvalidInput(f"{table}: {' '.join(questions)}")


def _with_sample(cells: pl.Series) -> str:
    sample = str(values.present(cells).drop_nulls().first())
    return f"{cells.name!r} (such as {sample[:_SAMPLE_CHARS] + '…' * (len(sample) > _SAMPLE_CHARS)!r})"


def _lacking(
    kind: str, table: str, missing: list[str], columns: list[str], choices: Mapping[str, str]
) -> InvalidInput:
    upload = next(
        (column for column in columns if names.rank("photos", "uploaded_at", column) is not None), None
    )
    if missing == ["taken_at"] and upload and "taken_at" not in choices:
        return InvalidInput(
            f"{table} has no date taken. {upload!r} may be the upload date, and a whole trip is often "
            f"uploaded on one day. To use it all the same, add {option('taken_at', upload)}."
        )
    listed = ", ".join(column[:60] for column in columns[:_LISTED_COLUMNS])
    found = f"Its columns are: {listed}{', …' if len(columns) > _LISTED_COLUMNS else ''}."
    if columns == [str(number + 1) for number in range(len(columns))]:
        found = f"It has no header, so its columns are numbered 1 to {len(columns)}."
    unknown = "".join(f" None is named {choices[field]!r}." for field in missing if choices.get(field))
    meanings = ", ".join(_MEANINGS.get(field, field) for field in missing)
    fix = " ".join(f"--column {field}=NAME" for field in missing)
    message = f"{table} has no column for {meanings}. {found}{unknown} If it holds {kind}, add {fix}."
    if kind == "photos" and missing == ["lat", "lon"]:
        return NoPosition(message)
    if len(missing) == 1:
        return InvalidInput(message)
    return OtherTable(message, len(names.REQUIRED[kind]) - len(missing))


def _is_time_of_day(cells: pl.Series) -> bool:
    named = names.simplify(cells.name) in names.TIMES_OF_DAY
    return named and bool(cells.str.contains(r"^\s*[0-9]{1,2}:[0-9]{2}").any())


def _has_times(dates: pl.Series) -> bool:
    """A spreadsheet gives a bare date as its midnight."""
    return bool(dates.str.strip_suffix("00:00:00").str.contains(r"[0-9]:[0-9]{2}|^[0-9]{9}").any())
