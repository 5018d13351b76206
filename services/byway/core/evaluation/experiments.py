"""The paper's experiments with the SVM: subsets of the scores (Table 7), and transfer by activity (Fig. 7).

They train on the imported labels. Without enough of those, they cross-validate within the truth.
"""

from itertools import combinations, permutations

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, Mask, column
from byway.core.authority.published import supervised, svm
from byway.core.evaluation import metrics
from byway.core.evaluation.authority import activity_groups
from byway.core.evaluation.held_out import judged, splits
from byway.core.evaluation.results import Chart, Section

# These experiments train up to 23 machines. The paper had 200 examples a city.
_MAX_EXAMPLES = 500


class Experiments:
    """Trains SVMs on one city's scores. Nothing that they learn leaves this object."""

    def __init__(self, people: pl.DataFrame) -> None:
        self._people = people
        self._truth = column(people, "truth")
        self._groups = activity_groups(people)
        label = column(people, "label")
        labelled = min(np.sum(label == 0), np.sum(label == 1)) >= svm.FOLDS
        self._classes = label if labelled else self._truth
        self._note = "Trained on the imported labels." if labelled else "Cross-validated within the truth."
        scales = supervised.fit_scales(people, np.flatnonzero(~np.isnan(self._classes)))
        self._ranks = {
            name: each for name, each in supervised.ranked(scales, people).items() if scales[name][0]
        }

    def subsets(self) -> Section:
        rows = []
        everyone = np.ones(len(self._people), bool)
        for size in range(1, len(self._ranks) + 1):
            for models in combinations(self._ranks, size):
                scores = self._predict(models, everyone, everyone)
                groups = {"all": everyone} | self._groups
                accuracies = {
                    f"accuracy_{name}": self._accuracy(scores, group) for name, group in groups.items()
                }
                rows.append({"scores": " + ".join(models)} | accuracies)
        return Section("subsets", "The SVM on each subset of scores (Table 7)", self._note, _table(rows))

    def transfer(self) -> Section:
        rows, lines = [], {}
        for trained, tested in permutations(self._groups):
            name = f"{trained} to {tested}"
            scores = self._predict(tuple(self._ranks), self._groups[trained], self._groups[tested])
            scored = ~np.isnan(scores)
            area = None
            if len(np.unique(self._truth[scored])) == 2:
                area = metrics.auc(scores[scored], self._truth[scored])
                lines[name] = metrics.roc_curve(scores[scored], self._truth[scored])
            rows.append({"direction": name, "auc": area, "accuracy": self._accuracy(scores, scored)})
        charts = (
            [Chart("ROC, across groups", "False positive rate", "True positive rate", lines)] if lines else []
        )
        title = "The SVM trained on one group and tested on the other (Fig. 7)"
        return Section("transfer", title, self._note, _table(rows), charts)

    def _predict(self, models: tuple[str, ...], trained: Mask, tested: Mask) -> Floats:
        """Probabilities for the judged among `tested`; NaN for others, and where examples are too few."""
        rows = np.column_stack([self._ranks[name] for name in models])
        scores = np.full(len(rows), np.nan)
        known = trained & ~np.isnan(self._classes)
        for examples, test in splits(self._people, known, tested & judged(self._people)):
            classes = np.where(examples, self._classes, np.nan)
            chosen, familiar = supervised.sample(self._people, classes, _MAX_EXAMPLES)
            if len(chosen):
                scores[test] = svm.predict(svm.train(rows[chosen], familiar), rows[test])
        return scores

    def _accuracy(self, scores: Floats, group: Mask) -> float | None:
        rows = group & ~np.isnan(scores)
        return metrics.accuracy(scores[rows], self._truth[rows], 0.5) if rows.any() else None


def _table(rows: list[dict[str, str | float | None]]) -> pl.DataFrame:
    return pl.DataFrame(rows).cast({pl.Null: pl.Float64})
