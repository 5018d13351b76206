"""The archive at one moment, and the core run on it."""

from collections.abc import Iterator

import polars as pl

from byway.assembly.folder.kept import KeptResults, digest
from byway.core.batch import Batch, kinds_by_step
from byway.core.model import Frames
from byway.engine.node import Node
from byway.engine.reading.city_records import city_from_row
from byway.engine.reading.progress import Progress
from byway.engine.sqlite import Database
from byway.engine.store.ledger import Ledgers
from byway.engine.store.manifests import Packed
from byway.ingest.archive import KINDS, Archive, standing_rows


class Snapshot:
    """Made while no write can run. It reads records when a step needs them, and is its batch's `Kept`."""

    def __init__(self, node: Node, database: Database, kept: KeptResults) -> None:
        self._database, self._kept = database, kept
        self.outdated = False
        progress = Progress(node, "ingest")
        self.freshness = progress.freshness(progress.heads())

        self._ledgers = ledgers = Ledgers(node.store, "ingest", 0)
        self._saved: dict[str, dict[str, Packed]] = {}
        rows = ledgers.get("", "cities").read()
        tracked = [] if rows is None else rows.filter("tracked").sort("id").to_dicts()
        cities = [city_from_row(row) for row in tracked]
        self.batch = Batch(self._records_of, cities, node.settings.floors, node.settings.vocabulary, self)

        versions = [
            (*each, ledgers.get(each[1], each[0]).manifest.version)
            for each in Archive(ledgers, node.secret).shelves()
        ]
        # A city's history counts days in the other cities, by their time zones, so every step rests on all.
        drawn = digest(cities)
        self.stamps = {
            step: digest([drawn, *sorted(each for each in versions if each[0] in kinds)])
            for step, kinds in kinds_by_step().items()
        }

    def outlive_write(self) -> None:
        """Reads the archive before a write changes it, for the calls that are under way."""
        self._saved = {kind: self._packed(kind) for kind in KINDS}
        self.outdated = True

    def former(self, city: str) -> pl.DataFrame | None:
        return self._kept.former(city)

    def has(self, city: str, step: str) -> bool:
        return self._kept.has(city, step, self.stamps[step])

    def read(self, city: str, step: str) -> Frames | None:
        return self._kept.read(city, step, self.stamps[step])

    def write(self, city: str, step: str, tables: Frames) -> None:
        with self._database.transaction():
            if "former" in tables:
                self._kept.add_former(city, tables["former"])
            # Outdated tables may hold someone who has since been erased.
            if not self.outdated:
                self._kept.write(city, step, self.stamps[step], tables)

    def _records_of(self, kind: str) -> Iterator[tuple[str, pl.DataFrame]]:
        for source, packed in self._packed(kind).items():
            yield from ((source, rows) for rows in map(standing_rows, packed.pieces()) if rows.height)

    def _packed(self, kind: str) -> dict[str, Packed]:
        """By source."""
        with self._database.transaction():
            if self.outdated:
                return self._saved[kind]
            sources = sorted(self._ledgers.scopes(kind))
            return {source: self._ledgers.get(source, kind).packed() for source in sources}
