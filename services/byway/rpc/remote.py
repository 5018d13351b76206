"""The calling side of gRPC: channels, deadlines, retries, and statuses turned back into Byway's errors."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import grpc

from byway import errors
from byway.errors import BywayError, InvalidInput, Lagging, Unavailable
from byway.rpc.schema import MAX_MESSAGE_BYTES, message_types, method_named, shape_of
from byway.settings import Settings, reveal

# Byway's servers set this trailer, which tells their own messages from those of the transport.
OWN_ERROR = ("byway-error", "1")
_ERRORS = {kind.status: kind for kind in errors.BywayError.__subclasses__()}
PATIENCE_S = 3.0
_PACKAGE = "/byway.v1."
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 2000),
    # A frozen replica keeps its connection open. Pings find it out.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
]

Stub = TypeVar("Stub")
# It is handed a function that cancels a stream.
OnEnd = Callable[[Callable[[], object]], object]


def read_pem(path: Path, setting: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Correct {setting}.") from None


class Remote:
    """A server, or several replicas of it. Call it through a generated `stub`.

    `call` and `stream` are for a method known only at run time, by a name such as "SpotService/ListSpots".
    """

    def __init__(self, address: str, token: str | None, settings: Settings, label: str = "Byway") -> None:
        if token and not re.fullmatch(r"[!-~]+", token):
            raise InvalidInput(
                "The access token has a space or a character that is not ASCII. Copy it again."
            )
        self.address, self._token, self._label = address, token, label
        target, options = address, list(_OPTIONS)
        if "," in address:
            target = f"ipv4:{address}"
            options.append(("grpc.default_authority", address.partition(",")[0]))
        if settings.tls or settings.tls_ca:
            roots = read_pem(settings.tls_ca, "BYWAY_TLS_CA") if settings.tls_ca else None
            self.channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)
        else:
            self.channel = grpc.insecure_channel(target, options)
        self._methods: dict[str, Any] = {}

    def stub(
        self,
        kind: Callable[[grpc.Channel], Stub],
        timeout_s: float | None,
        *,
        patience_s: float = PATIENCE_S,
        on_end: OnEnd | None = None,
        on_answer: Callable[[Any], Any] = lambda answer: answer,
    ) -> Stub:
        """A generated stub whose methods take a request alone, and pass each answer through `on_answer`.

        Each call has `timeout_s`, where None is no deadline. The rest is as for `call` and `stream`.
        """
        return kind(cast(grpc.Channel, _StubChannel(self, timeout_s, patience_s, on_end, on_answer)))

    def call(
        self,
        name: str,
        request: Any,
        timeout_s: float | None,
        patience_s: float = PATIENCE_S,
        token: str | None = None,
    ) -> Any:
        """Makes a unary call, and repeats it while the server is unavailable, for up to `patience_s`."""
        began, pause_s = time.monotonic(), 0.05
        give_up = began + (patience_s if timeout_s is None else min(patience_s, timeout_s))
        while True:
            left_s = None if timeout_s is None else timeout_s - (time.monotonic() - began)
            try:
                return self._method(name)(request, timeout=left_s, metadata=self._metadata(token))
            except grpc.RpcError as failure:
                error = self._translate(failure)
            if not isinstance(error, Unavailable) or time.monotonic() + pause_s > give_up:
                raise error
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, 1.0)

    def stream(
        self,
        name: str,
        request: Any,
        timeout_s: float | None,
        token: str | None = None,
        on_end: OnEnd | None = None,
    ) -> Iterator[Any]:
        """The answers of a streaming call. `on_end` is handed a function that cancels it."""
        answers = self._method(name)(request, timeout=timeout_s, metadata=self._metadata(token))
        if on_end:
            on_end(answers.cancel)
        try:
            yield from answers
        except grpc.RpcError as failure:
            raise self._translate(failure) from None
        finally:
            answers.cancel()

    def close(self) -> None:
        self.channel.close()

    def _method(self, name: str) -> Any:
        if name not in self._methods:
            method = method_named(name)
            asked, answered = message_types(method)
            make = getattr(self.channel, shape_of(method))
            self._methods[name] = make(_PACKAGE + name, asked.SerializeToString, answered.FromString)
        return self._methods[name]

    def _metadata(self, token: str | None) -> list[tuple[str, str]]:
        token = token or self._token
        return [("authorization", f"Bearer {token}")] if token else []

    def _translate(self, failure: Any) -> BywayError:
        code, details = failure.code().name, failure.details() or ""
        if OWN_ERROR in [tuple(pair) for pair in failure.trailing_metadata() or ()]:
            return _ERRORS.get(code, BywayError)(details)
        if code in ("UNAVAILABLE", "CANCELLED"):
            return Unavailable(
                f"Cannot reach {self._label} at {self.address}. "
                "Check that it runs, and its address and TLS settings."
            )
        if code == "DEADLINE_EXCEEDED":
            return Lagging(f"No answer from {self._label} at {self.address} in time. See `byway status`.")
        if code == "UNIMPLEMENTED":
            return InvalidInput(
                f"The server at {self.address} lacks this call. Point BYWAY_SERVER at the gateway."
            )
        return _ERRORS.get(code, BywayError)(f"The call to {self._label} failed: {details}")


@dataclass(frozen=True)
class _StubChannel:
    """What a generated stub takes for a channel. It sends the stub's calls through a `Remote`."""

    remote: Remote
    timeout_s: float | None
    patience_s: float
    on_end: OnEnd | None
    on_answer: Callable[[Any], Any]

    def unary_unary(self, path: str, **_: object) -> Callable[[Any], Any]:
        return partial(self._call, path.removeprefix(_PACKAGE))

    def unary_stream(self, path: str, **_: object) -> Callable[[Any], Iterator[Any]]:
        return partial(self._stream, path.removeprefix(_PACKAGE))

    stream_stream = unary_stream

    def _call(self, name: str, request: Any) -> Any:
        return self.on_answer(self.remote.call(name, request, self.timeout_s, self.patience_s))

    def _stream(self, name: str, request: Any) -> Iterator[Any]:
        return map(self.on_answer, self.remote.stream(name, request, self.timeout_s, on_end=self.on_end))


class Peers:
    """The other services, called with the admin token."""

    def __init__(self, settings: Settings) -> None:
        # A process that serves TLS expects it of the others too.
        self._settings = settings.model_copy(update={"tls": settings.tls or bool(settings.tls_cert)})
        self._remotes: dict[str, Remote] = {}
        self._lock = threading.Lock()
        self.all_at: str | None = None  # the address of this process, if it runs every service

    def __getitem__(self, service: str) -> Remote:
        settings = self._settings
        with self._lock:
            if service not in self._remotes:
                address = self.all_at or settings.address_of(service)
                self._remotes[service] = Remote(
                    address, reveal(settings.admin_token), settings, f"the {service} service"
                )
            return self._remotes[service]

    def close(self) -> None:
        with self._lock:
            for remote in self._remotes.values():
                remote.close()
