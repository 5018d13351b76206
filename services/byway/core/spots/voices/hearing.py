"""How much weak voices count for at one place."""

import numpy as np
import polars as pl

from byway.geo.grid import Floats

# A voice from this on is *established*: it can bear out others.
ESTABLISHED = 0.5
# So many accounts, however well they pass for real people, must not overrule the map or start trust.
RING = 10
# Chance brings a place more weak voices than usual: up to this many, and this share more.
_SPARE_PEOPLE, _SPARE_SHARE = 1.0, 0.2
# Of those beyond that, a few count for next to nothing, but no more than this many go unheard.
_MOST_UNHEARD = 15.0
# A place whose people have so many voices between them is fully backed.
_BACKERS = 1.5
# In a mean over a spot's people, weak voices together count as this many.
_WEAK_IN_A_MEAN = 2.0


def heard(people: Floats, support: Floats) -> Floats:
    """How many people a group counts as, given the sum of their `support`."""
    beyond = np.maximum(people - (1 + _SPARE_SHARE) * support - _SPARE_PEOPLE, 0)
    return people - _MOST_UNHEARD * np.tanh(beyond / _MOST_UNHEARD)


def backing(voices: Floats) -> Floats:
    """From 0 for a place that no established person has been to, to 1."""
    return (voices / _BACKERS).clip(0, 1)


def weights(voice: pl.Expr) -> pl.Expr:
    """Over a place's people: each one's weight in a mean."""
    return voice + (1 - voice) * (_WEAK_IN_A_MEAN / (1 - voice).sum()).clip(upper_bound=1)
