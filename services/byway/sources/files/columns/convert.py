"""Turns a table's batches of text into checked records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from byway.core.records.fields import DAY_S, FIELDS, SCHEMAS, Clock, Holds, conform
from byway.core.records.validation import MAX_ACCURACY, anywhere, check, tidy
from byway.errors import InvalidInput
from byway.sources.files import set_aside
from byway.sources.files.columns import choice, composed, dates, friendships, names, nested, sites, values
from byway.sources.files.formats.header import repeated_headers
from byway.sources.files.formats.objects import batches_of, flatten
from byway.sources.files.table import FAULT, POSITION, Options, Table, column_names

_IDS = ("user_id", "photo_id", "friend_id")
_TIMES = ("taken_at", "uploaded_at")
_HEMISPHERES = {"lat": "NS", "lon": "EW"}
# This many photos, all at the stroke of midnight, have no time of day.
_FEWEST_MIDNIGHTS = 5


@dataclass(frozen=True)
class Converted:
    """Aligned rows: the records, why each is rejected (or null), and the cells that they came from."""

    records: pl.DataFrame
    reasons: pl.Series
    cells: pl.DataFrame

    @property
    def good(self) -> pl.DataFrame:
        return self.records.filter(self.reasons.is_null()) if self.reasons.count() else self.records

    @property
    def homes(self) -> pl.DataFrame:
        """The `location` that each good photo gives for its person, where one does."""
        location = values.text(self.cells["home"]).alias("location")
        rows = self.records.select("user_id", "taken_at", "deleted", location).filter(self.reasons.is_null())
        return rows.filter(~pl.col("deleted")).drop_nulls()


class Converter:
    """Reads one table, and remembers what it decided about the columns on the way."""

    def __init__(self, kind: str, table: Table, options: Options) -> None:
        self.kind = kind
        self.table = table
        self.mapping: dict[str, str] = {}
        self.columns: dict[str, None] = {}
        self.date_order = options.date_order
        # Rows that the file itself excludes, by reason, and optional cells that were unreadable, by field.
        self.left_out = table.left_out
        self.unreadable: Counter[str] = Counter()
        # How many more places there are than rows, since long lines are cut.
        self.pieces = 0
        # For each optional field that several columns could hold, a line on which was taken.
        self.ties: list[str] = []
        self._choices = {} if table.finished else options.columns
        self._tag_separator: str | None = None

    def __iter__(self) -> Iterator[Converted]:
        for batch in self.table.batches():
            if batch.height:
                yield self._convert(self._extended(batch))

    def _extended(self, batch: pl.DataFrame) -> pl.DataFrame:
        return composed.extended(self.kind, set_aside.unescape(batch), self._choices, self.mapping)

    def _choose_columns(self, batch: pl.DataFrame) -> None:
        earlier, choices = self.mapping, {**sites.unread(sites.SiteColumns(batch)), **self._choices}
        if self.kind == "friendships":
            self.mapping = friendships.choose(self.table.name, batch, choices, earlier)
        elif earlier:
            self.mapping = choice.extend(self.kind, self.table.name, batch, choices, earlier)
        else:
            self.mapping = choice.choose(self.kind, self.table.name, batch, choices)
        self.columns |= dict.fromkeys(column_names(batch))
        guessed = (
            field for field in self.mapping if field not in (*earlier, *choices, *names.REQUIRED[self.kind])
        )
        self.ties += filter(None, (choice.tie(self.kind, field, batch, self.mapping) for field in guessed))

    def _convert(self, batch: pl.DataFrame) -> Converted:
        self._choose_columns(batch)
        batch = self._without_excluded(batch)
        cells = self._cells(batch)
        fields = [field for field in self.mapping if field in SCHEMAS[self.kind] and field not in _TIMES]
        records = pl.DataFrame([self._read(field, cells[field]) for field in fields])
        site = sites.SiteColumns(batch)
        if self.kind == "photos":
            records = self._photos(records, cells, site)
        elif "geometry" in self.mapping and not self.table.finished:
            records, cells = self._shaped(records, cells)
        records = tidy(self.kind, conform(self.kind, records))
        reasons = check(self.kind, records)
        for rows, reason in self._faults(records, cells, site):
            if rows.any():
                reasons = reasons.set(rows.fill_null(False), reason)
        return Converted(records, cells[FAULT].fill_null(reasons), cells)

    def _faults(
        self, records: pl.DataFrame, cells: pl.DataFrame, site: sites.SiteColumns
    ) -> Iterator[tuple[pl.Series, str]]:
        """The faults that only a file can have. The last one that fits a row is its reason."""
        for field in reversed(self.mapping):
            if field in _IDS:
                yield from values.id_faults(records[field])
            elif field in _HEMISPHERES and records[field].has_nulls():
                yield (
                    records[field].is_null() & values.present(cells[field]).is_not_null(),
                    "unreadable coordinates",
                )
            elif field == "is_friend":
                yield friendships.is_friend(cells[field]).is_null(), "is_friend is neither true nor false"
        if self.kind == "photos":
            yield from ((rows, "day taken not known") for rows in sites.day_unknown(site))

    def _cells(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The mapped columns, under their fields' names."""
        found = [
            (batch[column] if column in batch else batch[FAULT].clear(batch.height)).alias(field)
            for field, column in self.mapping.items()
        ]
        return pl.DataFrame([*found, batch[POSITION], batch[FAULT]])

    def _without_excluded(self, batch: pl.DataFrame) -> pl.DataFrame:
        exclusions = {"repeated headers": repeated_headers(self.kind, self.table, batch, self.mapping)}
        if self.kind == "photos":
            site = sites.SiteColumns(batch)
            exclusions["not public"] = sites.private(site)
            accuracy_m = self._cells(batch).get_column("accuracy_m", default=None)
            exclusions["with an obscured or very vague position"] = sites.obscured(site, accuracy_m)
        elif "geometry" in self.mapping and not self.table.finished:
            exclusions["without a name"] = values.present(self._cells(batch)["name"]).is_null()
        elif self.kind == "friendships":
            cells = self._cells(batch)
            exclusions["of a person with themselves"] = friendships.self_pairs(cells)
            if "is_friend" in self.mapping:
                exclusions["marked as not friends"] = ~friendships.is_friend(cells["is_friend"])
        kept = pl.repeat(True, batch.height, eager=True)
        for reason, rows in exclusions.items():
            if rows is not None and (rows := rows.fill_null(False) & kept).any():
                self.left_out[reason] += int(rows.sum())
                kept &= ~rows
        return batch if kept.all() else batch.filter(kept)

    def _read(self, field: str, cells: pl.Series) -> pl.Series:
        holds, dtype = FIELDS[self.kind][field].holds, SCHEMAS[self.kind][field]
        if self.table.finished:
            return cells.cast(dtype)
        if field in _IDS:
            return values.ids(cells)
        if self.kind == "places" and holds in (Holds.TAGS, Holds.NAMES):
            from byway.sources.files.columns import places

            return self._noting_unreadable(
                cells, (places.tags if holds == Holds.TAGS else places.names)(cells)
            )
        if field in _HEMISPHERES:
            degrees = values.degrees(cells, _HEMISPHERES[field])
            negated = self._choices.get(field, "").startswith("-") and field in self.chosen_fields
            return -degrees if negated else degrees
        if holds == Holds.TAGS:
            if anywhere(cells, r"\{"):
                # What is still an object could not be opened, and its pieces would be ids and names.
                cells = self._noting_unreadable(
                    cells, cells.set(cells.str.contains(nested.OBJECT).fill_null(False), None)
                )
            self._tag_separator = self._tag_separator or values.tag_separator(cells)
            return values.tags(cells, self._tag_separator)
        if dtype == pl.String:
            return cells if holds == Holds.LINK else values.text(cells)
        read = {Holds.FLAG: values.booleans, Holds.NUMBER: values.decimals}.get(holds, values.counts)(cells)
        if holds == Holds.COUNT and (read < 0).any():
            # Scripts write -1 for a count that they could not get.
            read = read.set((read < 0).fill_null(False), None)
        return read if field in names.REQUIRED[self.kind] else self._noting_unreadable(cells, read)

    def _noting_unreadable(self, cells: pl.Series, read: pl.Series) -> pl.Series:
        if read.null_count() > cells.null_count():
            self.unreadable += Counter({cells.name: values.present(cells).count() - read.count()})
        return read

    def _shaped(self, records: pl.DataFrame, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        from byway.sources.files.columns.places import shaped

        records, rows, unreadable = shaped(records)
        self.unreadable += Counter(geometry=unreadable)
        self.pieces += len(rows) - cells.height
        return records, cells[rows]

    @property
    def chosen_fields(self) -> set[str]:
        """The fields that the user's own `--column` settled for this table."""
        return {field for field in self.mapping if choice.chosen(field, list(self.columns), self._choices)}

    def _photos(self, records: pl.DataFrame, cells: pl.DataFrame, site: sites.SiteColumns) -> pl.DataFrame:
        if "accuracy" in self.mapping:
            self._refuse_metres(values.decimals(cells["accuracy"]))
        texts = sites.date_texts(site, cells["taken_at"], self.mapping)
        if "time_of_day" in self.mapping:
            texts = dates.joined(texts, values.present(cells["time_of_day"]))
        try:
            times = dates.parse(texts, self.date_order)
        except dates.OrderNeeded:
            every_date = (
                self._cells(self._extended(batch)).select(POSITION, text="taken_at")
                for batch in self.table.batches()
            )
            self.date_order = dates.settle_order(self.table, every_date)
            times = dates.parse(texts, self.date_order)
        seconds = times["taken_at"]
        if seconds.count() >= _FEWEST_MIDNIGHTS and (seconds % DAY_S == 0).all():
            times = times.with_columns(clock=seconds * 0 + Clock.DATE.value)
        elif sites.in_utc(site, self.mapping):
            times = times.with_columns(pl.col("clock").replace(Clock.CAMERA.value, Clock.UTC.value))
        if "uploaded_at" in self.mapping:
            uploads = cells["uploaded_at"]
            times = times.with_columns(
                self._noting_unreadable(uploads, dates.moments(uploads, self.date_order))
            )
        if "author" in self.mapping and "author" not in self.chosen_fields:
            # A copy of the person's id is no name to publish.
            records = records.with_columns(pl.when(pl.col("author") != pl.col("user_id")).then("author"))
        accuracy_m = values.decimals(cells["accuracy_m"]) if "accuracy_m" in self.mapping else None
        return sites.complete(site, conform("photos", records.hstack(times)), accuracy_m)

    def _refuse_metres(self, accuracy: pl.Series) -> None:
        off_scale = ((accuracy > MAX_ACCURACY) | (accuracy != accuracy.floor())).sum()
        if off_scale > max(2, 0.05 * accuracy.count()):
            column = self.mapping["accuracy"]
            raise InvalidInput(
                f"{self.table.name}: {column!r} is not on Flickr's scale of 1 to {MAX_ACCURACY}. If it is in "
                f"metres, add {choice.option('accuracy_m', column)}; to leave it unread, --column accuracy=."
            )


def flickr_photos(replies: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """The good, public photos among the `photo` objects of Flickr's API replies, as a photos frame."""
    blank = dict.fromkeys(("id", "owner", "datetaken", "latitude", "longitude"))
    rows = [(number, flatten({**blank, **photo})) for number, photo in enumerate(replies, 1)]
    table = Table("Flickr's reply", "JSON", "photo", lambda: batches_of("Flickr's reply", rows))
    good = [converted.good for converted in Converter("photos", table, Options())]
    return pl.concat([SCHEMAS["photos"].to_frame(), *good])
