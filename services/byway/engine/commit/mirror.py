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

_DOCUMENTS_A_COMMIT, _DELETIONS_A_COMMIT = 300, 5_000
_QUIET_S, _BUSY_TURN_S = 0.5, 2.0


class Mirror:
    def __init__(self, shard: Shard, outputs: Mapping[str, Output]) -> None:
        self._shard = shard
        wanted = bool(shard.node.settings.mongodb)
        self._shapes = {table: out.documents for table, out in outputs.items() if out.documents and wanted}
        self.backlog: dict[tuple[str, str], pl.DataFrame] = {}
        self._quiet_at = self._turn_at = 0.0

    def due_in_s(self) -> float:
        return 0 if self._deleting() else self._copying_in_s()

    def add(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if table in self._shapes:
            earlier = [self.backlog[city, table]] if (city, table) in self.backlog else []
            self.backlog[city, table] = latest_rows([*earlier, rows])

    def start_over(self, city: str, table: str) -> None:
        """Makes the documents match the ledger, whatever they are now."""
        self.backlog.pop((city, table), None)
        ids = pl.Series(self._shard.node.store.ids(self._collection(table), city), dtype=pl.String)
        keys = ids.str.tail(16).str.to_integer(base=16, dtype=pl.UInt64, strict=False).drop_nulls()
        frames = [pl.DataFrame({"key": keys}).with_columns(gone=pl.lit(True))]
        if table in self._shapes and (rows := self._shard.ledgers.get(city, table).read()) is not None:
            frames.append(rows)
        if (rows := latest_rows(frames)).height:
            self.backlog[city, table] = rows

    def delete_some(self) -> set[str]:
        """Adds as many deletions to a commit as it may have. Returns the cities that have more."""
        changes = self._shard.changes
        for city, table in self._deleting():
            if (room := _DELETIONS_A_COMMIT - sum(map(len, changes.deletes.values()))) > 0:
                rows = self.backlog[city, table]
                now = rows["gone"] & (rows["gone"].cum_sum() <= room)
                changes.delete(self._collection(table), _ids(city, rows.filter(now)))
                self._keep(city, table, rows.filter(~now))
        return {city for city, _ in self._deleting()}

    def flush(self, busy: bool) -> None:
        """Adds deletions to a commit and, in a quiet spell or once in a while, the oldest other rows."""
        self.delete_some()
        if busy:
            self._quiet_at = time.monotonic() + _QUIET_S
        if self._copying_in_s() > 0:
            return
        self._turn_at, room, deleting = time.monotonic() + _BUSY_TURN_S, _DOCUMENTS_A_COMMIT, self._deleting()
        for (city, table), rows in list(self.backlog.items()):
            if room and (city, table) not in deleting:
                documents = self._shapes[table](now := rows.head(room)).fill_nan(None)
                named = documents.with_columns(_id=pl.Series(_ids(city, now)), group=pl.lit(city))
                self._shard.changes.put(self._collection(table), named.to_dicts())
                self._keep(city, table, rows.slice(room))
                room -= now.height

    def _copying_in_s(self) -> float:
        return min(self._quiet_at, self._turn_at) - time.monotonic() if self.backlog else math.inf

    def _deleting(self) -> list[tuple[str, str]]:
        """The shortest first, so that one forgotten person need not wait for a whole source."""
        counts = {name: count for name, rows in self.backlog.items() if (count := rows["gone"].sum())}
        return sorted(counts, key=counts.__getitem__)

    def _keep(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if rows.height:
            self.backlog[city, table] = rows
        else:
            del self.backlog[city, table]

    def _collection(self, table: str) -> str:
        return f"{self._shard.name}.{table}"


def _ids(city: str, rows: pl.DataFrame) -> list[str]:
    return [f"{city}/{key:016x}" for key in rows["key"].to_list()]
