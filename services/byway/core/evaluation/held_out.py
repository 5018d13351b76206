"""Every method's scores for the judged people, none of them made with that person's label or stated home.

`people` is what `Client.users` returns, plus `truth` (1, 0, or null if not judged).
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, Mask, column, folds
from byway.core.authority.published import supervised, svm


def method_scores(people: pl.DataFrame) -> dict[str, Floats]:
    """Scores by method and baseline, for all of `people`.

    A method that scores none of the judged is left out.
    """
    days = column(people, "days")
    scores = {
        "fused": column(people, "fused_held_out"),
        **{name: column(people, source) for name, source in supervised.MODEL_COLUMNS.items()},
        **_ensemble_scores(people),
        "span": column(people, "span"),
        "active weeks": column(people, "weeks"),
        "share of days": days / (days + column(people, "days_elsewhere")),
    }
    # Someone whom a method cannot score gets its middle score, so all methods are judged on the same people.
    return {
        name: np.where(np.isnan(values), np.nanmedian(values), values)
        for name, values in scores.items()
        if not np.isnan(values[judged(people)]).all()
    }


def splits(people: pl.DataFrame, examples: Mask, tested: Mask) -> Iterator[tuple[Mask, Mask]]:
    """Disjoint training and test people that test each of `tested` once: by folds only if they must be."""
    if not (examples & tested).any():
        yield examples, tested
        return
    fold = folds(people, svm.FOLDS)
    for number in np.unique(fold[tested]):
        yield examples & (fold != number), tested & (fold == number)


def judged(people: pl.DataFrame) -> Mask:
    return ~np.isnan(column(people, "truth"))


def _ensemble_scores(people: pl.DataFrame) -> dict[str, Floats]:
    """The service's own `svm` and `dwe`, retrained by folds for those whose answer it may have learnt."""
    scores = {name: column(people, name).copy() for name in ("svm", "dwe")}
    known = ~(np.isnan(column(people, "label")) & np.isnan(column(people, "home")))
    seen = known & judged(people)
    if not seen.any() or np.isnan(scores["svm"]).all():
        return scores
    for examples, tested in splits(people, known, seen):
        masked = people.with_columns(pl.when(pl.Series(examples)).then(pl.col("label", "home")))
        for name, values in supervised.predict(supervised.train(masked), people.filter(tested)).items():
            scores[name][tested] = values
    return scores
