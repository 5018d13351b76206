"""Parquet files and spreadsheets, whose cells are written out as text so that one set of rules reads all."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.errors import InvalidInput
from byway.sources.files.formats.header import SEARCHED_ROWS, find_header
from byway.sources.files.table import BATCH_ROWS, Options, Table, numbered, without_blank_rows


def parquet_table(kind: str, name: str, path: Path) -> Table:
    def batches() -> Iterator[pl.DataFrame]:
        with _refusing(name, "Parquet file", pl.exceptions.PolarsError):
            scan = pl.scan_parquet(path, glob=False)
            # Slices, unlike a stream, never read ahead of a slow consumer.
            for start in range(0, scan.select(pl.len()).collect().item(), 2 * BATCH_ROWS):
                rows = scan.slice(start, 2 * BATCH_ROWS).collect()
                yield numbered(as_text(kind, rows), start + 1)

    return Table(name, "Parquet", "row", batches)


def sheet_tables(kind: str, name: str, path: Path, options: Options) -> list[Table]:
    """One table for each visible sheet that has any cells."""
    import fastexcel

    tables = []
    with _refusing(name, "spreadsheet", fastexcel.FastExcelError):
        book = fastexcel.read_excel(path.read_bytes())
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.visible == "visible":
                label = name if len(book.sheet_names) == 1 else f"{name}, sheet {title}"
                rows = partial(_sheet_batches, kind, pl.DataFrame(sheet), options)
                tables.append(Table(label, "spreadsheet", "row", rows))
    return tables


def as_text(kind: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Typed columns as text. Those that no field could be read from are left out."""
    columns = (
        _shapes(kind, column) if column.name == "geometry" and column.dtype == pl.Binary else _as_text(column)
        for column in rows.get_columns()
    )
    return pl.DataFrame(list({text.name: text for texts in columns for text in texts}.values()))


def _sheet_batches(kind: str, cells: pl.DataFrame, options: Options) -> Iterator[pl.DataFrame]:
    header = find_header(kind, cells.head(SEARCHED_ROWS).fill_null("").rows(), options.columns)
    cells = cells.rename(dict(zip(cells.columns, header.names, strict=False)))
    for start in range(header.first_row, cells.height, BATCH_ROWS):
        rows = pl.DataFrame([_as_typed_in(column) for column in cells.slice(start, BATCH_ROWS)])
        yield without_blank_rows(numbered(rows, start + 1))


def _as_typed_in(cells: pl.Series) -> pl.Series:
    """A bare time loses the day that spreadsheets put it on, and a long number shows that it was rounded."""
    cells = cells.str.replace("^1899-12-3[01] ", "")
    is_long = cells.str.contains("^[0-9]{17,30}$").fill_null(False)
    long = cells.filter(is_long).cast(pl.Int128)
    # Ids that were kept as text would not all fit a float exactly.
    if len(long) > 2 and (long.cast(pl.Float64).cast(pl.Int128) == long).all():
        return cells.cast(pl.Float64, strict=False).cast(pl.String).zip_with(is_long, cells)
    return cells


def _as_text(column: pl.Series) -> Iterator[pl.Series]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        for inner in column.struct.unnest().get_columns():
            yield from _as_text(inner.alias(f"{column.name}.{inner.name}"))
    elif isinstance(dtype, pl.List):
        if not dtype.inner.is_nested():
            yield column.cast(pl.List(pl.String)).list.join(TAG_SEPARATOR) + TAG_SEPARATOR
    elif isinstance(dtype, pl.Datetime):
        yield column.dt.to_string("%Y-%m-%dT%H:%M:%S" + ("%:z" if dtype.time_zone else ""))
    elif not dtype.is_nested() and dtype not in (pl.Binary, pl.Duration):
        yield column.cast(pl.String)


def _shapes(kind: str, wkb: pl.Series) -> list[pl.Series]:
    """A photo is a point. A place may be an outline or a line."""
    import shapely

    shapes = shapely.from_wkb(wkb.to_list(), on_invalid="ignore")
    lone = (shapely.get_type_id(shapes) == shapely.GeometryType.MULTIPOINT) & (
        shapely.get_num_geometries(shapes) == 1
    )
    shapes[lone] = shapely.get_geometry(shapes[lone], 0)
    shapes[shapely.is_empty(shapes)] = None
    if kind == "places" and (shapely.get_dimensions(shapes) > 0).any():
        return [pl.Series("geometry", shapely.to_wkt(shapes, rounding_precision=-1).tolist(), pl.String)]
    axes = {"geometry.lat": shapely.get_y(shapes), "geometry.lon": shapely.get_x(shapes)}
    return pl.DataFrame(axes, nan_to_null=True).cast(pl.String).get_columns()


@contextmanager
def _refusing(name: str, what: str, failure: type[Exception]) -> Iterator[None]:
    try:
        yield
    except failure as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"{name} is not a readable {what}: {cause}. Export it again.") from error
