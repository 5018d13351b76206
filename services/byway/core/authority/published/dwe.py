"""The paper's dynamic weighted ensemble (Eq. 9): models count where they have enough to go on."""

from typing import TypedDict

import numpy as np

from byway.core.authority.evidence import Floats
from byway.core.authority.published.ranks import tie_starts

_TREE_DEPTH = 3


class Gate(TypedDict):
    """P_s or P_t. Boosted trees are a step function, kept as each feature's cuts and each box's vote."""

    cuts: list[list[float]]
    strong: list[int]  # row-major over the boxes


def train_gate(amounts: Floats, scores: Floats, familiar: Floats) -> Gate:
    """Learns from `amounts` (n, features) whether `scores` are right at their best threshold."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.tree import DecisionTreeClassifier

    right = (scores >= best_threshold(scores, familiar)) == familiar
    tree = DecisionTreeClassifier(max_depth=_TREE_DEPTH, random_state=0)
    # AdaBoost refuses a first tree that is no better than chance, and has nothing to learn from one class.
    if not tree.fit(amounts, right).score(amounts, right) > 0.5 or right.all():
        return Gate(cuts=[[] for _ in amounts.T], strong=[int(right.all())])
    booster = AdaBoostClassifier(tree, random_state=0).fit(amounts, right)
    trees = [estimator.tree_ for estimator in booster.estimators_]
    cuts = [
        np.unique(np.concatenate([each.threshold[each.feature == feature] for each in trees]))
        for feature in range(amounts.shape[1])
    ]
    corners = np.meshgrid(*(np.append(cut, cut.max(initial=0) + 1) for cut in cuts), indexing="ij")
    strong = booster.predict(np.column_stack([corner.ravel() for corner in corners]))
    return Gate(cuts=[cut.tolist() for cut in cuts], strong=strong.astype(int).tolist())


def open_gate(gate: Gate, amounts: Floats) -> Floats:
    """1 where the model is predicted to be strong, else 0."""
    boxes = tuple(np.searchsorted(cut, values) for cut, values in zip(gate["cuts"], amounts.T, strict=True))
    return np.array(gate["strong"], np.float64).reshape([len(cut) + 1 for cut in gate["cuts"]])[boxes]


def combine(
    social: Floats, temporal: Floats, location: Floats, p_social: Floats, p_temporal: Floats
) -> Floats:
    """Eq. 9, with each gate weighing its own model, as the paper's text has it."""
    return 0.5 * (p_social * social + p_temporal * temporal) + (1 - 0.5 * (p_social + p_temporal)) * location


def best_threshold(scores: Floats, familiar: Floats) -> float:
    """The lowest threshold, perhaps infinite, at which `scores >= threshold` is most often right."""
    order = np.argsort(scores)
    starts = tie_starts(scores[order])
    gains = np.add.reduceat(2 * familiar[order] - 1, starts)
    above = np.append(np.cumsum(gains[::-1])[::-1], 0)
    return float(np.append(scores[order][starts], np.inf)[np.argmax(above)])
