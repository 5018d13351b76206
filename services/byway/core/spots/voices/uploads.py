"""What upload times say of each account. A photographer chooses the date taken, but not these."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.records.fields import DAY_S
from byway.core.spots.photos import Photos
from byway.geo.grid import Floats

# An account is new, and a history has arrived at once, within this time.
_SEASON_S = 90 * DAY_S
# A trip may well be uploaded in one go.
TRIP_S = 30 * DAY_S
# A camera's clock may run ahead by this much. An upload earlier still is no upload time.
_SLACK_S = 2 * DAY_S
# The city's uploads end when this share of its people's have, so a few wrong times do not move the end.
_ENDED = 0.95
# Where this share of people have upload times, one who has none has left them out.
_NEARLY_ALL = 0.8


def seasoning(photos: Photos, rows: Rows) -> Floats:
    """By person, from 0 for a new account to 1 for one that upload times do not speak against."""
    found = np.ones(len(photos.people))
    taken = pl.col("local_s")
    upload = pl.when(pl.col("uploaded_s") >= (taken - _SLACK_S).clip(1)).then("uploaded_s")
    people = photos.frame(rows, "person", "local_s", "uploaded_s").with_columns(upload=upload)
    people = people.group_by("person").agg(
        first=pl.col("upload").min(), last=pl.col("upload").max(), history=taken.max() - taken.min()
    )
    if not people["last"].count():
        return found
    first, last = pl.col("first"), pl.col("last")
    aged = (last.quantile(_ENDED, "lower") - first) / _SEASON_S
    due = (pl.col("history") - TRIP_S).clip(0, _SEASON_S)
    gradual = pl.when(due > 0).then(1 - (due - (last - first)).clip(0) / due.clip(TRIP_S))
    shown = _unless_usual(aged.clip(0, 1)) * _unless_usual(gradual).fill_null(1)
    unknown = (first.is_not_null().mean() < _NEARLY_ALL).cast(pl.Float64)
    found[people["person"].to_numpy()] = people.select(shown.fill_null(unknown)).to_series().to_numpy()
    return found


def _unless_usual(credit: pl.Expr) -> pl.Expr:
    """What is true of most people, as being new is in a young collection, tells against nobody."""
    return (credit + 1 - credit.median()).clip(0, 1)
