"""`byway map` and `byway demo`."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlencode

import typer

from byway.cli.common import CityName, check_page, connect, ensure_city, notice, working
from byway.cli.output import write
from byway.cli.spots import Topic
from byway.errors import InvalidInput

if TYPE_CHECKING:
    import socket

    from byway.client import Client

Port = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="N", help="By default 7480, or a free one if that is taken."),
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the map's address.")]
_LOOPBACK = "127.0.0.1"
_DEMO_SIZE = {"photos": 60_000, "people": 5_000, "friendships": 20_000}


def show_map(
    city: CityName,
    topic: Topic = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write one self-contained file, and serve nothing."),
    ] = None,
    lang: Annotated[
        str, typer.Option(metavar="CODE", help="The language of the names in the --out file, such as en.")
    ] = "",
    port: Port = None,
    no_browser: NoBrowser = False,
) -> None:
    """Show a city's spots on a map, live in the browser or saved as one file."""
    topic = (topic or "").strip()
    if out:
        _save(city, topic, out, lang)
        return
    if lang:
        raise InvalidInput("--lang is for a file. A served map follows the language of the browser.")
    with _until_stopped(), _listener(port) as listener, connect(lasting=True) as client:
        _serve(client, listener, {"city": _ranked(client, city, topic), "topic": topic}, no_browser)


def demo(port: Port = None, no_browser: NoBrowser = False) -> None:
    """Rank a simulated Kyoto and show it on the map. Your own data is not touched."""
    from byway.client import Client
    from byway.sources.simulator import simulation

    with (
        _until_stopped(),
        _listener(port) as listener,
        tempfile.TemporaryDirectory(prefix="byway-demo-") as folder,
        Client(data_dir=folder, lasting=True) as client,
    ):
        with working(f"Simulating {_DEMO_SIZE['photos']:,} photos of {simulation.CITY}"):
            simulated = simulation.simulate(**_DEMO_SIZE)
            client.add_city(simulation.CITY)
            for kind in ("users", "friendships", "places", "photos"):
                client.send(kind, getattr(simulated, kind))
        city = _ranked(client, simulation.CITY, "")
        notice(
            f"The places are real; the people and photos are simulated. While this runs, try:\n"
            f"  BYWAY_DATA_DIR={folder} byway spots {simulation.CITY} maples"
        )
        _serve(client, listener, {"city": city}, no_browser, simulated=True)


def _ranked(client: Client, city: str, topic: str) -> str:
    """The city's id, once it has settled. One that cannot be ranked fails here, not in the browser."""
    with working("Scoring people and spots"):
        city_id = ensure_city(client, city)
        client.spots(city_id, topic, limit=1)
    return city_id


def _save(city: str, topic: str, out: Path, lang: str) -> None:
    from byway.gateway.page import standalone_page
    from byway.gateway.remote_questions import RemoteQuestions
    from byway.gateway.snapshot import take_snapshot

    check_page(out, "map")
    with connect() as client:
        city_id = _ranked(client, city, topic)
        with working("Gathering every month and main topic"):
            saved = take_snapshot(RemoteQuestions(lambda _: client.remote), city_id, topic, lang)
        out.write_text(standalone_page(client.settings, saved), encoding="utf-8")
    notice(f"Wrote {out}, with {len(saved['spots']):,} spots. It opens from disk, with no server.")


def _listener(port: int | None) -> socket.socket:
    from byway.gateway.web import listen
    from byway.settings import load_settings

    if port is None:
        port, usual = 0, load_settings().http_port
        with suppress(InvalidInput):
            return listen(_LOOPBACK, usual)
    return listen(_LOOPBACK, port)


def _serve(
    client: Client,
    listener: socket.socket,
    view: dict[str, str],
    no_browser: bool,
    simulated: bool = False,
) -> None:
    import webbrowser

    from byway.gateway.remote_questions import RemoteQuestions
    from byway.gateway.web import serving_http

    settings = client.settings.model_copy(update={"host": _LOOPBACK, "tls_cert": None})
    with serving_http(settings, RemoteQuestions(lambda _: client.remote), listener, simulated) as root:
        address = f"{root}#{urlencode({name: value for name, value in view.items() if value})}"
        write(address + "\n")
        notice("The map is at that address. Ctrl-C stops it.")
        # With no display, the only browsers are text ones, which would take over the terminal.
        display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
        if display and not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while True:
            # Short, since a signal that reaches another thread does not end the sleep.
            time.sleep(0.2)


@contextmanager
def _until_stopped() -> Iterator[None]:
    """Makes Ctrl-C and SIGTERM a normal end."""
    before = {
        each: signal.signal(each, signal.default_int_handler) for each in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
