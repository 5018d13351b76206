"""What the people of a spot's whole batches say of it: where it is, how good, and when they came."""

import numpy as np
import polars as pl

from byway.core.arrays.lazy import collect_all, schema_of
from byway.core.privacy.batches import tickets, turns, whole_batches
from byway.core.privacy.floors import Floors
from byway.core.spots.scoring import quality, seasons
from byway.core.spots.scoring.spread import radius_m
from byway.geo.grid import unproject

# People in a month (1 to 12) or a year, and their cell key.
_TIME = pl.Struct({"when": pl.Int64, "people": pl.Int64, "key": pl.Int64})
BATCH_FIGURES = schema_of(
    (pl.Int64, "batch_photos_each batch_last_active_year"),
    (pl.Float64, "batch_lat batch_lon batch_radius_m batch_standing"),
    (pl.Float64, " ".join(f"batch_{name}" for name in quality.BY_PERSON)),
    (pl.List(_TIME), "batch_times"),
)


def photos_each() -> pl.Expr:
    """Over people with their `photos`: the median, down to a power of two, which no prolific person moves."""
    return (2 ** (pl.col("photos").median().log(2) + 1e-9).floor()).cast(pl.Int64)


def batch_figures(
    people: pl.DataFrame, dates: pl.DataFrame, floors: Floors, origin: tuple[float, float]
) -> pl.DataFrame:
    """`spot` and `BATCH_FIGURES`, from a row for each spot and person, and from (spot, person, month)."""
    spots, keys = people["spot"].to_numpy(), people["person_key"].to_numpy()
    turn = turns(spots, people["first_s"].to_numpy(), keys)
    whole = whole_batches(np.bincount(spots), floors)[spots]
    counted = people.with_columns(ticket=tickets(keys)).lazy().filter(turn < whole)
    # A position rests on the first 5, 10, 20 or so on, and never on the latest to be counted.
    doublings = np.floor(np.log2(np.maximum((whole - 1) / floors.spot, 1)))
    first = people.lazy().filter(turn < floors.spot * 2**doublings)

    month = pl.col("month")
    whens = pl.concat(
        dates.lazy().select("spot", "person", when=when) for when in (month % 12 + 1, month // 12 + 1970)
    )
    times = (
        whens.unique()
        .join(counted.select("spot", "person", "ticket"), on=["spot", "person"])
        .group_by("spot", "when")
        .agg(people=pl.len(), key=pl.col("ticket").sum())
        .filter(pl.col("people") >= floors.figure)
        .sort("when")
    )
    figures, places, times_of = collect_all(
        counted.group_by("spot").agg(
            *(quality.shrunk_mean(name).alias(f"batch_{name}") for name in quality.BY_PERSON),
            pl.col("batch_standing").mean(),
            batch_photos_each=photos_each(),
            batch_last_active_year=seasons.last_active_year(floors.figure),
        ),
        first.group_by("spot").agg(pl.col("x", "y").mean(), batch_radius_m=radius_m()),
        times.group_by("spot").agg(batch_times=pl.struct("when", "people", "key")),
    )
    lat, lon = unproject(places.select("x", "y").to_numpy(), origin)
    places = places.with_columns(batch_lat=lat.round(9), batch_lon=lon.round(9))
    described = figures.join(places, on="spot").join(times_of, on="spot", how="left")
    return described.select("spot", *BATCH_FIGURES)
