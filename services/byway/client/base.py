"""The client's connection, and what all its calls share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import grpc

from byway.engine.frontier import from_token, latest, to_token
from byway.errors import InvalidInput
from byway.questions.waiting import Waiting, wait_for
from byway.rpc.remote import Remote
from byway.rpc.schema import DESCRIPTORS, stub_of
from byway.settings import load_settings, reveal
from byway.v1.common_pb2 import Freshness, Wait

if TYPE_CHECKING:
    from byway.assembly.folder.folder import Folder


class _OwnWrites(threading.local):
    """What the calling thread has written. A thread that only reads need not wait for one that streams."""

    token = ""

    def add(self, token: str) -> None:
        known, new = from_token(self.token or token), from_token(token)
        self.token = to_token(latest([known, new])) if len(known) == len(new) else token


class Connection:
    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        data_dir: Path | str | None = None,
        *,
        timeout_s: float | None = None,
        tls_ca: Path | str | None = None,
        lasting: bool = False,
    ) -> None:
        """Connects to `server`, or with `data_dir` answers from that folder, in this process.

        Each defaults to its setting.

        A `lasting` embedded client shares its folder with other commands.
        """
        given = {
            "server": server,
            "token": token,
            "data_dir": data_dir,
            "timeout_s": timeout_s,
            "tls_ca": tls_ca,
        }
        self.settings = settings = load_settings(
            **{name: value for name, value in given.items() if value is not None}
        )
        self.freshness = Freshness()  # of the last answer
        self.folder: Folder | None = None  # if this process holds the data folder
        self._own = _OwnWrites()
        with ExitStack() as stack:
            if settings.server and (server or data_dir is None):
                self.remote = Remote(settings.server, reveal(settings.token), settings)
            else:
                from byway.assembly.embedded import for_client

                contact = stack.enter_context(for_client(settings, lasting))
                self.folder = contact.folder
                self.remote = Remote(
                    contact.address,
                    contact.token,
                    settings.model_copy(update={"tls": False, "tls_ca": contact.tls_ca}),
                )
            stack.callback(self.remote.close)
            self._stack = stack.pop_all()

    def call(self, method: str, request: Any) -> Any:
        """Makes any unary call of the API, such as "SpotService/ListSpots"."""
        return self._named(method)(request)

    def stream(self, method: str, request: Any, endless: bool = False) -> Iterator[Any]:
        """Makes any streaming call of the API. An `endless` one has no deadline."""
        return self._named(method, endless)(request)

    def close(self) -> None:
        """Ends the connection, and lets go of any data folder."""
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stub[Stub](self, kind: Callable[[grpc.Channel], Stub], endless: bool = False) -> Stub:
        return self.remote.stub(kind, None if endless else self.settings.timeout_s, on_answer=self._noted)

    def _named(self, name: str, endless: bool = False) -> Callable[[Any], Any]:
        service, _, method = name.partition("/")
        service = service.removesuffix("Service").lower()
        if service not in DESCRIPTORS or method not in DESCRIPTORS[service].methods_by_name:
            raise InvalidInput(f'The API has no call {name!r}. Name one such as "SpotService/ListSpots".')
        return getattr(self._stub(stub_of(service), endless), method)

    def _noted(self, answer: Any) -> Any:
        self.freshness = getattr(answer, "freshness", self.freshness)
        if token := getattr(getattr(answer, "receipt", answer), "token", ""):
            self._own.add(token)
        return answer

    def _waiting(self, wait: Waiting) -> Wait:
        return wait_for(wait, self._own.token)
