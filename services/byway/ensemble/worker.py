"""Ensemble's worker: pulls the three models' evidence, and scores every method."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from byway.ensemble import fused, published
from byway.ensemble.evidence import Evidence, span_scores, temporal_scores
from byway.ensemble.roster import NUMBERS, Roster, in_canonical_order
from byway.geo.cities import City
from byway.runtime.city_model import CityModel, CityWorkerSpec
from byway.runtime.node import Node
from byway.runtime.results import Output, Results
from byway.runtime.settling import MAIN, SLOW

_NOBODY = np.zeros(0, np.uint64)


class AuthorityModel(CityModel):
    def __init__(self, node: Node, city: City) -> None:
        self._roster = Roster()
        self._fused = fused.PRIOR
        self._published: published.Published | None = None

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        self._roster.apply(table, rows)

    def fit(self, lane: str) -> Callable[[], Any]:
        evidence, cells = self._roster.evidence(), self._roster.cell_keys()
        if evidence is None:
            return lambda: fused.PRIOR if lane == MAIN else published.Published()
        return lambda: (fused.fit if lane == MAIN else published.fit)(in_canonical_order(evidence, cells))

    def install(self, lane: str, fitted: Any) -> None:
        if lane == MAIN:
            self._fused = fitted
        else:
            self._published = fitted
            self._roster.people["touched"][:] = True

    def score(self, results: Results) -> None:
        if (evidence := self._roster.evidence()) is None:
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
        touched = self._roster.people["touched"]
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


WORKER = CityWorkerSpec(
    name="ensemble",
    model=AuthorityModel,
    facts={"labels": ("person", "familiar")},
    upstream={
        "temporal": {"history": ()},
        "location": {"visits": (), "groups": ()},
        "graph": {"social": NUMBERS["social"], "friends": ()},
    },
    outputs={
        "scores": Output(
            watch=("authority", "fused_held_out", "social", "temporal", "home", "label"),
            documents=lambda rows: rows.select(
                "user_id", "source", "authority", "social", "temporal", "photos", "days"
            ),
        ),
        "published": Output(),
        "fit": Output(),
    },
    lanes={
        MAIN: ("history", "visits", "social", "friends", "labels"),
        SLOW: ("history", "groups", "social", "labels"),
    },
)
