"""Reads and checks what `analyze()` is given, as one import for each source."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from byway.core.records.fields import DEFAULT_SOURCE, SCHEMAS
from byway.core.records.identity import standing, with_keys
from byway.core.records.validation import check_source
from byway.errors import InvalidInput
from byway.geo.cities import City
from byway.sources.districts import (
    DISTRICTS,
    beside_districts,
    read_districts,
)
from byway.sources.files.checks.doubles import refuse_renamed, refuse_shared
from byway.sources.files.checks.numbering import refuse_unrelated
from byway.sources.files.preparing import check_exists
from byway.sources.files.staging import Staging
from byway.sources.files.summary import describe
from byway.sources.files.table import POSITION, Options
from byway.sources.frames.columns import is_frame
from byway.sources.frames.table import frame_table

# A path or a frame, a list of those, or a dict from a source's name to either.
Input = Any
# By kind of record, where its keyword is another word.
_KEYWORDS = {"friendships": "friends"}


class Inputs:
    """The checked records of each source."""

    def __init__(
        self,
        given: Mapping[str, Input],
        districts: Input,
        options: Options,
        cities: Callable[[Inputs], Sequence[City]],
    ) -> None:
        """`given` is by kind of record, with the photos first and the places last.

        `cities` says which part of an extract to keep, for a source that has no photos of its own.
        """
        self.stagings: dict[str, Staging] = {}
        self._standing: dict[str, list[tuple[str, pl.DataFrame]]] = {}
        others = options if districts is None else beside_districts(options)
        for kind, value in given.items():
            paths = defaultdict[str, list[Path]](list)
            for source, name, item in _items(_KEYWORDS.get(kind, kind), value):
                staging = self.stagings.setdefault(source, Staging(None, others, lambda: cities(self)))
                if is_frame(item):
                    self._read_paths(kind, paths)
                    staging.read_table(kind, frame_table(kind, name, item))
                else:
                    paths[source].append(_path(name, item))
            self._read_paths(kind, paths)
            if kind == "photos" and not self.records(kind):
                self._finish()
                raise InvalidInput("There are no photos to analyze. Give a path or a frame that holds some.")
        self._finish()
        if outlines := [
            frame_table("places", name, item) if is_frame(item) else _path(name, item)
            for _, name, item in _items("districts", districts)
        ]:
            self.stagings[DISTRICTS] = read_districts(outlines, options)
        if not isinstance(given["photos"], Mapping):
            staging = self.stagings[DEFAULT_SOURCE]
            refuse_unrelated(
                staging.of_kind("photos"), staging.sample.rows, lambda _: SCHEMAS["photos"].to_frame()
            )

    def refuse_doubles(self) -> None:
        """Raises if someone would count twice."""
        for staging in self.stagings.values():
            refuse_renamed(staging)
        refuse_shared(dict(self.records("photos")))

    def records(self, kind: str) -> list[tuple[str, pl.DataFrame]]:
        """Each source's name and its standing records of a kind, as a `Batch` takes them."""
        if kind not in self._standing:
            keyed = (
                (source, standing(with_keys(kind, source, pl.concat(batches))))
                for source, staging in self.stagings.items()
                if (batches := list(staging.batches(kind)))
            )
            self._standing[kind] = [(source, rows) for source, rows in keyed if rows.height]
        return self._standing[kind]

    def photo_rows(self) -> pl.DataFrame:
        """Each good row whose photo stands, with its `key`, where it was read, and if it is `replaced`."""
        rows = pl.concat(
            with_keys("photos", source, records).with_columns(
                source=pl.lit(source), input=pl.lit(reading.converter.table.name)
            )
            for source, staging in self.stagings.items()
            for reading in staging.of_kind("photos")
            for records in reading.numbered_records()
        )
        rows = rows.rename({POSITION: "row"}).with_row_index("number")
        counted = standing(rows)
        rows = rows.filter(pl.col("key").is_in(counted["key"].implode()), ~pl.col("deleted"))
        return rows.with_columns(replaced=~pl.col("number").is_in(counted["number"].implode()))

    def describe(self) -> Iterator[str]:
        for source, staging in self.stagings.items():
            if list(self.stagings) != [DEFAULT_SOURCE]:
                yield f"Source {source}:"
            yield from describe(staging)

    def _read_paths(self, kind: str, paths: dict[str, list[Path]]) -> None:
        """Reads each source's waiting paths together, so that a stray among them is passed over."""
        for source, own in paths.items():
            self.stagings[source].read(kind, *own)
        paths.clear()

    def _finish(self) -> None:
        for staging in self.stagings.values():
            staging.finish()


def _items(keyword: str, value: Input) -> Iterator[tuple[str, str, Any]]:
    """The source of each path or frame, what a frame there is called, and the thing itself."""
    by_source = isinstance(value, Mapping)
    if by_source and {"user_id", "lat"} & value.keys():
        raise InvalidInput(f"A dict of {keyword} is by source, and this is by column. Make a frame of it.")
    for source, items in value.items() if by_source else [(DEFAULT_SOURCE, value)]:
        check_source(str(source))
        name = f"{keyword}[{source!r}]" if by_source else keyword
        if isinstance(items, list | tuple | Iterator):
            yield from ((str(source), f"{name}[{number}]", item) for number, item in enumerate(items))
        elif items is not None:
            yield str(source), name, items


def _path(name: str, item: Any) -> Path:
    if not isinstance(item, str | os.PathLike):
        raise InvalidInput(
            f"{name} is of type {type(item).__name__}. Give a path, or a pandas, GeoPandas or Polars frame."
        )
    check_exists(path := Path(item).expanduser())
    return path
