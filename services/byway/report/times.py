"""The report's sections on when people come."""

import polars as pl

from byway.core.records.wording import in_words
from byway.core.visits.change import FALSE_DISCOVERIES
from byway.errors import NotReady
from byway.formats.times import month_names
from byway.questions.visits import Span
from byway.report import charts
from byway.report.brief import Brief
from byway.report.parts import Columns, Figure, Section, Table, count, lacking, percent, points, text
from byway.v1.visits_pb2 import Spread

_LISTED, _NAMED = 10, 3


def seasons(brief: Brief) -> Section:
    title, city = "Seasons", brief.crowding
    if not city.month_levels:
        return lacking(
            title, "Seasons cannot be told: the photos cover too few months of the year in two years."
        )
    named = {"fullest of visitors": city.busiest_months, "emptiest": city.quieter_months}
    clauses = [f"{word} in {month_names(months)}" for word, months in named.items() if months]
    finding = (
        f"{brief.city} is {', and '.join(clauses)}."
        if clauses
        else "No month has clearly more or fewer visitors."
    )
    seasonal = brief.spots.filter(pl.col("best_months").list.len() > 0, ~pl.col("event"))
    seasonal = seasonal.with_columns(
        best_months=pl.Series(map(month_names, seasonal["best_months"]), dtype=pl.String)
    )
    columns: Columns = {
        "name": ("Place", text),
        "kind": ("Kind", text),
        "people": ("People", count),
        "best_months": ("Season", text),
    }
    caption = (
        "Visitors by month, against an average month. Coloured months stand out beyond chance, in more "
        "than one year."
    )
    return Section(
        title,
        finding,
        [
            "These figures allow for the growth or decline of the photo platform, and for the months that "
            "the photos "
            "cover." + " No quieter place has a clear season of its own." * seasonal.is_empty()
        ],
        [
            Figure(
                "seasons", caption, charts.months(city.month_levels, city.busiest_months, city.quieter_months)
            )
        ],
        [Table("seasons", "Quieter places that have a season of their own.", seasonal, columns)]
        * (not seasonal.is_empty()),
    )


def change(brief: Brief, before: Span | None, after: Span | None) -> Section:
    title, sample = "Change", brief.years
    if before is None or after is None:
        if sample.height < 2:
            return lacking(
                title, "Change cannot be told: the photos have enough visitors in only one year, or none."
            )
        years, days = sample["year"], sample["days"].cum_sum()
        middle = int((days.head(-1) - days[-1] / 2).abs().to_numpy().argmin())
        before, after = (years[0], years[middle]), (years[middle + 1], years[-1])
    try:
        rows, about = brief.compare(before, after)
    except NotReady:
        return lacking(title, "Change cannot be told: one of the two periods has too few visitors.")

    first, second = (each.period.replace("..", "–") for each in (about.before, about.after))
    # An event comes and goes by its nature.
    rows = rows.join(
        brief.spots.filter("event"), on="spot_id", how="anti", maintain_order="left"
    ).with_columns(
        name=pl.when(scope="district").then(pl.format("{} (district)", "name")).otherwise("name"),
        verdict=pl.when("discovered")
        .then(pl.lit("gem being discovered"))
        .when(~pl.col("changed"))
        .then(pl.lit("could be chance"))
        .when(pl.col("change") > 0)
        .then(pl.lit("gained"))
        .otherwise(pl.lit("lost")),
    )
    method = (
        f"This compares about {about.before.visitors:,} visitors in {first} with about "
        f"{about.after.visitors:,} in {second}. Each place is measured by its share of the visitors' days, "
        "since the number of photos follows the platform's fortunes. Of the changes called clear, at most "
        f"1 in {1 / FALSE_DISCOVERIES:.0f} should be chance. Among so many places, a few other intervals "
        f"miss zero by chance. A change does not show its cause. {about.note}"
    )
    figures = [
        Figure(
            "sample",
            "The size of the sample in each year. It is not the number of tourists.",
            charts.years(sample),
        )
    ]
    if rows.height:
        caption = "The largest changes, with their 95% intervals. Grey ones could be chance."
        figures.insert(0, Figure("change", caption, charts.changes(rows.head(_LISTED))))
    columns: Columns = {
        "name": ("Place", text),
        "before": (first, percent),
        "after": (second, percent),
        "change_low": ("Change: from", points),
        "change_high": ("to", points),
        "verdict": ("Verdict", text),
    }
    return Section(
        title,
        f"From {first} to {second}, {_movers(rows)} {_spread(about.spread)}",
        [method],
        figures,
        [Table("change", "Shares of the visitors' days, and their change in points.", rows, columns)]
        * bool(rows.height),
    )


def _movers(rows: pl.DataFrame) -> str:
    def named(among: pl.DataFrame) -> str:
        more = [f"{among.height - _NAMED:,} more"] * (among.height > _NAMED)
        return in_words([*among["name"].head(_NAMED), *more])

    clear = rows.filter("changed")
    sides = {"gained": clear.filter(pl.col("change") > 0), "lost": clear.filter(pl.col("change") < 0)}
    clauses = [f"{named(among)} {verb} visitors' share" for verb, among in sides.items() if among.height]
    found = clear.filter("discovered")
    discovered = f" Visitors are discovering {named(found)}." * bool(found.height)
    return f"{'; '.join(clauses) or "no place's share of the visitors clearly changed"}.{discovered}"


def _spread(spread: Spread) -> str:
    if spread.verdict not in ("spread", "tightened"):
        return "Crowding neither clearly spread nor tightened."
    return (
        f"Crowding {spread.verdict}: visitors were shared out as if among {spread.before:.0f} equally busy "
        f"places, and then {spread.after:.0f}."
    )
