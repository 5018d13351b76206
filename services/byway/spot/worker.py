"""The spot worker: keeps each city's spots current, and stores what the API answers from."""

import polars as pl

from byway.core.model import MAIN
from byway.core.records.routing import MARK_COLUMNS
from byway.core.spots.clustering.levels import id_texts
from byway.core.spots.context import Context
from byway.core.spots.model import SpotModel
from byway.core.spots.photos import COLUMNS
from byway.core.spots.scoring.obscurity import head_counts
from byway.core.spots.scoring.verdict import verdicts
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.engine.commit.results import Output
from byway.engine.node import Node
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.geo.cities import City


def _model(node: Node, city: City) -> SpotModel:
    return SpotModel(Context(city, node.settings.floors, load_vocabulary(node.settings.vocabulary)))


def _documents(spots: pl.DataFrame) -> pl.DataFrame:
    named = spots.with_columns(*verdicts(), *head_counts(), spot_id=id_texts(spots["key"]))
    return named.drop("key", "parent", "gone", "version", "line", "neighbourhood", "^batch_.*$", strict=False)


WORKER = CityWorkerSpec(
    name="spot",
    model=_model,
    facts={"photos": COLUMNS, "marks": tuple(MARK_COLUMNS)},
    upstream={
        "ensemble": {
            "scores": ["authority", "social", "temporal", "span"],
            "published": ["location", "svm", "dwe"],
        }
    },
    outputs={
        "spots": Output(documents=_documents, headline=("obscurity", "quality")),
        **dict.fromkeys(
            ("summary", "details", "former", "curated", "struck", "muted", "cells", "voices", "districts"),
            Output(),
        ),
    },
    lanes={MAIN: ("photos", "marks")},
    revision=5,
    stored_only=("published",),
    urgent=("marks",),
    lasting=("former",),
)
