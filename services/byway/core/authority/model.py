"""Every method's score for a city's people, from the three models' evidence."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Table
from byway.core.authority.city_evidence import NOBODY, CityEvidence, in_canonical_order
from byway.core.authority.evidence import Evidence, span_scores, temporal_scores
from byway.core.authority.fused import fused
from byway.core.authority.fused.habits import Clues, Habits
from byway.core.authority.fused.standing import Standing
from byway.core.authority.published import published
from byway.core.model import MAIN, CityModel, Results

_NO_KEYS = np.zeros(0, np.uint64)
# The columns that name a row's people, where that is not its key.
_PEOPLE_IN = {"visits": ("person",), "friends": ("person", "friend"), "labels": ("person",)}


class AuthorityModel(CityModel):
    """Without `ensembles`, the slow fit only tells which latent group is familiar, and takes no time."""

    def __init__(self, ensembles: bool = True) -> None:
        self._fit_published = partial(published.fit, train=ensembles)
        self._evidence = CityEvidence()
        self._fused: fused.Model | None = None
        # Under the standing fit, a person's clues are `live` until their history changes.
        self._clues = Table(dict.fromkeys(Clues._fields, np.float64))
        self._published: published.Published | None = None
        # From a full score until a row is removed or a fit ends; and whose rows have changed since any score.
        self._standing: Standing | None = None
        self._changed: list[Keys] = []

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        self._evidence.apply(table, rows)
        if rows["gone"].any():
            self._standing = None
        if self._standing:
            self._changed += (rows[name].to_numpy() for name in _PEOPLE_IN.get(table, ("key",)))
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
        self._standing = None
        if lane == MAIN:
            self._fused = fitted
            self._clues["live"][:] = False
        else:
            self._published = fitted
            self._evidence.people["touched"][:] = True

    def score(self, results: Results) -> None:
        self._changed = []
        if (evidence := self._evidence.evidence()) is None:
            results.retain("scores", _NO_KEYS)
            results.retain("published", _NO_KEYS)
            return
        if self._fused:
            scores, rows = self._score_fused(self._fused, evidence)
            results.write("scores", rows)
            self._standing = Standing(evidence, scores)
        results.retain("published", evidence.people["person"].to_numpy())
        self._score_published(results, evidence.people)

    def score_in_haste(self, results: Results) -> bool:
        """Scores only those whose own rows have changed. What that says of other people waits."""
        if not (self._fused and self._standing):
            return super().score_in_haste(results)
        changed, self._changed = np.concatenate([_NO_KEYS, *self._changed]), []
        if few := self._evidence.evidence(changed):
            who, size = few.people["who"].to_numpy(), len(self._evidence.people)
            others = self._standing.others(who, size, *self._evidence.friendships())
            results.update("scores", self._score_fused(self._fused, replace(few, others=others))[1])
            self._score_published(results, few.people)
        return True

    def _score_fused(self, model: fused.Model, evidence: Evidence) -> tuple[fused.Scores, pl.DataFrame]:
        people = evidence.people
        scores = fused.score(model, evidence, self._current_clues(model.usual.habits, people))
        return scores, (
            people.drop("who", "group_share", "year_terms", "gaps", "last_day")
            .rename({"person": "key"})
            .with_columns(
                authority=scores.authority,
                fused_held_out=scores.held_out,
                temporal=temporal_scores(people, model.latest_year),
                span=span_scores(people),
                **{f"part_{name}": part for name, part in scores.parts.items()},
            )
        )

    def _current_clues(self, habits: Habits, people: pl.DataFrame) -> Clues:
        kept, rows = self._clues, self._clues.find(people["person"].to_numpy())
        due = ~kept["live"][rows]
        for name, values in habits.clues(people.filter(due))._asdict().items():
            kept[name][rows[due]] = values
        kept["live"][rows] = True
        return Clues(*(kept[name][rows] for name in Clues._fields))

    def _score_published(self, results: Results, people: pl.DataFrame) -> None:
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
