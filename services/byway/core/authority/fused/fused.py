"""`fused`, the default authority: one logistic model over history, places and friends.

A first pass reads each person's own history. A second asks who else goes where they go and who their
friends are, leaving the person out. Labels and stated homes, where there are any, sharpen the second pass
and move the weights. docs/methods.md has the formulas.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from byway.core.authority.evidence import Evidence, Floats, Mask, column, folds, latest_year
from byway.core.authority.fused import features
from byway.core.authority.fused.features import NAMES, PARTS, Norms, Rates
from byway.core.authority.fused.learning import learn
from byway.core.authority.fused.weights import PHOTO_RULE, as_vector, starting_weights
from byway.core.authority.logistic import logit, sigmoid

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
    # For each fold, as learnt without that fold's labels and stated homes; and last, as learnt from all.
    weights: Sequence[list[float]]
    rates: Sequence[Rates]


@dataclass(frozen=True)
class Scores:
    """Arrays in the order of the evidence's people."""

    authority: Floats
    held_out: Floats  # without the person's own label or stated home
    parts: dict[str, Floats]  # log-odds that sum to the authority's: the keys of `PARTS`, `home` and `label`


_RULE = as_vector(PHOTO_RULE).tolist()
PRIOR = Model(0, asdict(Norms()), _RULE, [_RULE] * (FOLDS + 1), [Rates()] * (FOLDS + 1))


def fit(evidence: Evidence) -> Model:
    """Measures the city, then learns from whatever labels and stated homes it has. Deterministic."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    start = starting_weights(features.sparseness(people))

    def lesson(hidden: Mask) -> tuple[list[float], Rates]:
        labels, homes = np.where(hidden, np.nan, label), np.where(hidden, np.nan, home)
        rows, rates = feature_rows(evidence, start, labels, homes)
        return learn(rows, labels, homes, start).tolist(), rates

    fold = folds(people, FOLDS)
    known = ~(np.isnan(label) & np.isnan(home))
    whole = lesson(np.zeros(len(people), bool))
    lessons = [lesson(fold == number) if known[fold == number].any() else whole for number in range(FOLDS)]
    weights, rates = zip(*lessons, whole, strict=True)
    return Model(latest_year(people), asdict(features.measure_norms(people)), start.tolist(), weights, rates)


def score(model: Model, evidence: Evidence) -> Scores:
    """Scores everyone in one pass, linear in people, visits and friendships."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    known = ~(np.isnan(label) & np.isnan(home))
    choice = np.where(known, folds(people, FOLDS), FOLDS)
    weights = dict(zip(NAMES, np.array(model.weights).T, strict=True))
    norms = Norms(**model.norms)
    own = features.own_features(evidence, norms)
    belief = _belief(own, np.array(model.starting_weights), label, home)
    values = own | features.shared_features(evidence, belief, norms, np.array(model.rates)[choice])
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


def feature_rows(evidence: Evidence, start: Floats, label: Floats, home: Floats) -> tuple[Floats, Rates]:
    """The (people, `NAMES`) matrix that the weights multiply, and the rates that it is measured against."""
    norms = features.measure_norms(evidence.people)
    own = features.own_features(evidence, norms)
    belief = _belief(own, start, label, home)
    rates = features.measure_rates(evidence, belief)
    values = own | features.shared_features(evidence, belief, norms, np.tile(rates, (len(belief), 1)))
    return np.column_stack([values[name] for name in NAMES]), rates


def _belief(own: dict[str, Floats], start: Floats, label: Floats, home: Floats) -> Floats:
    """What a person tells others. It holds nothing from others, so no label can echo back to its owner."""
    history = np.sum([start[NAMES.index(name)] * value for name, value in own.items()], axis=0)
    return np.where(np.isnan(label), sigmoid(history + _home_log_odds(home)), label)


def _home_log_odds(home: Floats) -> Floats:
    return np.select([home == 1, home == 0], [HOME_HERE_LOG_ODDS, HOME_ELSEWHERE_LOG_ODDS], 0.0)
