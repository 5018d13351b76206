"""What the gaps between a person's days in a city say: do they keep coming, or come on trips?

Someone is about for spells and away between them, posts on some of the days when they are about, and in the
end gives up the platform. A *kind* fixes those rates. How common each kind is comes from the city's own
people, so one model serves daily check-ins and monthly photos.
"""

from functools import cache
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from byway.core.authority.evidence import LATEST_YEAR_PEOPLE, Floats, Mask, column
from byway.core.authority.fused.mixture import Trait, fit_shares, log_ratios, within
from byway.core.authority.logistic import sigmoid
from byway.core.authority.temporal.history import GAP_BINS

# The mean days about and away. Regulars post steadily, or in bursts. Travellers come for a day or two, for
# a holiday, or twice a year. Where photos are sparse, a kind that came more often would swallow the locals.
_REGULARS = ((60, 6), (4, 8))
_TRAVELLERS = ((1.5, 3000), (5, 3000), (3, 200))
_DAYS_ON_PLATFORM = (30, 200, 3000)
# The log-odds of posting on a day about: from once in three years to most days.
_EAGERNESS = np.arange(-7, 2.1, 0.75)
_USUAL_EAGERNESS, _EAGERNESS_SPREAD, _HOLIDAY_EAGERNESS = -2.5, 1.7, 1.4
_USUAL_REGULARS = 0.27
# Some regulars are day-trippers or commuters. The odds that one is local rise with how often they post.
_LOCAL_LOG_ODDS, _LOCAL_SLOPE = 1.25, 1.5
_LOCAL_TRAVELLERS = 0.02
# Any kind may show any gap, since cameras' clocks are sometimes wrong.
_STRAY = 1e-5
_SILENCES = np.unique(np.geomspace(1, 8000, 40).round().astype(np.int64)) - 1


class _Kinds(NamedTuple):
    regular: Mask
    eagerness: Floats
    spells: Floats
    stay: Floats
    away: Floats
    lifetime: Floats

    def silent_for(self, days: np.ndarray) -> Floats:
        """(days, kinds): the chance that a day with a post is followed by this many without."""
        keep, quiet, leave, back = (
            1 - 1 / self.lifetime,
            sigmoid(-self.eagerness),
            1 / self.stay,
            1 / self.away,
        )
        none = np.zeros_like(keep)
        # From one day to the next, between being about, being away and having given up.
        moves = [
            [keep * (1 - leave) * quiet, keep * leave, 1 - keep],
            [keep * back * quiet, keep * (1 - back), 1 - keep],
            [none, none, none + 1],
        ]
        steps = np.array(moves).transpose(2, 0, 1)
        return np.array([np.linalg.matrix_power(steps, count)[:, 0].sum(axis=1) for count in days])

    def seen_within(self, period_days: float) -> Floats:
        """About the chance of posting at all. The data lacks those who never did."""
        alive = 1 / (1 / self.lifetime + 2 / period_days)
        about = np.where(
            self.regular, alive * self.stay / (self.stay + self.away), self.stay * (1 + alive / self.away)
        )
        posts = sigmoid(self.eagerness) * about
        return posts / (1 + posts)


class Rhythms(NamedTuple):
    """A city's shares of locals and of visitors of each kind, and the day on which its data ends."""

    locals: Floats
    visitors: Floats
    last_day: float

    @classmethod
    def fit(cls, people: pl.DataFrame) -> Self:
        kinds, last = _kinds(), np.sort(column(people, "last_day"))
        # A few wrong dates move neither end.
        strays = min(max(LATEST_YEAR_PEOPLE - 1, len(last) // 200), len(last) // 2)
        last_day = last[-1 - strays] if len(last) else -np.inf
        first = column(people, "last_day") - column(people, "span_days")
        first_day = np.quantile(first, 0.05) if len(first) else 0
        seen = kinds.seen_within(max(last_day - first_day, 0) + 30)
        usual = _USUAL_EAGERNESS + _HOLIDAY_EAGERNESS * ~kinds.regular
        expected = seen * np.exp(-0.5 * ((kinds.eagerness - usual) / _EAGERNESS_SPREAD) ** 2)
        expected = within(kinds.regular, expected, _USUAL_REGULARS)
        shares = fit_shares(_log_likelihoods(people, last_day), expected, _traits(kinds, expected))

        pace = np.log(sigmoid(kinds.eagerness) * kinds.stay / (kinds.stay + kinds.away))
        usual_pace = np.average(pace, weights=shares / seen * kinds.regular)
        local = np.where(
            kinds.regular, sigmoid(_LOCAL_LOG_ODDS + _LOCAL_SLOPE * (pace - usual_pace)), _LOCAL_TRAVELLERS
        )
        return cls(shares * local, shares * (1 - local), float(last_day))

    def clues(self, people: pl.DataFrame) -> Floats:
        """Each person's log likelihood ratio, of being local against being a visitor."""
        return log_ratios(_log_likelihoods(people, self.last_day), self.locals, self.visitors)


@cache
def _kinds() -> _Kinds:
    rows = product(_EAGERNESS, enumerate((*_REGULARS, *_TRAVELLERS)), _DAYS_ON_PLATFORM)
    eagerness, spells, *rest = np.array([(z, n, *days, life) for z, (n, days), life in rows]).T
    return _Kinds(spells < len(_REGULARS), eagerness, spells, *rest)


def _traits(kinds: _Kinds, expected: Floats) -> list[Trait]:
    """What a city's data may change: how many are regulars, how eagerly people post, and for how long."""

    def apart(values: Floats | Mask) -> Floats:
        """Less the mean among the regulars or the travellers, so that it does not also say how many are."""
        means = [np.average(values, weights=expected * group) for group in (kinds.regular, ~kinds.regular)]
        return values - np.where(kinds.regular, *means)

    eager, traveller = (kinds.eagerness - _USUAL_EAGERNESS) / 2, ~kinds.regular
    return [
        (kinds.regular, 1.0),
        (apart(eager), 2.0),
        (apart(eager**2), 0.3),
        (apart(eager * traveller), 1.0),
        (apart(eager**2 * traveller), 0.3),
        *((apart(kinds.lifetime == days), 0.7) for days in _DAYS_ON_PLATFORM),
        *((apart(kinds.spells == number), 0.7) for number in np.unique(kinds.spells)),
    ]


@cache
def _tables() -> tuple[Floats, Floats]:
    """By kind, the log chance of a gap in each bin, and of each of `_SILENCES` before the data ends."""
    beyond = _kinds().silent_for(np.array([0, *GAP_BINS, 10**6]))
    return np.log(beyond[:-1] - beyond[1:] + _STRAY), np.log(_kinds().silent_for(_SILENCES) + _STRAY)


def _log_likelihoods(people: pl.DataFrame, last_day: float) -> Floats:
    """Someone who first came last week has had no time to show that they stay, or that they left."""
    gaps, silences = _tables()
    counts = people["gaps"].explode().drop_nulls().to_numpy().reshape(-1, len(gaps))
    silent_days = np.maximum(last_day - column(people, "last_day"), 0)
    return counts @ gaps + silences[np.searchsorted(_SILENCES, silent_days, "right") - 1]
