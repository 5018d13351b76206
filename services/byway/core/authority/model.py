"""Every method's score for a city's people, from the three models' evidence."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from byway.core.authority.city_evidence import CityEvidence, in_canonical_order
from byway.core.authority.evidence import Evidence, span_scores, temporal_scores
from byway.core.authority.fused import fused
from byway.core.authority.published import published
from byway.core.model import MAIN, CityModel, Results

_NOBODY = np.zeros(0, np.uint64)


class AuthorityModel(CityModel):
    """Without `ensembles`, the slow fit only tells which latent group is familiar, and takes no time."""

    def __init__(self, ensembles: bool = True) -> None:
        self._fit_published = partial(published.fit, train=ensembles)
        self._evidence = CityEvidence()
        self._fused = fused.PRIOR
        self._published: published.Published | None = None

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        self._evidence.apply(table, rows)

    def fit(self, lane: str) -> Callable[[], Any]:
        evidence, cells = self._evidence.evidence(), self._evidence.cell_keys()
        if evidence is None:
            return lambda: fused.PRIOR if lane == MAIN else published.Published()
        return lambda: (fused.fit if lane == MAIN else self._fit_published)(
            in_canonical_order(evidence, cells)
        )

    def install(self, lane: str, fitted: Any) -> None:
        if lane == MAIN:
            self._fused = fitted
        else:
            self._published = fitted
            self._evidence.people["touched"][:] = True

    def score(self, results: Results) -> None:
        if (evidence := self._evidence.evidence()) is None:
            results.retain("scores", _NOBODY)
            results.retain("published", _NOBODY)
            return
        people, scores = evidence.people, fused.score(self._fused, evidence)
        results.write(
            "scores",
            people.drop("who", "group_share", "year_terms")
            .rename({"person": "key"})
            .with_columns(
                authority=scores.authority,
                fused_held_out=scores.held_out,
                temporal=temporal_scores(people, self._fused.latest_year),
                span=span_scores(people),
                **{f"part_{name}": part for name, part in scores.parts.items()},
            ),
        )
        self._score_published(results, people)

    def _score_published(self, results: Results, people: pl.DataFrame) -> None:
        results.retain("published", people["person"].to_numpy())
        if self._published is None:
            # Until the first fit after a restart, the stored scores stand.
            return
        touched = self._evidence.people["touched"]
        if (due := people.filter(touched[people["who"].to_numpy()])).height:
            scores = published.score(self._published, Evidence(due))
            results.update("published", due.select("group_share", key="person", **scores))
        touched[:] = False
        fit = {
            "key": [0],
            "familiar_group": [self._published.familiar_group],
            "missing": [json.dumps(self._published.missing)],
        }
        results.write(
            "fit", pl.DataFrame(fit, {"key": pl.UInt64, "familiar_group": pl.Int64, "missing": pl.String})
        )
