"""The commands that look after the data: `sources`, `forget`, `rebuild` and `status`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from byway.cli.common import NoWait, connect, notice, working
from byway.cli.output import FormatOption, emit
from byway.topology import Service

if TYPE_CHECKING:
    from byway.client import Client

sources_app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@sources_app.callback()
def sources(context: typer.Context, form: FormatOption = "table") -> None:
    """Count each source's records, or remove a source."""
    if not context.invoked_subcommand:
        with connect() as client:
            emit(client.sources(), form)


@sources_app.command()
def remove(name: Annotated[str, typer.Argument(metavar="NAME")], no_wait: NoWait = False) -> None:
    """Erase every record of a source."""
    with connect() as client:
        _finish(
            client,
            client.remove_source(name),
            no_wait,
            f"Removing the source {name}",
            f"Removed the source {name}.",
        )


def forget(
    user: Annotated[str, typer.Argument(metavar="USER", help="The person's id.")],
    source: Annotated[
        str, typer.Option(metavar="NAME", help="Its source, if there are several.", show_default=False)
    ] = "",
    no_wait: NoWait = False,
) -> None:
    """Erase a person everywhere, and ignore their records from now on."""
    with connect() as client:
        done = f"Nothing about {user} is stored now, and later imports will leave them out."
        _finish(client, client.forget(user, source), no_wait, f"Forgetting {user}", done)


def rebuild(
    service: Annotated[
        Literal["all", Service], typer.Argument(metavar="[SERVICE]", help="One service, or all.")
    ] = "all",
    no_wait: NoWait = False,
) -> None:
    """Rebuild services from the archive, after they have missed events or lost their state."""
    with connect() as client:
        _finish(client, client.rebuild(service), no_wait, "Rebuilding", "Rebuilt.")


def status(form: FormatOption = "table") -> None:
    """Show how far each service has got. Exits with 1 if one has a problem."""
    import polars as pl

    with connect() as client:
        services = client.status()
    rows = [
        {
            "service": each.name,
            "state": "failing"
            if each.problem
            else "behind"
            if each.lag
            else "settling"
            if each.unsettled
            else "settled",
            "lag": each.lag,
            "unsettled_cities": len(each.unsettled),
            "dead_letters": each.dead_letters,
            "updated_at": each.freshness.updated_at or None,
            "problem": each.problem or None,
        }
        for each in services
    ]
    emit(pl.DataFrame(rows), form)
    if any(each.problem for each in services):
        raise typer.Exit(1)


def _finish(client: "Client", token: str, no_wait: bool, doing: str, done: str) -> None:
    if not no_wait:
        with working(doing):
            client.wait(token, settled=True)
    notice(f"{doing} is under way. `byway status` shows how far it has got." if no_wait else done)
