"""Runs the readers on files, and holds the invented table that most tests write in some other form."""

import csv
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from byway.errors import InvalidInput
from byway.sources.files.columns.choice import parse_choices
from byway.sources.files.staging import Staging
from byway.sources.files.summary import describe
from byway.sources.files.table import Options

INPUTS = Path(__file__).parent / "inputs"
CLEAN = INPUTS / "same" / "clean.csv"
CLEAN_TEXT = CLEAN.read_text("utf-8")
ROWS = list(csv.DictReader(CLEAN_TEXT.splitlines()))
CORE = ["photo_id", "user_id", "taken_at", "lat", "lon"]


def seconds(iso):
    return int(datetime.fromisoformat(iso).replace(tzinfo=UTC).timestamp())


# Read by the standard library, so that it owes nothing to the code under test.
EXPECTED = [
    (row["photo_id"], row["user_id"], seconds(row["taken_at"]), float(row["lat"]), float(row["lon"]))
    for row in ROWS
]
EXPECTED_TAGS = [row["tags"] or None for row in ROWS]


@dataclass
class Result:
    by_kind: dict[str, pl.DataFrame]
    rejected: dict[str, list[int]]
    left_out: Counter
    summary: str
    homes: dict[str, str]

    def rows(self, *fields):
        [records] = self.by_kind.values()
        return records.select(fields or CORE).rows()

    def column(self, field):
        return [value for (value,) in self.rows(field)]


def read(*paths, kind="photos", columns=(), tracked=(), set_aside=None, **options):
    with tempfile.TemporaryDirectory() as scratch:
        staging = Staging(Path(scratch), Options(parse_choices(columns), **options))
        staging.read(kind, *map(Path, paths))
        staging.finish()
        staging.refuse_mirrored(tracked)
        if set_aside:
            staging.write_set_aside(set_aside)
        return Result(
            {kind: pl.concat(staging.batches(kind)) for kind in staging.repeated},
            {reason: lines for each in staging.readings for reason, lines in each.first_positions.items()},
            sum((each.converter.left_out for each in staging.readings), Counter()),
            "\n".join(describe(staging)),
            dict(staging.homes().select("user_id", "location").rows()),
        )


def refusal(*paths, **options):
    with pytest.raises(InvalidInput) as caught:
        read(*paths, **options)
    return str(caught.value)


def table():
    """The clean table, all text."""
    return pl.read_csv(CLEAN, infer_schema=False)
