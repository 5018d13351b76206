"""`EnsembleService`: each person's authority, and the reasons."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from byway.ensemble.explain import reasons
from byway.errors import InvalidInput, NotFound, NotReady, OverLimit
from byway.runtime.call import Call
from byway.runtime.columns import to_columns
from byway.runtime.node import Node
from byway.runtime.reader import Reader, View
from byway.runtime.settling import MAIN, SLOW
from byway.v1 import ensemble_pb2 as pb
from byway.v1.temporal_pb2 import Year

METHODS = ("fused", "social", "temporal", "location", "svm", "dwe", "span")
_SLOW_METHODS = ("location", "svm", "dwe")
_DEFAULT_PAGE, _MAX_PAGE = 50, 1_000
_EXPORT_ROWS = 5_000
_NO_SEEDS = "Nobody states a home in the city. Import profiles with `byway import --users FILE`."
_NOT_SETTLED = "It has not been fitted yet. Ask for a settled answer."


class Api:
    def __init__(self, node: Node) -> None:
        self._reader = Reader(node, "ensemble")

    def list_users(self, request: pb.ListUsersRequest, call: Call) -> pb.ListUsersResponse:
        if request.page_size > _MAX_PAGE:
            raise OverLimit(f"A page holds at most {_MAX_PAGE:,} people. Use ExportUsers for more.")
        view, method = self._view(request, call)
        ranked = _ranked(view, method)
        page = ranked.slice(request.offset, request.page_size or _DEFAULT_PAGE)
        return pb.ListUsersResponse(
            users=[_user_score(row, method) for row in page.iter_rows(named=True)],
            total=ranked.height,
            familiar_group=_fit(view).get("familiar_group"),
            freshness=view.freshness,
        )

    def get_user(self, request: pb.GetUserRequest, call: Call) -> pb.GetUserResponse:
        view, method = self._view(request, call)
        scores = _scores(view)
        found = scores.filter(scores["user_id"] == request.user_id.strip())
        found = found.filter(found["source"] == request.source) if request.source else found
        if found.is_empty():
            raise NotFound(
                f"{request.user_id[:200]!r} has no photos in {view.city.name}. "
                "List those who do with `byway users`."
            )
        if found.height > 1:
            raise InvalidInput(
                "Several sources have that id. "
                f"Choose one with --source: {', '.join(sorted(found['source']))}."
            )
        row = _with_methods(view, found).row(0, named=True)
        why, missing = reasons(row)
        if row[method] is None and method != "social":
            missing.append(f"No {method} score. {_why_missing(view, method)}")
        years = zip(row["years"], row["year_days"], row["year_days_anywhere"], strict=True)
        return pb.GetUserResponse(
            user=_user_score(row, method),
            years=[Year(year=year, days=days, days_anywhere=anywhere) for year, days, anywhere in years],
            evidence={
                name.removeprefix("part_"): value for name, value in row.items() if name.startswith("part_")
            },
            reasons=why,
            missing=missing,
            freshness=view.freshness,
        )

    def export_users(self, request: pb.ExportUsersRequest, call: Call) -> Iterator[pb.ExportUsersResponse]:
        view, method = self._view(request, call)
        ranked = _ranked(view, method)
        flat = [
            name
            for name, dtype in ranked.schema.items()
            if not dtype.is_nested() and name not in ("key", "gone", "version")
        ]
        rows = ranked.head(request.limit or ranked.height).select(
            *flat, authority=method, person=pl.col("key").reinterpret(signed=True)
        )
        for piece in rows.iter_slices(_EXPORT_ROWS):
            yield pb.ExportUsersResponse(columns=to_columns(piece), freshness=view.freshness)

    def _view(self, request: Any, call: Call) -> tuple[View, str]:
        if (method := request.method or "fused") not in METHODS:
            raise InvalidInput(f"There is no method {method[:40]!r}. Use one of: {', '.join(METHODS)}.")
        lane = SLOW if request.all_methods or method in _SLOW_METHODS else MAIN
        return self._reader.city(call, request.city, request.wait, lane), method


def _scores(view: View) -> pl.DataFrame:
    if (scores := view.table("scores")) is None:
        raise NotReady(
            f"No photo lies in {view.city.name}. Import some, or check its boundary with `byway cities`."
        )
    return scores


def _with_methods(view: View, scores: pl.DataFrame) -> pl.DataFrame:
    """Rows of `scores` with every method's score under its name, and null for no score."""
    names = (*_SLOW_METHODS, "group_share")
    if (published := view.table("published")) is None:
        scores = scores.with_columns(pl.lit(None, pl.Float64).alias(name) for name in names)
    else:
        scores = scores.join(published.select("key", *names), on="key", how="left")
    return scores.rename({"authority": "fused"}).fill_nan(None)


def _ranked(view: View, method: str) -> pl.DataFrame:
    def rank(_: object) -> pl.DataFrame:
        people = _with_methods(view, _scores(view))
        if people[method].null_count() == people.height:
            raise NotReady(f"{view.city.name} has no {method} scores. {_why_missing(view, method)}")
        # Rounded, so that a tie does not depend on the order in which sums were taken.
        by = [pl.col(method).round_sig_figs(9), pl.col("days"), pl.col("user_id"), pl.col("source")]
        return people.sort(by, descending=[True, True, False, False], nulls_last=True)

    return view.cached(("ranked", method), ["scores", "published"], rank)


def _fit(view: View) -> dict[str, Any]:
    fit = view.table("fit")
    return {} if fit is None else fit.row(0, named=True)


def _why_missing(view: View, method: str) -> str:
    return (
        _NO_SEEDS
        if method == "social"
        else json.loads(_fit(view).get("missing", "{}")).get(method, _NOT_SETTLED)
    )


def _user_score(row: dict[str, Any], method: str) -> pb.UserScore:
    shown = ("user_id", "source", "social", "temporal", "location", "photos", "days")
    return pb.UserScore(authority=row[method], **{name: row[name] for name in shown})
