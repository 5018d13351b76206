"""Parquet, Arrow and spreadsheets, whose cells are written out as text so that one set of rules reads all."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import polars as pl

from byway.core.records.fields import TAG_SEPARATOR
from byway.errors import InvalidInput
from byway.sources.files.formats.apart import Apart, Frames, size_as_text
from byway.sources.files.formats.header import SEARCHED_ROWS, find_header
from byway.sources.files.formats.objects import TAG_KEYS
from byway.sources.files.formats.opening import File, expands_too_far
from byway.sources.files.table import (
    BATCH_ROWS,
    MAX_CELLS,
    MAX_COLUMNS,
    Options,
    Table,
    numbered,
    without_blank_rows,
)

# By the first bytes of a file.
COLUMNAR = {b"PAR1": "Parquet", b"ARRO": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}


def columnar_table(kind: str, file: File, form: str, path: Path, apart: Apart) -> Table:
    def batches() -> Iterator[pl.DataFrame]:
        start = size = 0
        while (rows := apart.read(file, f"{form} file", read_rows, path, kind, form, start)[""]).height:
            if (size := size + size_as_text(rows)) > file.most_bytes:
                raise expands_too_far(file.name)
            yield numbered(rows, start + 1)
            start += rows.height

    return Table(file.name, form, "row", batches)


def read_rows(path: Path, kind: str, form: str, start: int) -> Frames:
    """One batch of a columnar file. Slices, unlike a stream, never read ahead of a slow consumer."""
    scan = _scan(path, form, path.stat().st_mtime_ns)
    if (width := scan.collect_schema().len()) > MAX_COLUMNS:
        raise ValueError(f"it has over {MAX_COLUMNS} columns")
    return {"": as_text(kind, scan.slice(start, min(2 * BATCH_ROWS, MAX_CELLS // max(width, 1))).collect())}


def sheet_tables(kind: str, file: File, path: Path, options: Options, apart: Apart) -> list[Table]:
    """One table for each visible sheet that has any cells."""
    sheets = apart.read(file, "spreadsheet", read_sheets, path)
    if any(cells.width > MAX_COLUMNS for cells in sheets.values()):
        raise InvalidInput(f"{file.name} has over {MAX_COLUMNS} columns. Keep one record in each row.")
    return [
        Table(file.name + label, "spreadsheet", "row", partial(_sheet_batches, kind, cells, options))
        for label, cells in sheets.items()
    ]


def read_sheets(path: Path) -> Frames:
    """The sheets, each under what its name adds to the file's."""
    import fastexcel

    book, sheets = fastexcel.read_excel(path.read_bytes()), {}
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet.height and sheet.visible == "visible":
            sheets[f", sheet {title}" * (len(book.sheet_names) > 1)] = pl.DataFrame(sheet)
    return sheets


def as_text(kind: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Typed columns as text. Those that no field could be read from are left out."""
    plain = (each.ext.storage() if isinstance(each.dtype, pl.BaseExtension) else each for each in rows)
    columns = (
        _shapes(kind, column) if column.name == "geometry" and column.dtype == pl.Binary else _as_text(column)
        for column in plain
    )
    return pl.DataFrame(list({text.name: text for texts in columns for text in texts}.values()))


@lru_cache(maxsize=1)
def _scan(path: Path, form: str, _version: int) -> pl.LazyFrame:
    if form == "Arrow stream":
        return pl.read_ipc_stream(path.read_bytes()).lazy()
    return pl.scan_parquet(path, glob=False) if form == "Parquet" else pl.scan_ipc(path, glob=False)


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
        if isinstance(dtype.inner, pl.Struct):
            if key := next((key for key in TAG_KEYS if key in dtype.inner.to_schema()), None):
                yield from _as_text(column.list.eval(pl.element().struct.field(key)))
        elif not dtype.inner.is_nested():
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
