"""The `byway` command. Command modules import little at the top, so that help is quick."""

import ctypes
import gc
import logging
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from byway.cli import (
    cities,
    crawl,
    evaluate,
    importing,
    mapping,
    places,
    serving,
    simulate,
    spots,
    upkeep,
    users,
    visits,
)
from byway.cli.common import notice
from byway.errors import BywayError

_M_ARENA_MAX = -8
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
app.command()(mapping.demo)
app.command("import")(importing.import_files)
app.command()(spots.spots)
app.command("map")(mapping.show_map)
app.command()(spots.alternatives)
app.command()(visits.districts)
app.command()(visits.compare)
app.command()(visits.flows)
app.command()(visits.report)
app.command()(spots.curate)
app.command()(spots.watch)
app.command()(places.places)
app.command()(users.users)
app.command()(evaluate.evaluate)
app.command()(crawl.crawl)
app.command()(simulate.simulate)
app.command()(upkeep.forget)
app.command()(upkeep.status)
app.command()(upkeep.rebuild)
app.command()(serving.serve)
app.command()(serving.health)
app.add_typer(cities.app, name="cities")
app.add_typer(upkeep.sources_app, name="sources")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"byway {version('byway')}")
        raise typer.Exit


@app.callback()
def byway(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Finds the spots that locals love and visitors miss, from geotagged photos.

    Try `byway demo`, or `byway import photos.csv` and then `byway spots CITY`.
    """


def main(arguments: Sequence[str]) -> int:
    """Runs a command, and returns its exit status."""
    try:
        app(arguments, prog_name="byway")
    except SystemExit as ended:
        return int(ended.code or 0)
    except BywayError as error:
        notice(f"Error: {error}")
    except OSError as error:
        notice(
            f"Error: Cannot use {error.filename or 'a file'}: {error.strerror or error}. "
            "Check the path and the disk."
        )
    return 1


def run() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # The workers are threads, and matrices here are small: a pool of BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "linux":
        # With a heap for each thread, one stage's freed memory is of no use to the next.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # Starting up makes many objects and no garbage, and the collector would keep looking through them.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    logging.basicConfig(format="%(message)s")
    status = main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # Everything is stored by now. Tearing down the compiler's modules would add up to a second.
    os._exit(status)
