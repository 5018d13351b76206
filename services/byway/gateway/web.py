"""The gateway's HTTP server: the map, JSON, files and events."""

import mimetypes
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from byway.errors import BywayError, InvalidInput, NotFound
from byway.gateway.endpoints import COMPRESSED, error_response, json_routes
from byway.gateway.events import Events
from byway.gateway.guard import Guard
from byway.gateway.kept import KeptAnswers
from byway.gateway.page import MAPLIBRE, served_files
from byway.gateway.protocol import BoundedProtocol
from byway.gateway.remote_questions import RemoteQuestions
from byway.gateway.streams import Streams
from byway.rpc.server import join_address
from byway.settings import Settings

# Beside the watchers. Past this, a request gets 503 at once.
_MOST_CONNECTIONS = 1024
_GRACE_S = 2


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 is any that is free."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InvalidInput(
            f"Cannot serve the map on {join_address(host, port)}: {str(error.strerror).partition(' (')[0]}. "
            "Choose another port, with BYWAY_HTTP_PORT or the map's --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving_http(
    settings: Settings, questions: RemoteQuestions, listener: socket.socket, simulated: bool = False
) -> Iterator[str]:
    """Answers on `listener` from a thread, and gives the map's address."""
    kept = KeptAnswers(questions)
    events = Events(Streams(questions, kept), settings.max_watchers)
    config = uvicorn.Config(
        _application(settings, json_routes(questions, kept), events, simulated),
        http=BoundedProtocol,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=settings.max_watchers + _MOST_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_S,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key if settings.tls_cert else None,
    )
    # Here, not on the thread, so that a fault in the TLS files stops the process.
    config.load()
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    host = "localhost" if settings.host in ("0.0.0.0", "::") else settings.host
    try:
        yield f"http{'s' if settings.tls_cert else ''}://{join_address(host, listener.getsockname()[1])}/"
    finally:
        server.should_exit = True
        events.close()
        thread.join()
        kept.close()


def _application(settings: Settings, answers: list[Route], events: Events, simulated: bool) -> ASGIApp:
    # Windows' registry may call these plain text, which a browser refuses to run or apply.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    files = served_files(settings, simulated)
    routes = [
        *answers,
        Route("/api/cities/{city}/events", events, methods=["GET"]),
        *(
            Route(
                path, lambda _, text=text, kind=kind: Response(text, media_type=kind), middleware=COMPRESSED
            )
            for path, (text, kind) in files.items()
        ),
        Mount("/maplibre", StaticFiles(directory=MAPLIBRE), middleware=COMPRESSED),
    ]
    handlers: dict[Any, Any] = {
        BywayError: lambda _, error: error_response(error),
        404: lambda *_: error_response(NotFound("Nothing is at this address. Start from / or /api/cities.")),
    }
    return Guard(Starlette(routes=routes, exception_handlers=handlers), settings)
