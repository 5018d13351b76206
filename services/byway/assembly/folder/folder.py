"""The folder's SQLite file: writing to its archive, and passing it between commands and services."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import polars as pl

from byway.assembly.folder.kept import KeptResults
from byway.assembly.folder.snapshot import Snapshot
from byway.core.arrays.parallel import one_ahead
from byway.core.records.identity import with_keys
from byway.engine.bus.log import FILLER, Bookmark, Message, Outgoing
from byway.engine.commit.shard import Shard
from byway.engine.frontier import covers
from byway.engine.node import Node, describe_store
from byway.engine.reading.progress import Progress, applied
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.engine.store.documents import Changes
from byway.engine.store.encoding import FOLDER_FORMAT, FORMAT
from byway.ingest.archive import Archive
from byway.settings import Settings
from byway.topology import INPUT, PHOTOS, WORKERS
from byway.v1.events_pb2 import Command, Input

# In `meta` from the time that the services' state is dropped until they are told to rebuild it.
_REBUILD_DUE = "rebuild_due"
_DOWNSTREAM = [name for name, entry in WORKERS.items() if entry.topic not in (PHOTOS, INPUT)]


class Folder:
    """The file while commands have it. Threads may share it."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database, self._store = database, SqliteStore(database)
        self._log = SqliteBus(database, partitions=1)
        meta = describe_store(self._store, partitions=1, newest=FOLDER_FORMAT)
        self.node = Node(settings, self._store, _ArchivingBus(database, self), meta)
        self._kept = KeptResults(database, settings)
        self._shard: Shard | None = None
        self._snapshot: Snapshot | None = None
        if self._has_unapplied_input():
            self._archive_log()
        else:
            self._trim_log()

    def snapshot(self) -> Snapshot:
        """The archive as it is now. Reads share it, and all that it has computed, until the next write."""
        with self._database.transaction():
            # The shard's index of the photos would only take memory from the models.
            self._shard = None
            self._snapshot = self._snapshot or Snapshot(self.node, self._database, self._kept)
            return self._snapshot

    def archive(self, events: Sequence[bytes]) -> list[int]:
        """Archives events of the input topic, all or none. Returns their offsets, for a write token."""
        with self._writing() as shard:
            offsets = self._next_offsets(len(events))
            messages = [Message(0, *each) for each in zip(offsets, events, strict=True)]
            shard.step(messages, self._log.subscribe(INPUT, shard.name))
            if any(Input.FromString(event).command.rebuild for event in events):
                self._kept.drop_all()
        return offsets

    def load(self, kind: str, source: str, batches: Iterable[pl.DataFrame]) -> int:
        """Archives records that have passed `tidy` and `check`, all or none, without making events of them.

        Returns how many were left out because their person was forgotten.
        """
        forgotten, keyed = 0, one_ahead(with_keys(kind, source, records) for records in batches)
        with self._database.changed, closing(keyed):
            with self._writing() as shard:
                archive = Archive(shard.ledgers, self.node.secret)
                for rows in keyed:
                    [offset] = self._next_offsets(1)
                    forgotten += int(archive.barred.named_in(kind, source, rows).sum())
                    archive.take(kind, source, rows.with_columns(position=pl.lit(offset, pl.Int64)))
                    shard.step([Message(0, offset, FILLER)], self._log.subscribe(INPUT, shard.name))
            # The shard's own index of the photos lacks these.
            self._shard = None
        return forgotten

    def _next_offsets(self, count: int) -> list[int]:
        # The log only numbers the writes: it would be trimmed before the transaction ends.
        return self._log.publish([Outgoing(INPUT, 0, b"")] * count)

    def _has_unapplied_input(self) -> bool:
        """Whether services stopped short of an acknowledged write, which may have been an erasure."""
        workers = ["ingest"] if self._store.get("meta", [_REBUILD_DUE]) else ["ingest", *_DOWNSTREAM]
        ends = self._log.ends(INPUT)
        return not all(covers(applied(Progress(self.node, name).heads()), ends) for name in workers)

    def _trim_log(self) -> None:
        """Services that were killed just after a commit leave its events, which may name an erased person."""
        for name, entry in WORKERS.items():
            if self._log.starts(entry.topic) != self._log.ends(entry.topic):
                [head] = Progress(self.node, name).heads()
                self._log.subscribe(entry.topic, name).commit(0, head.offset)

    def _archive_log(self) -> None:
        with self._writing() as shard:
            self._store.write(Changes(erasing=True))
            subscription = self._log.subscribe(INPUT, shard.name)
            subscription.start(0, Bookmark(shard.head.offset))
            while messages := subscription.poll(0):
                shard.step(messages, subscription)

    @contextmanager
    def _writing(self) -> Iterator[Shard]:
        """One transaction, which ends with nothing stored that the write has outdated."""
        from byway.ingest.worker import ARCHIVER

        with self._database.changed:
            if self._snapshot:
                self._snapshot.outlive_write()
                self._snapshot = None
            # A failure leaves the shard's memory ahead of the store, so only success puts it back.
            shard, self._shard = self._shard, None
            with self._database.transaction():
                self._drop_services()
                yield (shard := shard or ARCHIVER.open(self.node, 0))
                now = Snapshot(self.node, self._database, self._kept)
                self._kept.drop_outdated(now.stamps.values(), now.batch.cities)
            self._database.scrub()
            self._shard = shard

    def _drop_services(self) -> None:
        if self._store.get("meta", [_REBUILD_DUE]):
            return
        self._kept.raise_format()
        shared = self._kept.former_documents()
        for name in _DOWNSTREAM:
            self._store.drop(f"{name}.", but=shared)
            self._log.drop(WORKERS[name].topic)
        self._store.ensure("meta", {"_id": _REBUILD_DUE})


class _ArchivingBus(SqliteBus):
    """What ingest's handlers publish to. Input goes straight into the archive."""

    def __init__(self, database: Database, folder: Folder) -> None:
        super().__init__(database, partitions=1)
        self._folder = folder

    def publish(self, messages: Sequence[Outgoing]) -> list[int]:
        if messages[0].topic != INPUT:
            return super().publish(messages)
        return self._folder.archive([message.value for message in messages])


def node_for_services(settings: Settings, database: Database) -> Node:
    """Takes the file over from commands. If they have written, every read waits for a rebuild."""
    store, bus = SqliteStore(database), SqliteBus(database, partitions=1)
    with database.transaction():
        meta = describe_store(store, partitions=1, newest=FOLDER_FORMAT)
        KeptResults(database, settings).drop_all()
        if store.get("meta", [_REBUILD_DUE]):
            event = Input(format=FORMAT, command=Command(id=uuid.uuid4().hex, rebuild="all"))
            [offset] = bus.publish([Outgoing(INPUT, 0, event.SerializeToString())])
            meta["rebuilt_at"] = [offset + 1]
            store.write(Changes(puts={"meta": [meta]}, deletes={"meta": [_REBUILD_DUE]}))
    return Node(settings, store, bus, meta)
