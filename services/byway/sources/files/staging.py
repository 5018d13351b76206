"""Reads and checks every input before any is used, keeping the records in a scratch folder or in memory."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Final

import polars as pl

from byway.core.records.fields import SCHEMAS, conform
from byway.core.records.routing import surroundings
from byway.core.records.validation import tidy
from byway.errors import InvalidInput
from byway.geo.cities import City
from byway.sources.files import set_aside
from byway.sources.files.checks.bursts import Bursts
from byway.sources.files.checks.coordinates import refuse_mirrored
from byway.sources.files.checks.repeats import Repeats, Sample
from byway.sources.files.columns.choice import NoPosition, OtherTable
from byway.sources.files.columns.convert import Converted, Converter
from byway.sources.files.formats.apart import Apart
from byway.sources.files.formats.detection import Found, find_tables
from byway.sources.files.formats.opening import reading
from byway.sources.files.table import BATCH_ROWS, POSITION, Options, Table

if TYPE_CHECKING:
    from byway.sources.osm.vicinity import Vicinity

SHOWN_PLACES = 5
# In a folder with a file for each photo, one bad photo should not refuse the rest.
_TOO_FEW_TO_JUDGE = 5
# Compression costs time, and only a large import needs it to spare the disk.
_UNCOMPRESSED_PARTS = 64
# Flickr gives a photo that has no geotag the point 0, 0.
_NO_GEOTAG = ("no coordinates", "coordinates 0, 0")

# Some rows, or the scratch file that holds them.
Part = pl.DataFrame | Path


@dataclass
class Reading:
    """What became of one table's rows."""

    converter: Converter
    bursts: Bursts
    good: int = 0
    deletions: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    first_positions: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    points: Sample = field(default_factory=lambda: Sample(size=2000))
    parts: list[Part] = field(default_factory=list)
    rejected_parts: list[Part] = field(default_factory=list)

    @property
    def failed(self) -> int:
        """Rejected rows, but for photos without a geotag: on most sites, most have none."""
        untagged = sum(self.rejected[reason] for reason in _NO_GEOTAG if self.converter.kind == "photos")
        return self.rejected.total() - untagged

    def records(self) -> Iterator[pl.DataFrame]:
        return (records.drop(POSITION) for records in self.numbered_records())

    def numbered_records(self) -> Iterator[pl.DataFrame]:
        """The good records, each with its POSITION in the table."""
        parts, fields = map(_rows_of, self.parts), self.converter.mapping
        return (self.bursts.numbered(rows, fields) if "photo_id" in rows.columns else rows for rows in parts)

    def reasons(self) -> Iterator[str]:
        """One line for each reason, commonest first, such as "2 no user (lines 7, 9)"."""
        for reason, count in self.rejected.most_common():
            positions = ", ".join(map(str, self.first_positions[reason])) + ", …" * (count > SHOWN_PLACES)
            yield f"{count:,} {reason} ({self.converter.table.unit}{'s' * (count > 1)} {positions})"


class Staging:
    """The checked records of one import.

    With a `scratch` folder, memory grows by 16 bytes a row, for counting repeats. With none, it holds them.
    From OpenStreetMap it keeps the places near the photos read so far or, with none, the `tracked` cities.
    """

    def __init__(
        self, scratch: Path | None, options: Options, tracked: Callable[[], Sequence[City]] = list
    ) -> None:
        self.readings: list[Reading] = []
        self.passed_over: list[str] = []
        self.sample = Sample(size=50_000)
        self.repeated: dict[str, int] = {}
        self.replaced = 0
        self._bursts = Bursts()
        self._homes: list[pl.DataFrame] = []
        self._repeats: dict[str, Repeats] = {}
        self._scratch = scratch
        self._options = replace(options, vicinity=self._vicinity)
        self._tracked = tracked
        self._spilled = 0

    def read(self, kind: str, *paths: Path) -> None:
        """Reads files, folders and archives. Raises to refuse one, unless it is a stray beside others."""
        # A pipe, or an archive within an archive, must be copied to disk while it is read.
        scratch = nullcontext(self._scratch) if self._scratch else tempfile.TemporaryDirectory()
        with scratch as folder, closing(Apart()) as apart:
            self._read_all(
                (str(path), find_tables(kind, path, self._options, Path(folder), apart)) for path in paths
            )

    def read_table(self, kind: str, table: Table) -> None:
        """Reads a table that is no file, such as a frame. Raises to refuse it."""
        self._read_all([(table.name, [Found(kind, table)])])

    def finish(self) -> None:
        """The checks that need every table. Raises to refuse the import."""
        converters = [each.converter for each in self.readings]
        for name, column in self._options.columns.items():
            if column and not any(
                name in c.chosen_fields or set_aside.REASON in c.columns for c in converters
            ):
                found = ", ".join(dict.fromkeys(known for c in converters for known in c.columns))
                raise InvalidInput(
                    f"No file that takes {name} has a column {column!r}. The columns are: {found[:1000]}. "
                    "Correct --column."
                )
        if not any(each.good for each in self.readings):
            counts = sum((converter.left_out for converter in converters), Counter[str]())
            causes = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
            raise InvalidInput(
                f"Every row is left out, so there is nothing to import: {causes}. Check the export."
            )
        if self._bursts:
            self._repeats["photos"] = Repeats("photos")
            for photos in self.batches("photos"):
                self._repeats["photos"].add(photos)
        for kind, repeats in self._repeats.items():
            self.repeated[kind] = repeats.count()
            self.replaced += repeats.replaced
        id_columns = {c.table.name: c.mapping["photo_id"] for c in converters if "photo_id" in c.mapping}
        if id_columns and "photo_id" not in self._options.columns:
            self._repeats["photos"].refuse_shared_ids(id_columns)

    def refuse_mirrored(self, tracked: Sequence[City]) -> None:
        """Refuses a table whose points lie in no city, tracked or known, and would once mended."""
        for each in self.readings:
            if not (table := each.converter.table).finished:
                refuse_mirrored(table.name, each.converter.mapping, each.points.rows, tracked)

    def of_kind(self, kind: str) -> list[Reading]:
        return [each for each in self.readings if each.converter.kind == kind]

    def batches(self, kind: str) -> Iterator[pl.DataFrame]:
        """The good records of a kind, in their files' order, with small files gathered together.

        The homes that photos state come first, so that a file of profiles overrules them.
        """
        if kind == "users" and self._homes:
            yield self.homes()
        gathered: list[pl.DataFrame] = []
        for records in (records for each in self.of_kind(kind) for records in each.records()):
            gathered.append(records)
            if sum(map(len, gathered)) >= BATCH_ROWS:
                yield pl.concat(gathered)
                gathered = []
        if gathered:
            yield pl.concat(gathered)

    def homes(self) -> pl.DataFrame:
        """A profile for each person whose photos state a home, from the latest that does."""
        if not self._homes:
            return SCHEMAS["users"].to_frame()
        return tidy("users", conform("users", _latest(pl.concat(self._homes)))).drop_nulls("location")

    def has_places_in(self, city: City) -> bool:
        area, standing = surroundings(city), ~pl.col("deleted")
        points = (places.filter(standing).select("lat", "lon") for places in self.batches("places"))
        return any(area.contains(*each).any() for each in points)

    def write_set_aside(self, path: Path) -> list[Path]:
        """Writes one file for each kind that had rows set aside, and returns their paths."""
        kinds = dict.fromkeys(each.converter.kind for each in self.readings if each.rejected)
        paths = {kind: set_aside.destination(path, kind, number == 0) for number, kind in enumerate(kinds)}
        for kind, target in paths.items():
            set_aside.write(target, (_rows_of(p) for each in self.of_kind(kind) for p in each.rejected_parts))
        return list(paths.values())

    def _vicinity(self) -> Vicinity | None:
        from byway.sources.osm.vicinity import Vicinity

        if self.sample.rows.is_empty():
            return Vicinity.of_cities(map(surroundings, cities)) if (cities := self._tracked()) else None
        vicinity = Vicinity()
        for photos in self.batches("photos"):
            vicinity.add(*photos.filter(~pl.col("deleted")).select("lat", "lon"))
        return vicinity

    def _read_all(self, inputs: Iterable[tuple[str, Iterable[Found]]]) -> None:
        """Each input is a name and its tables."""
        first, strays = len(self.readings), dict[str, OtherTable]()
        for name, tables in inputs:
            before, passed = len(self.readings), len(strays)
            try:
                for found in tables:
                    if stray := self._try_table(found):
                        strays[found.table.name] = stray
            except OtherTable as error:
                strays[name] = error
            if (before, passed) == (len(self.readings), len(strays)):
                strays.setdefault(name, _empty(name))
            if any(each.failed for each in self.readings[before:]):
                _refuse_mostly_bad(name, self.readings[before:])
        if len(self.readings) == first:
            raise max(reversed(strays.values()), key=lambda stray: stray.fields_found)
        if not any(each.good for each in self.readings[first:]):
            _refuse_mostly_bad(self.readings[first].converter.table.name, self.readings[first:])
        self.passed_over += strays

    def _try_table(self, found: Found) -> OtherTable | None:
        """Reads a table, or returns why it holds nothing to read."""
        try:
            with reading(found.table.name):
                self._read_table(found)
        except OtherTable as error:
            return error
        except NoPosition as error:
            # JSON leaves out the keys that have no value, so these may be posts without a geotag.
            if not found.table.format.startswith("JSON"):
                raise
            return OtherTable(str(error), fields_found=2)
        return None

    def _read_table(self, found: Found) -> None:
        table = found.table
        if found.kind == "places":
            from byway.sources.files.formats.maps import as_map

            table = as_map(table, self._options)
        converter = Converter(found.kind, table, self._options)
        current = Reading(converter, self._bursts)
        for converted in converter:
            self._keep(current, converted)
            if "lat" in converter.mapping:
                current.points.add(converted.records.select("lat", "lon").drop_nulls())
        if not converter.mapping:
            raise _empty(found.table.name)
        self.readings.append(current)
        if current.good + current.failed > _TOO_FEW_TO_JUDGE:
            _refuse_mostly_bad(found.table.name, [current])

    def _keep(self, current: Reading, converted: Converted) -> None:
        kind, table = current.converter.kind, current.converter.table
        good = converted.good
        self._repeats.setdefault(kind, Repeats(kind)).add(good)
        if good.height:
            current.good += good.height
            current.deletions += int(good["deleted"].sum())
            positions = converted.cells[POSITION].filter(converted.reasons.is_null())
            current.parts.append(self._spill(good.with_columns(positions)))
            if "home" in current.converter.mapping:
                self._homes.append(_latest(converted.homes))
            if kind == "photos":
                self._bursts.add(good, current.converter.mapping)
                self.sample.add(good.filter(~pl.col("deleted")).select("user_id", "taken_at", "lat", "lon"))
        if good.height == converted.records.height:
            return
        bad = converted.reasons.is_not_null()
        reasons, cells = converted.reasons.filter(bad), converted.cells.filter(bad)
        for reason, positions in (
            cells.group_by(reason=reasons, maintain_order=True).agg(POSITION).iter_rows()
        ):
            current.rejected[reason] += len(positions)
            shown = current.first_positions[reason]
            shown += positions[: SHOWN_PLACES - len(shown)]
        rows = set_aside.mendable(
            kind, converted.records.filter(bad), cells, reasons, f"{table.name}, {table.unit}"
        )
        current.rejected_parts.append(self._spill(rows))

    def _spill(self, frame: pl.DataFrame) -> Part:
        if self._scratch is None:
            return frame
        self._spilled += 1
        path = self._scratch / f"{self._spilled}.arrow"
        compression: Final = "lz4" if self._spilled > _UNCOMPRESSED_PARTS else "uncompressed"
        # The oldest layout of text is the quickest to read back.
        frame.write_ipc_stream(path, compression=compression, compat_level=pl.CompatLevel.oldest())
        return path


def _rows_of(part: Part) -> pl.DataFrame:
    return pl.read_ipc_stream(part) if isinstance(part, Path) else part


def _latest(homes: pl.DataFrame) -> pl.DataFrame:
    return homes.sort("taken_at", "location").unique("user_id", keep="last", maintain_order=True)


def _empty(name: str) -> OtherTable:
    return OtherTable(f"{name} has no rows, so there is nothing to import. Check the export that made it.")


def _refuse_mostly_bad(name: str, readings: Sequence[Reading]) -> None:
    good, failed = sum(each.good for each in readings), sum(each.failed for each in readings)
    if not good:
        failed = sum(each.rejected.total() for each in readings)
    if failed <= good:
        return
    current = max(readings, key=lambda each: (each.failed, each.rejected.total()))
    converter = current.converter
    refuse_mirrored(converter.table.name, converter.mapping, current.points.rows, ())
    mapping = ", ".join(f"{field} from {column!r}" for field, column in converter.mapping.items())
    first = _rows_of(current.rejected_parts[0]).row(0, named=True)
    example = ", ".join(f"{field}={(first.get(field) or '')[:40]!r}" for field in list(converter.mapping)[:5])
    raise InvalidInput(
        f"{name} is refused, since {failed:,} of its {failed + good:,} rows fail: "
        f"{'; '.join(current.reasons())}. The first has {example}. Byway read {mapping}. If a column is the "
        "wrong one, add --column FIELD=NAME; otherwise mend or remove those rows."
    )
