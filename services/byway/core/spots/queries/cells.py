"""The locals-and-visitors layer (the paper's Fig. 8), in the cells of a grid."""

import numpy as np
import polars as pl

from byway.core.spots.clustering.levels import PLACES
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
        table, rows = searchable.photos.table, np.flatnonzero(searchable.places(stored, PLACES)[1])
        authority = authority_of(stored, searchable, "fused")
        held = cell_keys(table["lat"][rows], table["lon"][rows], size_m)
        keys, cell = np.unique(held, return_inverse=True)
        crowds = obscurity.Crowds.of_photos(cell, table["person"][rows], authority, len(keys))
    lat, lon = cell_centers(keys, size_m)
    scores = crowds.obscurity(crowds.baseline())["obscurity"]
    cells = pl.DataFrame(
        {
            "people": crowds.people.astype(np.int64),
            "lat": lat.round(6),
            "lon": lon.round(6),
            "obscurity": scores,
        }
    )
    return cells.filter(pl.col("people") >= stored.floors.spot).sort(
        "people", descending=True, maintain_order=True
    )
