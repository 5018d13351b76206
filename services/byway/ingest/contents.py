"""What the archive holds, read from the store: cities, sources and photos."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, partial

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys
from byway.core.records.fields import SCHEMAS
from byway.engine.bus.log import MAX_PAYLOAD
from byway.engine.commit.heads import Head
from byway.engine.frontier import Frontier, earliest
from byway.engine.reading.city_records import city_from_row
from byway.engine.reading.reader import Manifests, Reader
from byway.engine.store.documents import Document
from byway.engine.store.manifests import Manifest, read_version
from byway.errors import NotFound, OverLimit
from byway.geo.cities import City, circle, polygon
from byway.geo.tracked import known_city, tracked_id
from byway.ingest.archive import standing_rows
from byway.ingest.barring import BARRED_LEDGER, PEOPLE_COLUMNS, Barred
from byway.v1 import common_pb2

_LISTED = ("user_id", "photo_id", "taken_at", "clock", "lat", "lon")


@dataclass(frozen=True)
class ArchiveContents:
    reader: Reader
    heads: list[Head]
    freshness: common_pb2.Freshness

    @property
    def frontier(self) -> Frontier:
        """The input that the archive includes."""
        return earliest(head.frontier for head in self.heads)

    def cities(self) -> list[City]:
        return [city_from_row(row) for _, row in sorted(self._city_rows().items()) if row["tracked"]]

    def tracked_id(self, name: str) -> str:
        return tracked_id(name, {city.id: city.name for city in self.cities()})

    def next_revision(self, city: str) -> int:
        """Later than the stored one, even if another replica's clock is ahead."""
        return max(time.time_ns(), self._city_rows().get(city, {}).get("revision", 0) + 1)

    def sources(self, kinds: Collection[str] = SCHEMAS, emptied: bool = False) -> list[str]:
        """The sources that have records of any of `kinds` or, with `emptied`, ever had."""
        ledgers = (each for shard in self._shards for each in shard.values())
        return sorted({each.scope for each in ledgers if each.table in kinds and (each.segments or emptied)})

    def require_source(self, name: str) -> None:
        if name not in (sources := self.sources()):
            spellings = {source.casefold(): source for source in sources}
            near = get_close_matches(name[:80].casefold(), spellings, 1)
            hint = f" Did you mean {spellings[near[0]]}?" if near else ""
            raise NotFound(
                f"There is no source {name[:80]!r}.{hint} The sources are: {', '.join(sources) or 'none'}."
            )

    def barred(self) -> Barred:
        return Barred(self.reader.node.secret, stored_barred(self.reader, self.heads[0]))

    def counts_of(self, source: str, person: int) -> dict[str, int]:
        """How many records of each kind name the person."""
        counts = dict.fromkeys(PEOPLE_COLUMNS, 0)
        for kind, columns in PEOPLE_COLUMNS.items():
            theirs = pl.any_horizontal(pl.col(columns) == pl.lit(person, pl.UInt64))
            counts[kind] = sum(rows.filter(theirs).height for rows in self.records(source, kind, *columns))
        return counts

    def counts(self, source: str) -> dict[str, int]:
        def count(manifest: Manifest, _: object) -> int:
            rows = self._read(manifest, "deleted")
            return 0 if rows is None else rows.filter(~pl.col("deleted")).height

        return {
            kind: sum(
                self.reader.cache.get(("count", each.id), each.version, partial(count, each))
                for each in self._manifests(source, kind)
            )
            for kind in SCHEMAS
        }

    def photos_of(self, source: str, people: Keys) -> pl.DataFrame:
        found = [SCHEMAS["photos"].to_frame().select(_LISTED)]
        for manifest in self._manifests(source, "photos"):
            if (rows := self._read(manifest, "person", "deleted", *_LISTED)) is not None:
                theirs = rows.filter(pl.col("person").is_in(pl.Series(people).implode()), ~pl.col("deleted"))
                found.append(theirs.sort("key").select(_LISTED))
        return pl.concat(found)

    def records(self, source: str, kind: str, *columns: str) -> Iterator[pl.DataFrame]:
        """Each shard's standing records."""
        wanted = [*columns, "deleted"] if columns else []
        tables = (self._read(manifest, *wanted) for manifest in self._manifests(source, kind))
        return (standing_rows(rows) for rows in tables if rows is not None)

    @cached_property
    def _shards(self) -> list[Manifests]:
        """Each is read once, so that all of a call sees the same commits."""
        return [self.reader.manifests(head) for head in self.heads]

    def _city_rows(self) -> dict[str, Document]:
        rows = self.reader.table(self._shards[0].get(("", "cities")))
        return {} if rows is None else {row["id"]: row for row in rows.iter_rows(named=True)}

    def _manifests(self, source: str, kind: str) -> Iterator[Manifest]:
        return filter(None, (shard.get((source, kind)) for shard in self._shards))

    def _read(self, manifest: Manifest, *columns: str) -> pl.DataFrame | None:
        return read_version(self.reader.node.store, "ingest", manifest, columns=columns).rows


def stored_barred(reader: Reader, head: Head) -> Keys:
    """The sealed hashes that a shard holds. Every shard holds them all."""
    rows = reader.table(reader.manifests(head).get(BARRED_LEDGER))
    return np.zeros(0, np.uint64) if rows is None else rows["key"].to_numpy()


def draw_city(asked: common_pb2.City) -> City:
    """The city that a request describes: by its boundary, by its circle, or by its name in the gazetteer."""
    if asked.boundary:
        city = polygon(asked.name, asked.boundary, asked.time_zone)
        if len(city.boundary) > MAX_PAYLOAD:
            raise OverLimit(f"The boundary takes over {MAX_PAYLOAD // 1000} kB as GeoJSON. Simplify it.")
        return city
    if asked.radius_m or asked.lat or asked.lon:
        return circle(asked.name, asked.lat, asked.lon, asked.radius_m / 1000, asked.time_zone)
    return known_city(asked.name)
