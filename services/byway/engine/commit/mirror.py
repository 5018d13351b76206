"""Copies result rows into plain documents, for people and tools that read MongoDB directly.

A document costs a thousand times as much as a packed row, so a large change is copied over several commits.
"""

import math
import time
from collections.abc import Mapping

import polars as pl

from byway.core.arrays.rows import latest_rows
from byway.engine.commit.results import Output
from byway.engine.commit.shard import Shard

_DOCUMENTS_A_COMMIT = 300
_QUIET_S, _BUSY_TURN_S = 0.5, 2.0


class Mirror:
    def __init__(self, shard: Shard, outputs: Mapping[str, Output]) -> None:
        self._shard = shard
        wanted = bool(shard.node.settings.mongodb)
        self._shapes = {table: out.documents for table, out in outputs.items() if out.documents and wanted}
        self.backlog: dict[tuple[str, str], pl.DataFrame] = {}
        self._quiet_at = self._turn_at = 0.0

    def due_in_s(self) -> float:
        return min(self._quiet_at, self._turn_at) - time.monotonic() if self.backlog else math.inf

    def add(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if table in self._shapes:
            earlier = [self.backlog[city, table]] if (city, table) in self.backlog else []
            self.backlog[city, table] = latest_rows([*earlier, rows])

    def start_over(self, city: str, table: str) -> None:
        """Makes the documents match the ledger, whatever they are now."""
        self.backlog.pop((city, table), None)
        collection = self._collection(table)
        strays = set(self._shard.node.store.ids(collection, city))
        if table in self._shapes and (rows := self._shard.ledgers.get(city, table).read()) is not None:
            self.add(city, table, rows)
            strays -= set(_ids(city, rows))
        self._shard.changes.delete(collection, list(strays))

    def flush(self, busy: bool) -> None:
        """Adds every deletion to a commit and, in a quiet spell or once in a while, the oldest other rows."""
        changes = self._shard.changes
        if busy:
            self._quiet_at = time.monotonic() + _QUIET_S
        room = _DOCUMENTS_A_COMMIT if self.due_in_s() <= 0 else 0
        if room:
            self._turn_at = time.monotonic() + _BUSY_TURN_S
        for city, table in list(self.backlog):
            rows, collection = self.backlog.pop((city, table)), self._collection(table)
            changes.delete(collection, _ids(city, rows.filter("gone")))
            rows = rows.filter(~pl.col("gone"))
            if (now := rows.head(room)).height:
                documents = self._shapes[table](now).fill_nan(None)
                changes.put(
                    collection,
                    documents.with_columns(_id=pl.Series(_ids(city, now)), group=pl.lit(city)).to_dicts(),
                )
            if rows.height > room:
                self.backlog[city, table] = rows.slice(room)
            room -= now.height

    def _collection(self, table: str) -> str:
        return f"{self._shard.name}.{table}"


def _ids(city: str, rows: pl.DataFrame) -> list[str]:
    return [f"{city}/{key:016x}" for key in rows["key"].to_list()]
