"""How much weak voices count for at one place."""

import numpy as np
import polars as pl

from byway.core.arrays.tally import Indices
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
    """How many people each group counts as, given the sum of their `support`."""
    return heard_by_side(people[:, None], support[:, None])[:, 0]


def heard_in(groups: Indices, support: Floats, size: int) -> Floats:
    """The same for `size` groups, given each member's group and support."""
    people, borne_out = (np.bincount(groups, each, size).astype(np.float64) for each in (None, support))
    return heard(people, borne_out).round(6)


def heard_by_side(people: Floats, support: Floats) -> Floats:
    """The same for (groups, sides), where support counts only on its own side.

    The sides share their group's allowances, so that weak voices who lean as the rest do move no share.
    """
    beyond = np.maximum(people - (1 + _SPARE_SHARE) * support - _SPARE_PEOPLE * _shares(people), 0)
    unheard = _MOST_UNHEARD * np.tanh(beyond.sum(axis=1, keepdims=True) / _MOST_UNHEARD)
    return people - unheard * _shares(beyond)


def backing(voices: Floats) -> Floats:
    """From 0 for a place that no established person has been to, to 1."""
    return (voices / _BACKERS).clip(0, 1)


def weights(voice: pl.Expr) -> pl.Expr:
    """Over a place's people: each one's weight in a mean."""
    return voice + (1 - voice) * (_WEAK_IN_A_MEAN / (1 - voice).sum()).clip(upper_bound=1)


def _shares(sides: Floats) -> Floats:
    return sides / sides.sum(axis=1, keepdims=True).clip(1e-12)
