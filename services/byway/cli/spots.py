"""`byway spots`, `alternatives`, `curate` and `watch`."""

from typing import Annotated, Literal

import typer

from byway.cli import spot_printing as printing
from byway.cli.common import (
    CityName,
    Limit,
    NoWait,
    connect,
    ensure_city,
    notice,
    parse_numbers,
    waiting,
    working,
)
from byway.cli.output import write
from byway.cli.spot_printing import MAP_FORMATS, SpotFormat
from byway.cli.users import Method
from byway.errors import InvalidInput
from byway.questions.months import read_month

Topic = Annotated[
    str | None, typer.Argument(metavar="[TOPIC]", help="Such as maples. Commas separate alternatives.")
]
Exact = Annotated[bool, typer.Option("--exact", help="Match the topic's own words only.")]
Level = Annotated[
    int | None,
    typer.Option(
        min=0, max=4, metavar="N", help="List areas, not places: from 0 (districts) to 4 (viewpoints)."
    ),
]
Language = Annotated[
    str | None, typer.Option(metavar="CODE", help="Prefer names in this language, such as en.")
]
Form = Annotated[SpotFormat, typer.Option("--format", help="The form of the output.")]
Score = Literal["share", "contrast"]
Sort = Literal["gem", "obscurity", "quality", "popularity", "distance"]


def spots(
    city: CityName,
    topic: Topic = None,
    exact: Exact = False,
    score: Annotated[Score, typer.Option(help="The measure of obscurity.")] = "share",
    method: Annotated[Method, typer.Option(help="The measure of who is local.")] = "fused",
    sort: Annotated[Sort, typer.Option(help="The order: highest first, or nearest.")] = "gem",
    kind: Annotated[
        str | None,
        typer.Option("--kind", metavar="KIND", help="Such as church or park. Commas separate alternatives."),
    ] = None,
    like: Annotated[str | None, typer.Option(metavar="SPOT", help="Only places like this one.")] = None,
    lang: Language = None,
    level: Level = None,
    month: Annotated[str | None, typer.Option(metavar="M", help="In this month: 1 to 12, or a name.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this year or month.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="To this year or month, included.")
    ] = None,
    near: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Around this point.")] = None,
    distance_m: Annotated[float | None, typer.Option(metavar="M", help="How near; 2000 by default.")] = None,
    bbox: Annotated[str | None, typer.Option(metavar="W,S,E,N", help="In this box, in degrees.")] = None,
    hidden: Annotated[bool, typer.Option("--hidden", help="Also list hidden spots.")] = False,
    spot: Annotated[
        str | None, typer.Option(metavar="NAME|ID", help="Describe this one spot in full.")
    ] = None,
    form: Form = "table",
    limit: Limit = 20,
    offset: Annotated[int, typer.Option(min=0, max=2**30, metavar="N", help="How many rows to skip.")] = 0,
    no_wait: NoWait = False,
) -> None:
    """List a city's spots, first those that locals love and visitors miss."""
    when = read_month(month)
    if spot is not None:
        listing: dict[str, object] = {
            "--kind": kind,
            "--like": like,
            "--level": level,
            "--near": near,
            "--bbox": bbox,
        }
        listing |= {"--distance-m": distance_m, "--hidden": hidden or None}
        if unused := [option for option, value in listing.items() if value is not None]:
            raise InvalidInput(
                f"--spot describes one spot, and {unused[0]} chooses among many. Give only one."
            )
        if form not in ("table", "json"):
            raise InvalidInput("--spot describes a whole spot. Give --format table or json.")
        with connect() as client, working("Finding the spot"):
            described = client.spot(
                ensure_city(client, city, no_wait),
                spot,
                topic=topic,
                exact=exact,
                score=score,
                method=method,
                month=when,
                since=since,
                until=until,
                lang=lang,
                wait=waiting(no_wait),
            )
        printing.print_spot(described, as_json=form == "json")
        return
    if hidden and form in MAP_FORMATS:
        raise InvalidInput("A map file is made to be passed on, so it has no hidden spots. Use --format csv.")
    point = None if near is None else parse_numbers(near, "--near", "LAT,LON")
    box = None if bbox is None else parse_numbers(bbox, "--bbox", "W,S,E,N")
    with connect() as client, working("Finding spots"):
        found, about = client.spot_list(
            ensure_city(client, city, no_wait),
            topic,
            exact=exact,
            score=score,
            method=method,
            sort=sort,
            kind=kind,
            like=like,
            lang=lang,
            level=level,
            month=when,
            since=since,
            until=until,
            near=point,
            distance_m=distance_m,
            bbox=box,
            include_hidden=hidden,
            as_reader=form in MAP_FORMATS,
            limit=limit,
            offset=offset,
            wait=waiting(no_wait),
        )
    printing.print_list(found, form, ["hidden"] if hidden else [])
    notice(printing.summary(about, found.height, topic))


def alternatives(
    city: CityName,
    spot: Annotated[str, typer.Argument(metavar="SPOT", help="A spot's name or id.", show_default=False)],
    distance_m: Annotated[float, typer.Option(metavar="M", help="How far to look.")] = 10_000,
    lang: Language = None,
    form: Form = "table",
    limit: Limit = 10,
    no_wait: NoWait = False,
) -> None:
    """List quieter places like a crowded one."""
    with connect() as client, working("Finding alternatives"):
        crowded, found, _ = client.alternatives(
            city_id := ensure_city(client, city, no_wait),
            spot,
            distance_m=distance_m,
            limit=limit,
            lang=lang,
            as_reader=form in MAP_FORMATS,
            wait=waiting(no_wait),
        )
        described = client.spot(
            city_id, crowded.spot_id, lang=lang, as_reader=form in MAP_FORMATS, wait="none"
        )
    notice(f"Instead of {crowded.name} ({crowded.people:,} people, obscurity {crowded.obscurity:.2f}):")
    printing.print_list(found, form, ["shared_terms"])
    if found.is_empty():
        notice("No quieter place like it is in reach. Raise --distance-m.")
    notice(printing.quiet_times(described))


def curate(
    city: CityName,
    spot: Annotated[str | None, typer.Argument(metavar="[SPOT]", help="A spot's name or id.")] = None,
    hide: Annotated[bool, typer.Option("--hide", help="Hide the spot and the finer spots in it.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Show it, even if its words mark it private.")] = False,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Rename it; '' undoes that.")] = None,
    exclude: Annotated[
        str | None,
        typer.Option(metavar="LAT,LON,M", help="With no SPOT: leave out a circle; 0 m undoes that."),
    ] = None,
) -> None:
    """Hide, show or rename a spot for good, or exclude an area."""
    if hide + show + (name is not None) + (exclude is not None) != 1 or (spot is None) == (exclude is None):
        raise InvalidInput("Give a SPOT with one of --hide, --show and --name, or --exclude with no SPOT.")
    circle = None if exclude is None else parse_numbers(exclude, "--exclude", "LAT,LON,M")
    with connect() as client:
        city_id = ensure_city(client, city)
        if circle:
            client.exclude(city_id, *circle)
            notice("The area is excluded." if circle[2] else "No area with that centre is excluded now.")
            return
        before = client.curate(city_id, spot or "", hidden=hide if name is None else None, name=name).spot
    renamed = f"is now {name}" if name else "has its own name again"
    which = f"{before.name} ({before.spot_id})" if before.spot_id else spot
    notice(f"{which} {'is hidden' if hide else 'is shown' if show else renamed}.")


def watch(
    city: CityName,
    topic: Topic = None,
    exact: Exact = False,
    level: Level = None,
    lang: Language = None,
    form: Annotated[
        Literal["table", "json"], typer.Option("--format", help="json is an object a line.")
    ] = "table",
) -> None:
    """Print a city's spots, then those that appear, change or turn mainstream."""
    with connect(lasting=True) as client:
        for answer in client.watch(ensure_city(client, city), topic, exact=exact, level=level, lang=lang):
            if answer.first:
                notice("Connected. The list as it stands comes first, then its changes. Ctrl-C stops.")
            write("".join(printing.event_line(event, as_json=form == "json") for event in answer.events))
