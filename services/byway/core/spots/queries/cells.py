"""The locals-and-visitors layer (the paper's Fig. 8), in the cells of a grid."""

import numpy as np
import polars as pl

from byway.core.spots.clustering.levels import DEFAULT_LEVEL
from byway.core.spots.queries.ranking import authority_of
from byway.core.spots.queries.searchable import open_searchable
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring import obscurity
from byway.geo.grid import cell_centers, cell_keys

# Only these widths, so that no one can slide a cell's edge across a photo.
SIZES_M = (100, 200, 400, 800, 1600)


def grid_cells(stored: StoredSpots, size_m: float) -> pl.DataFrame:
    """(lat, lon, people, obscurity) of the cells with enough people, busiest first."""
    with open_searchable(stored) as searchable:
        table, rows = searchable.photos.table, np.flatnonzero(searchable.places(stored, DEFAULT_LEVEL)[1])
        authority = authority_of(stored, searchable, "fused")
        cell = cell_keys(table["lat"][rows], table["lon"][rows], size_m)
        visits = pl.DataFrame({"cell": cell, "person": table["person"][rows]}).unique()
    visits = visits.with_columns(
        authority=pl.Series(authority[visits["person"].to_numpy()], nan_to_null=True)
    )
    known = pl.col("authority")
    cells = visits.group_by("cell").agg(people=pl.len(), locals=known.sum(), scored=known.count())
    baseline = obscurity.baseline_shares(cells["locals"].to_numpy().sum(), cells["scored"].to_numpy().sum())
    cells = cells.filter(pl.col("people") >= stored.floors.spot).sort(
        "people", "cell", descending=[True, False]
    )
    lat, lon = cell_centers(cells["cell"].to_numpy(), size_m)
    scores = obscurity.share(cells["locals"].to_numpy(), cells["scored"].to_numpy(), baseline)
    return cells.select("people", lat=lat.round(6), lon=lon.round(6), obscurity=scores["obscurity"])
