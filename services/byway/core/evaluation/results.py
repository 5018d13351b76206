"""What an evaluation yields, whatever it is shown as."""

from dataclasses import dataclass, field

import polars as pl

from byway.core.authority.evidence import Floats


@dataclass(frozen=True)
class Chart:
    """Named lines within the unit square."""

    title: str
    x_label: str
    y_label: str
    lines: dict[str, tuple[Floats, Floats]]
    diagonal: bool = True


@dataclass(frozen=True)
class Section:
    """One table, whose first column names its rows. A null is a figure that cannot be had."""

    key: str
    title: str
    note: str
    table: pl.DataFrame
    charts: list[Chart] = field(default_factory=list)
