"""Everything that a deployment answers, in a form that can be compared."""

from collections import defaultdict

import polars as pl
import shapely
from google.protobuf.json_format import MessageToDict
from polars.testing import assert_frame_equal

from byway import analyze
from byway.errors import NotReady
from tests.system.histories import Current, play


def answers(client, slow=True, cities=None):
    found = {} if cities else {"sources": client.sources().filter(pl.sum_horizontal(pl.exclude("name")) > 0)}
    for city in cities or [city.id for city in client.cities()]:
        questions = {
            "users": lambda city: client.users(city, all_methods=slow).sort("source", "user_id"),
            **{
                f"spots {n}": lambda city, n=n: client.spots(city, level=n).sort("spot_id")
                for n in (None, 0, 3, 4)
            },
            "hidden": lambda city: client.spots(city, include_hidden=True, lang="fr").sort("spot_id"),
            "topic": lambda city: client.spots(city, "temple").sort("spot_id"),
            "details": lambda city: _messages(
                client.spot(city, spot) for spot in client.spots(city, sort="popularity", limit=2)["spot_id"]
            ),
            "flows": lambda city: client.flows(city),
            "crowding": lambda city: client.crowding(city).places,
            "communities": lambda city: pl.DataFrame(
                [(each.people, each.social) for each in client.communities(city)], orient="row"
            ),
        }
        if slow:
            questions["regions"] = lambda city: pl.DataFrame(
                [MessageToDict(region) for region in client.regions(city)]
            )
        for name, ask in questions.items():
            try:
                answer = ask(city)
                found[f"{city} {name}"] = (
                    answer if slow else answer.drop("location", "svm", "dwe", "group_share", strict=False)
                )
            except NotReady as refusal:
                found[f"{city} {name}"] = pl.DataFrame({"refusal": [str(refusal)]})
    return found


def fresh_answers(steps, **options):
    """The answers of `analyze()` for just the records and cities that `steps` leave."""
    current = play(steps, Current())
    frames = defaultdict(dict)
    for source, kind in sorted({key[:2] for key in current.records}):
        if (frame := current.frame(kind, source)).height:
            frames["friends" if kind == "friendships" else kind][source] = frame
    return answers(
        AsClient(analyze(city=list(current.cities.values()), different_people=True, **frames)), **options
    )


class AsClient:
    """Asks an analysis as one asks a client, with the city first."""

    def __init__(self, analysis):
        self._analysis = analysis
        self.cities, self.sources = analysis.cities, analysis.sources

    def __getattr__(self, question):
        ask = getattr(self._analysis, question)
        return lambda city, *arguments, **options: ask(*arguments, city=city, **options)


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        try:
            assert_frame_equal(found[name], expected[name], rel_tol=0, abs_tol=1e-6)
        except AssertionError as difference:
            raise AssertionError(f"{name}: {difference}") from None


def _messages(details):
    parts = (
        "monthPeople",
        "monthLevels",
        "hourDays",
        "years",
        "photos",
        "terms",
        "reason",
        "parts",
        "openingHours",
    )
    return pl.DataFrame(
        [
            {part: str(MessageToDict(each).get(part)) for part in parts}
            # Simplifying a ring, as the importer does, may start it at another corner.
            | {"outline": each.outline and shapely.from_geojson(each.outline).normalize().wkt}
            for each in details
        ]
    )
