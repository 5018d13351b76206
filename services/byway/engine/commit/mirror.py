"""Copies result rows into plain documents, for people and tools that read MongoDB directly.

A document costs a thousand times as much as a packed row, so a large change is copied over several commits.
"""

import math
import time
from collections.abc import Mapping

import numpy as np
import polars as pl

from byway.core.arrays.rows import latest_rows
from byway.core.arrays.table import Keys, distinct
from byway.engine.commit.mirror_pace import MirrorPace
from byway.engine.commit.results import Output, Written
from byway.engine.commit.shard import Shard

Name = tuple[str, str]  # a city and a table
_DOCUMENTS_A_COMMIT, _DELETIONS_A_COMMIT = 500, 5_000


class Mirror:
    def __init__(self, shard: Shard, outputs: Mapping[str, Output]) -> None:
        self._shard = shard
        wanted = bool(shard.node.settings.mongodb)
        self._shapes = {table: out.documents for table, out in outputs.items() if out.documents and wanted}
        self.backlog: dict[Name, pl.DataFrame] = {}
        self.pace = MirrorPace(time.monotonic())
        # The keys of the rows that have changed notably: those left in this pass, and those for the next.
        self._pass: dict[Name, Keys] = {}
        self._next: dict[Name, Keys] = {}

    def due_in_s(self) -> float:
        return 0 if self._deleting() else self._copying_in_s()

    def add(self, city: str, written: Written) -> None:
        if written.table in self._shapes:
            name = city, written.table
            earlier = [self.backlog[name]] if name in self.backlog else []
            self.backlog[name] = latest_rows([*earlier, written.rows])
            self._note(name, written.notable)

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
            self._note((city, table), rows["key"].to_numpy())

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
        """Adds deletions to a commit, and some other rows if it is their turn."""
        self.delete_some()
        self.pace.note_step(time.monotonic(), busy)
        if self._copying_in_s() > 0:
            return
        if beginning := not self._pass:
            self._pass, self._next = self._next, {}
        self.pace.note_copied(time.monotonic(), beginning)
        if not self._pass and self.pace.is_quiet(time.monotonic()):
            self._pass = {
                name: rows["key"].to_numpy()[:_DOCUMENTS_A_COMMIT] for name, rows in self.backlog.items()
            }
        room, deleting = _DOCUMENTS_A_COMMIT, self._deleting()
        for name, keys in list(self._pass.items()):
            if room and name in self.backlog and name not in deleting:
                self._copy(*name, now := keys[:room])
                self._pass[name], room = keys[room:], room - len(now)
        self._pass = {name: keys for name, keys in self._pass.items() if len(keys) and name in self.backlog}

    def _note(self, name: Name, keys: Keys) -> None:
        self._next[name] = distinct(np.concatenate([self._next.get(name, keys), keys]))

    def _copy(self, city: str, table: str, keys: Keys) -> None:
        rows = self.backlog[city, table]
        chosen = np.isin(rows["key"].to_numpy(), keys)
        documents = self._shapes[table](now := rows.filter(chosen)).fill_nan(None)
        named = documents.with_columns(_id=pl.Series(_ids(city, now), dtype=pl.String), group=pl.lit(city))
        self._shard.changes.put(self._collection(table), named.to_dicts())
        self._keep(city, table, rows.filter(~chosen))

    def _copying_in_s(self) -> float:
        return self.pace.next_at(bool(self._pass)) - time.monotonic() if self.backlog else math.inf

    def _deleting(self) -> list[Name]:
        """The shortest first, so that one forgotten person need not wait for a whole source."""
        counts = {name: count for name, rows in self.backlog.items() if (count := rows["gone"].sum())}
        return sorted(counts, key=counts.__getitem__)

    def _keep(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if rows.height:
            self.backlog[city, table] = rows
        else:
            del self.backlog[city, table]
            self._next.pop((city, table), None)

    def _collection(self, table: str) -> str:
        return f"{self._shard.name}.{table}"


def _ids(city: str, rows: pl.DataFrame) -> list[str]:
    return [f"{city}/{key:016x}" for key in rows["key"].to_list()]
