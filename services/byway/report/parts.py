"""What a report is made of: sections, with their sentences, figures and tables."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from byway.formats.tables import to_csv

# Each column's heading, and how its values are written.
Columns = dict[str, tuple[str, Callable[[Any], str]]]


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    svg: str

    @property
    def address(self) -> str:
        return _address("image/svg+xml", self.svg)


@dataclass(frozen=True)
class Table:
    """The page shows the first `shown` rows, and its CSV holds them all, with their values unrounded."""

    name: str
    caption: str
    rows: pl.DataFrame
    columns: Columns
    shown: int = 10

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each one's text, and whether its column is of numbers."""
        return [(text, self.rows[name].dtype.is_numeric()) for name, (text, _) in self.columns.items()]

    @property
    def cells(self) -> list[list[str]]:
        rows = self.rows.head(self.shown).to_dicts()
        return [[written(row[name]) for name, (_, written) in self.columns.items()] for row in rows]

    @property
    def address(self) -> str:
        rows = self.rows.select(list(self.columns)).with_columns(pl.col(pl.List(pl.String)).list.join("; "))
        # The mark tells a spreadsheet that the file is UTF-8.
        return _address("text/csv", "\ufeff" + to_csv(rows))


@dataclass(frozen=True)
class Section:
    """Its `finding` also opens the report. With too little evidence it has only that, and is not `found`."""

    title: str
    finding: str
    paragraphs: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    found: bool = True


def lacking(title: str, why: str) -> Section:
    return Section(title, why, found=False)


def percent(share: float) -> str:
    if share < 0.0005:
        return "<0.1%" if share else "–"
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def points(change: float) -> str:
    return f"{100 * change:+z.1f}".replace("-", "−")


def count(number: int) -> str:
    return f"{number:,}" if number else "–"


def names(items: list[str]) -> str:
    return "; ".join(items) or "–"


def text(words: str) -> str:
    return words or "–"


def distance(metres: float) -> str:
    return (
        f"{round(metres / 1000, 1):g}\u00a0km"
        if metres >= 950
        else f"{max(round(metres, -1), 10):.0f}\u00a0m"
    )


def _address(media_type: str, content: str) -> str:
    return f"data:{media_type};base64,{b64encode(content.encode()).decode()}"
