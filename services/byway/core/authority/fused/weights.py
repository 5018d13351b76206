"""The weights that `fused` starts from, before it has seen any of a city's labels."""

import json
from pathlib import Path

import numpy as np

from byway.core.authority.evidence import Floats
from byway.core.authority.fused.features import NAMES

CHECK_IN_FILE = Path(__file__).with_name("check_in_weights.json")

# Stated, not fitted: there is no labelled photo data to fit to. Even odds come at about five separate
# trips, or at one stay of two months. Counts of photos say nothing, since visitors shoot the most.
PHOTO_RULE = {
    "base": -3.6,
    "trips": 3.4,
    "stay": 1.0,
    "returns": 0.7,
    "presence": 0.7,
    "places": 3.0,
    "friends": 0.8,
    "social": 0.7,
}


def as_vector(weights: dict[str, float]) -> Floats:
    return np.array([weights.get(name, 0.0) for name in NAMES])


def starting_weights(sparseness: float) -> Floats:
    """Between the weights fitted to check-ins (0) and the rule for photos (1).

    Where people post daily, a fortnight's silence means that they left. Where they post monthly, it does not.
    """
    check_ins = json.loads(CHECK_IN_FILE.read_text(encoding="utf-8"))
    return sparseness * as_vector(PHOTO_RULE) + (1 - sparseness) * as_vector(check_ins)
