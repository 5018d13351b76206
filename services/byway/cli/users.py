"""`byway users`: who knows a city, and why."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from byway.cli.common import CityName, Limit, NoWait, connect, ensure_city, waiting, working
from byway.cli.output import FormatOption, emit, printable, write

if TYPE_CHECKING:
    import polars as pl

    from byway.v1.ensemble_pb2 import GetUserResponse

Method = Literal["fused", "social", "temporal", "location", "svm", "dwe", "span"]
_COLUMNS = ("user_id", "authority", "social", "temporal", "location", "photos", "days", "source", "verdict")
# The one slow method among the columns. It needs the latent groups, but no ensemble.
_SHOWN = ["location"]


def users(
    city: CityName,
    user: Annotated[str | None, typer.Argument(metavar="[USER]", help="Explain this person's score.")] = None,
    method: Annotated[Method, typer.Option(help="The score to call authority.")] = "fused",
    source: Annotated[str, typer.Option(metavar="NAME", help="The source of USER.", show_default=False)] = "",
    form: FormatOption = "table",
    limit: Limit = 20,
    no_wait: NoWait = False,
) -> None:
    """Rank the people who know a city, or explain one person's score."""
    with connect() as client, working("Scoring people"):
        city = ensure_city(client, city, no_wait)
        if user is None:
            people = client.users(city, method, limit, wait=waiting(no_wait), also_methods=_SHOWN)
        else:
            answer = client.user(city, user, source, method, wait=waiting(no_wait), also_methods=_SHOWN)
    emit(people.select(_COLUMNS) if user is None else _row(answer, explained=form == "json"), form)
    if user is not None and form == "table":
        write(_explanation(answer))


def _row(answer: GetUserResponse, explained: bool) -> pl.DataFrame:
    import polars as pl

    given = {field.name: value for field, value in answer.user.ListFields()}
    row = {name: given.get(name) for name in _COLUMNS}
    if explained:
        row |= {
            "years": [
                {"year": y.year, "days": y.days, "days_anywhere": y.days_anywhere} for y in answer.years
            ],
            "evidence": dict(sorted(answer.evidence.items())),
            "reasons": list(answer.reasons),
            "missing": list(answer.missing),
        }
    return pl.DataFrame([row])


def _explanation(answer: GetUserResponse) -> str:
    sections = {
        "History": [
            f"{each.year}: photos here on {each.days} {'day' if each.days == 1 else 'days'}"
            + (f", and elsewhere on {away} more" if (away := each.days_anywhere - each.days) else "")
            for each in answer.years
        ],
        "Why (fused)": list(answer.reasons),
        "Log-odds from each kind of evidence": [
            f"{name} {value:+.2f}" for name, value in sorted(answer.evidence.items()) if value
        ],
        "Missing": list(answer.missing),
    }
    return "".join(
        f"\n{title}\n" + "".join(f"  {printable(line)}\n" for line in lines)
        for title, lines in sections.items()
        if lines
    )
