"""What the commands share: the client, and talking to the person on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byway.cli.output import printable
from byway.errors import Denied, InvalidInput, NotFound

if TYPE_CHECKING:
    from byway.client import Client
    from byway.questions.waiting import Waiting

CityName = Annotated[str, typer.Argument(metavar="CITY", help="A tracked or known city.", show_default=False)]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Do not wait for the results to settle.")]
DifferentPeople = Annotated[
    bool, typer.Option("--different-people", help="Go on even if these people seem to be stored already.")
]
Limit = Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="How many rows; 0 is all.")]


def notice(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)


@contextmanager
def working(text: str) -> Iterator[None]:
    """Shows a spinner and the time taken on a terminal. Elsewhere it speaks only of long work."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(
            *columns,
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        ) as progress:
            progress.add_task(printable(text))
            yield
        return
    import threading

    timer = threading.Timer(2, notice, [f"{text}..."])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def connect(lasting: bool = False) -> Iterator[Client]:
    """A client, by the settings. A command that runs until it is stopped is `lasting`."""
    from byway.client import Client

    with Client(lasting=lasting) as client:
        yield client
        if client.freshness.stale:
            notice("This answer is stale: it may lack recent writes. See `byway status`.")


def waiting(no_wait: bool) -> Waiting:
    return "none" if no_wait else "auto"


def ensure_city(client: Client, name: str, no_wait: bool = False) -> str:
    """The city's id. A known city that is not tracked is added, if the caller may and photos exist."""
    from byway.geo.cities import slug
    from byway.geo.tracked import known_as, untracked

    tracked = {
        city.id: city.name for city in client.cities("none" if no_wait else "applied", boundaries=False)
    }
    if slug(name) in tracked:
        return slug(name)
    if (known := known_as(name)) in tracked:
        return str(known)
    try:
        if client.sources().is_empty():
            raise NotFound("No photos are stored yet. Import some first, with `byway import FILE`.")
        city = client.add_city(name)
    except Denied:
        raise untracked(name, list(tracked.values())) from None
    notice(
        f"Now tracking {city.name}, within {city.radius_m / 1000:.0f} km of {city.lat:.3f},{city.lon:.3f}."
    )
    return city.id


def parse_numbers(text: str, option: str, shape: str) -> list[float]:
    """Reads as many numbers as `shape` names, such as two for LAT,LON."""
    try:
        return [float(part) for part, _ in zip(text.split(","), shape.split(","), strict=True)]
    except ValueError:
        raise InvalidInput(f"{option} takes numbers and commas. Write {option}={shape}.") from None


def check_page(out: Path, what: str) -> None:
    if out.suffix.lower() not in (".html", ".htm") or not out.parent.is_dir():
        raise InvalidInput(f"Cannot write the {what} to {out}. Name a .html file in a folder that exists.")
