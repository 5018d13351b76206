"""`byway report`: a city's brief as one page, made from a reader's answers alone."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from byway.errors import InvalidInput
from byway.formats.pages import Page
from byway.questions.spots import SpotQuestions
from byway.questions.visits import Span
from byway.report import places, times
from byway.report.brief import Brief
from byway.report.limits import limits, sample

__all__ = ["make_report"]


def make_report(
    questions: SpotQuestions, city: str, before: Span | None, after: Span | None, lang: str | None
) -> Page:
    """With no periods, it compares the years that hold the first half of the visitors' days with the rest."""
    if (before is None) != (after is None):
        raise InvalidInput("Give both periods to compare, before and after, or neither.")
    brief = Brief(questions, city, lang)
    sections = [
        places.concentration(brief),
        places.districts(brief),
        places.overrun(brief),
        places.gems(brief),
        times.seasons(brief),
        times.change(brief, before, after),
        places.flows(brief),
        limits(brief),
    ]
    title, own = f"{city}: where visitors crowd, and where they could go", files(__package__)
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    html = templates.from_string(own.joinpath("report.html").read_text("utf-8")).render(
        title=title,
        sample=sample(brief),
        sections=sections,
        credits=sorted(brief.credits),
        style=own.joinpath("report.css").read_text("utf-8"),
    )
    return Page(title, html, height=900)
