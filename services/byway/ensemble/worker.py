"""Ensemble's worker: pulls the three models' evidence, and scores every method."""

from byway.core.authority.city_evidence import NUMBERS
from byway.core.authority.model import AuthorityModel
from byway.core.model import MAIN, SLOW
from byway.engine.commit.results import Output
from byway.engine.scheduling.city_spec import CityWorkerSpec

WORKER = CityWorkerSpec(
    name="ensemble",
    model=lambda node, city: AuthorityModel(),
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
            headline=("authority",),
        ),
        "published": Output(),
        "fit": Output(),
    },
    lanes={
        MAIN: ("history", "visits", "social", "friends", "labels"),
        SLOW: ("history", "groups", "social", "labels"),
    },
    revision=2,
)
