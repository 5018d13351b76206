"""`fused`, the default authority: one logistic model over history, places and friends.

A first pass reads each person's own history. A second asks who else goes where they go and who their
friends are, leaving the person out. Labels and stated homes, where there are any, sharpen the second pass
and move the weights. docs/methods.md has the formulas.
"""

from dataclasses import asdict, dataclass

import numpy as np

from byway.ensemble import features
from byway.ensemble.evidence import Evidence, Floats, Mask, column, folds, latest_year
from byway.ensemble.features import NAMES, PARTS, Norms
from byway.ensemble.learning import learn
from byway.ensemble.logistic import logit, sigmoid
from byway.ensemble.weights import PHOTO_RULE, as_vector, starting_weights

FOLDS = 5
# Likelihood ratios of about 90 and 1/10: people do name the town that they grew up in, or a suburb.
HOME_HERE_LOG_ODDS = 4.5
HOME_ELSEWHERE_LOG_ODDS = -2.3
LABEL_CERTAINTY = 0.99


@dataclass(frozen=True)
class Model:
    """Everything city-wide that `score` needs, as plain numbers. Weights are in the order of `NAMES`."""

    latest_year: int
    norms: dict[str, float]
    starting_weights: list[float]
    weights: list[float]
    # For each fold, the weights learnt without that fold's labels and stated homes.
    fold_weights: list[list[float]]


@dataclass(frozen=True)
class Scores:
    """Arrays in the order of the evidence's people."""

    authority: Floats
    held_out: Floats  # without the person's own label or stated home
    parts: dict[str, Floats]  # log-odds that sum to the authority's: the keys of `PARTS`, `home` and `label`


_RULE = as_vector(PHOTO_RULE).tolist()
PRIOR = Model(0, asdict(Norms()), _RULE, _RULE, [_RULE] * FOLDS)


def fit(evidence: Evidence) -> Model:
    """Measures the city, then learns from whatever labels and stated homes it has. Deterministic."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    start = starting_weights(features.sparseness(people))
    own, history, norms = _first_pass(evidence, start)
    usual = _weigh(features.shared_features(evidence, sigmoid(history), norms), start)

    def weights_without(hidden: Mask) -> list[float]:
        labels, homes = np.where(hidden, np.nan, label), np.where(hidden, np.nan, home)
        if np.isnan(labels).all() and np.isnan(homes).all():
            return start.tolist()
        shared = features.shared_features(evidence, _belief(history, labels, homes), norms)
        # If only locals are known, every place and friend looks more local. That is no news about the city.
        level = start - as_vector({"base": float(np.mean(_weigh(shared, start) - usual))})
        return learn(_stack(own | shared), labels, homes, level).tolist()

    fold = folds(people, FOLDS)
    return Model(
        latest_year=latest_year(people),
        norms=asdict(norms),
        starting_weights=start.tolist(),
        weights=weights_without(np.zeros(len(people), bool)),
        fold_weights=[weights_without(fold == number) for number in range(FOLDS)],
    )


def score(model: Model, evidence: Evidence) -> Scores:
    """Scores everyone in one pass, linear in people, visits and friendships."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    known = ~(np.isnan(label) & np.isnan(home))
    choice = np.where(known, folds(people, FOLDS), FOLDS)
    weights = dict(zip(NAMES, np.array([*model.fold_weights, model.weights]).T, strict=True))
    values = _features(evidence, np.array(model.starting_weights), Norms(**model.norms))
    parts = {
        part: np.sum([weights[name][choice] * values[name] for name in names], axis=0)
        for part, names in PARTS.items()
    }
    held_out = np.sum(list(parts.values()), axis=0)
    parts["home"] = _home_log_odds(home)
    unlabelled = held_out + parts["home"]
    certain = logit(LABEL_CERTAINTY)
    final = np.select(
        [label == 1, label == 0],
        [np.maximum(unlabelled, certain), np.minimum(unlabelled, -certain)],
        unlabelled,
    )
    parts["label"] = final - unlabelled
    return Scores(authority=sigmoid(final), held_out=sigmoid(held_out), parts=parts)


def feature_rows(evidence: Evidence, start: Floats) -> Floats:
    """The (people, `NAMES`) matrix that the weights multiply, given these starting weights."""
    return _stack(_features(evidence, start, _first_pass(evidence, start)[2]))


def _first_pass(evidence: Evidence, start: Floats) -> tuple[dict[str, Floats], Floats, Norms]:
    """Each person's own features, the log-odds from those alone, and the city's norms."""
    own = features.own_features(evidence, features.own_norms(evidence.people))
    history = _weigh(own, start)
    return own, history, features.measure_norms(evidence, sigmoid(history))


def _features(evidence: Evidence, start: Floats, norms: Norms) -> dict[str, Floats]:
    own = features.own_features(evidence, norms)
    belief = _belief(_weigh(own, start), column(evidence.people, "label"), column(evidence.people, "home"))
    return own | features.shared_features(evidence, belief, norms)


def _belief(history: Floats, label: Floats, home: Floats) -> Floats:
    """What a person tells others. It holds nothing from others, so no label can echo back to its owner."""
    return np.where(np.isnan(label), sigmoid(history + _home_log_odds(home)), label)


def _home_log_odds(home: Floats) -> Floats:
    return np.select([home == 1, home == 0], [HOME_HERE_LOG_ODDS, HOME_ELSEWHERE_LOG_ODDS], 0.0)


def _weigh(values: dict[str, Floats], weights: Floats) -> Floats:
    return np.sum([weights[NAMES.index(name)] * value for name, value in values.items()], axis=0)


def _stack(values: dict[str, Floats]) -> Floats:
    return np.column_stack([values[name] for name in NAMES])
