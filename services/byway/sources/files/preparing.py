"""The steps around reading that `byway import` and `analyze()` share."""

import codecs
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from byway.errors import InvalidInput
from byway.geo.cities import City
from byway.sources.files.checks.coverage import Coverage, cover, labelled_cities
from byway.sources.files.columns.choice import parse_choices
from byway.sources.files.staging import Staging
from byway.sources.files.summary import describe_cities
from byway.sources.files.table import DateOrder, Options


class CityChoice(NamedTuple):
    coverage: Coverage
    lines: list[str]  # the choice, for a person to read


def read_options(columns: Sequence[str], date_order: str | None, encoding: str | None) -> Options:
    """Each of `columns` is FIELD=NAME."""
    if date_order and date_order not in list(DateOrder):
        raise InvalidInput(f"{date_order!r} is not an order of dates. Use {', '.join(DateOrder)}.")
    return Options(parse_choices(columns), DateOrder(date_order) if date_order else None, _codec(encoding))


def check_exists(path: Path) -> None:
    if str(path) != "-" and not path.exists():
        raise InvalidInput(f"There is no file or folder {path}. Check the path.")


def choose_cities(staging: Staging, tracked: Sequence[City], area: str | None) -> CityChoice:
    """The cities to add to the `tracked` ones for what was read. Raises to refuse its coordinates."""
    if area is None:
        staging.refuse_mirrored(tracked)
    named, unknown = labelled_cities(staging.of_kind("labels"), tracked, area)
    coverage = cover(staging.sample.rows, tracked, named, area)
    return CityChoice(coverage, list(describe_cities(coverage, unknown)))


def _codec(encoding: str | None) -> str:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InvalidInput(f"{encoding!r} is not an encoding. Try utf-16, cp1252 or shift_jis.") from None
    return encoding if encoding and codecs.lookup(encoding).name != "utf-8" else "utf-8-sig"
