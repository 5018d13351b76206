"""`analyze()`: the whole of Byway on files or frames, in memory, with no server and no data folder."""

from byway.analysis.cities import Cities, cover
from byway.analysis.inputs import Input, Inputs
from byway.analysis.own_authority import OwnAuthority
from byway.analysis.result import Analysis
from byway.settings import load_settings
from byway.sources.keywords import Columns, from_keywords, in_python, speaking_python
from byway.sources.osm import SOURCES

__all__ = ["Analysis", "analyze"]


def analyze(
    photos: Input,
    city: Cities = None,
    *,
    users: Input = None,
    friends: Input = None,
    labels: Input = None,
    places: Input = None,
    districts: Input = None,
    authority: Input = None,
    columns: Columns | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    area: str | None = None,
    different_people: bool = False,
) -> Analysis:
    """Reads and checks the records as `byway import` does, and answers as a settled store of them would.

    Each of `photos`, `users`, `friends`, `labels` and `places` is a path or a pandas, GeoPandas or Polars
    frame, a list of those, or a dict from a source's name to either. `districts` is a file or frame of
    outlines with names, or a list of those.

    `city` is a name or a `byway.geo.cities.City`, by default the one with the most photos. The cities that an
    import would add are covered too, unless `city` is a list: then just those are.

    `authority` ranks the spots by your own scores of who is local: a dict or pandas Series by user id, or a
    frame or file of `user_id` and `authority`. If any is outside 0 to 1, all are replaced by their ranks.
    People without one count as neither locals nor visitors.

    `columns` maps a field to its column, or to None to leave it unread. `date_order` is "dmy", "mdy" or
    "ymd", and `encoding` is that of text files. `area` names one region, which is fitted to the photos.

    Inputs that hold the same people, who would count twice, are refused unless they are `different_people`.
    """
    settings = load_settings()
    given = {"photos": photos, "users": users, "friendships": friends, "labels": labels, "places": places}
    with speaking_python():
        options = from_keywords(columns, date_order, encoding)
        inputs = Inputs(given, districts, options, lambda read: cover(read, city, area).cities)
        if not different_people:
            inputs.refuse_doubles()
        covered = cover(inputs, city, area)
        own = None if authority is None else OwnAuthority(authority, inputs)
    lines = [*inputs.describe(), *covered.lines, *(own.describe() if own else ())]
    if not any(staging.has_places_in(covered.cities[0]) for staging in inputs.stagings.values()):
        lines.append(
            f"{covered.cities[0].name} has no places, so its spots are named only from what people wrote. "
            f'Download an extract from {SOURCES}, and add places="FILE.osm.pbf".'
        )
    return Analysis(inputs, covered.cities, own, settings, "\n".join(map(_printable, map(in_python, lines))))


def _printable(line: str) -> str:
    """A column's name must not steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
