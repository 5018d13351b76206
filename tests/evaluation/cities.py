"""A small simulated city, as `Client.users` would return it."""

import numpy as np
import polars as pl

from byway.core.authority.evidence import latest_year, span_scores, temporal_scores
from byway.core.authority.fused import fused
from byway.core.authority.published import published
from byway.sources.truth import with_truth
from tests.ensemble.towns import given, only, town


def judged_city(labelled=range(0), judged=range(240), flip=None):
    """240 people with every score, and `truth` for the `judged`. The label of `flip` is the wrong one."""
    evidence, local = town(size=240)
    rng = np.random.default_rng(0)
    social, label = rng.exponential(1 + 2 * local), only(local, list(labelled))
    if flip is not None:
        label[flip] = 1 - label[flip]
    share = np.clip(rng.normal(0.65 - 0.3 * local, 0.25), 0, 1)
    evidence = given(evidence, social=social, social_held_out=social, group_share=share, label=label)
    scores = fused.score(fused.fit(evidence), evidence)
    people = evidence.people.with_columns(
        user_id=pl.col("person").cast(pl.String),
        source=pl.lit("default"),
        fused=scores.authority,
        fused_held_out=scores.held_out,
        temporal=temporal_scores(evidence.people, latest_year(evidence.people)),
        span=span_scores(evidence.people),
        **published.score(published.fit(evidence), evidence),
    )
    truth = pl.DataFrame({"user_id": people["user_id"], "familiar": local == 1})[list(judged)]
    return with_truth(people.fill_nan(None), truth, "town", None)
