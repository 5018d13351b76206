"""Says what an import understood, in lines for a person to read."""

from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from byway.sources.files.checks.coverage import Coverage
from byway.sources.files.columns.convert import Converter
from byway.sources.files.staging import Reading, Staging
from byway.sources.osm import CREDIT

_SHOWN = 8
_AREA_HINT_SHARE = 0.2
_FEWEST_FOR_DOUBTS = 20


def describe(staging: Staging) -> Iterator[str]:
    for kind, repeated in staging.repeated.items():
        readings = staging.of_kind(kind)
        yield from _tables(readings)
        yield from _rows(kind, readings, repeated)
        if kind == "photos" and staging.sample.rows.height:
            yield _dates(staging.sample.rows["taken_at"])
            if homes := staging.homes().height:
                yield f"  Stated homes: {homes:,}"
            yield from _doubts(staging)
        elif kind in ("users", "friendships", "labels") and _are_strangers(readings, staging.sample.rows):
            yield "  None of these people seems to have taken any of the photos. Check that the ids agree."
    if staging.passed_over:
        yield f"Passed over, as empty or of another kind: {_some(staging.passed_over)}"


def describe_cities(coverage: Coverage, unknown_in_labels: Sequence[str]) -> Iterator[str]:
    if coverage.shares:
        new = {city.id for city in coverage.added}
        cities = [
            f"{city.name} {_percent(share)}{' (new)' * (city.id in new)}" for city, share in coverage.shares
        ]
        yield f"Cities: {_some(cities)}"
    if empty := [city.name for city in coverage.added if city not in dict(coverage.shares)]:
        yield f"Cities added for their labels: {_some(empty)}"
    if unknown_in_labels:
        yield (
            f"The labels for {_some(unknown_in_labels)} are kept, but name no known city. They count once "
            "you add it with `byway cities add NAME --center=LAT,LON --radius-km R`."
        )
    if coverage.outside:
        hint = " For a region such as a park, add --area NAME; for a city, run `byway cities add NAME`."
        yield (
            f"Outside the tracked cities, but kept: {_percent(coverage.outside)} of the photos."
            + hint * (coverage.outside >= _AREA_HINT_SHARE)
        )
    if coverage.untracked:
        busy = [f"{city.name} {_percent(share)}" for city, share in coverage.untracked]
        yield f"Busiest among those: {_some(busy, 5)}. `byway cities --untracked` lists them."


def _tables(readings: Sequence[Reading]) -> Iterator[str]:
    """Tables that were read alike are described together."""
    alike: dict[tuple[str, ...], list[Converter]] = {}
    for reading in readings:
        converter = reading.converter
        fields = [
            name if name == column else f"{name}={column}" for name, column in converter.mapping.items()
        ]
        lines = [converter.table.format, f"  Columns: {', '.join(fields)}"]
        if converter.table.finished:
            lines[1] = f"  {CREDIT}"
        read = set(converter.mapping.values())
        unread = [name for name in converter.columns if read.isdisjoint((name, name.rpartition(".")[0]))]
        if unread and not converter.table.finished and converter.table.format != "YFCC100M":
            lines.append(f"  Other columns: {_some(unread)}")
        if converter.date_order and converter.kind == "photos":
            lines.append(f"  Date order: {converter.date_order}")
        alike.setdefault(tuple(lines), []).append(converter)
    for (file_format, *lines), converters in alike.items():
        yield f"{_some([each.table.name for each in converters], 3)} ({file_format})"
        yield from lines
        yield from (f"  {tie}" for tie in converters[0].ties)


def _rows(kind: str, readings: Sequence[Reading], repeated: int) -> Iterator[str]:
    good = sum(reading.good for reading in readings)
    rejected = sum(reading.rejected.total() for reading in readings)
    left_out = sum((reading.converter.left_out for reading in readings), Counter[str]())
    parts = [f"{good - repeated:,} {kind}"]
    parts += [f"{repeated:,} repeated (counted once)"] * bool(repeated)
    parts += [f"{count:,} {reason}" for reason, count in left_out.items()]
    parts += [f"{rejected:,} set aside"] * bool(rejected)
    rows = good + rejected + left_out.total() - sum(reading.converter.pieces for reading in readings)
    # Most of an extract's objects are never counted.
    counted = not any(reading.converter.table.finished for reading in readings)
    yield f"  {f'{rows:,} rows read' if counted else 'Read'}: {', '.join(parts)}"
    if deletions := sum(reading.deletions for reading in readings):
        yield f"    {deletions:,} marked as deleted, which withdraws any stored copy"
    troubled = [reading for reading in readings if reading.rejected]
    for reading in troubled[:_SHOWN]:
        where = f" in {reading.converter.table.name}" if len(readings) > 1 else ""
        yield from (f"    {line}{where}" for line in reading.reasons())
    if troubled[_SHOWN:]:
        yield f"    and more in {len(troubled) - _SHOWN:,} other files"
    for name, count in sum((reading.converter.unreadable for reading in readings), Counter[str]()).items():
        yield f"  {name} is unreadable in {count:,} rows, and left empty there"


def _doubts(staging: Staging) -> Iterator[str]:
    photos = staging.sample.rows
    if staging.replaced:
        yield (
            f"  {staging.replaced:,} of the repeats give a photo's id to another time or place, and "
            "replace it. If they are different photos, add --column photo_id=."
        )
    if photos.height < _FEWEST_FOR_DOUBTS:
        return
    if photos["user_id"].n_unique() == photos.height:
        yield "  No person has two photos. Check that user_id is read from the person's column."
    if all((photos[axis].round(2) == photos[axis]).all() for axis in ("lat", "lon")):
        yield "  Coordinates are rounded to 2 decimals (1 km) or fewer: too coarse to tell spots apart."


def _are_strangers(readings: Sequence[Reading], photos: pl.DataFrame) -> bool:
    if photos.is_empty():
        return False
    photographers = photos["user_id"].unique().implode()
    batches = (records for reading in readings for records in reading.records())
    return not any(records["user_id"].is_in(photographers).any() for records in batches)


def _dates(taken_at: pl.Series) -> str:
    days = pl.from_epoch(taken_at).dt.date().sort()
    margin = len(days) // 20
    return f"  Dates: most from {days[margin]} to {days[-1 - margin]}"


def _percent(share: float) -> str:
    return "under 1%" if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _some(items: Sequence[str], shown: int = _SHOWN) -> str:
    return ", ".join(items[:shown]) + (f" and {len(items) - shown:,} more" if len(items) > shown else "")
