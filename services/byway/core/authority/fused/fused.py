"""`fused`, the default authority: one logistic model over history, places and friends, fitted to each city.

1. The city's habits turn each person's own dates into odds, and say how many people are local.
2. Those odds show which quarters and places are the locals', and whose friends are. How far that foretells
   people's dates sets what it counts for.
3. Labels and stated homes, where there are any, sharpen the second step and move the weights.

docs/methods.md has the formulas.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byway.core.authority.evidence import Evidence, Floats, Mask, column, folds, latest_year
from byway.core.authority.fused import company, features
from byway.core.authority.fused.company import Norms, Rates
from byway.core.authority.fused.features import NAMES, PARTS, as_vector, weigh
from byway.core.authority.fused.habits import Clues, Habits
from byway.core.authority.fused.learning import learn
from byway.core.authority.logistic import level_shift, logit, regress_unseen, sigmoid

FOLDS = 5
# Likelihood ratios of about 90 and 1/10: people do name the town that they grew up in, or a suburb.
HOME_HERE_LOG_ODDS = 4.5
HOME_ELSEWHERE_LOG_ODDS = -2.3
LABEL_CERTAINTY = 0.99

# Each counts for less than in full, since they all read the same dates.
_CLUE_WEIGHTS = {"rhythm": 0.7, "presence": 0.4}
# The clues level off, and cannot see that more days here than away make a person likelier still to be local.
_OWN_WEIGHTS = _CLUE_WEIGHTS | {"days": 0.8, "days_away": -0.8}
_QUARTERS_IN_BELIEF = 1.5
_SOCIAL_WEIGHT = 0.7
# The mean and standard deviation of each weight that a city learns without labels, before it has.
_LEARNT = {"quarters": (0.5, 0.3), "places": (1.2, 0.4), "crowds": (0, 0.2), "friends": (0.8, 0.3)}
_BASE_SPREAD = 0.3
# A frequent visitor both comes often and finds the locals' places, so the two agree more than they should.
_AGREEMENT_TRUST = 0.7


@dataclass(frozen=True)
class Usual:
    """What a city's people are like, before any label or stated home."""

    habits: Habits
    burst: float
    norms: Norms
    base: float  # with `_OWN_WEIGHTS`, gives as many locals as the habits do
    quarter_rate: float


@dataclass(frozen=True)
class Model:
    """Everything city-wide that `score` needs. Weights are in the order of `NAMES`."""

    latest_year: int
    usual: Usual
    # For each fold, as learnt without that fold's labels and stated homes; and last, as learnt from all.
    weights: Sequence[Floats]
    rates: Sequence[Rates]


@dataclass(frozen=True)
class Scores:
    """Arrays in the order of the evidence's people."""

    authority: Floats
    held_out: Floats  # without the person's own label or stated home
    parts: dict[str, Floats]  # log-odds that sum to the authority's: the keys of `PARTS`, `home` and `label`
    # What each person tells others: at their quarters, and at their cells and to their friends.
    own_belief: Floats
    belief: Floats


def fit(evidence: Evidence) -> Model:
    """Learns from the city's photos, then from whatever labels and stated homes it has. Deterministic."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    usual, clues = _measure(evidence)
    values, _, hunch = _first_pass(evidence, usual, clues)

    def told(labels: Floats, homes: Floats) -> tuple[dict[str, Floats], Rates]:
        rates = company.measure_rates(evidence, belief := _belief(hunch, labels, homes))
        return values | company.told_features(evidence, belief, np.tile(rates, (len(belief), 1))), rates

    def lesson(hidden: Mask) -> tuple[Floats, Rates]:
        if not (known & ~hidden).any():
            return start, plain_rates
        labels, homes = np.where(hidden, np.nan, label), np.where(hidden, np.nan, home)
        every, rates = told(labels, homes)
        return learn(np.column_stack([every[name] for name in NAMES]), labels, homes, start), rates

    fold, known = folds(people, FOLDS), ~(np.isnan(label) & np.isnan(home))
    unlabelled, plain_rates = told(*np.full((2, len(people)), np.nan))
    start = _starting_weights(unlabelled, usual)
    whole = lesson(np.zeros(len(people), bool))
    lessons = [lesson(fold == number) if known[fold == number].any() else whole for number in range(FOLDS)]
    weights, rates = zip(*lessons, whole, strict=True)
    return Model(latest_year(people), usual, weights, rates)


def score(model: Model, evidence: Evidence, clues: Clues | None = None) -> Scores:
    """Scores everyone, in time linear in people, visits and friendships. `clues` are those of its habits."""
    people = evidence.people
    label, home = column(people, "label"), column(people, "home")
    known = ~(np.isnan(label) & np.isnan(home))
    choice = np.where(known, folds(people, FOLDS), FOLDS)
    weights = dict(zip(NAMES, np.array(model.weights).T, strict=True))
    values, own_belief, hunch = _first_pass(evidence, model.usual, clues or model.usual.habits.clues(people))
    belief = _belief(hunch, label, home)
    values |= company.told_features(evidence, belief, np.array(model.rates)[choice])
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
    return Scores(sigmoid(final), sigmoid(held_out), parts, own_belief, belief)


def _measure(evidence: Evidence) -> tuple[Usual, Clues]:
    habits, burst = Habits.fit(evidence.people), features.burst(evidence.people)
    clues = habits.clues(evidence.people)
    own = features.own_features(evidence, clues, habits.whereabouts.coverage, burst)
    prior, history = logit(habits.local_share), weigh(own, _OWN_WEIGHTS)
    base = float(prior) + level_shift(prior + history, sigmoid(prior + weigh(own, _CLUE_WEIGHTS)))
    quarter_rate = company.visit_rate(evidence.quarters, sigmoid(base + history))
    return Usual(habits, burst, company.measure_norms(evidence), base, quarter_rate), clues


def _first_pass(evidence: Evidence, usual: Usual, clues: Clues) -> tuple[dict[str, Floats], Floats, Floats]:
    """The features that no label reaches, a belief from each person's own dates, and a hunch as log-odds."""
    values = features.own_features(evidence, clues, usual.habits.whereabouts.coverage, usual.burst)
    history = usual.base + weigh(values, _OWN_WEIGHTS)
    own_belief = sigmoid(history)
    values["quarters"], _ = company.lean_of_places(evidence.quarters, own_belief, usual.quarter_rate)
    hunch = history + _QUARTERS_IN_BELIEF * values["quarters"]
    return values | company.plain_features(evidence, usual.norms), own_belief, hunch


def _starting_weights(values: dict[str, Floats], usual: Usual) -> Floats:
    """Places and friends count as far as they foretell what people's own dates say."""
    prior, history = float(logit(usual.habits.local_share)), usual.base + weigh(values, _OWN_WEIGHTS)
    mean, spread = np.array([(prior, _BASE_SPREAD), *_LEARNT.values()]).T
    rows = np.column_stack([values[name] for name in ("base", *_LEARNT)])
    found = regress_unseen(rows, history - prior, mean=mean, spread=spread)
    learnt = dict(zip(_LEARNT, _AGREEMENT_TRUST * found[1:], strict=True))
    # They say who the locals are, but not how many. Those with no exact geotag keep the odds of their dates.
    placed = values["placed"] > 0
    learnt["placed"] = level_shift((history + weigh(values, learnt))[placed], sigmoid(history)[placed])
    return as_vector(_OWN_WEIGHTS | learnt | {"base": usual.base, "social": _SOCIAL_WEIGHT})


def _belief(hunch: Floats, label: Floats, home: Floats) -> Floats:
    """What a person tells others. It holds no one else's label, so none can echo back to its owner."""
    return np.where(np.isnan(label), sigmoid(hunch + _home_log_odds(home)), label)


def _home_log_odds(home: Floats) -> Floats:
    return np.select([home == 1, home == 0], [HOME_HERE_LOG_ODDS, HOME_ELSEWHERE_LOG_ODDS], 0.0)
