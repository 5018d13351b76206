"""Ten visitors cannot move one of a list's best places out of its top."""

import numpy as np
import polars as pl
import pytest

from byway.core.spots.scoring.contenders import least_gems
from byway.core.spots.scoring.obscurity import Crowds
from byway.core.spots.scoring.verdict import compared, verdicts

# Many small places of nearly equal worth, so that a slight loss costs many ranks.
CLOSE_FIELD = np.linspace(0.95, 0.7, 60)


def order(visitors, quality=CLOSE_FIELD, hidden=False):
    """The keys of places with 8 locals each, best first."""
    people = 8.0 + visitors
    crowds = Crowds(people, np.full(len(people), 8.0), people)
    spots = pl.DataFrame(crowds.scores(0.5, None)).with_row_index("key")
    spots = spots.with_columns(people=people, heard=people, local_share=crowds.local_share, quality=quality)
    plain = {"level": -1, "event": False, "named": True, "passers_by": 0.0, "backing": 1.0}
    spots = compared(spots.with_columns(**plain, hidden=hidden, line=pl.lit(None, pl.String)))
    return spots.with_columns(verdicts()).filter(~pl.col("hidden")).sort(-pl.col("gem"))["key"].to_list()


def struck(places, by):
    return by * np.isin(np.arange(len(CLOSE_FIELD)), places)


@pytest.mark.parametrize("places", [[0], [2], [0, 1, 2, 3, 4]])
def test_ten_visitors_leave_the_best_places_in_the_top_twenty_and_a_crowd_does_not(places):
    assert set(places) <= set(order(struck(places, 10))[:20])
    assert not set(places) & set(order(struck(places, 25))[:20])


def test_a_place_that_would_not_be_among_the_best_is_not_kept():
    assert 14 not in order(struck([14], 10))[:20]


def test_hidden_places_take_nobodys_rank():
    assert 14 in order(struck([14], 10), hidden=np.arange(len(CLOSE_FIELD)) < 14)[:20]


@pytest.mark.parametrize("seed", range(5))
def test_however_many_contend_the_first_ten_stay_and_the_rest_go_by_their_claims(seed):
    rng = np.random.default_rng(seed)
    gem = np.sort(rng.random(100))[::-1] / 2
    ringless = gem + rng.random(100) * seed / 10
    top = np.argsort(-np.maximum(gem, least_gems(gem, ringless)))[:20]
    contenders = [row for row in np.argsort(-ringless) if row >= 10 and ringless[row] >= gem[4]][:10]
    others = [row for row in range(100) if row not in contenders]
    assert set(top) == set((contenders + others)[:20])
