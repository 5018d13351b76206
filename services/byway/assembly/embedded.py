"""Every service in this process, on the SQLite file in the data folder."""

import json
import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from pydantic import SecretStr

from byway.assembly.process import Process
from byway.engine.node import Node, describe_store
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.errors import InvalidInput, Unavailable
from byway.settings import Settings, reveal
from byway.topology import SERVICES

log = logging.getLogger(__name__)

_LOCK_TRY_S = 0.2


class Contact(NamedTuple):
    """How to reach the process that has the folder. `process` is None if that is another one."""

    address: str
    token: str | None
    tls_ca: Path | None = None
    process: Process | None = None


@contextmanager
def for_client(settings: Settings, lasting: bool) -> Iterator[Contact]:
    """Services on a private port. A `lasting` process scores unasked, and admits other commands."""
    private = {"host": "127.0.0.1", "admin_token": SecretStr(secrets.token_hex(24)), "tls": False}
    unset = dict.fromkeys(("reader_token", "writer_token", "tls_cert", "tls_key", "tls_ca"))
    with embedded(settings.model_copy(update=private | unset), 0, lasting) as contact:
        yield contact


@contextmanager
def embedded(settings: Settings, port: int, lasting: bool) -> Iterator[Contact]:
    folder = settings.data_dir.expanduser()
    card = folder / "server.json"
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(folder / "lock", thread_local=False)
            other = _take(lock, card, settings.timeout_s)
        except OSError as error:
            raise InvalidInput(
                f"Cannot use the data folder {folder}: {error.strerror}. Set BYWAY_DATA_DIR."
            ) from None
        if other:
            yield other
            return
        stack.callback(lock.release)
        card.unlink(missing_ok=True)
        database = Database(folder / "byway.sqlite")
        stack.callback(database.close)
        store = SqliteStore(database)
        meta = describe_store(store, partitions=1)
        node = Node(settings, store, SqliteBus(database, meta["partitions"]), meta)
        process = Process(settings, port, node, SERVICES)
        stack.callback(process.close)
        contact = Contact(process.address, reveal(settings.admin_token), settings.tls_ca, process)
        if lasting:
            draft = card.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(
                json.dumps([contact.address, contact.token, contact.tls_ca and str(contact.tls_ca.resolve())])
            )
            draft.replace(card)
            stack.callback(card.unlink, missing_ok=True)
        yield contact


def _take(lock: FileLock, card: Path, timeout_s: float) -> Contact | None:
    """Takes the lock, or returns the contact of a lasting process that holds it."""
    until, told = time.monotonic() + timeout_s, False
    while time.monotonic() < until:
        try:
            lock.acquire(timeout=_LOCK_TRY_S)
            return None
        except Timeout:
            if card.exists():
                address, token, tls_ca = json.loads(card.read_text())
                return Contact(address, token, tls_ca and Path(tls_ca))
        if not told:
            log.warning("Another byway command is using %s. Waiting for it to end.", card.parent)
            told = True
    raise Unavailable(f"Another byway command is still using {card.parent}. Try again once it has ended.")
