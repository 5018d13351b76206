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
    from byway.questions.evaluation import Evaluation, Known, judge
    from byway.sources.truth import read_spot_truth, read_truth

    if topic and not spot_truth:
        raise InvalidInput("--topic chooses the spots to judge. Give their answers with --spot-truth FILE.")
    known = Known(read_truth(truth), read_spot_truth(spot_truth) if spot_truth else None, source)
    if report:
        _check_report(report, [path for path in (truth, spot_truth) if path])
    with connect() as client:
        city_id = ensure_city(client, city)
        with working("Judging every method"):
            people = client.users(city_id, limit=0, all_methods=True)
            sections = judge(known, city_id, people, partial(client.spots, city_id, topic))
    _show(sections, output)
    if report:
        Evaluation(city, sections).save(report)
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


def _show(sections: list[Section], output: Format) -> None:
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
