"""A crawl's folder: what has been collected and what is left to do, and the files made from it."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from byway.errors import InvalidInput
from byway.sources.flickr.tasks import Task

# `byway import` tells each file's kind by these names, and passes over hidden files.
FILES = {"users": "users.jsonl", "friendships": "friends.jsonl", "photos": "photos.jsonl"}
_STATE = ".crawl.sqlite"
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS people (id TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS tasks (id INTEGER PRIMARY KEY AUTOINCREMENT, turn INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS tasks_in_turn ON tasks (turn, id);
CREATE TABLE IF NOT EXISTS records (
    position INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, identity TEXT, body TEXT, UNIQUE (kind, identity)
);
"""
# The city goes first, then each person in the order met, and what has failed goes last.
_CITY_TURN, _LAST_TURN = 0, 2**62


class Record(NamedTuple):
    kind: str
    identity: str
    body: dict[str, Any]


class Notebook:
    """Write inside `transaction`, so that a call's records and the tasks that follow it are kept together."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder, self._db = folder, database

    def transaction(self) -> sqlite3.Connection:
        return self._db

    def recall(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def note(self, name: str, value: Any) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def meet(self, person: str) -> bool:
        """Notes a person, and says whether they are new."""
        return self._db.execute("INSERT OR IGNORE INTO people VALUES (?)", (person,)).rowcount == 1

    def plan(self, tasks: Iterable[Task]) -> None:
        self._db.executemany(
            "INSERT INTO tasks (turn, body) VALUES (coalesce((SELECT rowid FROM people WHERE id = ?), ?), ?)",
            [(task.subject, _CITY_TURN, json.dumps(asdict(task))) for task in tasks],
        )

    def next_task(self) -> tuple[int, Task] | None:
        row = self._db.execute("SELECT id, body FROM tasks ORDER BY turn, id LIMIT 1").fetchone()
        return (row[0], Task(**json.loads(row[1]))) if row else None

    def finish(self, task_id: int) -> None:
        self._db.execute("DELETE FROM tasks WHERE id = ?", (task_id,))

    def put_off(self, task_id: int) -> None:
        self._db.execute(
            "UPDATE tasks SET turn = (SELECT max(max(turn) + 1, ?) FROM tasks) WHERE id = ?",
            (_LAST_TURN, task_id),
        )

    def keep(self, records: Iterable[Record]) -> None:
        """A record that is new or has changed takes the next position. A repeat is dropped."""
        self._db.executemany(
            "REPLACE INTO records (kind, identity, body) SELECT :kind, :identity, :body WHERE NOT EXISTS "
            "(SELECT 1 FROM records WHERE kind = :kind AND identity = :identity AND body = :body)",
            [{**record._asdict(), "body": json.dumps(record.body)} for record in records],
        )

    def after(self, position: int, limit: int) -> list[tuple[int, str, dict[str, Any]]]:
        """(position, kind, body) of the next records."""
        rows = self._db.execute(
            "SELECT position, kind, body FROM records WHERE position > ? ORDER BY position LIMIT ?",
            (position, limit),
        )
        return [(place, kind, json.loads(body)) for place, kind, body in rows]

    def counts(self) -> dict[str, int]:
        """The records of each kind, the "people" met and the "tasks" left."""
        rows = self._db.execute(
            "SELECT kind, count(*) FROM records GROUP BY kind UNION ALL "
            "SELECT 'people', count(*) FROM people UNION ALL SELECT 'tasks', count(*) FROM tasks"
        )
        return dict.fromkeys(FILES, 0) | dict(rows)

    def write_files(self) -> None:
        """Replaces each of `FILES` whole. A kind with no records gets no file."""
        counts = self.counts()
        for kind in filter(counts.get, FILES):
            draft = self._folder / f".{FILES[kind]}"
            rows = self._db.execute("SELECT body FROM records WHERE kind = ? ORDER BY identity", (kind,))
            with draft.open("w", encoding="ascii") as lines:
                lines.writelines(f"{body}\n" for (body,) in rows)
            draft.replace(self._folder / FILES[kind])


@contextmanager
def open_notebook(folder: Path) -> Iterator[Notebook]:
    """Starts or resumes the crawl in `folder`, and brings its files up to date however the block ends."""
    state = folder / _STATE
    try:
        if not state.exists() and (taken := [name for name in FILES.values() if (folder / name).exists()]):
            raise InvalidInput(f"{folder} holds a {taken[0]} that no crawl made. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(state.with_suffix(".lock"), timeout=0), closing(sqlite3.connect(state)) as database:
            database.executescript(_SCHEMA)
            notebook = Notebook(folder, database)
            try:
                yield notebook
            finally:
                notebook.write_files()
    except Timeout:
        raise InvalidInput(f"Another crawl is using {folder}. Stop it, or choose another --out.") from None
    except (OSError, sqlite3.Error) as error:
        raise InvalidInput(f"Cannot keep the crawl in {folder}: {error}. Choose another --out.") from None
