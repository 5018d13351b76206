"""How well each method tells familiar people from unfamiliar ones (the paper's Fig. 6 and Table 8)."""

from typing import Any

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, Mask, column
from byway.core.authority.published.dwe import best_threshold
from byway.core.evaluation import metrics
from byway.core.evaluation.held_out import judged
from byway.core.evaluation.results import Chart, Section

_PROBABILITIES = ("fused", "svm", "location")
_MAY_BE_ABSENT = ("social", "location", "svm", "dwe")
_REPRESENTATIVES = 10


def activity_groups(people: pl.DataFrame) -> dict[str, Mask]:
    """Everyone, split at the judged people's median number of photos."""
    photos = column(people, "photos")
    active = photos > np.median(photos[judged(people)])
    return {"active": active, "inactive": ~active}


def compare_methods(people: pl.DataFrame, scores: dict[str, Floats]) -> Section:
    rows = judged(people)
    truth = column(people, "truth")[rows]
    scores = {name: values[rows] for name, values in scores.items()}
    absent = [name for name in _MAY_BE_ABSENT if name not in scores]
    calibration = {
        name: metrics.calibration(scores[name], truth)[:2] for name in _PROBABILITIES if name in scores
    }
    return Section(
        "methods",
        "Authority, by method",
        f"{len(truth):,} people of the truth have photos here, {int(truth.sum()):,} of them familiar. No "
        "score uses its person's own label or stated home. AUC has a 95% interval. Accuracy is at 0.5 for "
        "fused, svm, location and span (Fischer's rule); the others get their best threshold, which "
        "flatters them. Lower is better for brier and calibration_error."
        + (f" The city lacks the evidence for {', '.join(absent)}." if absent else ""),
        pl.DataFrame([_measure(name, values, truth) for name, values in scores.items()]),
        [
            _roc_chart("ROC, everyone", scores, truth),
            Chart("Calibration", "Predicted", "Share familiar", calibration),
        ],
    )


def compare_activity(people: pl.DataFrame, scores: dict[str, Floats]) -> Section:
    table, charts, sizes = pl.DataFrame({"method": list(scores)}), [], []
    for group, members in activity_groups(people).items():
        rows = members & judged(people)
        truth = column(people, "truth")[rows]
        sizes.append(f"{len(truth):,} {group} people, {int(truth.sum()):,} of them familiar.")
        areas: list[float | None] = [None] * len(scores)
        if 0 < truth.sum() < len(truth):
            theirs = {name: values[rows] for name, values in scores.items()}
            areas = [metrics.auc(values, truth) for values in theirs.values()]
            charts.append(_roc_chart(f"ROC, {group} people", theirs, truth))
        table = table.with_columns(pl.Series(f"auc_{group}", areas, pl.Float64))
    note = f"Active people have more photos in the city than the median. {' '.join(sizes)}"
    return Section("activity", "Active against inactive people", note, table, charts)


def representatives(people: pl.DataFrame) -> Section | None:
    """The judged people with the most photos in each latent group, which is the order of Eq. 8's φ."""
    grouped = people.filter(judged(people) & ~np.isnan(column(people, "location")))
    if grouped.is_empty():
        return None
    rows = []
    for group, share, expected in (
        ("local-like", pl.col("location"), 1),
        ("tourist-like", 1 - pl.col("location"), 0),
    ):
        top = grouped.filter(share > 0.5).sort(-share * pl.col("photos"), "user_id").head(_REPRESENTATIVES)
        agreeing = int((top["truth"] == expected).sum())
        rows.append(
            {"group": group, "people": len(top), "agree": agreeing, "user_ids": " ".join(top["user_id"])}
        )
    note = "The people with the most photos in each latent group, and how many of them the truth agrees with."
    return Section("groups", "Each latent group's representatives (Table 8)", note, pl.DataFrame(rows))


def _measure(name: str, scores: Floats, truth: Floats) -> dict[str, Any]:
    low, high = metrics.auc_interval(scores, truth)
    probability = name in _PROBABILITIES
    threshold = 0.5 if probability or name == "span" else best_threshold(scores, truth)
    return {
        "method": name,
        "auc": metrics.auc(scores, truth),
        "auc_low": low,
        "auc_high": high,
        "accuracy": metrics.accuracy(scores, truth, threshold),
        "brier": float(np.mean((scores - truth) ** 2)) if probability else None,
        "calibration_error": metrics.calibration(scores, truth)[2] if probability else None,
    }


def _roc_chart(title: str, scores: dict[str, Floats], truth: Floats) -> Chart:
    lines = {name: metrics.roc_curve(values, truth) for name, values in scores.items()}
    return Chart(title, "False positive rate", "True positive rate", lines)
