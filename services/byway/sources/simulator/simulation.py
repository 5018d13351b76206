"""A whole simulation, and its files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from byway.core.records.fields import conform
from byway.errors import InvalidInput
from byway.sources.simulator.friendships import draw_friendships
from byway.sources.simulator.people import Kind, draw_photographers, draw_profiles, person_ids
from byway.sources.simulator.photos import draw_photos
from byway.sources.simulator.places import draw_places, sights

CITY = "Kyoto"
FILES = ("photos.csv", "users.csv", "friends.csv", "truth.csv", "places.csv", "spot_truth.csv")
MAX_COUNT = 100_000_000
# Each spoils a copy of the first photo, in a way that real exports do.
_FAULTS: tuple[dict[str, str | float | None], ...] = (
    {"lat": 0.0, "lon": 0.0},
    {"lat": None, "lon": None},
    {"lat": 135.7},
    {"taken_at": "0000-00-00T00:00:00"},
    {"user_id": None},
)
_PHOTOS_A_FAULT = 200


@dataclass(frozen=True)
class Simulation:
    """Simulated records, all valid, and what is true of them."""

    photos: pl.DataFrame
    users: pl.DataFrame
    friendships: pl.DataFrame
    places: pl.DataFrame
    truth: pl.DataFrame  # user_id, city, familiar: whether each photographer lives in the city
    spot_truth: pl.DataFrame  # name, lat, lon, obscure: the planted quiet spots and the famous sights

    def write(self, directory: Path | str) -> None:
        """Writes `FILES`, replacing any that exist. Up to five bad rows follow the good photos."""
        folder = Path(directory)
        folder.mkdir(parents=True, exist_ok=True)
        photos = self.photos.lazy().drop("clock", "thumbnail_url", "uploaded_at", "revision", "deleted")
        photos = photos.with_columns(pl.from_epoch("taken_at").dt.strftime("%Y-%m-%dT%H:%M:%S"))
        schema = photos.collect_schema()
        bad_rows = [
            photos.head(1).with_columns(
                pl.lit(value, schema[name]).alias(name)
                for name, value in {**fault, "photo_id": f"bad{number}"}.items()
            )
            for number, fault in enumerate(_FAULTS[: len(self.photos) // _PHOTOS_A_FAULT])
        ]
        tables: tuple[pl.DataFrame | pl.LazyFrame, ...] = (
            pl.concat([photos, *bad_rows]),
            self.users.drop("deleted"),
            self.friendships.drop("deleted"),
            self.truth.cast({"familiar": pl.Int8}),
            self.places.drop("deleted"),
            self.spot_truth.cast({"obscure": pl.Int8}),
        )
        for name, table in zip(FILES, tables, strict=True):
            table.lazy().sink_csv(folder / name)


def simulate(photos: int, people: int, friendships: int, seed: int = 0) -> Simulation:
    """Exactly `photos` photos and `friendships` friendships, the same for the same arguments.

    `people` is the size of the friendship graph. At most one for every 30 photos is a photographer, and only
    photographers have a profile or a row in `truth`.
    """
    _check(photos, people, friendships, seed)
    people_rng, graph_rng, photo_rng = np.random.default_rng(seed).spawn(3)
    photographers = draw_photographers(people_rng, photos, people)
    count = len(photographers.kind)
    person, friend = draw_friendships(graph_rng, photographers, people, friendships)
    followers = np.bincount(friend, minlength=count)[:count]
    ids, named = person_ids(np.arange(people)), sights()
    return Simulation(
        photos=conform(
            "photos", draw_photos(photo_rng, photographers, draw_places(photo_rng, photos), followers)
        ),
        users=conform("users", draw_profiles(people_rng, photographers)),
        friendships=conform("friendships", pl.DataFrame({"user_id": ids[person], "friend_id": ids[friend]})),
        places=conform("places", named.with_columns(names=pl.struct(ja="name_ja").struct.json_encode())),
        truth=pl.DataFrame(
            {"user_id": ids[:count], "city": CITY, "familiar": photographers.kind == Kind.LOCAL}
        ),
        spot_truth=named.select("name", "lat", "lon", "obscure").drop_nulls(),
    )


def _check(photos: int, people: int, friendships: int, seed: int) -> None:
    for name, count, least in (("photos", photos, 1), ("people", people, 1), ("friendships", friendships, 0)):
        if not least <= count <= MAX_COUNT:
            raise InvalidInput(f"Cannot simulate {count:,} {name}. Ask for {least} to {MAX_COUNT:,}.")
    if friendships > people * (people - 1):
        raise InvalidInput(
            f"{people:,} people can have at most {people * (people - 1):,} friendships. Ask for more people "
            "or fewer friendships."
        )
    if seed < 0:
        raise InvalidInput(f"The seed {seed} is negative. Give 0 or more.")
