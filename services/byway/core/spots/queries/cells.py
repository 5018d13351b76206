"""The locals-and-visitors layer (the paper's Fig. 8), in the cells of a grid."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows, numbered
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.queries.ranking import authority_of
from byway.core.spots.queries.searchable import SearchablePhotos, open_searchable
from byway.core.spots.queries.stored import StoredSpots
from byway.core.spots.scoring.obscurity import Crowds
from byway.geo.grid import cell_centers, cell_keys

# Only these widths, so that no one can slide a cell's edge across a photo.
SIZES_M = (100, 200, 400, 800, 1600)


def grid_cells(stored: StoredSpots, size_m: float) -> pl.DataFrame:
    """(lat, lon, people, obscurity) of the cells with enough people, busiest first."""
    with open_searchable(stored) as searchable:
        rows, keys, cell = photos_by_cell(stored, searchable, size_m)
        authority = authority_of(stored, searchable, "fused")
        people = searchable.photos.table["person"][rows]
        crowds = Crowds.of_photos(cell, people, authority, searchable.support(stored), len(keys))
    return layer(keys, crowds, crowds.baseline(), size_m).filter(pl.col("people") >= stored.floors.spot)


def photos_by_cell(
    stored: StoredSpots, searchable: SearchablePhotos, size_m: float
) -> tuple[Rows, Keys, Rows]:
    """The rows of the photos that count, their cells' keys, and each photo's position among those."""
    table, rows = searchable.photos.table, np.flatnonzero(searchable.places(stored, PLACES)[1])
    keys, cell = numbered(cell_keys(table["lat"][rows], table["lon"][rows], size_m))
    return rows, keys, cell


def layer(keys: Keys, crowds: Crowds, baseline: float, size_m: float) -> pl.DataFrame:
    lat, lon = cell_centers(keys, size_m)
    cells = pl.DataFrame(
        {
            "people": crowds.people.astype(np.int64),
            "lat": lat.round(6),
            "lon": lon.round(6),
            "obscurity": crowds.obscurity(baseline)["obscurity"],
        }
    )
    return cells.sort("people", descending=True, maintain_order=True)
