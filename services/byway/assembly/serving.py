"""`byway serve`: one process of a deployment, from its settings to a clean stop."""

import logging
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack

import structlog
from prometheus_client import start_http_server

from byway.assembly.embedded import for_services
from byway.assembly.process import Process
from byway.engine.node import Node, describe_store
from byway.errors import InvalidInput, Unavailable
from byway.ingest.erasures import reapply
from byway.rpc.access import Access
from byway.rpc.health import Health
from byway.rpc.server import Server
from byway.settings import Settings, reveal
from byway.topology import PORTS, SERVICES

log = logging.getLogger(__name__)

_RETRY_S = 2.0
_CLOSED_AT_ONCE = (
    "Kafka closed a new connection. Authentication may have failed: check BYWAY_KAFKA_USERNAME, "
    "BYWAY_KAFKA_PASSWORD and BYWAY_KAFKA_SECURITY_PROTOCOL."
)


def serve(settings: Settings, name: str) -> None:
    """Runs until SIGTERM or Ctrl-C."""
    Access(settings)
    _check_backing(settings, name)
    _log_as_json(name)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as stack:
        # While Kafka or MongoDB is awaited, the process is alive but not ready.
        health = Health(ready=lambda: False, lively=lambda: True)
        if settings.health_port:
            probes = Server(settings, settings.health_port, {}, health, tls=False)
            probes.start()
            stack.callback(probes.stop, 0)
        if settings.metrics_port:
            _serve_metrics(settings.host, settings.metrics_port)
        if process := _start(settings, name, stack, stop):
            if name in ("gateway", "all"):
                _serve_map(settings, process, stack)
            health.ready, health.lively = process.health.ready, process.health.lively
            log.info("Serving gRPC on %s.", process.address)
            stop.wait()
        log.info("Stopping.")


def open_node(settings: Settings, stack: ExitStack) -> Node:
    """A node on Kafka and MongoDB, which `stack` closes."""
    from byway.engine.bus.kafka_bus import KafkaBus
    from byway.engine.store.mongo_store import MongoStore

    with ExitStack() as opening:
        store = MongoStore(str(reveal(settings.mongodb)), settings.namespace)
        opening.callback(store.close)
        meta = describe_store(store, settings.partitions)
        bus = KafkaBus(settings, meta["partitions"], store)
        opening.callback(bus.close)
        node = Node(settings, store, bus, meta)
        node.rebuilt_at = reapply(node)
        stack.enter_context(opening.pop_all())
    return node


def _start(settings: Settings, name: str, stack: ExitStack, stop: threading.Event) -> Process | None:
    port = PORTS["gateway" if name == "all" else name] if settings.port is None else settings.port
    services: Sequence[str] = SERVICES if name == "all" else [name]
    if name == "gateway":
        process = Process(settings, port)
    elif not settings.kafka:
        contact = stack.enter_context(for_services(settings, port))
        if contact.process is None:
            raise InvalidInput(
                f"{settings.data_dir} is already served, at {contact.address}. Stop that process first."
            )
        return contact.process
    else:
        while True:
            try:
                process = Process(settings, port, open_node(settings, stack), services)
                break
            except Unavailable as error:
                log.warning("%s", error)
                if stop.wait(_RETRY_S):
                    return None
    stack.callback(process.close)
    return process


def _check_backing(settings: Settings, name: str) -> None:
    given = [bool(settings.kafka), bool(settings.mongodb)]
    if name != "gateway" and not all(given) and (name != "all" or any(given)):
        raise InvalidInput(
            "Set both BYWAY_KAFKA and BYWAY_MONGODB, or set neither and run `byway serve all`."
        )


def _serve_map(settings: Settings, process: Process, stack: ExitStack) -> None:
    from byway.gateway.remote_questions import RemoteQuestions
    from byway.gateway.web import listen, serving_http

    listener = stack.enter_context(listen(settings.host, settings.http_port))
    address = stack.enter_context(
        serving_http(settings, RemoteQuestions(process.peers.__getitem__), listener)
    )
    log.info("Serving the map on %s", address)


def _serve_metrics(host: str, port: int) -> None:
    try:
        start_http_server(port, host)
    except OSError as error:
        raise InvalidInput(
            f"Cannot serve metrics on port {port}: {error.strerror}. Set BYWAY_METRICS_PORT."
        ) from None


def _log_as_json(service: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    steps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper("iso", utc=True),
        structlog.processors.format_exc_info,
        lambda _, __, event: {**event, "service": service},
    ]
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(structlog.processors.JSONRenderer(), foreign_pre_chain=steps)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("byway").setLevel(logging.INFO)
    # The client reports every reconnection. Byway says once what is out of reach.
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    # It raises a mere timeout for a wrong password or certificate, and names the cause only here.
    connecting = logging.getLogger("kafka.net.manager")
    connecting.setLevel(logging.WARNING)
    connecting.addFilter(_explains_refusal)


def _explains_refusal(record: logging.LogRecord) -> bool:
    text = record.getMessage()
    if text.startswith("Bootstrap") and "socket disconnected" in text:
        # The client drops a broker's last answer if the end of the connection arrives along with it.
        record.msg, record.args = _CLOSED_AT_ONCE, ()
        return True
    return "Authentic" in text or "SSL" in text
