"""`byway places`: lists a city's places, or fetches them from OpenStreetMap."""

from typing import TYPE_CHECKING, Annotated

import typer

from byway.cli.common import CityName, Limit, NoWait, connect, ensure_city, notice, working
from byway.cli.output import FormatOption, emit
from byway.sources.osm import CREDIT, how_to_get_places

if TYPE_CHECKING:
    import polars as pl

    from byway.client import Client
    from byway.geo.cities import City

_SHOWN = ("name", "kind", "lat", "lon", "source")


def places(
    city: CityName,
    fetch: Annotated[
        bool, typer.Option("--fetch", help="Get them from OpenStreetMap's Overpass API, and store them.")
    ] = False,
    form: FormatOption = "table",
    limit: Limit = 20,
    no_wait: NoWait = False,
) -> None:
    """List the places that a city's spots are matched to, or fetch them."""
    with connect() as client:
        city_id = ensure_city(client, city, no_wait)
        tracked = next(each for each in client.cities(boundaries=False) if each.id == city_id)
        if fetch:
            _fetch(client, tracked, no_wait)
        found = client.places(city_id, limit, wait="none" if no_wait and not fetch else "applied")
    emit(_with_kinds(found).select(_SHOWN if form == "table" else found.columns), form)
    if found.is_empty():
        notice(how_to_get_places(tracked.name))
    elif fetch or found["tags"].count():
        notice(CREDIT)


def _fetch(client: Client, city: City, no_wait: bool) -> None:
    from byway.core.records.identity import with_keys
    from byway.settings import load_settings
    from byway.sources.osm.fetching import fetch_places, source_of

    source = source_of(city)
    # Asked first, so that a token that is too weak costs Overpass nothing.
    earlier = client.places(source=source)
    with working(f"Asking Overpass for the places of {city.name}"):
        fetched = fetch_places(load_settings().overpass_url, city)
    earlier, kept = (with_keys("places", source, each) for each in (earlier, fetched))
    lost = earlier.join(kept, on="key", how="anti").select("name", "lat", "lon", deleted=True)
    with working(f"Storing {fetched.height:,} places"):
        # The new ones go first, so that a failure in between leaves too many and never too few.
        stored = client.send("places", fetched, source).accepted
        if lost.height:
            client.send("places", lost, source)
    if not no_wait:
        with working("Matching spots to places"):
            client.wait(settled=True)
    removed = f", and removed {lost.height:,} that OpenStreetMap no longer has" * bool(lost.height)
    notice(f"Stored {stored:,} places for {city.name} in the source {source}{removed}.")


def _with_kinds(found: pl.DataFrame) -> pl.DataFrame:
    import polars as pl

    from byway.core.spots.places.kinds import with_kinds

    return with_kinds(found.rename({"kind": "place_kind"})).with_columns(pl.coalesce("kind", "place_kind"))
