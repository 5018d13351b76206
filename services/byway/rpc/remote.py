"""The calling side of gRPC: channels, deadlines, retries, and statuses turned back into Byway's errors."""

import json
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, partialmethod
from pathlib import Path
from typing import Any, cast

import grpc

from byway import errors
from byway.errors import BywayError, InvalidInput, Lagging, Unavailable
from byway.rpc.schema import MAX_MESSAGE_BYTES
from byway.settings import Settings, reveal
from byway.topology import SERVICES

# Byway's servers set this trailer, which tells their own messages from those of the transport.
OWN_ERROR = ("byway-error", "1")
_ERRORS = {kind.status: kind for kind in errors.BywayError.__subclasses__()}
PATIENCE_S = 3.0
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

# It is handed a function that cancels a stream.
OnEnd = Callable[[Callable[[], object]], object]
Peers = dict[str, "Remote"]  # by service


def read_pem(path: Path, setting: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}. Correct {setting}.") from None


class Remote:
    """A server, or several replicas of it."""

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

    def stub[Stub](
        self,
        kind: Callable[[grpc.Channel], Stub],
        timeout_s: float | None,
        *,
        patience_s: float = PATIENCE_S,
        token: str | None = None,
        on_end: OnEnd | None = None,
        on_answer: Callable[[Any], Any] = lambda answer: answer,
    ) -> Stub:
        """A generated stub whose methods take a request alone, and pass each answer through `on_answer`.

        Each call has `timeout_s`, where None is no deadline. A unary one is repeated while the server is
        unavailable, for up to `patience_s`.
        """
        token = token or self._token
        metadata = [("authorization", f"Bearer {token}")] if token else []
        return kind(
            cast(grpc.Channel, _StubChannel(self, timeout_s, patience_s, metadata, on_end, on_answer))
        )

    def close(self) -> None:
        self.channel.close()

    def translate(self, failure: Any) -> BywayError:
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
    """What a generated stub takes for a channel."""

    remote: Remote
    timeout_s: float | None
    patience_s: float
    metadata: list[tuple[str, str]]
    on_end: OnEnd | None
    on_answer: Callable[[Any], Any]

    def _method(self, shape: str, path: str, **how: Any) -> Callable[[Any], Any]:
        make = getattr(self.remote.channel, shape)
        send = make(path, how["request_serializer"], how["response_deserializer"])
        return partial(self._call if shape == "unary_unary" else self._stream, send)

    unary_unary = partialmethod(_method, "unary_unary")
    unary_stream = partialmethod(_method, "unary_stream")
    stream_stream = partialmethod(_method, "stream_stream")

    def _call(self, send: Any, request: Any) -> Any:
        began, pause_s, timeout_s = time.monotonic(), 0.05, self.timeout_s
        give_up = began + (self.patience_s if timeout_s is None else min(self.patience_s, timeout_s))
        while True:
            left_s = None if timeout_s is None else timeout_s - (time.monotonic() - began)
            try:
                return self.on_answer(send(request, timeout=left_s, metadata=self.metadata))
            except grpc.RpcError as failure:
                error = self.remote.translate(failure)
            if not isinstance(error, Unavailable) or time.monotonic() + pause_s > give_up:
                raise error
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, 1.0)

    def _stream(self, send: Any, request: Any) -> Iterator[Any]:
        answers = send(request, timeout=self.timeout_s, metadata=self.metadata)
        if self.on_end:
            self.on_end(answers.cancel)
        try:
            yield from map(self.on_answer, answers)
        except grpc.RpcError as failure:
            raise self.remote.translate(failure) from None
        finally:
            answers.cancel()


def open_peers(settings: Settings, all_at: str | None = None) -> Peers:
    """Each service, called with the admin token: at its own address, or `all_at` that of this process."""
    # A process that serves TLS expects it of the others too.
    settings = settings.model_copy(update={"tls": settings.tls or bool(settings.tls_cert)})
    token = reveal(settings.admin_token)
    return {
        name: Remote(all_at or settings.address_of(name), token, settings, f"the {name} service")
        for name in SERVICES
    }
