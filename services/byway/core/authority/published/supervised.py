"""Trains and applies the paper's two ensembles.

`people` has `person`, the three models' scores (`social_held_out`, `temporal`, `location`), `in_degree`,
`out_degree` and `photos`; for training also `label` and `home`.
"""

from typing import TypedDict

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, Ints, column
from byway.core.authority.published import dwe, svm
from byway.core.authority.published.ranks import Scale, fit_scale, rank

# A seed's plain social score holds its own label, so the ensembles read the cross-fitted one.
MODEL_COLUMNS = {"social": "social_held_out", "temporal": "temporal", "location": "location"}
MAX_EXAMPLES = 1500


class Ensembles(TypedDict):
    scales: dict[str, Scale]
    machine: svm.Svm
    gates: dict[str, dwe.Gate]


def train(people: pl.DataFrame) -> Ensembles | None:
    """Learns from at most about `MAX_EXAMPLES` people; None if there are too few. Deterministic."""
    rows, familiar = examples(people)
    if not len(rows):
        return None
    scales = fit_scales(people, rows)
    ranks, amounts = ranked(scales, people[rows]), _amounts(people[rows])
    return Ensembles(
        scales=scales,
        machine=svm.train(np.column_stack(list(ranks.values())), familiar),
        gates={
            name: dwe.train_gate(amounts[name], ranks[name], familiar) for name in amounts if scales[name][0]
        },
    )


def predict(ensembles: Ensembles | None, people: pl.DataFrame) -> dict[str, Floats]:
    """`svm` and `dwe`, NaN without `ensembles`. A person's scores depend on their own row alone."""
    if ensembles is None:
        return {name: np.full(len(people), np.nan) for name in ("svm", "dwe")}
    ranks, amounts = ranked(ensembles["scales"], people), _amounts(people)
    strong = {name: np.zeros(len(people)) for name in amounts}
    strong |= {name: dwe.open_gate(gate, amounts[name]) for name, gate in ensembles["gates"].items()}
    return {
        "svm": svm.predict(ensembles["machine"], np.column_stack(list(ranks.values()))),
        "dwe": dwe.combine(**ranks, p_social=strong["social"], p_temporal=strong["temporal"]),
    }


def examples(people: pl.DataFrame) -> tuple[Ints, Floats]:
    """The row numbers and classes to train on; none if neither labels nor stated homes give both classes.

    Where only locals are known, as many people of unknown home stand in for the unfamiliar class.
    """
    label, home = column(people, "label"), column(people, "home")
    stated = np.where(np.isnan(label), home, label)
    order = np.argsort(people["person"].to_numpy())
    padded = stated.copy()
    padded[order[np.isnan(stated[order])][: np.sum(stated == 1)]] = 0
    for classes in (label, stated, padded):
        rows, familiar = sample(people, classes, MAX_EXAMPLES)
        if len(rows):
            break
    return rows, familiar


def sample(people: pl.DataFrame, classes: Floats, limit: int) -> tuple[Ints, Floats]:
    """Up to about `limit` rows of known class, in key order; none if a class is too rare."""
    order = np.argsort(people["person"].to_numpy())
    groups = [np.flatnonzero(classes[order] == value) for value in (0, 1)]
    if min(map(len, groups)) < svm.FOLDS:
        return np.empty(0, np.int64), np.empty(0)
    total = sum(map(len, groups))
    # Keys are hashes, so the first of each class are a random sample of it.
    kept = [group[: max(svm.FOLDS, len(group) * limit // total)] for group in groups]
    rows = order[np.sort(np.concatenate(kept))]
    return rows, classes[rows]


def fit_scales(people: pl.DataFrame, rows: Ints) -> dict[str, Scale]:
    """Scales that rank among the examples at `rows`, who may all be far busier than most of the city.

    Each also holds the city's lowest and highest score, so that people beyond the examples do not tie.
    """
    scores = {name: column(people, source) for name, source in MODEL_COLUMNS.items()}
    return {
        name: fit_scale(np.append(values[rows], [np.fmin.reduce(values), np.fmax.reduce(values)]))
        for name, values in scores.items()
    }


def ranked(scales: dict[str, Scale], people: pl.DataFrame) -> dict[str, Floats]:
    """Each model's score as a rank from 0 to 1, in the order of `MODEL_COLUMNS`."""
    return {name: rank(column(people, source), scales[name]) for name, source in MODEL_COLUMNS.items()}


def _amounts(people: pl.DataFrame) -> dict[str, Floats]:
    """How much each gated model has to go on."""
    degrees = np.column_stack([column(people, "in_degree"), column(people, "out_degree")])
    return {"social": np.nan_to_num(degrees), "temporal": column(people, "photos")[:, None]}
