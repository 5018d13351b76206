"""What each person's own dates say, measured against how the city's people post. It needs no labels."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from byway.core.authority.evidence import Floats
from byway.core.authority.fused.rhythms import Rhythms
from byway.core.authority.fused.whereabouts import Whereabouts

_SAMPLE_PEOPLE = 10_000
# Beyond about this, more of the same evidence adds little: people move house.
_CLEAR_LOG_ODDS = 2.0


class Clues(NamedTuple):
    """By person, log likelihood ratios: from the gaps between days here, and from the days elsewhere."""

    rhythm: Floats
    presence: Floats


class Habits(NamedTuple):
    rhythms: Rhythms
    whereabouts: Whereabouts

    @classmethod
    def fit(cls, people: pl.DataFrame) -> Self:
        # Keys are hashes, so the first of them are a fair sample.
        sample = people.sort("person").head(_SAMPLE_PEOPLE)
        rhythms = Rhythms.fit(sample)
        return cls(rhythms, Whereabouts.fit(sample, rhythms.clues(sample), float(rhythms.locals.sum())))

    @property
    def local_share(self) -> float:
        return float(self.whereabouts.locals.sum())

    def clues(self, people: pl.DataFrame) -> Clues:
        """A person's clues rest on their own history alone."""
        presence = _CLEAR_LOG_ODDS * np.arcsinh(self.whereabouts.clues(people) / _CLEAR_LOG_ODDS)
        return Clues(self.rhythms.clues(people), presence)
