"""What the services in one process share."""

import secrets
import threading

import polars as pl

from byway.engine.bus.log import Bus
from byway.engine.bus.monitor import Monitor
from byway.engine.commit.announcements import Announcements
from byway.engine.memory import Memory
from byway.engine.store.documents import Document, Store
from byway.engine.store.encoding import FORMAT
from byway.errors import InvalidInput
from byway.rpc.remote import Peers
from byway.settings import Settings


def describe_store(store: Store, partitions: int, newest: int = FORMAT) -> Document:
    """The store's format, partitions and secret, made if it is new. A newer format is refused untouched."""
    fresh = {"_id": "store", "format": FORMAT, "partitions": partitions, "secret": secrets.token_bytes(16)}
    [meta] = store.get("meta", ["store"]) or [store.ensure("meta", fresh)]
    if meta["format"] > newest:
        raise InvalidInput(
            f"The store has format {meta['format']}, and this release reads up to {newest}. Upgrade Byway."
        )
    return meta


class Node:
    def __init__(self, settings: Settings, store: Store, bus: Bus, meta: Document) -> None:
        self.settings, self.store, self.bus = settings, store, bus
        self.partitions: int = meta["partitions"]
        self.secret: bytes = meta["secret"]
        # Services that started from nothing answer no read before they have applied this input.
        self.rebuilt_at: list[int] = meta.get("rebuilt_at", [0] * self.partitions)
        self.peers: Peers = {}  # filled in once the process has its port
        self.monitor = Monitor(bus)
        self.memory = Memory()
        self.stopping = threading.Event()
        # Why each of this process's workers is failing, if it is.
        self.problems: dict[str, str] = {}
        # The revision of the results that each of them writes.
        self.revisions: dict[str, int] = {}
        # By table, the types of the columns that its stored rows may be older than.
        self.column_types: dict[str, dict[str, pl.DataType]] = {}
        self.commits = Announcements()

    def typed(self, table: str, rows: pl.DataFrame) -> pl.DataFrame:
        """Gives its type to each column that the rows were stored without."""
        types = self.column_types.get(table, {})
        blank = {
            name: types[name] for name, dtype in rows.schema.items() if dtype == pl.Null and name in types
        }
        return rows.cast(pl.Schema(blank)) if blank else rows
