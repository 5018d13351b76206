"""`Store` on a MongoDB replica set."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pymongo
from bson import Timestamp
from pymongo import DeleteMany, ReplaceOne, ReturnDocument, errors
from pymongo.client_session import ClientSession

from byway.engine.store.documents import Changes, Document, Fenced
from byway.engine.store.mongo_checks import check_server, out_of_reach
from byway.errors import InvalidInput

_TIMEOUT_MS = 30_000
_CONNECT_MS = 3_000
_HEARTBEAT_MS = 2_000
# A command may not pass 16 MB.
_IDS_A_COMMAND = 10_000


class MongoStore:
    """The first call raises `InvalidInput` if the server or the account can never do."""

    def __init__(self, uri: str, database: str) -> None:
        try:
            self._client: pymongo.MongoClient[Document] = pymongo.MongoClient(
                uri,
                w="majority",
                readConcernLevel="majority",
                readPreference="primary",
                serverSelectionTimeoutMS=_CONNECT_MS,
                connectTimeoutMS=_CONNECT_MS,
                socketTimeoutMS=_TIMEOUT_MS,
                # A call to a frozen primary is given up when that misses a heartbeat.
                heartbeatFrequencyMS=_HEARTBEAT_MS,
            )
        except errors.ConfigurationError, ValueError:
            raise InvalidInput("BYWAY_MONGODB is not a MongoDB URI, such as mongodb://host:27017.") from None
        self._db = self._client[database]
        self._indexed: set[str] = set()
        self._checked = False
        # The latest operation that any thread has seen, and the cluster's signed time for it.
        self._seen: tuple[Timestamp, Mapping[str, Any]] | None = None
        self._seeing = threading.Lock()

    def claim(self, worker: str, shard: int) -> Document:
        return self._upsert(f"{worker}.heads", str(shard), {"$inc": {"epoch": 1}})

    def commit(self, worker: str, head: Document, changes: Changes) -> None:
        def write(session: ClientSession) -> None:
            owner = {"_id": head["_id"], "epoch": head["epoch"]}
            if not self._db[f"{worker}.heads"].replace_one(owner, head, session=session).matched_count:
                raise Fenced
            for name in changes.puts.keys() | changes.deletes.keys():
                writes = [*_deleting(changes.deletes.get(name, ())), *_putting(changes.puts.get(name, ()))]
                self._db[name].bulk_write(writes, session=session)

        with self._session() as session:
            for name in changes.puts:
                self._index(name)
            try:
                if changes.puts or changes.deletes:
                    with pymongo.timeout(_TIMEOUT_MS / 1000):
                        session.with_transaction(write)
                else:
                    write(session)
            except Fenced:
                # The new owner may already have erased someone whom these hold.
                for name, ids in changes.staged.items():
                    self._db[name].bulk_write(_deleting(ids), session=session)
                raise

    def stage(self, collection: str, documents: Sequence[Document]) -> None:
        with self._session() as session:
            self._index(collection)
            self._db[collection].bulk_write(_putting(documents), session=session)

    def ensure(self, collection: str, document: Document) -> Document:
        return self._upsert(collection, document["_id"], {"$setOnInsert": document})

    def get(self, collection: str, ids: Sequence[str]) -> list[Document]:
        return [document for query in _by_id(ids) for document in self._find(collection, query)]

    def find(self, collection: str, group: str, after: int = 0) -> list[Document]:
        return self._find(collection, {"group": group, "version": {"$gt": after}})

    def ids(self, collection: str, group: str) -> list[str]:
        return [document["_id"] for document in self._find(collection, {"group": group}, ["_id"])]

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _session(self) -> Iterator[ClientSession]:
        """Its reads include all that this store has read or written.

        A deposed primary answers majority reads until it learns of its successor, and may be behind it.
        """
        try:
            if not self._checked:
                check_server(self._db)
                self._checked = True
            with self._client.start_session(causal_consistency=True) as session:
                if seen := self._seen:
                    session.advance_operation_time(seen[0])
                    session.advance_cluster_time(seen[1])
                yield session
                with self._seeing:
                    at, signed = session.operation_time, session.cluster_time
                    if at and signed and (self._seen is None or at > self._seen[0]):
                        self._seen = at, signed
        except errors.PyMongoError as error:
            raise out_of_reach(error) from error

    def _find(self, collection: str, query: Document, fields: list[str] | None = None) -> list[Document]:
        with self._session() as session:
            return list(self._db[collection].find(query, fields, session=session))

    def _upsert(self, collection: str, name: str, update: Document) -> Document:
        with self._session() as session:
            stored = self._db[collection].find_one_and_update(
                {"_id": name}, update, upsert=True, return_document=ReturnDocument.AFTER, session=session
            )
        assert stored is not None
        return stored

    def _index(self, collection: str) -> None:
        if collection not in self._indexed:
            self._db[collection].create_index("group")
            self._indexed.add(collection)


def _by_id(ids: Sequence[str]) -> Iterator[Document]:
    for start in range(0, len(ids), _IDS_A_COMMAND):
        yield {"_id": {"$in": list(ids[start : start + _IDS_A_COMMAND])}}


def _deleting(ids: Sequence[str]) -> list[Any]:
    return [DeleteMany(query) for query in _by_id(ids)]


def _putting(documents: Sequence[Document]) -> list[Any]:
    return [ReplaceOne({"_id": document["_id"]}, document, upsert=True) for document in documents]
