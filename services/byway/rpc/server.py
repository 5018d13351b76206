"""The serving side of gRPC. Every method gets the same access check, deadline, errors and metrics."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from keyword import iskeyword
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health_pb2, health_pb2_grpc

from byway.engine import metrics
from byway.errors import BywayError, InvalidInput, OverLimit
from byway.rpc.access import Access, bearer
from byway.rpc.call import Call
from byway.rpc.health import Health
from byway.rpc.reflection import add_reflection
from byway.rpc.remote import OWN_ERROR, read_pem
from byway.rpc.schema import DESCRIPTORS, MAX_MESSAGE_BYTES, add_servicer, role_of
from byway.settings import Settings

log = logging.getLogger(__name__)

# A handler takes the request, or an iterator of them, and the call.
Handler = Callable[[Any, Call], Any]
_MAX_WAIT_S = 3600.0
_DEFAULT_WAIT_S = 600.0
_CALLS_AT_ONCE = 192
# Streams that stay open are counted, so that they leave threads for other calls.
_LASTING = ("WatchSpots", "StreamPhotos")
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Callers look for new replicas only when a connection ends. Running calls go on.
    ("grpc.max_connection_age_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.keepalive_time_ms", 60_000),
]


def handlers_of(api: object) -> Callable[[MethodDescriptor], Handler]:
    """Finds `ListSpots` as the method `list_spots`, and `Await` as `await_`."""

    def find(method: MethodDescriptor) -> Handler:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()
        return getattr(api, f"{name}_" if iskeyword(name) else name)

    return find


class Server:
    """Takes `port` (0 for any) and, once started, serves the `services`, each named as in `DESCRIPTORS`."""

    def __init__(
        self,
        settings: Settings,
        port: int,
        services: Mapping[str, Callable[[MethodDescriptor], Handler]],
        health: Health,
        tls: bool = True,
    ) -> None:
        self._access = Access(settings)
        self._places = {name: threading.BoundedSemaphore(settings.max_watchers) for name in _LASTING}
        threads = _CALLS_AT_ONCE + len(_LASTING) * settings.max_watchers
        pool = ThreadPoolExecutor(threads, thread_name_prefix="grpc")
        self._server = grpc.server(pool, options=_OPTIONS, maximum_concurrent_rpcs=threads)
        for name, find in services.items():
            handlers = {method.name: self._wrap(method, find(method)) for method in DESCRIPTORS[name].methods}
            add_servicer(name, SimpleNamespace(**handlers), self._server)
        health_pb2_grpc.add_HealthServicer_to_server(health, self._server)
        self._health, self._services = health, [DESCRIPTORS[name] for name in services]
        add_reflection([*self._services, health_pb2.DESCRIPTOR.services_by_name["Health"]], self._server)
        self.port = self._bind(settings, port, tls)

    def start(self) -> None:
        self._health.start(service.full_name for service in self._services)
        self._server.start()

    def stop(self, grace_s: float) -> None:
        self._health.stop()
        self._server.stop(grace_s).wait()

    def _bind(self, settings: Settings, port: int, tls: bool) -> int:
        address = join_address(settings.host, port)
        if settings.tls_key and not settings.tls_cert:
            raise InvalidInput("BYWAY_TLS_KEY needs its certificate. Set BYWAY_TLS_CERT.")
        try:
            if not (tls and settings.tls_cert):
                return self._server.add_insecure_port(address)
            if not settings.tls_key:
                raise InvalidInput("BYWAY_TLS_CERT needs its private key. Set BYWAY_TLS_KEY.")
            pair = read_pem(settings.tls_key, "BYWAY_TLS_KEY"), read_pem(settings.tls_cert, "BYWAY_TLS_CERT")
            return self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError:
            raise InvalidInput(
                f"Cannot listen on {address}. "
                "Stop what is using it or set another port, and check any TLS files."
            ) from None

    def _wrap(self, method: MethodDescriptor, handler: Handler) -> Any:
        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            with self._answering(method, context) as call:
                return handler(request, call)

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._answering(method, context) as call:
                yield from handler(request, call)

        return streaming if method.server_streaming else unary

    @contextmanager
    def _answering(self, method: MethodDescriptor, context: grpc.ServicerContext) -> Iterator[Call]:
        began, code = time.monotonic(), "OK"
        try:
            token = bearer(str(dict(context.invocation_metadata()).get("authorization", "")))
            role = self._access.check(token, role_of(method))
            left_s = context.time_remaining()
            # A timeout is rounded up on the wire, by as much as a hundredth.
            wait_s = _DEFAULT_WAIT_S if left_s is None or left_s > 1e9 else min(0.99 * left_s, _MAX_WAIT_S)
            with self._place_for(method):
                yield Call(role, began + wait_s, token, context.is_active, context.add_callback)  # type: ignore[arg-type]
        except grpc.RpcError:
            code = "CANCELLED"
            raise
        except Exception as error:
            if not isinstance(error, BywayError):
                log.exception("%s failed.", method.name)
                error = BywayError(
                    f"{method.name} failed with {type(error).__name__}. The server's log has the details."
                )
            # A caller that leaves, as every watcher does, is no failure of the server's.
            code = "CANCELLED" if error.status == "UNAVAILABLE" and not context.is_active() else error.status
            context.set_trailing_metadata((OWN_ERROR,))
            context.abort(grpc.StatusCode[error.status], str(error)[:1000])
        finally:
            metrics.CALLS.labels(method.name, code).inc()
            metrics.CALL_SECONDS.labels(method.name).observe(time.monotonic() - began)

    def _place_for(self, method: MethodDescriptor) -> ExitStack:
        stack = ExitStack()
        if places := self._places.get(method.name):
            if not places.acquire(blocking=False):
                raise OverLimit(
                    f"Too many {method.name} streams are open. Close one, or raise BYWAY_MAX_WATCHERS."
                )
            stack.callback(places.release)
            if not method.client_streaming:
                stack.enter_context(metrics.WATCHERS.track_inprogress())
        return stack


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
