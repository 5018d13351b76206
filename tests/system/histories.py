"""Random histories of writes, and a slow, obvious account of the records that they leave."""

import json
import random
from dataclasses import dataclass, field

import polars as pl
import shapely

from byway import Client
from byway.core.records.fields import SCHEMAS, conform
from byway.geo.cities import circle
from byway.sources.simulator import simulate

KYOTO = circle("Kyoto", 35.011, 135.768, 14)
SMALLER_KYOTO = circle("Kyoto", 35.02, 135.77, 5)
EAST = circle("Higashiyama", 35.0, 135.785, 2.5)  # lies within Kyoto
OSAKA = circle("Osaka", 34.69, 135.5, 12)
IDENTITY = {
    "photos": ("user_id", "photo_id"),
    "users": ("user_id",),
    "friendships": ("user_id", "friend_id"),
    "labels": ("user_id", "city"),
    "places": ("name", "lat", "lon"),
}
_SIGHT_TAGS = (
    *("amenity=place_of_worship;religion=buddhist", "leisure=park", "tourism=museum", "tourism=viewpoint"),
    *("historic=castle;tourism=attraction", "amenity=hospital", None),
)


@dataclass
class Current:
    """What a history leaves.

    Each step is the name of a method that this and the client both have, and its arguments.
    """

    records: dict = field(default_factory=dict)
    cities: dict = field(default_factory=dict)
    forgotten: set = field(default_factory=set)

    def send(self, kind, frame, source):
        for row in frame.to_dicts():
            if {(source, row.get("user_id")), (source, row.get("friend_id"))} & self.forgotten:
                continue
            key = (source, kind, *(row[name] for name in IDENTITY[kind]))
            if (row.get("revision") or 0) >= (self.records.get(key, {}).get("revision") or 0):
                self.records[key] = row

    def add_city(self, city):
        self.cities[city.id] = city

    def remove_city(self, city):
        del self.cities[city]

    def forget(self, user_id, source):
        self.forgotten.add((source, user_id))
        self.records = {
            key: row
            for key, row in self.records.items()
            if key[0] != source or user_id not in (row.get("user_id"), row.get("friend_id"))
        }

    def remove_source(self, source):
        self.records = {key: row for key, row in self.records.items() if key[0] != source}

    def frame(self, kind, source):
        rows = [row for key, row in self.records.items() if key[:2] == (source, kind) and not row["deleted"]]
        return pl.DataFrame(rows, SCHEMAS[kind])


def photo(user="newcomer", day=1, lat=35.0036, lon=135.7785, **more):
    return {"user_id": user, "taken_at": f"2024-03-{day:02}T10:00", "lat": lat, "lon": lon} | more


def play(steps, target):
    for name, *arguments in steps:
        options = arguments.pop() if arguments and isinstance(arguments[-1], dict) else {}
        if name == "send" and isinstance(target, Client):
            options = options | {"different_people": True}  # Histories repeat people in other sources.
        getattr(target, name)(*arguments, **options)
    return target


def plain_import(photos=2500, people=150, friendships=600, seed=0, city=KYOTO, source="default"):
    simulated = simulate(photos, people, friendships, seed)
    kinds = ("users", "friendships", "places", "photos")
    return [("add_city", city), *(("send", kind, getattr(simulated, kind), source) for kind in kinds)]


def random_history(seed, photos=2500, largest_batch=400):
    """Adds, edits, moves, deletions, repeats and late retries of every kind, and changes of city."""
    chance = random.Random(seed)
    simulated = simulate(photos, photos // 15, photos // 4, seed)
    labels = simulated.truth.sample(fraction=0.4, seed=seed).with_columns(deleted=False)
    kinds = {kind: getattr(simulated, kind) for kind in ("photos", "users", "friendships")}
    kinds["places"] = _map_of(chance, simulated.places)
    queues = {
        kind: _batches(chance, kind, frame, largest_batch // 5 if kind == "places" else largest_batch)
        for kind, frame in (kinds | {"labels": labels}).items()
    }
    order = [kind for kind, batches in queues.items() for _ in batches]
    chance.shuffle(order)
    steps = [("send", kind, queues[kind].pop(0), "default") for kind in order]
    people = simulated.photos["user_id"].unique().sort()
    for storyline in (
        [("add_city", SMALLER_KYOTO), ("add_city", KYOTO)],
        [("add_city", OSAKA)],
        [("add_city", EAST), ("remove_city", EAST.id), ("add_city", EAST)][: chance.randint(1, 3)],
        [("send", "photos", simulated.photos.tail(200), "guests"), ("remove_source", "guests")],
        [("send", "photos", simulated.photos.head(100), "partner")],
        # A second list that disagrees with the first about its places.
        [("send", "places", kinds["places"].head(20).with_columns(opening_hours=pl.lit("24/7")), "partner")],
        [("forget", chance.choice(people), "default")],
    ):
        _weave(chance, steps, storyline)
    return steps


def with_commands(chance, history, count, *storylines):
    """The history with `count` more people forgotten, sources removed and refilled, and cities added."""
    steps, sent = list(history), [step[2] for step in history if step[:2] == ("send", "photos")]
    photos = pl.concat(sent).filter(~pl.col("deleted"))
    # Each comes after the first photo, since only a source that exists can be named.
    first = (
        next(n for n, step in enumerate(steps) if step[:2] == ("send", "photos") and step[3] == "default") + 1
    )
    people = chance.sample(photos["user_id"].unique().sort().to_list(), count)
    _weave(chance, steps, [("forget", person, "default") for person in people], first)
    trial, town = [], []
    for number in range(count):
        trial += [("remove_source", "trial")] * bool(number)
        trial.append(("send", "photos", photos.sample(40, seed=number), "trial"))
        town.append(("add_city", circle("Fushimi", 34.97, 135.77, chance.uniform(1, 4))))
        town += [("remove_city", "fushimi")] * (chance.random() < 0.3)
    for storyline in (trial, town, *storylines):
        _weave(chance, steps, storyline)
    return steps


def _weave(chance, steps, storyline, start=0):
    """Inserts the storyline's steps in their order, at random places from `start` on."""
    places = sorted(chance.sample(range(start, len(steps)), len(storyline)))
    for place, step in reversed(list(zip(places, storyline, strict=True))):
        steps.insert(place, step)


def _map_of(chance, sights):
    """Most sights with tags and outlines and some with a statue, over a grid of streets and districts."""
    rows = []
    for sight in sights.select("name", "lat", "lon").to_dicts():
        if chance.random() < 0.8:
            rows.append(sight | _details(chance, sight))
        if chance.random() < 0.3:
            statue = {"name": f"Statue {len(rows)}", "lat": sight["lat"] + 0.0003, "tags": "tourism=artwork"}
            rows.append(sight | statue)
    for number in range(16):
        lat, lon = 34.96 + 0.025 * (number // 4), 135.71 + 0.03 * (number % 4)
        shapes = {
            "place=suburb": shapely.box(lon - 0.015, lat - 0.0125, lon + 0.015, lat + 0.0125),
            "highway=primary": shapely.linestrings([lon - 0.015, lon + 0.015], [lat, lat]),
            "waterway=river": shapely.linestrings([lon, lon], [lat - 0.0125, lat + 0.0125]),
        }
        names = (f"Ward {number}", f"Avenue {number // 4}", f"River {number % 4}")
        for name, (tags, shape) in zip(names, shapes.items(), strict=True):
            rows.append({"name": name, "lat": lat, "lon": lon, "tags": tags, "geometry": shape.wkt})
    return conform("places", pl.DataFrame(rows, infer_schema_length=None)).with_columns(deleted=False)


def _details(chance, place):
    outline = shapely.Point(place["lon"], place["lat"]).buffer(chance.uniform(0.0005, 0.003), 2)
    return {
        "tags": chance.choice(_SIGHT_TAGS),
        "geometry": chance.choice([None, outline.wkt, outline.wkt]),
        "names": json.dumps({"fr": f"{place['name']} {chance.randrange(100)}"}),
        "opening_hours": chance.choice([None, "Mo-Fr 09:00-17:00"]),
    }


def _batches(chance, kind, frame, largest):
    timed = []
    for row in frame.to_dicts():
        moment, versions = chance.random(), [row]
        while chance.random() < 0.25:
            versions.append(_next_version(chance, kind, versions))
        for version in versions:
            timed.append((moment, len(timed), version))
            # Often so soon that both versions share a batch.
            moment += (1 - moment) * chance.random() ** 4
    rows, batches = [row for *_, row in sorted(timed)], []
    while rows:
        size = chance.choice([1, largest // 10, largest, largest])
        batches.append(pl.DataFrame(rows[:size], SCHEMAS[kind]))
        rows = rows[size:]
    return batches


def _next_version(chance, kind, versions):
    change = chance.choice(["retry", "delete", "edit", "edit"])
    if change == "retry":
        return chance.choice(versions)
    row = versions[-1] | {"deleted": change == "delete"}
    if kind == "photos":
        row["revision"] = chance.choice([None, len(versions), len(versions)])
        return row | chance.choice(
            [
                {"lat": 34.69 + chance.random() / 500, "lon": 135.5},
                {"lat": 48.85, "lon": 2.35, "clock": 1},
                {"taken_at": row["taken_at"] - chance.randrange(10**8)},
                {"tags": "maple;edited", "views": chance.randrange(1000)},
                {"accuracy": 9},
            ]
        )
    if kind == "places" and change == "edit":
        return row | _details(chance, row)
    if kind == "users":
        return row | {"location": chance.choice(["Kyoto, Japan", "Osaka", "Paris", "everywhere", None])}
    return row | {"familiar": not row["familiar"]} if kind == "labels" else row
