"""Which tracked city a name means."""

from collections.abc import Mapping, Sequence

from byway.errors import NotFound
from byway.geo.cities import City
from byway.geo.names import slug

_NAMES_SHOWN = 8


def tracked_id(name: str, tracked: Mapping[str, str]) -> str:
    """The id of the city called `name`, among `tracked` cities' names by id."""
    city = slug(name[:200]) if slug(name[:200]) in tracked else known_as(name)
    if city is None or city not in tracked:
        raise untracked(name, list(tracked.values()))
    return city


def known_as(name: str) -> str | None:
    """The id of the gazetteer's city that has this name."""
    from byway.geo.gazetteer import find_city

    city = find_city(name)
    return city.id if city else None


def known_city(name: str) -> City:
    """The gazetteer's city that has this name. Raises, with suggestions, if there is none."""
    from byway.geo.gazetteer import find_city, suggest

    if known := find_city(name):
        return known
    guesses = f" Did you mean {' or '.join(names)}?" if (names := suggest(name)[:3]) else ""
    raise NotFound(
        f"No known city is called {name[:100]!r}.{guesses} To draw one, use "
        "`byway cities add NAME --center=LAT,LON --radius-km R`."
    )


def no_longer_tracked(name: str) -> NotFound:
    return NotFound(f"{name} is no longer tracked. Add it with `byway cities add`.")


def untracked(name: str, tracked: Sequence[str]) -> NotFound:
    if not tracked:
        return NotFound(
            "No city is tracked yet. `byway import FILE` tracks those in the file. Sending photos tracks "
            "none, so add one with `add_city` or `byway cities add NAME`."
        )
    shown = ", ".join(sorted(tracked)[:_NAMES_SHOWN]) + (", …" if len(tracked) > _NAMES_SHOWN else "")
    return NotFound(
        f"No city {name[:100]!r} is tracked. Ask about {shown}, or add it with `byway cities add`."
    )
