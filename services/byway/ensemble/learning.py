"""How far a city's labels and stated homes move the weights of `fused`."""

import numpy as np

from byway.ensemble.evidence import Floats
from byway.ensemble.logistic import regress

_WEIGHT_SPREAD = 0.4
_FREE_SPREAD = 10.0
# Examples count half once the rarer class has this many, and not at all while it has none.
_HALF_TRUST_EXAMPLES = 10
_HOME_TRUST = 0.5
# Labels that sit further than this from the model's level were probably picked by class.
_MAX_LEVEL_SHIFT = 1.0


def learn(rows: Floats, label: Floats, home: Floats, start: Floats) -> Floats:
    """Weights that start at `start` and follow the examples as far as their number and balance warrant.

    Each of `rows` has a `label` or a `home`; the other may be NaN. Who states a home depends on where it
    is, so homes get an intercept of their own, which is thrown away: they teach slopes, not the level.
    """
    labelled = ~np.isnan(label)
    outcome = np.where(labelled, label, home)
    trust = np.where(labelled, _trust(outcome[labelled]), _HOME_TRUST * _trust(outcome[~labelled]))
    shift = regress(
        labelled[:, None].astype(np.float64),
        outcome,
        mean=np.zeros(1),
        spread=np.full(1, _FREE_SPREAD),
        trust=trust,
        offset=rows @ start,
    )[0]
    selection = shift - np.clip(shift, -_MAX_LEVEL_SHIFT, _MAX_LEVEL_SHIFT)
    return regress(
        np.column_stack([rows, ~labelled]),
        outcome,
        mean=np.append(start, 0),
        spread=np.append(np.full(len(start), _WEIGHT_SPREAD), _FREE_SPREAD),
        trust=trust,
        offset=selection * labelled,
    )[:-1]


def _trust(outcome: Floats) -> float:
    rarer = min(outcome.sum(), len(outcome) - outcome.sum())
    return float(rarer / (rarer + _HALF_TRUST_EXAMPLES))
