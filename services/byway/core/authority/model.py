"""Every method's score for a city's people, from the three models' evidence."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from byway.core.arrays.table import Table
from byway.core.authority.city_evidence import NOBODY, CityEvidence, in_canonical_order
from byway.core.authority.evidence import Evidence, span_scores, temporal_scores
from byway.core.authority.fused import fused
from byway.core.authority.fused.habits import Clues, Habits
from byway.core.authority.published import published
from byway.core.model import MAIN, CityModel, Results

_NO_KEYS = np.zeros(0, np.uint64)


class AuthorityModel(CityModel):
    """Without `ensembles`, the slow fit only tells which latent group is familiar, and takes no time."""

    def __init__(self, ensembles: bool = True) -> None:
        self._fit_published = partial(published.fit, train=ensembles)
        self._evidence = CityEvidence()
        self._fused: fused.Model | None = None
        # Under the standing fit, a person's clues are `live` until their history changes.
        self._clues = Table(dict.fromkeys(Clues._fields, np.float64))
        self._published: published.Published | None = None

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        self._evidence.apply(table, rows)
        if table == "history":
            changed = self._clues.add(rows["key"].to_numpy())
            self._clues["live"][changed] = False

    def fit(self, lane: str) -> Callable[[], Any]:
        evidence = self._evidence.evidence() or NOBODY
        if lane == MAIN:
            return lambda: fused.fit(in_canonical_order(evidence))
        if evidence is NOBODY:
            return published.Published
        return lambda: self._fit_published(in_canonical_order(evidence))

    def install(self, lane: str, fitted: Any) -> None:
        if lane == MAIN:
            self._fused = fitted
            self._clues["live"][:] = False
        else:
            self._published = fitted
            self._evidence.people["touched"][:] = True

    def score(self, results: Results) -> None:
        if (evidence := self._evidence.evidence()) is None:
            results.retain("scores", _NO_KEYS)
            results.retain("published", _NO_KEYS)
            return
        if self._fused:
            self._score_fused(results, self._fused, evidence)
        self._score_published(results, evidence.people)

    def _score_fused(self, results: Results, model: fused.Model, evidence: Evidence) -> None:
        people = evidence.people
        scores = fused.score(model, evidence, self._current_clues(model.usual.habits, people))
        results.write(
            "scores",
            people.drop("who", "group_share", "year_terms", "gaps", "last_day")
            .rename({"person": "key"})
            .with_columns(
                authority=scores.authority,
                fused_held_out=scores.held_out,
                temporal=temporal_scores(people, model.latest_year),
                span=span_scores(people),
                **{f"part_{name}": part for name, part in scores.parts.items()},
            ),
        )

    def _current_clues(self, habits: Habits, people: pl.DataFrame) -> Clues:
        kept, rows = self._clues, self._clues.find(people["person"].to_numpy())
        due = ~kept["live"][rows]
        for name, values in habits.clues(people.filter(due))._asdict().items():
            kept[name][rows[due]] = values
        kept["live"][rows] = True
        return Clues(*(kept[name][rows] for name in Clues._fields))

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
