"""`byway crawl`: collects a city's photos and people from Flickr."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byway.cli.common import DifferentPeople, connect, notice, working
from byway.errors import InvalidInput

if TYPE_CHECKING:
    from byway.geo.cities import City

_DEFAULT_BUDGET = 3600


def crawl(
    city: Annotated[str, typer.Argument(metavar="CITY", help="A tracked city, or any known one.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to fill, or to resume.")],
    topic: Annotated[
        str, typer.Argument(metavar="[TOPIC]", help="Only the city's photos with one of these tags: a,b.")
    ] = "",
    budget: Annotated[
        int | None,
        typer.Option(
            metavar="CALLS", min=1, help="Stop after this many calls. By default 3,600; no limit with --poll."
        ),
    ] = None,
    poll: Annotated[
        int | None,
        typer.Option(metavar="SECONDS", min=1, help="Keep looking this often, and send the finds to Byway."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --poll, the source to send to.")
    ] = None,
    different_people: DifferentPeople = False,
) -> None:
    """Collect a city's photos from Flickr, then their owners' profiles, contacts and histories."""
    import httpx

    from byway.core.records.fields import DEFAULT_SOURCE
    from byway.core.records.validation import check_source
    from byway.settings import load_settings, reveal
    from byway.sources.flickr import NOTICE, polling
    from byway.sources.flickr.api import BudgetSpent, Flickr
    from byway.sources.flickr.crawler import Crawler
    from byway.sources.flickr.notebook import open_notebook

    settings = load_settings()
    key = reveal(settings.flickr_key)
    if not key:
        raise InvalidInput(
            "Crawling needs a Flickr API key. Set BYWAY_FLICKR_KEY, or import a file with `byway import`."
        )
    if source is not None and not poll:
        raise InvalidInput("Only --poll sends to a source. Give --source to `byway import` instead.")
    source = DEFAULT_SOURCE if source is None else source
    check_source(source)
    area = _find_area(city, track=bool(poll))
    notice(NOTICE)

    with open_notebook(out) as notebook, httpx.Client() as http:
        flickr = Flickr(http, settings.flickr_url, key, budget or (None if poll else _DEFAULT_BUDGET))
        crawler = Crawler(flickr, notebook, area, topic)
        with suppress(BudgetSpent), working(f"Crawling {area.name}, at one call a second"):
            if poll:
                courier = polling.Courier(notebook, connect, source, notice, different_people)
                polling.poll(crawler, courier, poll, notice)
            if notebook.next_task() is None:
                crawler.look_until(int(time.time()))
            while crawler.step():
                pass
        _report(out, notebook.counts(), flickr.calls, crawler.cut_short)


def _find_area(name: str, track: bool) -> City:
    """A tracked city's own boundary comes before the gazetteer's."""
    from byway.geo.cities import slug
    from byway.geo.tracked import known_city

    with connect() as client:
        tracked = {city.id: city for city in client.cities()}
        if slug(name) in tracked:
            return tracked[slug(name)]
        known = known_city(name)
        return tracked.get(known.id) or (client.add_city(known) if track else known)


def _report(out: Path, counts: dict[str, int], calls: int, cut_short: int) -> None:
    from byway.core.records.wording import counted

    held = counted({kind: counts[kind] for kind in ("photos", "users", "friendships")}) or "nothing"
    notice(f"After {calls:,} calls, {out} holds {held}. People found in the city: {counts['people']:,}.")
    if cut_short:
        notice(
            f"Some photos are missing: {cut_short:,} of the searches held over 4,000 from a single second."
        )
    if counts["tasks"]:
        notice(
            f"The budget is spent, and the crawl needs at least {counts['tasks']:,} more calls. Run the same "
            "command to go on."
        )
    elif counts["photos"]:
        notice(f"The crawl is complete. Next: byway import {out}")
    else:
        notice("Flickr lists no such photos. Try another topic, or a wider area.")
