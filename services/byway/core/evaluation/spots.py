"""How well each ranking finds the spots known to be obscure (the paper's Fig. 10)."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, Ints, column
from byway.core.evaluation import metrics
from byway.core.evaluation.results import Chart, Section
from byway.errors import InvalidInput, NotReady
from byway.geo.grid import distance_m

# A known place is the nearest spot, if it lies within this of the spot's edge.
MATCH_DISTANCE_M = 150
_CONTRAST_METHODS = ("fused", "social", "temporal", "svm", "dwe")


def fetch_rankings(spots: Callable[..., pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The default ranking, and Eq. 10's under each method that the city has the evidence for.

    `spots` lists the spots for a `score` and a `method`.
    """
    rankings = {"share, fused": spots()}
    for method in _CONTRAST_METHODS:
        with suppress(NotReady):
            rankings[f"contrast, {method}"] = spots(score="contrast", method=method)
    return rankings


def compare_spots(truth: pl.DataFrame, rankings: dict[str, pl.DataFrame]) -> Section:
    """`truth` has `lat`, `lon` and `obscure`; each ranking is a whole list from `Client.spots`.

    The first ranking also supplies the baselines, to which a spot is obscure if it is less busy than the
    median of the known places.
    """
    obscure = column(truth, "obscure")
    spots = next(iter(rankings.values()))
    matched = int(np.sum(_match(truth, spots) >= 0))
    if not matched:
        raise InvalidInput(
            f"None of the known places lies within {MATCH_DISTANCE_M} m of a spot. "
            "Check that the file is for this city, and that lat and lon are not swapped."
        )
    scores = {name: _look_up(truth, ranking, "obscurity") for name, ranking in rankings.items()}
    for name, count in (("rank by visits", "photos"), ("rank by people", "people")):
        counts = _look_up(truth, spots, count)
        scores[name] = np.nanmedian(counts) - counts
    curves = {name: metrics.precision_recall_curve(values, obscure) for name, values in scores.items()}
    return Section(
        "spots",
        "Finding obscure spots (Fig. 10)",
        f"{len(truth):,} known places, {int(obscure.sum()):,} of them obscure; {matched:,} match a spot, and "
        "the rest count as not found. Precision, recall and f are for obscurity above zero, or for counts "
        "below the median; best_f is at the best threshold.",
        pl.DataFrame([_measure(name, scores[name] > 0, obscure, *curves[name]) for name in scores]),
        [Chart("Precision against recall", "Recall", "Precision", curves, diagonal=False)],
    )


def _match(truth: pl.DataFrame, spots: pl.DataFrame) -> Ints:
    """Each known place's row among `spots`, or -1."""
    lats, lons, radii_m = (column(spots, name) for name in ("lat", "lon", "radius_m"))
    rows = np.full(len(truth), -1)
    for place, (lat, lon) in enumerate(truth.select("lat", "lon").rows()):
        distances_m = distance_m(lats, lons, lat, lon)
        near = np.flatnonzero(distances_m <= radii_m + MATCH_DISTANCE_M)
        if len(near):
            rows[place] = near[np.argmin(distances_m[near])]
    return rows


def _look_up(truth: pl.DataFrame, spots: pl.DataFrame, name: str) -> Floats:
    return np.append(column(spots, name), np.nan)[_match(truth, spots)]


def _measure(
    name: str, found: np.ndarray, obscure: Floats, recalls: Floats, precisions: Floats
) -> dict[str, Any]:
    hits = obscure[found].sum()
    precision, recall = hits / max(found.sum(), 1), hits / obscure.sum()
    return {
        "ranking": name,
        "precision": precision,
        "recall": recall,
        "f": float(metrics.f_measure(precision, recall)),
        "best_f": metrics.f_measure(precisions, recalls).max(initial=0),
        "average_precision": np.diff(recalls, prepend=0) @ precisions,
    }
