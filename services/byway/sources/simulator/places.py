"""Where there is to go, and how much each place draws whom in which month.

The sights in kyoto.csv are real, at approximate positions; the supermarket and all the ratings are invented.
`fame` draws those who follow a guidebook, and `regard` those who know the city.
"""

from importlib.resources import files

import numpy as np
import polars as pl
from numpy.random import Generator

from byway.geo.grid import Floats
from byway.sources.simulator.draws import Flags, Ints, pick, scatter
from byway.sources.simulator.people import KYOTO

SEASONS = {"maple": (11, 12), "sakura": (3, 4), "plum": (2, 3), "snow": (1, 2)}
_PHOTOS_A_CORNER = 500
_KNOWLEDGE_STEPS = 8
_CORNER_THEMES = ("street", "food", "street;night", "cat", "train", "shrine", "street;sakura")


def sights() -> pl.DataFrame:
    """The named places. `obscure` is true for planted quiet spots, false for famous ones, else null."""
    return pl.read_csv(
        files(__package__).joinpath("kyoto.csv").read_bytes(),
        schema_overrides={"fame": pl.Float64, "regard": pl.Float64, "radius_m": pl.Float64},
    )


def draw_places(rng: Generator, photos: int) -> pl.DataFrame:
    """The sights, then nameless street corners: the more photos, the more corners anyone has noticed."""
    count = 1 + photos // _PHOTOS_A_CORNER
    spread_m = rng.uniform(1_000, 3_500, count)
    lat, lon = scatter(rng, np.full(count, KYOTO.lat), np.full(count, KYOTO.lon), spread_m)
    pull = rng.lognormal(0, 0.7, count)
    corners = pl.DataFrame(
        {
            "lat": lat,
            "lon": lon,
            "radius_m": rng.uniform(15, 50, count),
            "fame": pull * rng.exponential(size=count) * 40 / pull.sum(),
            "regard": pull * 60 / pull.sum(),
            "beauty": rng.uniform(0.05, 0.4, count),
            "themes": rng.choice(_CORNER_THEMES, count),
        }
    )
    return pl.concat([sights(), corners], how="diagonal")


def choose_places(
    rng: Generator, places: pl.DataFrame, knowledge: Floats, month: Ints, lingers: Flags
) -> Ints:
    """A row of `places` for each stop. People linger where it is beautiful, and follow the seasons."""
    fame, regard, beauty = places.select("fame", "regard", "beauty").to_numpy().T
    known = np.linspace(0, 1, _KNOWLEDGE_STEPS)[:, None] ** 1.5
    taste = (1 - known) * fame / fame.sum() + known * regard / regard.sum()
    season = np.ones((12, len(places)))
    for theme, months in SEASONS.items():
        shown = places["themes"].str.contains(theme).to_numpy()
        season[np.ix_(np.array(months) - 1, shown)] = 3
    stay = np.array([1.15 - 0.6 * beauty, 0.05 + beauty**2])
    weights = taste[:, None, None] * season[:, None] * stay
    step = np.rint(knowledge * (_KNOWLEDGE_STEPS - 1)).astype(np.int64)
    return pick(rng, weights.reshape(-1, len(places)), (step * 12 + month - 1) * 2 + lingers)
