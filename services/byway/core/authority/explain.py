"""Why a person has their authority, in plain words."""

import math
from typing import Any

import polars as pl

UNDECIDED = "cannot tell"
# A verdict is wrong about one time in seven at most.
_SURE = 0.85
# A smaller part changes the odds by under a third, and is not worth a sentence.
_NOTABLE_LOG_ODDS = 0.25
_STRONG_LOG_ODDS = 2.0


def verdict(probability: pl.Expr) -> pl.Expr:
    sure = {"local": probability >= _SURE, "visitor": probability <= 1 - _SURE}
    return pl.coalesce(*(pl.when(case).then(pl.lit(name)) for name, case in sure.items()), pl.lit(UNDECIDED))


def reasons(row: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The evidence behind a `fused` score, strongest first, and the evidence that is missing.

    `row` holds one person's evidence columns, `verdict`, and `part_<name>` for each of the score's parts.
    """
    row = {name: None if isinstance(v, float) and math.isnan(v) else v for name, v in row.items()}
    # The history is told against even odds, so that one short visit reads as evidence for a visitor.
    findings = [(row["part_base"] + row["part_history"], _history(row))]
    for part, towards_local, towards_visitor in (
        ("elsewhere", _elsewhere(row), _elsewhere(row)),
        ("places", "Keeps away from the places that visitors favour", "Goes where mostly visitors go"),
        ("friends", "Friendships lead to locals", "Friendships lead to people from elsewhere"),
        ("home", "States a home in the city", "States a home elsewhere"),
    ):
        log_odds = row[f"part_{part}"]
        if abs(log_odds) >= _NOTABLE_LOG_ODDS:
            findings.append((log_odds, towards_local if log_odds > 0 else towards_visitor))
    findings.sort(key=lambda finding: -abs(finding[0]))
    why = [f"{fact}: {_suggestion(log_odds)}." for log_odds, fact in findings]
    if row["label"] is not None:
        why.insert(0, f"Labelled {'familiar' if row['label'] else 'unfamiliar'}, which settles the score.")
    if row["verdict"] == UNDECIDED:
        why.append("In all, there is not enough to tell a local from a visitor.")
    return why, _missing(row)


def _history(row: dict[str, Any]) -> str:
    photos = f"{_count(row['photos'], 'photo')} on {_count(row['days'], 'day')}"
    if row["days"] == 1:
        return photos
    longest = _count(row["longest_trip_days"], "day")
    if row["trips"] == 1:
        return f"{photos}, in one stay of {longest}"
    trips = f"{photos}, in {_count(row['trips'], 'separate trip')}"
    return trips if row["trips"] == row["days"] else f"{trips}, the longest of {longest}"


def _elsewhere(row: dict[str, Any]) -> str:
    return f"{_count(row['days'], 'day')} with photos here against {int(row['days_elsewhere']):,} elsewhere"


def _suggestion(log_odds: float) -> str:
    if abs(log_odds) < _NOTABLE_LOG_ODDS:
        return "could be a local or a visitor"
    strength = "strongly suggests" if abs(log_odds) >= _STRONG_LOG_ODDS else "suggests"
    return f"{strength} a {'local' if log_odds > 0 else 'visitor'}"


def _missing(row: dict[str, Any]) -> list[str]:
    gaps = (
        (
            not row["days_elsewhere"] and abs(row["part_elsewhere"]) < _NOTABLE_LOG_ODDS,
            "No photos from outside the city.",
        ),
        (
            abs(row["part_places"]) < 1e-9,
            "No photos with exact coordinates at places that others photograph.",
        ),
        (not row["in_degree"] and not row["out_degree"], "No friendships."),
        (row["social"] is None, "No social score: nobody states a home in the city."),
        (row["home"] is None, "No stated home that could be placed."),
        (row["label"] is None, "No label."),
    )
    return [text for absent, text in gaps if absent]


def _count(number: float, noun: str) -> str:
    return f"{int(number):,} {noun}{'' if number == 1 else 's'}"
