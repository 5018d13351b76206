"""`byway districts`, `compare`, `flows` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from byway.cli.common import (
    CityName,
    Limit,
    NoWait,
    check_page,
    connect,
    ensure_city,
    notice,
    waiting,
    working,
)
from byway.cli.output import emit, write
from byway.cli.spots import Language
from byway.formats import features

if TYPE_CHECKING:
    from collections.abc import Callable

    import polars as pl

    from byway.v1.visits_pb2 import ComparePeriodsResponse

VisitFormat = Literal["table", "csv", "json", "geojson"]
Form = Annotated[VisitFormat, typer.Option("--format", help="The form of the output.")]
_PERIOD = "Such as 2008..2012, 2012, or 2012-04..2013-03."
_SPREADS = {"spread": "Crowding spread", "tightened": "Crowding tightened"}


def districts(
    city: CityName, lang: Language = None, form: Form = "table", limit: Limit = 0, no_wait: NoWait = False
) -> None:
    """Count each district's days by locals and visitors, and list its gems."""
    mapped = form == "geojson"
    with connect() as client, working("Counting visits"):
        found, about = client.district_list(
            ensure_city(client, city, no_wait),
            lang=lang,
            outlines=mapped,
            as_reader=mapped,
            wait=waiting(no_wait),
        )
    columns = ("name", "local_days", "visitor_days", "visitor_share", "gems")
    _print(found.head(limit or found.height), form, columns, features.outline)
    notice(
        f"{found.height:,} districts, with {about.outside_share:.1%} of the visitors' days outside them. A "
        "day is "
        f"one person there on one day, and 0 stands for too few people to show. {about.note}".strip()
    )


def compare(
    city: CityName,
    before: Annotated[str, typer.Option(metavar="PERIOD", help=_PERIOD, show_default=False)],
    after: Annotated[str, typer.Option(metavar="PERIOD", help="A later one.", show_default=False)],
    lang: Language = None,
    form: Form = "table",
    limit: Limit = 20,
    no_wait: NoWait = False,
) -> None:
    """Find the spots and districts that gained or lost visitors' share between two periods."""
    with connect() as client, working("Comparing the periods"):
        found, about = client.comparison(
            ensure_city(client, city, no_wait),
            before,
            after,
            lang=lang,
            as_reader=form == "geojson",
            wait=waiting(no_wait),
        )
    columns = ("name", "scope", "before", "after", "change_low", "change_high", "changed", "discovered")
    _print(found.head(limit or found.height), form, columns, features.point)
    notice(_changes(found, about))


def flows(
    city: CityName,
    spot: Annotated[str | None, typer.Argument(metavar="[SPOT]", help="Only flows from this place.")] = None,
    who: Annotated[
        Literal["visitors", "locals"] | None,
        typer.Option(help="Only the flows of these, and sorted by them."),
    ] = None,
    lang: Language = None,
    form: Form = "table",
    limit: Limit = 20,
    no_wait: NoWait = False,
) -> None:
    """List where people go next on the same outing, and the gems on the way."""
    with connect() as client, working("Following outings"):
        found, about = client.flow_list(
            ensure_city(client, city, no_wait),
            spot,
            who=who,
            lang=lang,
            limit=limit,
            as_reader=form == "geojson",
            wait=waiting(no_wait),
        )
    _print(
        found,
        form,
        ("from_name", "to_name", "people", "visitors", "locals", "distance_m", "gems"),
        features.line,
    )
    shown = f"{found.height:,} of {about.total:,} flows. A count of 0 stands for too few people to show."
    notice(f"{shown if about.total else 'No two places share enough people to show.'} {about.note}".strip())


def report(
    city: CityName,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The file to write.", show_default=False)],
    before: Annotated[
        str | None, typer.Option(metavar="YEARS", help="The years to compare; by default the earlier half.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="YEARS", help="Later years, such as 2013..2017.")
    ] = None,
    lang: Language = None,
    no_wait: NoWait = False,
) -> None:
    """Write a brief on crowding, gems, seasons, change and flows, as one page that prints well."""
    check_page(out, "report")
    with connect() as client, working("Writing the report"):
        city_id = ensure_city(client, city, no_wait)
        client.report(city_id, before=before, after=after, lang=lang, wait=waiting(no_wait)).save(out)
    notice(f"Wrote {out}. It opens from disk, and holds only what a reader may see.")


def _print(
    rows: pl.DataFrame,
    form: VisitFormat,
    columns: tuple[str, ...],
    geometry: Callable[[features.Row], object],
) -> None:
    import polars as pl

    if form == "geojson":
        write(features.to_geojson(rows, geometry) + "\n")
    elif form == "json":
        emit(rows, form)
    else:
        # Names have spaces and commas of their own.
        joined = rows.with_columns(pl.col(pl.List(pl.String)).list.join("; "))
        if form == "csv" or rows.height:
            emit(joined.select(columns) if form == "table" else joined, form)
    if form == "table":
        for credit in features.credits_of(rows):
            notice(f"Places: {credit}")


def _changes(found: pl.DataFrame, about: ComparePeriodsResponse) -> str:
    first, second, spread = about.before, about.after, about.spread
    lines = [
        about.note,
        f"Shares of the visitors' days: {first.visitors:,} visitors in {first.period}, {second.visitors:,} "
        f"in {second.period}. Intervals are 95%, and 0 stands for too few people to show.",
        f"{found['changed'].sum():,} of {about.total:,} spots and districts clearly changed.",
        f"{_SPREADS.get(spread.verdict, 'No clear change in crowding')}: visitors spread as if over "
        f"{spread.before:.0f} equally busy places, then {spread.after:.0f} "
        f"({spread.change_low:+.1f} to {spread.change_high:+.1f}).",
    ]
    if names := found.filter("discovered")["name"].to_list():
        lines.append(f"Gems being discovered: {'; '.join(names)}.")
    return "\n".join(filter(None, lines))
