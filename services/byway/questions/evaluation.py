"""Judges every method against known answers, for `byway evaluate` and for `analyze()`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from byway.core.evaluation.results import Section
from byway.core.evaluation.sections import judge_people
from byway.core.evaluation.spots import compare_spots, fetch_rankings
from byway.formats.evaluation import render
from byway.formats.pages import Page
from byway.sources.truth import with_truth

_CURVES = {"section": pl.String, "chart": pl.String, "line": pl.String, "x": pl.Float64, "y": pl.Float64}


class Known(NamedTuple):
    """The answers, as `sources.truth` reads them, and the source of the people's ids."""

    people: pl.DataFrame
    places: pl.DataFrame | None
    source: str | None


class Evaluation(Page):
    """Every method's results. As a page, it has the tables and draws the curves.

    `tables` holds a frame for each section: "methods", "activity", "transfer", "subsets", and where there is
    evidence "groups" and "spots". `curves` has every point of every curve:
    `section`, `chart`, `line`, `x` and `y`.
    """

    def __init__(self, city: str, sections: list[Section]) -> None:
        super().__init__(f"Evaluation of {city}", render(city, sections))
        self.sections = sections
        self.tables = {section.key: section.table for section in sections}
        self.curves = pl.concat([pl.DataFrame(schema=_CURVES), *_curves(sections)])

    def __repr__(self) -> str:
        return "\n\n".join(f"{section.title}\n{section.table}" for section in self.sections)


def judge(
    known: Known, city_id: str, people: pl.DataFrame, spots: Callable[..., pl.DataFrame]
) -> list[Section]:
    """`people` has every method's scores, and `spots` lists the spots for a `score` and a `method`."""
    people = with_truth(people, known.people, city_id, known.source)
    # Spots go first: they are quick, and may be refused.
    about_spots = [] if known.places is None else [compare_spots(known.places, fetch_rankings(spots))]
    return judge_people(people) + about_spots


def _curves(sections: list[Section]) -> Iterator[pl.DataFrame]:
    for section in sections:
        for chart in section.charts:
            for line, (x, y) in chart.lines.items():
                yield pl.DataFrame({"x": x, "y": y}).select(
                    pl.lit(section.key).alias("section"),
                    pl.lit(chart.title).alias("chart"),
                    pl.lit(line).alias("line"),
                    "x",
                    "y",
                )
