"""`byway cities`: list, add and remove the tracked cities."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byway.cli.common import NoWait, connect, notice, parse_numbers, working
from byway.cli.output import FormatOption, emit
from byway.errors import Denied, InvalidInput

if TYPE_CHECKING:
    from byway.geo.cities import City

_OTHERS_NAMED = 3

app = typer.Typer(invoke_without_command=True, rich_markup_mode=None)
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


@app.callback()
def cities(
    context: typer.Context,
    untracked: Annotated[
        bool, typer.Option("--untracked", help="List the busy cities whose photos are kept but not scored.")
    ] = False,
    form: FormatOption = "table",
) -> None:
    """List the tracked cities, or add or remove one."""
    if context.invoked_subcommand:
        return
    import polars as pl

    with connect() as client:
        if untracked:
            emit(client.city_counts().filter(~pl.col("tracked")).drop("tracked"), form)
            notice("`byway cities add NAME` tracks one.")
            return
        tracked, counts = client.cities(), None
        # Exact counts are for the admin alone.
        with suppress(Denied):
            counts = client.city_counts()
    rows = [asdict(city) | {"shape": "polygon" if city.boundary else "circle"} for city in tracked]
    listed = pl.DataFrame(rows, ["id", "name", "lat", "lon", "radius_m", "shape", "time_zone"])
    others = []
    if counts is not None:
        numbers = counts.select("id", "photos", "people")
        listed = listed.cast({"id": pl.String}).join(numbers, "id", "left", maintain_order="left")
        others = counts.filter(~pl.col("tracked")).select("name", "photos").rows()
    emit(listed, form)
    if others:
        busiest = "; ".join(f"{name} ({photos:,} photos)" for name, photos in others[:_OTHERS_NAMED])
        notice(f"Busiest of those not tracked: {busiest}. `byway cities --untracked` lists them all.")
    elif not tracked:
        notice("No city is tracked yet. `byway import FILE` adds those in the file.")


@app.command()
def add(
    name: Name,
    center: Annotated[str | None, typer.Option(metavar="LAT,LON", help="The centre of a circle.")] = None,
    radius_km: Annotated[float | None, typer.Option(metavar="R", help="Its radius.")] = None,
    boundary: Annotated[Path | None, typer.Option(metavar="FILE", help="A GeoJSON polygon.")] = None,
    time_zone: Annotated[
        str,
        typer.Option(
            metavar="ZONE", help="An IANA name. By default, the nearest town's.", show_default=False
        ),
    ] = "",
    no_wait: NoWait = False,
) -> None:
    """Track a known city by name, or draw one. The same name again redraws it."""
    drawn = _draw(name, center, radius_km, boundary, time_zone)
    with connect() as client:
        city = client.add_city(drawn or name)
        if not no_wait:
            with working(f"Scoring {city.name}"):
                client.wait(settled=True)
    shape = (
        "inside its boundary"
        if city.boundary
        else f"within {city.radius_m / 1000:.3g} km of {city.lat:.3f},{city.lon:.3f}"
    )
    notice(f"Tracking {city.name}, {shape}.")


@app.command()
def remove(name: Name, no_wait: NoWait = False) -> None:
    """Stop tracking a city. Its photos stay in the archive."""
    with connect() as client:
        token = client.remove_city(name)
        if not no_wait:
            with working(f"Removing {name}"):
                client.wait(token, settled=True)
    notice(f"No longer tracking {name}.")


def _draw(
    name: str, center: str | None, radius_km: float | None, boundary: Path | None, time_zone: str
) -> City | None:
    from byway.geo.cities import circle, polygon
    from byway.ingest.contents import draw_city
    from byway.v1.common_pb2 import City

    if boundary:
        if center or radius_km is not None:
            raise InvalidInput("Give either --boundary, or --center with --radius-km.")
        try:
            return polygon(name, boundary.read_text("utf-8-sig"), time_zone)
        except UnicodeDecodeError:
            raise InvalidInput(f"{boundary} is not GeoJSON in UTF-8. Export it again as GeoJSON.") from None
    if center:
        if radius_km is None:
            raise InvalidInput("--center needs --radius-km too.")
        lat, lon = parse_numbers(center, "--center", "LAT,LON")
        return circle(name, lat, lon, radius_km, time_zone)
    if radius_km is None and not time_zone:
        return None
    known = draw_city(City(name=name))
    return circle(
        known.name,
        known.lat,
        known.lon,
        known.radius_m / 1000 if radius_km is None else radius_km,
        time_zone or known.time_zone,
    )
