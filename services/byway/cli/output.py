"""Writes results to stdout, in forms where people's text stays text."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    import polars as pl

Format = Literal["table", "csv", "json"]
FormatOption = Annotated[Format, typer.Option("--format", help="The form of the output.")]
# Control characters, and those that reverse the direction of what follows.
_UNPRINTABLE = dict.fromkeys(
    [*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " "
)


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return text.translate(_UNPRINTABLE)


def emit(frame: pl.DataFrame, form: Format) -> None:
    if form == "table":
        write(_table(frame))
    elif form == "csv":
        from byway.formats.tables import to_csv

        write(to_csv(frame))
    else:
        write(frame.write_json() + "\n")


def write(text: str) -> None:
    """Writes UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _table(frame: pl.DataFrame) -> str:
    from rich.cells import cell_len

    columns = []
    for series in frame:
        cells = [series.name, *(_cell(series.name, value) for value in series.to_list())]
        lengths = [cell_len(cell) for cell in cells]
        width, right = max(lengths), series.dtype.is_numeric()
        gaps = (" " * (width - length) for length in lengths)
        columns.append([gap + cell if right else cell + gap for gap, cell in zip(gaps, cells, strict=True)])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _cell(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        return " ".join(_cell(name, each) for each in value)
    if not isinstance(value, float):
        return printable(str(value))
    if name in ("lat", "lon"):
        return f"{value:.4f}"
    if name.endswith("_m"):
        return f"{value:.0f}"
    return f"{value:.1e}" if name == "social" and 0 < value < 0.001 else f"{value:.3f}"
