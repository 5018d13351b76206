"""`byway evaluate`: judges every method against known answers."""

import shutil
import textwrap
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from byway.cli.common import CityName, connect, ensure_city, notice, working
from byway.cli.output import Format, FormatOption, emit, write
from byway.errors import InvalidInput

if TYPE_CHECKING:
    from byway.core.evaluation.results import Section

_NOTE_COLUMNS = 100


def evaluate(
    city: CityName,
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="Known people: user_id, familiar, and perhaps city.")
    ],
    spot_truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Known places: lat, lon, obscure.")
    ] = None,
    topic: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Judge the spots of this topic. Needs --spot-truth.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with the curves.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source of the truth's ids, if several have them.")
    ] = None,
    output: FormatOption = "table",
) -> None:
    """Judge every method against known answers, which are never stored."""
    from byway.core.evaluation import spots
    from byway.core.evaluation.sections import judge_people
    from byway.formats.evaluation import render
    from byway.sources import truth as answers

    if topic and not spot_truth:
        raise InvalidInput("--topic chooses the spots to judge. Give their answers with --spot-truth FILE.")
    known_people = answers.read_truth(truth)
    known_places = answers.read_spot_truth(spot_truth) if spot_truth else None
    if report:
        _check_report(report, [path for path in (truth, spot_truth) if path])
    with connect() as client:
        city_id = ensure_city(client, city)
        with working("Judging every method"):
            people = client.users(city_id, limit=0, all_methods=True)
            people = answers.with_truth(people, known_people, city_id, source)
            # Spots go first: they are quick, and may be refused.
            sections = []
            if known_places is not None:
                rankings = spots.fetch_rankings(partial(client.spots, city_id, topic))
                sections.append(spots.compare_spots(known_places, rankings))
            sections = judge_people(people) + sections
    _show(sections, output)
    if report:
        try:
            report.write_text(render(city, sections), encoding="utf-8")
        except OSError as error:
            raise InvalidInput(f"Cannot write {report}: {error.strerror}. Choose another path.") from None
        notice(f"Wrote {report}.")


def _check_report(report: Path, inputs: list[Path]) -> None:
    if not report.parent.is_dir():
        raise InvalidInput(f"There is no folder {report.parent} for the report. Make it, or choose another.")
    if report.is_dir():
        raise InvalidInput(f"{report} is a folder. Give --report a file name, such as report.html.")
    if report.exists() and any(report.samefile(path) for path in inputs):
        raise InvalidInput(
            f"--report would overwrite {report}, which holds the answers. Choose another path."
        )


def _show(sections: list["Section"], output: Format) -> None:
    """Tables one after another, or for a program, one table whose `section` column tells them apart."""
    import polars as pl

    if output != "table":
        tables = [
            section.table.select(pl.lit(section.key).alias("section"), pl.all()) for section in sections
        ]
        emit(pl.concat(tables, how="diagonal"), output)
        return
    width = min(shutil.get_terminal_size().columns, _NOTE_COLUMNS)
    for section in sections:
        write(f"{section.title}\n{textwrap.fill(section.note, width)}\n\n")
        emit(section.table, output)
        write("\n")
