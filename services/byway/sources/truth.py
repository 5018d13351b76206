"""Reads the known answers, and sets them beside a city's people."""

import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from byway.errors import InvalidInput
from byway.geo.gazetteer import find_city
from byway.geo.names import slug
from byway.sources.files.columns import values
from byway.sources.files.formats.detection import find_tables
from byway.sources.files.formats.opening import reading
from byway.sources.files.table import FAULT, POSITION, Options, Table, column_names
from byway.sources.frames.columns import Frame, is_frame
from byway.sources.frames.table import frame_table

Given = Frame | str | os.PathLike[str]
Readers = dict[str, Callable[[pl.Series], pl.Series]]


def read_truth(given: Given) -> pl.DataFrame:
    """`user_id`, `familiar`, and `city` if the file has it."""
    required: Readers = {"user_id": values.ids, "familiar": values.booleans}
    return _read("labels", _name(given, "truth"), given, required, {"city": values.text})


def read_spot_truth(given: Given) -> pl.DataFrame:
    """`lat`, `lon` and `obscure`."""
    required: Readers = {
        "lat": lambda cells: values.degrees(cells, "NS"),
        "lon": lambda cells: values.degrees(cells, "EW"),
        "obscure": values.booleans,
    }
    name = _name(given, "spot_truth")
    places = _read("places", name, given, required, {})
    if places["obscure"].n_unique() < 2:
        raise InvalidInput(f"{name} must list both obscure and well-known places. Add the missing kind.")
    return places


def with_truth(people: pl.DataFrame, truth: pl.DataFrame, city_id: str, source: str | None) -> pl.DataFrame:
    """`people`, from `Client.users`, with `truth` (1, 0, or null if not judged)."""
    answers = _for_city(truth, city_id).select("user_id", truth=pl.col("familiar").cast(pl.Float64)).unique()
    torn = answers.filter(pl.col("user_id").is_duplicated())["user_id"].sort()
    if len(torn):
        raise InvalidInput(
            f"The truth calls {torn[0]!r} both familiar and not. Keep one row for each person."
        )
    people = people.join(answers, on="user_id", how="left").sort("person")
    if source is not None:
        if source not in people["source"]:
            sources = ", ".join(people["source"].unique().sort())
            raise InvalidInput(f"No one in {city_id} is from the source {source!r}. Use one of: {sources}.")
        people = people.with_columns(truth=pl.when(pl.col("source") == source).then("truth"))
    judged = people.drop_nulls("truth")
    if judged["user_id"].is_duplicated().any():
        sources = ", ".join(judged["source"].unique().sort())
        raise InvalidInput(f"The truth's ids occur in several sources ({sources}). Name one with --source.")
    if judged["truth"].n_unique() < 2:
        raise InvalidInput(
            f"Of the truth's {len(answers):,} people, {len(judged):,} have photos in {city_id}, and "
            f"{int(judged['truth'].sum()):,} of those are familiar. An evaluation needs both familiar and "
            "unfamiliar people: check that the ids are the ones imported."
        )
    return people


def _for_city(truth: pl.DataFrame, city_id: str) -> pl.DataFrame:
    if "city" not in truth.columns:
        return truth
    names = truth["city"].unique().sort().to_list()
    matching = [name for name in names if slug(name) == city_id] or [
        name for name in names if (known := find_city(name)) and known.id == city_id
    ]
    if not matching:
        raise InvalidInput(
            f"The truth has no row for {city_id}, only for {', '.join(names[:10])}. "
            "Evaluate one of those, or correct its city column."
        )
    return truth.filter(pl.col("city").is_in(matching))


def batches_of(kind: str, name: str, given: Given) -> Iterator[tuple[Table, pl.DataFrame]]:
    """The batches of text in a file, or in a frame that messages call `name`, each with its table."""
    if is_frame(given):
        table = frame_table(kind, name, given)
        yield from ((table, batch) for batch in table.batches())
        return
    if not isinstance(given, str | os.PathLike):
        raise InvalidInput(f"{name} is of type {type(given).__name__}. Give a path or a frame.")
    if not (path := Path(given).expanduser()).is_file():
        raise InvalidInput(f"There is no file {path}. Check the path.")
    with tempfile.TemporaryDirectory(prefix="byway-") as scratch, reading(str(path)):
        for found in find_tables(kind, path, Options(), Path(scratch)):
            yield from ((found.table, batch) for batch in found.table.batches())


def _read(kind: str, name: str, given: Given, required: Readers, optional: Readers) -> pl.DataFrame:
    parts = [_convert(table, batch, required, optional) for table, batch in batches_of(kind, name, given)]
    if not sum(map(len, parts)):
        raise InvalidInput(f"{name} has no rows. Give a table with the columns {', '.join(required)}.")
    return pl.concat(parts)


def _name(given: Given, keyword: str) -> str:
    return str(given) if isinstance(given, str | os.PathLike) else keyword


def _convert(table: Table, batch: pl.DataFrame, required: Readers, optional: Readers) -> pl.DataFrame:
    """Refuses any bad row, since leaving it out would quietly change the figures."""
    columns = {name.strip().lower().removeprefix("geometry."): name for name in column_names(batch)}
    if not required.keys() <= columns.keys():
        raise InvalidInput(
            f"{table.name} has the columns {', '.join(columns)[:300]}. Give it {', '.join(required)}."
        )
    readers = {name: read for name, read in (required | optional).items() if name in columns}
    rows = pl.DataFrame({name: read(batch[columns[name]]) for name, read in readers.items()})
    for cells in rows:
        bad = batch.filter(cells.is_null() | batch[FAULT].is_not_null())
        if len(bad):
            fault = bad[FAULT][0] or f"{cells.name} is missing or unreadable"
            raise InvalidInput(f"{table.name}, {table.unit} {bad[POSITION][0]}: {fault}. Mend or remove it.")
    return rows
