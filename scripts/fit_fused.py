"""Fits and rewrites the check-in weights that `fused` ships: `python -m scripts.fit_fused`.

It reads `labels.csv` of the data sets in BYWAY_REAL_DATA, and never `truth.csv`. It also prints how well
such weights rank labelled people whom they were not fitted to.
"""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import real_data
from benchmarks.measure import markdown
from byway import analyze
from byway.core.authority.city_evidence import CityEvidence, in_canonical_order
from byway.core.authority.evidence import Evidence, Floats, column, folds
from byway.core.authority.fused import fused
from byway.core.authority.fused.features import NAMES
from byway.core.authority.fused.weights import CHECK_IN_FILE, PHOTO_RULE, as_vector
from byway.core.authority.logistic import regress
from byway.core.batch import STEPS, Batch
from byway.core.evaluation.metrics import auc

_SPREADS = np.array([10.0 if name == "base" else 1.5 for name in NAMES])
_MAX_ROUNDS = 30
_DECIMALS = 3


@dataclass(frozen=True)
class View:
    """A city as one kind of import shows it. The labels are kept out of the evidence."""

    data: str
    city: str
    given: str
    evidence: Evidence
    label: Floats

    def rows(self, weights: Floats) -> Floats:
        label, home = (column(self.evidence.people, name) for name in ("label", "home"))
        return fused.feature_rows(self.evidence, weights, label, home)[0]


def read_views(root: Path) -> list[View]:
    """Each city twice, since the same weights serve with and without friends."""
    views = []
    for data, cities in real_data.cities().items():
        folder = root / data
        photos = partial(analyze, folder / "photos.csv.gz", cities, labels=folder / "labels.csv")
        analyses = {
            "photos": photos(),
            "photos, friends, users": photos(friends=folder / "friends.csv.gz", users=folder / "users.csv"),
        }
        for city in cities:
            for given, analysis in analyses.items():
                evidence = _evidence(analysis.batch, city.id)
                unlabelled = replace(evidence, people=evidence.people.with_columns(label=np.nan))
                views.append(View(data, city.name, given, unlabelled, column(evidence.people, "label")))
    return views


def _evidence(batch: Batch, city: str) -> Evidence:
    """What `fused` is given when it scores the city."""
    gathered = CityEvidence()
    for table in STEPS["scores"].inputs:
        if (rows := batch.table(city, table)) is not None:
            gathered.apply(table, rows)
    return in_canonical_order(gathered.evidence(), gathered.cell_keys())


def fit_weights(views: list[View]) -> dict[str, float]:
    """A ridge regression, repeated until it stands still: features of places and friends use the weights."""
    label = np.concatenate([view.label for view in views])
    known = ~np.isnan(label)
    weights = as_vector(PHOTO_RULE)
    for _ in range(_MAX_ROUNDS):
        rows = np.concatenate([view.rows(weights) for view in views])[known]
        before = weights
        # Each person is in two views, so counts half in each.
        weights = regress(rows, label[known], mean=np.zeros(len(NAMES)), spread=_SPREADS, trust=0.5)
        if np.abs(weights - before).max() < 10.0 ** -(_DECIMALS + 2):
            break
    return dict(zip(NAMES, weights.round(_DECIMALS).tolist(), strict=True))


def validation_table(views: list[View]) -> str:
    """AUC within the labels: by folds of people, and with weights from the other data set alone."""
    by_fold = [
        as_vector(fit_weights([_without_fold(view, fold) for view in views])) for fold in range(fused.FOLDS)
    ]
    abroad = {
        data: as_vector(fit_weights([view for view in views if view.data != data]))
        for data in real_data.cities()
    }
    lines = []
    for view in views:
        known = ~np.isnan(view.label)
        scores = [view.rows(weights) @ weights for weights in (*by_fold, abroad[view.data])]
        out_of_fold = np.choose(folds(view.evidence.people, fused.FOLDS), scores[:-1])
        areas = [f"{auc(each[known], view.label[known]):.3f}" for each in (out_of_fold, scores[-1])]
        lines.append([view.data, view.city, view.given, str(known.sum()), *areas])
    return markdown(["Data", "City", "Given", "Labels", "Five folds", "Other data set's weights"], lines)


def _without_fold(view: View, fold: int) -> View:
    return replace(view, label=np.where(folds(view.evidence.people, fused.FOLDS) == fold, np.nan, view.label))


if __name__ == "__main__":
    everything = read_views(real_data.folder())
    CHECK_IN_FILE.write_text(json.dumps(fit_weights(everything), indent=2) + "\n", encoding="utf-8")
    print(validation_table(everything))
