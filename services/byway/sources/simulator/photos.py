"""Turns bursts into photos, with their audience and their faulty geotags."""

import numpy as np
import polars as pl
from numpy.random import Generator

from byway.core.records.fields import CITY_ACCURACY, Clock
from byway.geo.grid import Floats
from byway.sources.simulator.captions import draw_captions
from byway.sources.simulator.draws import Ints, scatter
from byway.sources.simulator.outings import draw_bursts
from byway.sources.simulator.people import KYOTO, Kind, Photographers, person_ids

_STREET_ACCURACY = 16
_COARSE_SHARE = 0.025
_BULK_GEOTAG = 35.0089, 135.7412
_LICENSES = pl.Series(["All Rights Reserved", "CC BY 2.0", "CC BY-SA 2.0", "CC BY-NC 2.0"])
_NAMES = pl.Series(["Aki", "Bea", "Chen", "Dara", "Emil", "Femi", "Gus", "Hana", "Ines", "Jun", "Kai"])


def draw_photos(rng: Generator, people: Photographers, places: pl.DataFrame, followers: Ints) -> pl.DataFrame:
    """Every photo, in the order taken."""
    bursts = draw_bursts(rng, people, places)
    beauty = np.append(places["beauty"].to_numpy(), 0.2)[bursts.place]
    burst = np.repeat(np.arange(len(bursts.shots)), bursts.shots)
    elapsed_s = np.cumsum(1 + rng.exponential(20 + 130 * beauty[burst]).astype(np.int64))
    taken_at = bursts.start_s[burst] + elapsed_s - elapsed_s[np.cumsum(bursts.shots) - bursts.shots][burst]
    order = np.argsort(taken_at, kind="stable")
    burst, taken_at = burst[order], taken_at[order]
    person = bursts.person[burst]

    lat, lon = scatter(rng, bursts.lat[burst], bursts.lon[burst], bursts.spread_m[burst])
    coarse = (bursts.in_kyoto & (rng.random(len(beauty)) < _COARSE_SHARE))[burst]
    lat[coarse], lon[coarse] = KYOTO.lat, KYOTO.lon
    bulk = bursts.in_kyoto[burst] & ~coarse & (person == _bulk_geotagger(people))
    lat[bulk], lon[bulk] = _BULK_GEOTAG

    everyone = np.arange(len(people.kind))
    frame = pl.DataFrame(
        {
            "user_id": person_ids(everyone).gather(person),
            "photo_id": pl.Series(np.arange(1, len(burst) + 1)).cast(pl.String),
            "taken_at": taken_at,
            "lat": lat.round(6),
            "lon": lon.round(6),
            "accuracy": np.where(coarse, CITY_ACCURACY, _STREET_ACCURACY),
            **_draw_reception(rng, person, beauty[burst], followers),
            "license": _LICENSES.gather(rng.integers(len(_LICENSES), size=len(everyone))[person]),
            "author": _NAMES.gather(person % len(_NAMES)),
        }
    )
    return frame.with_columns(
        *draw_captions(rng, bursts, places, people.japanese)[burst],
        clock=pl.lit(Clock.CAMERA.value),
        url=pl.format("https://photos.example/{}", "photo_id"),  # a reserved name that never resolves
    )


def _bulk_geotagger(people: Photographers) -> int:
    """The busiest tourist, who drops a whole holiday on one pin; -1 if there is no tourist."""
    photos = np.where(people.kind == Kind.TOURIST, people.photos, 0)
    return int(photos.argmax()) if photos.any() else -1


def _draw_reception(rng: Generator, person: Ints, beauty: Floats, followers: Ints) -> dict[str, Ints]:
    """The audience is mostly the photographer's own; the place only sways it."""
    audience = 12 * (1 + followers) ** 0.6 * rng.lognormal(0, 0.6, len(followers))
    appeal = np.exp(1.2 * (beauty - 0.6) + 0.7 * rng.standard_normal(len(person)))
    views = rng.poisson(audience[person] * appeal)
    favorites = rng.poisson(0.015 * views * np.sqrt(appeal))
    return {"views": views, "favorites": favorites, "comments": rng.binomial(favorites, 0.25)}
