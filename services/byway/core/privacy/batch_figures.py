"""What the people of a spot's whole batches say of it: where it is, and how good."""

import numpy as np
import polars as pl

from byway.core.arrays.lazy import collect_all, schema_of
from byway.core.privacy.batches import tickets, turns, whole_batches
from byway.core.privacy.floors import Floors
from byway.core.spots.scoring import events, quality
from byway.core.spots.scoring.spread import radius_m
from byway.geo.grid import unproject

# A word, and how many use it in the whole city: null for a word of the vocabulary.
TERM = pl.Struct({"term": pl.String} | dict.fromkeys(("users", "batch_people", "batch_key"), pl.Int64))
BATCH_FIGURES = schema_of(
    (pl.Int64, "batch_photos_each batch_last_active_year"),
    (pl.Float64, "batch_lat batch_lon batch_radius_m batch_standing"),
    (pl.Float64, " ".join(f"batch_{name}" for name in quality.BY_PERSON)),
)


def photos_each() -> pl.Expr:
    """Over people with their `photos`: the median, down to a power of two, which no prolific person moves."""
    return (2 ** (pl.col("photos").median().log(2) + 1e-9).floor()).cast(pl.Int64)


def queued(people: pl.DataFrame, floors: Floors) -> pl.DataFrame:
    """To a row for each spot and person, adds `early`, and a `ticket` that is null for those who wait."""
    spots, keys = people["spot"].to_numpy(), people["person_key"].to_numpy()
    turn = turns(spots, people["first_s"].to_numpy(), keys)
    whole = whole_batches(np.bincount(spots), floors)[spots]
    # A position rests on the first 5, 10, 20 or so on, and never on the latest to be counted.
    doublings = np.floor(np.log2(np.maximum((whole - 1) / floors.spot, 1)))
    ticket = pl.when(pl.Series(turn < whole)).then(pl.Series(tickets(keys)))
    return people.with_columns(ticket=ticket, early=turn < floors.spot * 2**doublings)


def batch_counts() -> list[pl.Expr]:
    """Over people with their `ticket`: how many are counted, and their cell key."""
    return [
        pl.col("ticket").count().cast(pl.Int64).alias("batch_people"),
        pl.col("ticket").sum().alias("batch_key"),
    ]


def batch_figures(people: pl.DataFrame, floors: Floors, origin: tuple[float, float]) -> pl.DataFrame:
    """`spot` and `BATCH_FIGURES`, from people who are `queued`."""
    counted, first = people.lazy().drop_nulls("ticket"), people.lazy().filter("early")
    figures, places = collect_all(
        counted.group_by("spot").agg(
            *(quality.shrunk_mean(name).alias(f"batch_{name}") for name in quality.BY_PERSON),
            pl.col("batch_standing").mean(),
            batch_photos_each=photos_each(),
            batch_last_active_year=events.last_active_year(floors.figure),
        ),
        first.group_by("spot").agg(pl.col("x", "y").mean(), batch_radius_m=radius_m()),
    )
    lat, lon = unproject(places.select("x", "y").to_numpy(), origin)
    places = places.with_columns(batch_lat=lat.round(9), batch_lon=lon.round(9))
    return figures.join(places, on="spot").select("spot", *BATCH_FIGURES)
