"""How far a city's labels and stated homes move the weights of `fused`."""

import numpy as np

from byway.core.authority.evidence import Floats
from byway.core.authority.logistic import level_shift, regress, sigmoid

# How far a weight may be out. Hundreds of labels may show that the city's own fit was far wrong.
_WEIGHT_SPREAD, _WIDEST_SPREAD, _AMPLE_LABELS = 0.3, 2.0, 400
_FREE_SPREAD = 10.0
# Examples count half once the rarer class has this many, and not at all while it has none.
_HALF_TRUST_EXAMPLES = 25
_HOME_TRUST = 0.5
# Labels that sit further than this from the model's level were probably picked by class. The more
# lopsided they are, the likelier that is, so this much is allowed only to an even split.
_MAX_LEVEL_SHIFT = 1.0


def learn(rows: Floats, label: Floats, home: Floats, start: Floats) -> Floats:
    """Weights that start at `start` and follow the examples as far as their number and balance warrant.

    `rows` (people, features) is the whole city, and its first feature is the constant. `label` and `home`
    are NaN where unknown.
    """
    labelled = ~np.isnan(label)
    weights = _follow_homes(rows, np.where(labelled, np.nan, home), start)
    return _follow_labels(rows[labelled], label[labelled], weights)


def _follow_homes(rows: Floats, home: Floats, start: Floats) -> Floats:
    """Who states a home depends on where it is, so homes say who the locals are, but not how many."""
    stated = ~np.isnan(home)
    trust = _HOME_TRUST * _trust(home[stated])
    if not trust:
        return start
    spread = np.append(_FREE_SPREAD, np.full(len(start) - 1, _WEIGHT_SPREAD))
    weights = regress(rows[stated], home[stated], mean=start, spread=spread, trust=trust)
    weights[0] += level_shift(rows @ weights, sigmoid(rows @ start))
    return weights


def _follow_labels(rows: Floats, label: Floats, start: Floats) -> Floats:
    trust = _trust(label)
    if not trust:
        return start
    shift = level_shift(rows @ start, label)
    allowed = _MAX_LEVEL_SHIFT * 4 * label.var()
    selection = shift - np.clip(shift, -allowed, allowed)
    spread = np.full(
        len(start), np.interp(_rarer(label), (0, _AMPLE_LABELS), (_WEIGHT_SPREAD, _WIDEST_SPREAD))
    )
    return regress(rows, label, mean=start, spread=spread, trust=trust, offset=selection)


def _trust(outcome: Floats) -> float:
    return _rarer(outcome) / (_rarer(outcome) + _HALF_TRUST_EXAMPLES)


def _rarer(outcome: Floats) -> float:
    return float(min(outcome.sum(), len(outcome) - outcome.sum()))
