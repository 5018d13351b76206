"""Takes the data folder for this process: for commands, or for `byway serve` to run every service on."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock, Timeout
from pydantic import SecretStr

from byway.assembly.folder.answering import answering
from byway.assembly.folder.folder import Folder, node_for_services
from byway.engine.sqlite import Database
from byway.errors import InvalidInput, Unavailable
from byway.settings import Settings, reveal
from byway.topology import SERVICES

if TYPE_CHECKING:
    from byway.assembly.process import Process

log = logging.getLogger(__name__)

_LOCK_TRY_S = 0.2


class Contact(NamedTuple):
    """How to reach the process that has the folder.

    If that is this one, `process` is set when it runs the services, and otherwise `folder`.
    """

    address: str
    token: str | None
    tls_ca: Path | None = None
    process: Process | None = None
    folder: Folder | None = None


@contextmanager
def for_client(settings: Settings, lasting: bool) -> Iterator[Contact]:
    """The folder's answers on a private port. A `lasting` process lets other commands be its clients."""
    private = {"host": "127.0.0.1", "admin_token": SecretStr(secrets.token_hex(24)), "tls": False}
    unset = dict.fromkeys(("reader_token", "writer_token", "tls_cert", "tls_key", "tls_ca"))
    settings = settings.model_copy(update=private | unset)

    def start(database: Database, stack: ExitStack) -> Contact:
        folder = Folder(settings, database)
        return Contact(stack.enter_context(answering(folder)), reveal(settings.admin_token), folder=folder)

    with _holding(settings, start, shared=lasting) as contact:
        yield contact


def for_services(settings: Settings, port: int) -> AbstractContextManager[Contact]:
    """Every service and worker, on the folder's file."""
    from byway.assembly.process import Process

    def start(database: Database, stack: ExitStack) -> Contact:
        process = Process(settings, port, node_for_services(settings, database), SERVICES)
        stack.callback(process.close)
        return Contact(process.address, reveal(settings.admin_token), settings.tls_ca, process)

    return _holding(settings, start, shared=True)


@contextmanager
def _holding(
    settings: Settings, start: Callable[[Database, ExitStack], Contact], shared: bool
) -> Iterator[Contact]:
    """Locks the folder and calls `start`, unless another process shares it."""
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
        stack.callback(database.scrub)
        contact = start(database, stack)
        if shared:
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
            # There is no card while a short command has the folder, or once a lasting one begins to stop.
            with suppress(FileNotFoundError):
                address, token, tls_ca = json.loads(card.read_text())
                return Contact(address, token, tls_ca and Path(tls_ca))
        if not told:
            log.warning("Another byway command is using %s. Waiting for it to end.", card.parent)
            told = True
    raise Unavailable(f"Another byway command is still using {card.parent}. Try again once it has ended.")
