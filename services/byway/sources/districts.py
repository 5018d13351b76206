"""Reads a file of districts' outlines as places of the kind "district"."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from byway.core.records import geometry
from byway.errors import InvalidInput
from byway.sources.files.columns import choice, names, values
from byway.sources.files.formats.detection import find_tables
from byway.sources.files.formats.opening import reading
from byway.sources.files.staging import Staging
from byway.sources.files.table import FAULT, POSITION, Options, Table, column_names

# In a source of their own they can be removed together, and a map's entry cannot replace one.
DISTRICTS = "districts"
# Councils publish in their own languages.
_NAME = re.compile("name|^nom|naam|navn|namn|nimi|nazw|nazev|bez|名")
_FIELDS = ("name", "geometry")
_SHOWN_COLUMNS = 8


def beside_districts(options: Options) -> Options:
    """The options for the other inputs of an import: a chosen name or geometry is that of the districts."""
    return replace(
        options, columns={key: name for key, name in options.columns.items() if key not in _FIELDS}
    )


def read_districts(given: Iterable[Path | Table], options: Options) -> Staging:
    """Reads and checks files or frames' tables. Raises to refuse one."""
    staging = Staging(None, replace(options, columns={}))
    with tempfile.TemporaryDirectory() as scratch:
        for each in given:
            for table in [each] if isinstance(each, Table) else _tables(each, options, Path(scratch)):
                with reading(table.name):
                    staging.read_table("places", _as_districts(table, options))
    staging.finish()
    staging.refuse_mirrored(())
    return staging


def _tables(path: Path, options: Options, scratch: Path) -> Iterator[Table]:
    # With a chosen name, OpenStreetMap's tags do not decide which features count.
    plain = replace(options, columns={"name": "name"} | dict(options.columns))
    return (found.table for found in find_tables("places", path, plain, scratch))


def _as_districts(table: Table, options: Options) -> Table:
    """The table's names and outlines. A row with no outline fails."""
    first = next(table.batches(), pl.DataFrame())
    drawn = choice.geometry_column("places", first.columns, options.columns)
    if not drawn or table.format.startswith("OpenStreetMap"):
        raise InvalidInput(
            f"{table.name} is no list of outlines. Give GeoJSON with a polygon and a name for each district, "
            "or import a map with --places."
        )
    named = _name_column(table.name, first.drop(drawn), options)
    # OpenStreetMap's boundaries keep a tag, and with it their credit.
    tags = {"tags": pl.lit("boundary=administrative")} if "admin_level" in first else {}

    def batches() -> Iterator[pl.DataFrame]:
        for batch in table.batches():
            cells = batch.with_columns(
                pl.lit(None, pl.String).alias(column) for column in (drawn, named) if column not in batch
            )
            outlined = pl.Series(geometry.is_outline(geometry.parse(cells[drawn])))
            yield cells.select(
                POSITION,
                pl.coalesce(FAULT, pl.when(~outlined).then(pl.lit("no outline"))),
                name=named,
                geometry=drawn,
                kind=pl.lit("district"),
                **tags,
            )

    return replace(table, batches=batches)


def _name_column(table: str, batch: pl.DataFrame, options: Options) -> str:
    """A column that is called a name, or else the one whose words tell the rows apart."""
    columns = column_names(batch)
    if named := choice.chosen("name", columns, options.columns) or names.surest("places", "name", columns):
        return named
    cells = {column: values.present(batch[column]).drop_nulls() for column in columns}
    worded = {column: own.n_unique() for column, own in cells.items() if own.str.contains(r"\p{L}").any()}
    likely = [column for column in worded if _NAME.search(names.simplify(column))] or list(worded)
    best = [column for column in likely if worded[column] == max(worded[each] for each in likely)]
    if len(best) == 1:
        return best[0]
    found = "; ".join(
        f"{column} ({cells[column].first()!s})" for column in (best or columns)[:_SHOWN_COLUMNS]
    )
    raise InvalidInput(
        f"Cannot tell which column of {table} names its districts. It has: {found[:600] or 'none'}. "
        "Add --column name=COLUMN."
    )
