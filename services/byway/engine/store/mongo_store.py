"""`Store` on a MongoDB replica set."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pymongo
from pymongo import DeleteMany, ReplaceOne, ReturnDocument, errors
from pymongo.client_session import ClientSession

from byway.engine.store.documents import Changes, Document, Fenced
from byway.errors import InvalidInput, Unavailable

_TIMEOUT_MS = 30_000
_CONNECT_MS = 3_000


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except errors.PyMongoError as error:
        # A connection failure's own text is a dump of the topology.
        cause = (
            error.details.get("errmsg")
            if isinstance(error, errors.OperationFailure) and error.details
            else None
        )
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            cause = "its certificate is not trusted"
        raise Unavailable(f"MongoDB is out of reach ({cause or type(error).__name__}). Try again.") from error


class MongoStore:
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
            )
        except (errors.ConfigurationError, ValueError):
            raise InvalidInput("BYWAY_MONGODB is not a MongoDB URI, such as mongodb://host:27017.") from None
        self._db = self._client[database]
        self._indexed: set[str] = set()

    @_reachable()
    def claim(self, worker: str, shard: int) -> Document:
        head = self._db[f"{worker}.heads"].find_one_and_update(
            {"_id": str(shard)}, {"$inc": {"epoch": 1}}, upsert=True, return_document=ReturnDocument.AFTER
        )
        assert head is not None
        return head

    @_reachable()
    def commit(self, worker: str, head: Document, changes: Changes) -> None:
        def write(session: ClientSession | None) -> None:
            owner = {"_id": head["_id"], "epoch": head["epoch"]}
            if not self._db[f"{worker}.heads"].replace_one(owner, head, session=session).matched_count:
                raise Fenced
            for name in changes.puts.keys() | changes.deletes.keys():
                writes: list[DeleteMany | ReplaceOne[Document]] = []
                if name in changes.deletes:
                    writes.append(DeleteMany({"_id": {"$in": changes.deletes[name]}}))
                writes += [
                    ReplaceOne({"_id": doc["_id"]}, doc, upsert=True) for doc in changes.puts.get(name, ())
                ]
                self._db[name].bulk_write(writes, session=session)

        if not changes.puts and not changes.deletes:
            write(None)
            return
        for name in changes.puts:
            self._index(name)
        with self._client.start_session() as session, pymongo.timeout(_TIMEOUT_MS / 1000):
            session.with_transaction(write)

    @_reachable()
    def stage(self, collection: str, documents: Sequence[Document]) -> None:
        self._index(collection)
        self._db[collection].insert_many(documents)

    @_reachable()
    def ensure(self, collection: str, document: Document) -> Document:
        stored = self._db[collection].find_one_and_update(
            {"_id": document["_id"]},
            {"$setOnInsert": document},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
        assert stored is not None
        return stored

    @_reachable()
    def get(self, collection: str, ids: Sequence[str]) -> list[Document]:
        return list(self._db[collection].find({"_id": {"$in": list(ids)}}))

    @_reachable()
    def find(self, collection: str, group: str, after: int = 0) -> list[Document]:
        return list(self._db[collection].find({"group": group, "version": {"$gt": after}}))

    @_reachable()
    def ids(self, collection: str, group: str) -> list[str]:
        return [document["_id"] for document in self._db[collection].find({"group": group}, {"_id": True})]

    def close(self) -> None:
        self._client.close()

    def _index(self, collection: str) -> None:
        if collection not in self._indexed:
            self._db[collection].create_index("group")
            self._indexed.add(collection)
