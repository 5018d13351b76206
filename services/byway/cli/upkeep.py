"""The commands that look after the data: `sources`, `forget`, `rebuild` and `status`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from byway.cli.common import NoWait, connect, notice, working
from byway.cli.output import FormatOption, emit
from byway.topology import Service

if TYPE_CHECKING:
    from byway.client import Client, Erasure

sources_app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)


@sources_app.callback()
def sources(context: typer.Context, form: FormatOption = "table") -> None:
    """Count each source's records, or remove a source."""
    if not context.invoked_subcommand:
        with connect() as client:
            emit(counts := client.sources(), form)
            for line in _doubled(client, counts.filter(counts["photos"] > 0)["name"].to_list()):
                notice(line)


def _doubled(client: Client, sources: list[str]) -> Iterator[str]:
    """Other programs and earlier releases store photos without comparing them."""
    from byway.sources.files.checks.doubles import shared

    for number, source in enumerate(sources[:-1]):
        for overlap in client.overlaps(source):
            if overlap.source in sources[number:]:
                yield (
                    f"The sources {source} and {overlap.source} share {shared(overlap)}. Unless they are "
                    "different people, they count twice: remove one with `byway sources remove NAME`."
                )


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
        str,
        typer.Option(
            metavar="NAME",
            help="Only in this source. By default, in any, and in later ones.",
            show_default=False,
        ),
    ] = "",
    all_sources: Annotated[
        bool, typer.Option("--all-sources", help="Go on even if several sources have the id.")
    ] = False,
    no_wait: NoWait = False,
) -> None:
    """Erase a person, and ignore their records from now on. Exits with 1 if it finds no one."""
    from byway.client import Erasure
    from byway.v1.ingest_pb2 import ForgetRequest

    with connect() as client:
        request = ForgetRequest(user_id=user, source=source, all_sources=all_sources)
        # `Client.forget` would spell the options in a refusal as Python does.
        erasure = Erasure.of(client.call("IngestService/Forget", request))
        if not no_wait:
            with working(f"Forgetting {user}"):
                _await_purge(client, erasure)
    for line in _account_of(erasure, user, source, no_wait):
        notice(line)
    if erasure.erased.is_empty() and not erasure.repeated:
        raise typer.Exit(1)


def _await_purge(client: Client, token: str) -> None:
    """Services must settle. A data folder has dropped its results, and its next read fits the models."""
    from byway.v1.common_pb2 import Wait
    from byway.v1.gateway_pb2 import AwaitRequest

    if not client.call("GatewayService/Await", AwaitRequest(wait=Wait(token=token))).freshness.settled:
        client.wait(token, settled=True)


def _account_of(erasure: Erasure, user: str, source: str, no_wait: bool) -> Iterator[str]:
    from byway.core.records.wording import counted

    for counts in erasure.erased.to_dicts():
        name = counts.pop("name")
        yield f"{'Erasing' if no_wait else 'Erased'} {user} from the source {name}: {counted(counts)}."
    if erasure.erased.is_empty():
        yield (
            f"Found no one with the id {user} in {f'the source {source}' if source else 'any source'}, so "
            f"nothing was erased. {'That id was forgotten before.' if erasure.repeated else 'Check the id.'}"
        )
    elif no_wait:
        yield "`byway status` shows how far it has got."
    if erasure.spared:
        yield f"The id is also in {', '.join(erasure.spared)}, where nothing was erased."
    if source:
        yield f"This bars the id from {source}. To bar it from every source, leave out --source."
    else:
        yield "The id is barred from every source, later ones too: imports will leave its records out."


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
    problems = {
        each.name: " ".join(filter(None, [each.problem, *(failure.problem for failure in each.failures)]))
        for each in services
    }
    rows = [
        {
            "service": each.name,
            "state": "failing"
            if problems[each.name]
            else "behind"
            if each.lag
            else "settling"
            if each.unsettled
            else "settled",
            "lag": each.lag,
            "unsettled_cities": len(each.unsettled),
            "dead_letters": each.dead_letters,
            "updated_at": each.freshness.updated_at or None,
            "problem": problems[each.name] or None,
        }
        for each in services
    ]
    emit(pl.DataFrame(rows), form)
    if any(problems.values()):
        raise typer.Exit(1)


def _finish(client: Client, token: str, no_wait: bool, doing: str, done: str) -> None:
    if not no_wait:
        with working(doing):
            client.wait(token, settled=True)
    notice(f"{doing} is under way. `byway status` shows how far it has got." if no_wait else done)
