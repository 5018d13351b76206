"""The published methods that need all three models: which latent group is familiar, `svm` and `dwe`."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from byway.ensemble import dwe, svm
from byway.ensemble.evidence import Evidence, Floats, Ints, column, latest_year, temporal_scores

MODELS = ("social", "temporal", "location")
MAX_EXAMPLES = 1500
_RANK_KNOTS = 257
_NO_GROUPS = "The latent groups are not fitted: they need photos with exact coordinates, and time to settle."
_NO_EXAMPLES = (
    f"It needs labels for at least {svm.FOLDS} familiar and {svm.FOLDS} unfamiliar people, or {svm.FOLDS} "
    "stated homes in the city. Import them with `byway import --labels FILE` or `--users FILE`."
)


@dataclass(frozen=True)
class Published:
    """The frozen fits, as plain numbers. `Published()` has none."""

    latest_year: int = 0
    familiar_group: int | None = None
    # For each model that has scores: some of its values, ascending, and their ranks from 0 to 1.
    ranks: dict[str, list[list[float]]] = field(default_factory=dict)
    machine: svm.Svm | None = None
    gates: dict[str, dwe.Gate] = field(default_factory=dict)
    # Why a method has no scores.
    missing: dict[str, str] = field(
        default_factory=lambda: {"location": _NO_GROUPS, "svm": _NO_EXAMPLES, "dwe": _NO_EXAMPLES}
    )


def fit(evidence: Evidence) -> Published:
    """Orients the groups and trains both ensembles, on at most `MAX_EXAMPLES` people. Deterministic."""
    people = evidence.people
    fitted = _fit_scales(people)
    missing = {"location": _NO_GROUPS} if fitted.familiar_group is None else {}
    rows, familiar = examples(people)
    if not len(rows):
        return replace(fitted, missing=missing | {"svm": _NO_EXAMPLES, "dwe": _NO_EXAMPLES})
    ranks, amounts = ranked_scores(fitted, people[rows]), _amounts(people[rows])
    return replace(
        fitted,
        machine=svm.train(np.column_stack([ranks[name] for name in MODELS]), familiar),
        gates={
            name: dwe.train_gate(amounts[name], ranks[name], familiar)
            for name in amounts
            if name in fitted.ranks
        },
        missing=missing,
    )


def score(published: Published, evidence: Evidence) -> dict[str, Floats]:
    """`location`, `svm` and `dwe`, NaN where unavailable. A person's scores depend on their own row alone."""
    people = evidence.people
    unavailable = np.full(len(people), np.nan)
    scores = {"location": _location(published, people), "svm": unavailable, "dwe": unavailable}
    if published.machine is not None:
        ranks, amounts = ranked_scores(published, people), _amounts(people)
        strong = {name: dwe.open_gate(gate, amounts[name]) for name, gate in published.gates.items()}
        scores["svm"] = svm.predict(published.machine, np.column_stack([ranks[name] for name in MODELS]))
        scores["dwe"] = dwe.combine(
            ranks["social"],
            ranks["temporal"],
            ranks["location"],
            strong.get("social", np.zeros(len(people))),
            strong["temporal"],
        )
    return scores


def examples(people: pl.DataFrame) -> tuple[Ints, Floats]:
    """The row numbers and classes to train on; none if neither labels nor stated homes give both classes.

    Where only locals' homes are known, as many people who state none stand in for the unfamiliar class.
    """
    order = np.argsort(people["person"].to_numpy())
    label, home = column(people, "label")[order], column(people, "home")[order]
    stated = np.where(np.isnan(label), home, label)
    stand_ins = np.isnan(stated) & (np.cumsum(np.isnan(stated)) <= np.sum(stated == 1))
    for classes in (label, stated, np.where(stand_ins, 0, stated)):
        known = np.flatnonzero(~np.isnan(classes))
        groups = [known[classes[known] == value] for value in (0, 1)]
        if min(map(len, groups)) >= svm.FOLDS:
            # Keys are hashes, so the first of each class are a random sample of it.
            kept = [max(svm.FOLDS, len(group) * MAX_EXAMPLES // len(known)) for group in groups]
            rows = np.sort(np.concatenate([group[:size] for group, size in zip(groups, kept, strict=True)]))
            return order[rows], classes[rows]
    return np.empty(0, np.int64), np.empty(0)


def ranked_scores(published: Published, people: pl.DataFrame) -> dict[str, Floats]:
    """Each of `MODELS` as a rank from 0 to 1 on the frozen scale; 0.5 where a score is missing."""
    return {
        name: _rank(values, published.ranks.get(name))
        for name, values in _raw_scores(published, people).items()
    }


def _fit_scales(people: pl.DataFrame) -> Published:
    fitted = _with_ranks(Published(latest_year=latest_year(people)), people)
    share = column(people, "group_share")
    grouped = ~np.isnan(share)
    if not grouped.any():
        return fitted
    ranks = ranked_scores(fitted, people)
    others = (ranks["social"] + ranks["temporal"])[grouped]
    agreement = (others - others.mean()) @ share[grouped]
    return _with_ranks(replace(fitted, familiar_group=int(agreement < -1e-9)), people)


def _with_ranks(published: Published, people: pl.DataFrame) -> Published:
    ranks = {}
    for name, values in _raw_scores(published, people).items():
        ordered = np.sort(values[~np.isnan(values)])
        if len(ordered):
            knots = np.unique(ordered[np.linspace(0, len(ordered) - 1, _RANK_KNOTS).astype(int)])
            middle = (np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")) / 2
            ranks[name] = [knots.tolist(), (middle / len(ordered)).tolist()]
    return replace(published, ranks=ranks)


def _raw_scores(published: Published, people: pl.DataFrame) -> dict[str, Floats]:
    scores = (
        column(people, "social_held_out"),
        temporal_scores(people, published.latest_year),
        _location(published, people),
    )
    # Single precision keeps rounding error from breaking ties, which ranks would magnify.
    return {
        name: each.astype(np.float32).astype(np.float64) for name, each in zip(MODELS, scores, strict=True)
    }


def _rank(values: Floats, scale: list[list[float]] | None) -> Floats:
    if scale is None:
        return np.full(len(values), 0.5)
    return np.where(np.isnan(values), 0.5, np.interp(values, scale[0], scale[1]))


def _location(published: Published, people: pl.DataFrame) -> Floats:
    if published.familiar_group is None:
        return np.full(len(people), np.nan)
    return np.abs(published.familiar_group - column(people, "group_share"))


def _amounts(people: pl.DataFrame) -> dict[str, Floats]:
    """How much each gated model has to go on."""
    degrees = np.column_stack([column(people, "in_degree"), column(people, "out_degree")])
    return {"social": np.nan_to_num(degrees), "temporal": column(people, "photos")[:, None]}
