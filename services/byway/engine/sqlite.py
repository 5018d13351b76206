"""`Store` and `Bus` in one SQLite file, for the embedded set-up. One process has the file at a time."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import bson

from byway.engine.bus.log import Bookmark, Message, Outgoing
from byway.engine.store.documents import Changes, Document, Fenced
from byway.errors import Unavailable
from byway.topology import WORKERS

# A rollback journal and secure_delete leave no copy of a deleted row, but for those that `scrub` removes.
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = TRUNCATE;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS documents (collection, id, grp, version, body, PRIMARY KEY (collection, id));
CREATE INDEX IF NOT EXISTS by_group ON documents (collection, grp);
CREATE TABLE IF NOT EXISTS log (topic, part, position, value, PRIMARY KEY (topic, part, position));
CREATE TABLE IF NOT EXISTS offsets (topic, part, reader, position, PRIMARY KEY (topic, part, reader));
"""
_LIST = "(SELECT value FROM json_each(?))"  # a list of any length, passed as JSON
_SET_OFFSET = "INSERT OR REPLACE INTO offsets VALUES (?, ?, ?, ?)"
_END = ""  # the `reader` under which a partition's next offset is kept
_POLL_BYTES = 16 << 20


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.changed = threading.Condition()
        self._connection = sqlite3.connect(path, check_same_thread=False)
        self._depth = 0
        with self.transaction() as db:
            db.executescript(_SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Keeps other threads out. One that is opened within another is part of it."""
        try:
            with self.changed, nullcontext() if self._depth else self._connection:
                self._depth += 1
                try:
                    yield self._connection
                finally:
                    self._depth -= 1
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot use {self._path}: {error}. Check the file and the disk.") from error

    def run(self, statement: str, *values: object) -> list[Any]:
        """The first column of each row that the statement returns."""
        with self.transaction() as db:
            return [row[0] for row in db.execute(statement, values)]

    def scrub(self) -> None:
        """After an erasure, writes the file anew: a row that once moved between pages has left a copy."""
        with self.transaction() as db:
            if self.run("PRAGMA user_version") == [1]:
                db.executescript("VACUUM; PRAGMA user_version = 0")

    def close(self) -> None:
        with self.changed:
            if self._connection.total_changes:
                self._connection.executescript("PRAGMA incremental_vacuum")
            self._connection.close()


class SqliteStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, worker: str, shard: int) -> Document:
        with self._database.transaction():
            [head] = self.get(f"{worker}.heads", [str(shard)]) or [{"_id": str(shard), "epoch": 0}]
            head["epoch"] += 1
            self.stage(f"{worker}.heads", [head])
        return head

    def commit(self, worker: str, head: Document, changes: Changes) -> None:
        with self._database.transaction():
            if self.get(f"{worker}.heads", [head["_id"]])[0]["epoch"] != head["epoch"]:
                raise Fenced
            self.stage(f"{worker}.heads", [head])
            self.write(changes)

    def write(self, changes: Changes) -> None:
        """A commit that no shard owns."""
        query = f"DELETE FROM documents WHERE collection = ? AND id IN {_LIST}"
        with self._database.transaction():
            for name, ids in changes.deletes.items():
                self._database.run(query, name, json.dumps(ids))
            for name, documents in changes.puts.items():
                self.stage(name, documents)
            if changes.erasing:
                self._database.run("PRAGMA user_version = 1")  # asks for a scrub, even after a crash

    def drop(self, prefix: str, but: Sequence[str] = ()) -> None:
        """Empties the collections whose names start with `prefix`, but for some ids."""
        query = f"DELETE FROM documents WHERE collection GLOB ? AND id NOT IN {_LIST}"
        self._database.run(query, f"{prefix}*", json.dumps(but))

    def stage(self, collection: str, documents: Sequence[Document]) -> None:
        rows = [
            (collection, doc["_id"], doc.get("group"), doc.get("version"), bson.encode(doc))
            for doc in documents
        ]
        with self._database.transaction() as db:
            db.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", rows)

    def ensure(self, collection: str, document: Document) -> Document:
        with self._database.transaction():
            if stored := self.get(collection, [document["_id"]]):
                return stored[0]
            self.stage(collection, [document])
        return document

    def get(self, collection: str, ids: Sequence[str]) -> list[Document]:
        return self._select(collection, f"AND id IN {_LIST}", json.dumps(list(ids)))

    def find(self, collection: str, group: str, after: int = 0) -> list[Document]:
        return self._select(collection, "AND grp = ? AND version > ?", group, after)

    def ids(self, collection: str, group: str) -> list[str]:
        return self._database.run(
            "SELECT id FROM documents WHERE collection = ? AND grp = ?", collection, group
        )

    def close(self) -> None:
        self._database.close()

    def _select(self, collection: str, condition: str, *values: object) -> list[Document]:
        query = f"SELECT body FROM documents WHERE collection = ? {condition}"
        with self._database.transaction() as db:
            return [bson.decode(body) for (body,) in db.execute(query, (collection, *values))]


class SqliteBus:
    """Keeps a message until every consumer group of its topic has committed past it."""

    def __init__(self, database: Database, partitions: int) -> None:
        self._database, self._partitions = database, range(partitions)

    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        offsets = []
        with self._database.transaction() as db:
            for topic, partition, value, _ in messages:
                offsets.append(_offset(self._database, topic, partition, _END))
                db.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (topic, partition, offsets[-1], value))
                db.execute(_SET_OFFSET, (topic, partition, _END, offsets[-1] + 1))
            self._database.changed.notify_all()
        return offsets

    def partitions(self, topic: str) -> int:
        return len(self._partitions)

    def read_all(self, topic: str) -> list[bytes]:
        return self._database.run("SELECT value FROM log WHERE topic = ? ORDER BY position", topic)

    def refresh(self) -> None:
        """No one else has the file."""

    def starts(self, topic: str) -> list[int]:
        return [_consumed(self._database, topic, partition) for partition in self._partitions]

    def ends(self, topic: str) -> list[int]:
        return [_offset(self._database, topic, partition, _END) for partition in self._partitions]

    def drop(self, topic: str) -> None:
        """Makes the topic as new, for consumers that start from nothing."""
        with self._database.transaction() as db:
            for table in ("log", "offsets"):
                db.execute(f"DELETE FROM {table} WHERE topic = ?", (topic,))

    def subscribe(self, topic: str, group: str) -> SqliteSubscription:
        return SqliteSubscription(self._database, topic, group, self._partitions)


class SqliteSubscription:
    def __init__(self, database: Database, topic: str, group: str, partitions: range) -> None:
        self._database, self._topic, self._group, self._partitions = database, topic, group, partitions
        self._positions: dict[int, int] = {}

    def poll(self, timeout_s: float) -> list[Message]:
        with self._database.changed:
            return self._database.changed.wait_for(self._read, timeout_s)

    def _read(self) -> list[Message]:
        messages = []
        query = "SELECT position, value FROM log WHERE topic = ? AND part = ? AND position >= ? ORDER BY 1"
        with self._database.transaction() as db:
            for partition, start in self._positions.items():
                size = 0
                for offset, value in db.execute(query, (self._topic, partition, start)):
                    messages.append(Message(partition, offset, value))
                    self._positions[partition] = offset + 1
                    if (size := size + len(value)) > _POLL_BYTES:
                        break
        return messages

    def held(self) -> dict[int, bool]:
        return {partition: partition in self._positions for partition in self._partitions}

    def start(self, partition: int, bookmark: Bookmark) -> Bookmark:
        self._positions[partition] = max(bookmark.offset, _consumed(self._database, self._topic, partition))
        return Bookmark(self._positions[partition])

    def stop(self, partition: int) -> None:
        self._positions.pop(partition, None)

    def commit(self, partition: int, offset: int) -> None:
        with self._database.transaction() as db:
            db.execute(_SET_OFFSET, (self._topic, partition, self._group, offset))
            trim = "DELETE FROM log WHERE topic = ? AND part = ? AND position < ?"
            db.execute(trim, (self._topic, partition, _consumed(self._database, self._topic, partition)))

    def close(self) -> None:
        self._positions.clear()


def _offset(database: Database, topic: str, partition: int, reader: str) -> int:
    query = "SELECT position FROM offsets WHERE topic = ? AND part = ? AND reader = ?"
    return max(database.run(query, topic, partition, reader), default=0)


def _consumed(database: Database, topic: str, partition: int) -> int:
    groups = (name for name, entry in WORKERS.items() if entry.topic == topic)
    return min((_offset(database, topic, partition, group) for group in groups), default=0)
