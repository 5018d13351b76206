"""The columns of the tables that the spot model writes, and that questions are answered from."""

import polars as pl

from byway.core.arrays.lazy import schema_of

SPOTS = schema_of(
    (pl.UInt64, "key parent"),
    (pl.Int64, "level people photos stretch"),
    (pl.Boolean, "hidden event named mapped crowded busiest"),
    (pl.Float64, "lat lon radius_m quality appreciation attention passers_by"),
    # `scored` counts the people who have an authority.
    # `expected` is the locals' share that a spot is shrunk towards.
    (pl.Float64, "scored local_share expected obscurity obscurity_low obscurity_high"),
    # How many people it counts as, and how far established people back it: see `core/spots/voices`.
    (pl.Float64, "heard backing ringless_lean kept busy_mark"),
    (pl.String, "name names kind district credit line"),
    (pl.List(pl.Int64), "best_months batch_best_months"),
    # What a reader's figures are made from: see `core/privacy`.
    (pl.Int64, "neighbourhood batch_people batch_key batch_photos_each"),
    (pl.Float64, "batch_locals batch_scored batch_weight batch_support batch_voices"),
    (pl.Float64, "batch_lat batch_lon batch_radius_m"),
    (pl.Float64, "batch_quality batch_appreciation batch_attention"),
)
# What only one spot in full needs.
DETAILS = (
    *("key", "own_name", "last_active_year", "appeal", "outing", "renown", "terms", "term_people"),
    *("links", "parts", "outline", "wikidata", "wikipedia", "website", "opening_hours"),
    *("batch_terms", "batch_last_active_year", "batch_appeal", "batch_outing"),
)
POSITION = ("lat", "lon", "radius_m")
# `outline` is GeoJSON, and null for a district that the map only names at a point.
DISTRICTS = schema_of((pl.UInt64, "key"), (pl.String, "name names credit outline"), (pl.Float64, "lat lon"))
