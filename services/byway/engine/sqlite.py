"""`Store` and `Bus` in one SQLite file, for the embedded set-up. One process has the file at a time."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import bson

from byway.engine.bus.log import Message, Outgoing
from byway.engine.store.documents import Changes, Document, Fenced
from byway.errors import Unavailable
from byway.topology import WORKERS

# A rollback journal and secure_delete leave no copy of a deleted row in any file.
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
_END = ""  # the `reader` under which a partition's next offset is kept
_POLL_BYTES = 16 << 20


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.changed = threading.Condition()
        self._connection = sqlite3.connect(path, check_same_thread=False)
        self._joining = False
        with self.transaction() as db:
            db.executescript(_SCHEMA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self.changed, nullcontext() if self._joining else self._connection:
                yield self._connection
        except sqlite3.Error as error:
            raise Unavailable(f"Cannot use {self._path}: {error}. Check the file and the disk.") from error

    @contextmanager
    def as_one(self) -> Iterator[None]:
        """Makes the transactions within it one, and keeps other threads out meanwhile."""
        with self.transaction():
            outer, self._joining = self._joining, True
            try:
                yield
            finally:
                self._joining = outer

    def close(self) -> None:
        with self.changed:
            if self._connection.total_changes:
                self._connection.executescript("PRAGMA incremental_vacuum")
            self._connection.close()


class SqliteStore:
    readable = False

    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, worker: str, shard: int) -> Document:
        with self._database.transaction() as db:
            [head] = _get(db, f"{worker}.heads", [str(shard)]) or [{"_id": str(shard), "epoch": 0}]
            head["epoch"] += 1
            _put(db, f"{worker}.heads", [head])
        return head

    def commit(self, worker: str, head: Document, changes: Changes) -> None:
        with self._database.transaction() as db:
            if _get(db, f"{worker}.heads", [head["_id"]])[0]["epoch"] != head["epoch"]:
                raise Fenced
            _put(db, f"{worker}.heads", [head])
            _write(db, changes)

    def write(self, changes: Changes) -> None:
        """A commit that no shard owns."""
        with self._database.transaction() as db:
            _write(db, changes)

    def drop(self, prefix: str, but: Sequence[str] = ()) -> None:
        """Empties the collections whose names start with `prefix`, but for some ids."""
        spared = "id NOT IN (SELECT value FROM json_each(?))"
        with self._database.transaction() as db:
            db.execute(
                f"DELETE FROM documents WHERE collection GLOB ? AND {spared}", (f"{prefix}*", json.dumps(but))
            )

    def stage(self, collection: str, documents: Sequence[Document]) -> None:
        with self._database.transaction() as db:
            _put(db, collection, documents)

    def ensure(self, collection: str, document: Document) -> Document:
        with self._database.transaction() as db:
            if stored := _get(db, collection, [document["_id"]]):
                return stored[0]
            _put(db, collection, [document])
        return document

    def get(self, collection: str, ids: Sequence[str]) -> list[Document]:
        with self._database.transaction() as db:
            return _get(db, collection, ids)

    def find(self, collection: str, group: str | None = None, after: int = 0) -> list[Document]:
        where, values = ("", ()) if group is None else (" AND grp = ? AND version > ?", (group, after))
        with self._database.transaction() as db:
            rows = db.execute(
                f"SELECT body FROM documents WHERE collection = ?{where}", (collection, *values)
            )
            return [bson.decode(body) for (body,) in rows]

    def ids(self, collection: str, group: str) -> list[str]:
        with self._database.transaction() as db:
            rows = db.execute(
                "SELECT id FROM documents WHERE collection = ? AND grp = ?", (collection, group)
            )
            return [found for (found,) in rows]

    def close(self) -> None:
        self._database.close()


def _get(db: sqlite3.Connection, collection: str, ids: Sequence[str]) -> list[Document]:
    query = "SELECT body FROM documents WHERE collection = ? AND id IN (SELECT value FROM json_each(?))"
    return [bson.decode(body) for (body,) in db.execute(query, (collection, json.dumps(list(ids))))]


def _write(db: sqlite3.Connection, changes: Changes) -> None:
    for name, ids in changes.deletes.items():
        db.executemany("DELETE FROM documents WHERE collection = ? AND id = ?", [(name, i) for i in ids])
    for name, documents in changes.puts.items():
        _put(db, name, documents)


def _put(db: sqlite3.Connection, collection: str, documents: Sequence[Document]) -> None:
    rows = [
        (collection, doc["_id"], doc.get("group"), doc.get("version"), bson.encode(doc)) for doc in documents
    ]
    db.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", rows)


class SqliteBus:
    """Keeps a message until every consumer group of its topic has committed past it."""

    def __init__(self, database: Database, partitions: int) -> None:
        self._database = database
        self._partitions = partitions

    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        offsets = []
        with self._database.transaction() as db:
            for topic, partition, value in messages:
                offsets.append(_offset(db, topic, partition, _END))
                db.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (topic, partition, offsets[-1], value))
                _set_offset(db, topic, partition, _END, offsets[-1] + 1)
            self._database.changed.notify_all()
        return offsets

    def starts(self, topic: str) -> list[int]:
        with self._database.transaction() as db:
            return [_consumed(db, topic, partition) for partition in range(self._partitions)]

    def ends(self, topic: str) -> list[int]:
        with self._database.transaction() as db:
            return [_offset(db, topic, partition, _END) for partition in range(self._partitions)]

    def drop(self, topic: str) -> None:
        """Makes the topic as new, for consumers that start from nothing."""
        with self._database.transaction() as db:
            for table in ("log", "offsets"):
                db.execute(f"DELETE FROM {table} WHERE topic = ?", (topic,))

    def subscribe(self, topic: str, group: str) -> "SqliteSubscription":
        return SqliteSubscription(self._database, topic, group, self._partitions)

    def close(self) -> None:
        """Wakes the polls. The store closes the file."""
        with self._database.changed:
            self._database.changed.notify_all()


class SqliteSubscription:
    def __init__(self, database: Database, topic: str, group: str, partitions: int) -> None:
        self._database, self._topic, self._group = database, topic, group
        self._partitions = set(range(partitions))
        self._positions: dict[int, int] = {}

    def poll(self, timeout_s: float) -> list[Message]:
        with self._database.transaction() as db:
            if messages := self._read(db):
                return messages
            self._database.changed.wait(timeout_s)
            return self._read(db)

    def _read(self, db: sqlite3.Connection) -> list[Message]:
        messages = []
        query = (
            "SELECT position, value FROM log WHERE topic = ? AND part = ? AND position >= ? ORDER BY position"
        )
        for partition, start in self._positions.items():
            size = 0
            for offset, value in db.execute(query, (self._topic, partition, start)):
                messages.append(Message(partition, offset, value))
                self._positions[partition] = offset + 1
                if (size := size + len(value)) > _POLL_BYTES:
                    break
        return messages

    def waiting(self) -> set[int]:
        return self._partitions - self.started()

    def started(self) -> set[int]:
        return set(self._positions)

    def start(self, partition: int, offset: int) -> None:
        self._positions[partition] = offset

    def stop(self, partition: int) -> None:
        self._positions.pop(partition, None)

    def commit(self, partition: int, offset: int) -> None:
        with self._database.transaction() as db:
            _set_offset(db, self._topic, partition, self._group, offset)
            trim = "DELETE FROM log WHERE topic = ? AND part = ? AND position < ?"
            db.execute(trim, (self._topic, partition, _consumed(db, self._topic, partition)))

    def close(self) -> None:
        self._positions.clear()


def _offset(db: sqlite3.Connection, topic: str, partition: int, reader: str) -> int:
    query = "SELECT coalesce(max(position), 0) FROM offsets WHERE topic = ? AND part = ? AND reader = ?"
    return db.execute(query, (topic, partition, reader)).fetchone()[0]


def _set_offset(db: sqlite3.Connection, topic: str, partition: int, reader: str, offset: int) -> None:
    db.execute("INSERT OR REPLACE INTO offsets VALUES (?, ?, ?, ?)", (topic, partition, reader, offset))


def _consumed(db: sqlite3.Connection, topic: str, partition: int) -> int:
    groups = (name for name, entry in WORKERS.items() if entry.topic == topic)
    return min((_offset(db, topic, partition, group) for group in groups), default=0)
