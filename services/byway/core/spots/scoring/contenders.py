"""Keeps a list's best places near its top, whichever ten visitors come.

Ten fake accounts can pass for visitors, and no rule can tell which they are. But few places would be among
the best without ten of their visitors, so the top of the list has room for all of them.
"""

import numpy as np

from byway.geo.grid import Floats

# A *contender* would be among so many best. It is kept among the top, as are the first few in any case.
_BEST, _SAFE, _TOP = 5, 10, 20
# Those who are kept stand just above the first place that is left out, in the order of their claims.
_ABOVE = 0.02


def least_gems(gem: Floats, ringless: Floats) -> Floats:
    """The least `gem` of each spot in a list, given what it would have without a ring's worth of visitors."""
    kept = np.zeros(len(gem))
    if len(gem) <= _TOP:
        return kept
    ranked, claim = np.sort(gem)[::-1], np.maximum(gem, ringless)
    safe = gem >= ranked[_SAFE - 1]
    # Equal claims go in or stay out together, so the order of the rows decides nothing.
    rivals = np.sort(claim * ~safe)[::-1]
    contends = ~safe & (claim >= ranked[_BEST - 1]) & (claim > rivals[_TOP - _SAFE])
    line = np.sort(gem * ~contends)[::-1][_TOP - contends.sum()]
    kept[contends] = line * (1 + _ABOVE * claim[contends])
    return kept
