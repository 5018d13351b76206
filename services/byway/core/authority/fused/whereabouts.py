"""What a person's photos from elsewhere say: locals spend most of their time here, and visitors little.

Many data sets hold one city alone. So one kind of person is never seen elsewhere, whoever they are, and the
city's own people say how common that kind is.
"""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats, column
from byway.core.authority.fused.mixture import fit_shares, log_ratios, within
from byway.core.authority.logistic import sigmoid

# The log-odds that one of a person's active days is here. Kinds are these for locals, then for visitors.
_HERE = np.tile(np.arange(-6, 6.1, 0.75), 2)
_LOCAL = np.arange(len(_HERE)) < len(_HERE) // 2
_USUAL_HERE, _SPREAD = np.where(_LOCAL, 1.5, -2.0), 1.4


class Whereabouts(NamedTuple):
    """A city's shares of locals and of visitors of each kind. The last kind is never seen elsewhere."""

    locals: Floats
    visitors: Floats

    @classmethod
    def fit(cls, people: pl.DataFrame, clues: Floats, local_share: float) -> Self:
        """`clues` and `local_share` are what the people's days here have shown."""
        gap = (_HERE - _USUAL_HERE) / _SPREAD
        followed = within(_LOCAL, np.exp(-0.5 * gap**2), local_share)
        expected = np.append(followed, [local_share, 1 - local_share]) / 2
        local, gap = np.append(_LOCAL, [True, False]), np.append(gap, [0, 0])
        unfollowed = np.arange(len(local)) >= len(_HERE)
        shape = [(gap * local, 0.4), (gap * ~local, 0.4), ((gap**2 - 1) * ~unfollowed, 0.15)]
        likelihoods = _log_likelihoods(people)
        likelihoods = np.column_stack([likelihoods, likelihoods[:, -1]]) + clues[:, None] * local
        shares = fit_shares(likelihoods, expected, [(local, 1.0), (unfollowed, 5.0), *shape])

        def merged(own: Floats) -> Floats:
            return np.append(own[:-2], own[-2:].sum())

        return cls(merged(shares * local), merged(shares * ~local))

    @property
    def coverage(self) -> float:
        """The share of visitors who are seen mostly elsewhere. A few photos past the boundary add none."""
        return float(self.visitors[:-1][_HERE < 0].sum() / self.visitors.sum())

    def clues(self, people: pl.DataFrame) -> Floats:
        """Each person's log likelihood ratio, of being local against being a visitor."""
        return log_ratios(_log_likelihoods(people), self.locals, self.visitors)


def _log_likelihoods(people: pl.DataFrame) -> Floats:
    """A week is one observation, since the days of one trip are not independent."""
    days, away = column(people, "days"), column(people, "days_elsewhere")
    weeks = (column(people, "weeks") + column(people, "weeks_elsewhere"))[:, None]
    share, here = (days / (days + away))[:, None], sigmoid(_HERE)
    # Only those who were seen here are in the data.
    seen = np.log1p(-np.exp(weeks * np.log1p(-here)))
    followed = weeks * (share * np.log(here) + (1 - share) * np.log1p(-here)) - seen
    return np.column_stack([followed, np.where(away > 0, -np.inf, 0)])
