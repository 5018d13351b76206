"""Questions about a city's people, answered from its result tables."""

import json
from typing import Any, NamedTuple

import polars as pl

from byway.core.authority.explain import reasons, verdict
from byway.core.authority.methods import SLOW_METHODS
from byway.core.model import CityTables
from byway.errors import InvalidInput, NotFound, NotReady

_NO_SEEDS = "Nobody states a home in the city. Import profiles with `byway import --users FILE`."
_NOT_SETTLED = "It has not been fitted yet. Ask for a settled answer."


class Person(NamedTuple):
    """One person's scores and evidence, the reasons for their authority, and what is not known of them."""

    row: dict[str, Any]
    reasons: list[str]
    missing: list[str]


def people_table(tables: CityTables, method: str, limit: int = 0) -> pl.DataFrame:
    """Everyone by `authority`, the score of `method`, with every other score and the evidence."""
    ranked = ranked_people(tables, method)
    flat = [
        name
        for name, dtype in ranked.schema.items()
        if not dtype.is_nested() and name not in ("key", "gone", "version")
    ]
    people = ranked.head(limit or ranked.height).select(*flat, authority=method)
    people = people.cast({pl.selectors.integer(): pl.Int64, pl.selectors.float(): pl.Float64})
    return people.with_columns(person=ranked["key"].head(people.height))


def find_person(tables: CityTables, user_id: str, source: str, method: str) -> Person:
    scores = _scores(tables)
    found = scores.filter(scores["user_id"] == user_id.strip())
    found = found.filter(found["source"] == source) if source else found
    if found.is_empty():
        raise NotFound(
            f"{user_id[:200]!r} has no photos in {tables.city.name}. List those who do with `byway users`."
        )
    if found.height > 1:
        raise InvalidInput(
            f"Several sources have that id. Choose one with --source: {', '.join(sorted(found['source']))}."
        )
    row = _with_methods(tables, found).row(0, named=True)
    why, missing = reasons(row)
    if row[method] is None and method != "social":
        missing.append(f"No {method} score. {_why_missing(tables, method)}")
    return Person(row, why, missing)


def _scores(tables: CityTables) -> pl.DataFrame:
    if (scores := tables.table("scores")) is None:
        raise NotReady(
            f"No photo lies in {tables.city.name}. Import some, or check its boundary with `byway cities`."
        )
    return scores


def _with_methods(tables: CityTables, scores: pl.DataFrame) -> pl.DataFrame:
    """Rows of `scores` with every method's score under its name, and null for no score."""
    names = (*SLOW_METHODS, "group_share")
    if (published := tables.table("published")) is None:
        scores = scores.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names)
    else:
        scores = scores.join(published.select("key", *names), on="key", how="left")
    return scores.rename({"authority": "fused"}).fill_nan(None).with_columns(verdict=verdict(pl.col("fused")))


def ranked_people(tables: CityTables, method: str) -> pl.DataFrame:
    def rank(_: object) -> pl.DataFrame:
        people = _with_methods(tables, _scores(tables))
        if people[method].null_count() == people.height:
            raise NotReady(f"{tables.city.name} has no {method} scores. {_why_missing(tables, method)}")
        # Rounded, so that a tie does not depend on the order in which sums were taken.
        by = [pl.col(method).round_sig_figs(9), pl.col("days"), pl.col("user_id"), pl.col("source")]
        return people.sort(by, descending=[True, True, False, False], nulls_last=True)

    return tables.cached(("ranked", method), ["scores", "published"], rank)


def published_fit(tables: CityTables) -> dict[str, Any]:
    fit = tables.table("fit")
    return {} if fit is None else fit.row(0, named=True)


def _why_missing(tables: CityTables, method: str) -> str:
    return (
        _NO_SEEDS
        if method == "social"
        else json.loads(published_fit(tables).get("missing", "{}")).get(method, _NOT_SETTLED)
    )
