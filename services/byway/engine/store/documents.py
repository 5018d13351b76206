"""The document store in which each worker keeps its state and results."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict

# Every document has a text `_id`. One that is searched for also has a text `group` and an integer `version`.
Document = dict[str, Any]

# The fields that format 1 stores under another name.
_STORED_AS = {
    "id": "_id",
    "first_version": "born",
    "ledgers_version": "changed",
    "recorded": "seen",
    "approximate": "rough",
    "due_fits": "unsettled",
    "scope": "city",
    "replaced_at": "floor",
}


class Stored(BaseModel):
    """A document with typed fields. Give a new field a default, which older documents then read as."""

    model_config = ConfigDict(alias_generator=lambda name: _STORED_AS.get(name, name), populate_by_name=True)

    def document(self) -> Document:
        return self.model_dump(by_alias=True)


class Fenced(Exception):
    """Another worker has claimed the shard."""


@dataclass
class Changes:
    """Documents to write and ids to delete, by collection."""

    puts: dict[str, list[Document]] = field(default_factory=dict)
    deletes: dict[str, list[str]] = field(default_factory=dict)
    staged: dict[str, list[str]] = field(default_factory=dict)  # the ids that only this commit points at
    erasing: bool = False  # whether what was deleted must leave no trace

    def put(self, collection: str, documents: Sequence[Document]) -> None:
        if documents:
            self.puts.setdefault(collection, []).extend(documents)

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        if ids:
            self.deletes.setdefault(collection, []).extend(ids)


class Store(Protocol):
    """Every method raises `Unavailable` when the store is out of reach.

    A read includes all that an earlier call, of any thread, has read or written.

    A shard's *head* is the document in `<worker>.heads` that holds its epoch, offset and frontier.
    """

    def claim(self, worker: str, shard: int) -> Document:
        """Raises the shard's epoch, which fences every earlier owner, and returns its head."""

    def commit(self, worker: str, head: Document, changes: Changes) -> None:
        """Writes the head and the changes, all or none. Raises `Fenced` if the head's epoch has passed."""

    def stage(self, collection: str, documents: Sequence[Document]) -> None:
        """Writes new documents outside any commit. They mean nothing until a commit points at them."""

    def ensure(self, collection: str, document: Document) -> Document:
        """Writes the document unless its id is taken, and returns the stored one."""

    def get(self, collection: str, ids: Sequence[str]) -> list[Document]:
        """Those of the documents that exist, in any order."""

    def find(self, collection: str, group: str, after: int = 0) -> list[Document]:
        """A group's documents with a version above `after`."""

    def ids(self, collection: str, group: str) -> list[str]:
        """The ids of a group's documents."""
