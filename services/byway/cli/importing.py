"""`byway import`: reads and checks every file, and only then sends their records."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from byway.cli.common import DifferentPeople, connect, notice, working
from byway.errors import Denied, InvalidInput, NotFound
from byway.sources.osm import how_to_get_places

if TYPE_CHECKING:
    import polars as pl

    from byway.client import Client
    from byway.geo.cities import City
    from byway.sources.files.checks.coverage import Coverage
    from byway.sources.files.staging import Staging

_CITIES_ASKED_ABOUT = 5
# Evidence about people goes first, so that each city's first scores already use it.
_SENDING_ORDER = ("users", "friendships", "labels", "places", "photos")
_NOTHING_STORED = "Nothing was stored."
_PART_STORED = "Part of the import may be stored. Run the same command to finish it: nothing counts twice."
_ALL_STORED = "Every record is stored, so there is no need to import again."


@dataclass
class _Stage:
    """Says what has become of the records, if the import is cut short."""

    outcome: str

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, KeyboardInterrupt):
            notice(f"Interrupted. {self.outcome}")
        elif error and self.outcome != _NOTHING_STORED:
            notice(self.outcome)


def _files(help_text: str) -> Any:
    return typer.Option(metavar="FILE", help=help_text, show_default=False, readable=False)


def import_files(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Photos: CSV, JSON, Parquet, xlsx, a GIS file, an archive, a folder, or - for stdin.",
            show_default=False,
            readable=False,
        ),
    ] = None,
    users: Annotated[list[Path] | None, _files("Profiles: user_id, location.")] = None,
    friends: Annotated[
        list[Path] | None, _files("Friendships: a table, an edge list or a graph file.")
    ] = None,
    labels: Annotated[
        list[Path] | None, _files("Known locals and visitors: user_id, city, familiar.")
    ] = None,
    places: Annotated[
        list[Path] | None, _files("Places: an .osm.pbf or .osm extract, GeoJSON, or name, lat, lon.")
    ] = None,
    districts: Annotated[
        list[Path] | None, _files("Districts: GeoJSON or another table of outlines with names.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME", help="Read a field from this column; FIELD= leaves it unread."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="The order of dates such as 01/02/2020.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text encoding, if not UTF-8.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep these ids apart from those of other sources.")
    ] = None,
    different_people: DifferentPeople = False,
    area: Annotated[
        str | None, typer.Option(metavar="NAME", help="Track one region fitted to the photos, not cities.")
    ] = None,
    set_aside: Annotated[Path | None, _files("Write the rows that fail to this CSV file, to mend.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read and report, but store nothing.")] = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Return before the results settle.")] = False,
) -> None:
    """Import photos, and any profiles, friendships, labels, places and districts."""
    from concurrent.futures import ThreadPoolExecutor

    from byway.core.batch import load_libraries
    from byway.core.records.fields import DEFAULT_SOURCE
    from byway.core.records.validation import check_source
    from byway.sources.districts import DISTRICTS, beside_districts, read_districts
    from byway.sources.files.checks.doubles import refuse_renamed
    from byway.sources.files.checks.numbering import refuse_unrelated
    from byway.sources.files.preparing import read_options
    from byway.sources.files.staging import Staging
    from byway.sources.files.summary import describe

    given = {"photos": files, "users": users, "friendships": friends, "labels": labels, "places": places}
    inputs = {kind: paths for kind, paths in given.items() if paths}
    _check_paths([path for paths in (*inputs.values(), districts or ()) for path in paths], set_aside)
    source_name = DEFAULT_SOURCE if source is None else source
    check_source(source_name)
    options = read_options(column or [], date_order, encoding)

    with _Stage(_NOTHING_STORED) as stage, tempfile.TemporaryDirectory(prefix="byway-import-") as scratch:
        outlines = read_districts(districts, options) if districts else None
        options = beside_districts(options) if outlines else options
        staging = Staging(Path(scratch), options, list if dry_run else _tracked_cities)
        if inputs:
            _read(staging, inputs, set_aside)
        for line in describe(outlines) if outlines else ():
            notice(line)
        if not different_people:
            refuse_renamed(staging)
        if dry_run:
            _choose_cities(staging, [], area)
            notice("Dry run: nothing was stored, or compared with what is stored.")
            return
        with connect() as client:
            if not different_people and staging.of_kind("photos"):
                _refuse_doubles(client, staging, source_name)
            if source is None:
                refuse_unrelated(
                    staging.of_kind("photos"),
                    staging.sample.rows,
                    lambda ids: client.stored_photos(ids, source_name),
                )
            coverage = _choose_cities(staging, client.cities(), area)
            stage.outcome = _PART_STORED
            for city in coverage.added:
                client.add_city(city)
            with ThreadPoolExecutor(1) as beside:
                if client.folder and staging.of_kind("photos") and not no_wait:
                    beside.submit(load_libraries)
                if outlines:
                    _send(client, outlines, DISTRICTS)
                _send(client, staging, source_name)
                stage.outcome = _ALL_STORED
            if not no_wait:
                with working("Scoring people and spots"):
                    client.wait(settled=True)
            bare = _without_places(
                client, staging, [city for city, _ in coverage.shares[:_CITIES_ASKED_ABOUT]]
            )
    notice("Imported. Scores are still settling." if no_wait else "Imported.")
    if bare:
        notice(how_to_get_places(bare.name))


def _tracked_cities() -> list[City]:
    with connect() as client:
        return client.cities()


def _refuse_doubles(client: Client, staging: Staging, source: str) -> None:
    from byway.client.doubles import DoubleCheck

    try:
        with working("Comparing with the stored photos"):
            DoubleCheck(client).before_importing(staging.batches("photos"), source)
    except Denied:
        notice(
            "Only the admin's token can compare these people with those stored. Anyone who is in another "
            "source too will count twice, which `byway sources` shows the admin."
        )


def _without_places(client: Client, staging: Staging, cities: list[City]) -> City | None:
    """The first of the cities that has no places, if the caller may know."""
    for city in cities:
        try:
            if not staging.has_places_in(city) and client.places(city.id, 1, wait="none").is_empty():
                return city
        except NotFound:
            return city  # With --no-wait, a new city may not be stored yet.
        except Denied:
            break
    return None


def _check_paths(inputs: list[Path], set_aside: Path | None) -> None:
    from byway.sources.files.preparing import check_exists

    if not inputs:
        raise InvalidInput("Name a file to import, as in `byway import photos.csv`, or - for standard input.")
    for path in inputs:
        check_exists(path)
        if set_aside and set_aside.resolve() == path.resolve():
            raise InvalidInput(
                f"--set-aside would overwrite {path}, which is being imported. Choose another path."
            )


def _read(staging: Staging, inputs: dict[str, list[Path]], set_aside: Path | None) -> None:
    from byway.sources.files.summary import describe

    try:
        for kind, paths in inputs.items():
            with working(f"Reading {paths[0] if len(paths) == 1 else f'{len(paths):,} files'}"):
                staging.read(kind, *paths)
    finally:
        # A file that is refused for its bad rows is the one most in need of mending.
        written = staging.write_set_aside(set_aside) if set_aside else []
    staging.finish()
    for line in describe(staging):
        notice(line)
    if written:
        notice(
            f"The rows set aside are in {' and '.join(map(str, written))}. Mend them and import that file."
        )
    elif any(reading.rejected for reading in staging.readings):
        notice("To mend the rows set aside, write them to a file with --set-aside FILE.")


def _choose_cities(staging: Staging, tracked: list[City], area: str | None) -> Coverage:
    from byway.sources.files.preparing import choose_cities

    coverage, lines = choose_cities(staging, tracked, area)
    for line in lines:
        notice(line)
    return coverage


def _send(client: Client, staging: Staging, source: str) -> None:
    from byway.core.records.wording import left_out

    forgotten = dict.fromkeys(reversed(_SENDING_ORDER), 0)
    for kind in _SENDING_ORDER:
        count = sum(reading.good for reading in staging.of_kind(kind))
        count += staging.homes().height * (kind == "users")
        if count:
            with working(f"Sending {count:,} {kind}"):
                store = client.folder.load if client.folder else partial(_send_batches, client)
                forgotten[kind] = store(kind, source, staging.batches(kind))
    for line in left_out(forgotten):
        notice(line)


def _send_batches(client: Client, kind: str, source: str, batches: Iterable[pl.DataFrame]) -> int:
    """Returns how many records were left out because their person was forgotten."""
    forgotten = 0
    for records in batches:
        # The import has been compared as a whole.
        sent = client.send(kind, records, source=source, different_people=True)
        forgotten += sent.forgotten
        if rejected := sent.rejected:
            notice(f"The server turned down {len(rejected):,} {kind}, the first for: {rejected[0][1]}.")
    return forgotten
