"""Who the simulated people are."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from byway.geo.grid import Floats
from byway.sources.simulator.draws import Flags, Ints, pick, scatter

_PHOTOS_A_PHOTOGRAPHER = 30
# A log-normal this wide gives a fifth of the people four fifths of the photos.
_ACTIVITY_SIGMA = 1.75
_STATE_A_HOME = 0.35


class Kind(IntEnum):
    LOCAL = 0
    DAY_TRIPPER = 1
    REPEAT_VISITOR = 2
    TOURIST = 3


class Hometown(NamedTuple):
    lat: float
    lon: float
    japanese: bool
    weights: tuple[float, float, float, float]  # how many of each kind live here
    spellings: tuple[str, ...]


KYOTO = Hometown(
    35.0116,
    135.7581,
    True,
    (1, 0, 0, 0),
    ("Kyoto, Japan", "京都市", "Kyoto", "京都", "Kyōto", "京都府京都市", "Japan"),
)
HOMETOWNS = (
    KYOTO,
    Hometown(34.6937, 135.5023, True, (0, 6, 0, 0), ("Osaka, Japan", "大阪市", "Osaka", "大阪", "Kansai")),
    Hometown(34.6901, 135.1956, True, (0, 2, 0, 0), ("Kobe, Japan", "神戸市", "Kobe")),
    Hometown(34.6851, 135.8048, True, (0, 1, 0, 0), ("Nara, Japan", "奈良市", "日本")),
    Hometown(35.1815, 136.9066, True, (0, 1, 2, 1), ("Nagoya, Japan", "名古屋市", "Nagoya")),
    Hometown(35.6812, 139.7671, True, (0, 0, 8, 5), ("Tokyo, Japan", "東京都", "Tokyo", "東京", "Japan")),
    Hometown(33.5902, 130.4017, True, (0, 0, 1, 1), ("Fukuoka, Japan", "福岡市")),
    Hometown(25.0375, 121.5637, False, (0, 0, 3, 3), ("Taipei, Taiwan", "台北", "Taiwan")),
    Hometown(37.5665, 126.9780, False, (0, 0, 1, 2), ("Seoul, Korea", "서울")),
    Hometown(1.2903, 103.8520, False, (0, 0, 1, 1), ("Singapore",)),
    Hometown(-33.8688, 151.2093, False, (0, 0, 0.5, 2), ("Sydney, Australia", "Sydney, NSW")),
    Hometown(51.5074, -0.1278, False, (0, 0, 0.3, 3), ("London, UK", "London", "England")),
    Hometown(48.8566, 2.3522, False, (0, 0, 0.3, 2), ("Paris, France", "Paris")),
    Hometown(52.5200, 13.4050, False, (0, 0, 0.2, 2), ("Berlin, Germany", "Berlin", "Deutschland")),
    Hometown(40.7306, -73.9866, False, (0, 0, 0.3, 3), ("New York, NY", "NYC", "Brooklyn, NY", "USA")),
    Hometown(37.7749, -122.4194, False, (0, 0, 0.5, 3), ("San Francisco, CA", "California", "All over")),
)


@dataclass(frozen=True)
class Photographers:
    """The people who have photos, one element each. They are the first people of the friendship graph."""

    kind: Ints
    hometown: Ints
    home_lat: Floats
    home_lon: Floats
    japanese: Flags
    knowledge: Floats  # 0 follows the guidebook, 1 knows every back street
    photos: Ints


def draw_hometowns(rng: Generator, kind: Ints) -> Ints:
    """A position in `HOMETOWNS` for people of each kind."""
    return pick(rng, np.array([town.weights for town in HOMETOWNS]).T, kind)


def draw_photographers(rng: Generator, photos: int, people: int) -> Photographers:
    """As many of `people` as is plausible for `photos`, which they share out exactly."""
    count = min(people, max(1, photos // _PHOTOS_A_PHOTOGRAPHER))
    kind = rng.choice(len(Kind), count, p=(0.18, 0.17, 0.15, 0.5))
    hometown = draw_hometowns(rng, kind)
    towns = np.array([town[:3] for town in HOMETOWNS])[hometown]
    # Clipped, so that no one person is most of a small simulation.
    activity = np.exp(_ACTIVITY_SIGMA * np.minimum(rng.standard_normal(count), 2.4))
    activity *= np.array([2.0, 1.1, 1.4, 0.8])[kind]
    # The kinds overlap: some locals have just moved in, and some visitors have done their homework.
    knowledge = rng.beta(np.array([5, 2.2, 1.8, 1])[kind], np.array([1.5, 3, 3.5, 9])[kind])
    return Photographers(
        kind,
        hometown,
        *scatter(rng, towns[:, 0], towns[:, 1], 2_500),
        japanese=rng.random(count) < 0.8 * towns[:, 2],
        knowledge=knowledge,
        photos=1 + rng.multinomial(photos - count, activity / activity.sum()),
    )


def person_ids(numbers: Ints) -> pl.Series:
    """The `user_id` of each person."""
    return pl.select(pl.format("u{}", pl.Series(numbers + 1))).to_series()


def draw_profiles(rng: Generator, photographers: Photographers) -> pl.DataFrame:
    """`user_id` and `location` of those who state a home."""
    stating = np.flatnonzero(rng.random(len(photographers.kind)) < _STATE_A_HOME)
    hometown = photographers.hometown[stating]
    sizes = np.array([len(town.spellings) for town in HOMETOWNS])
    spelling = (np.cumsum(sizes) - sizes)[hometown] + rng.random(len(stating)) ** 1.5 * sizes[hometown]
    spellings = pl.Series([text for town in HOMETOWNS for text in town.spellings])
    return pl.DataFrame(
        {"user_id": person_ids(stating), "location": spellings.gather(spelling.astype(np.int64))}
    )
