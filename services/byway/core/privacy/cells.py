"""A reader's locals-and-visitors layer."""

import numpy as np
import polars as pl

from byway.core.arrays.tally import distinct_pairs
from byway.core.privacy.batches import in_whole_batches, tickets
from byway.core.privacy.reader_spots import ReaderSpots, crowds_of
from byway.core.spots.queries.cells import layer, photos_by_cell
from byway.core.spots.queries.ranking import authority_of
from byway.core.spots.queries.searchable import open_searchable


def cells_for_reader(stored: ReaderSpots, size_m: float) -> pl.DataFrame:
    """As `grid_cells`."""
    gate = stored.gate
    with open_searchable(stored) as searchable:
        rows, keys, cell = photos_by_cell(stored, searchable, size_m)
        counted = in_whole_batches(cell, searchable.photos, rows, gate.floors)
        cell, person = distinct_pairs(cell[counted], searchable.photos.table["person"][rows[counted]])
        people = pl.DataFrame(
            {
                "cell": cell,
                "person": person,
                "ticket": tickets(searchable.photos.people["key"])[person],
                "authority": authority_of(stored, searchable, "fused")[person],
                "support": searchable.support(stored)[person],
            },
            nan_to_null=True,
        )
    cells = gate.wholes(gate.groups(people, ["cell"], gate.floors.spot)).sort("cell")
    thin = people.join(cells, on="cell", how="anti")["authority"].drop_nulls()
    baseline = gate.baseline(cells, float(thin.sum()), float((1 - thin).sum()))
    shown = layer(keys[cells["cell"].to_numpy().astype(np.int64)], crowds_of(cells), baseline, size_m)
    return shown.with_columns(pl.col("obscurity").round(1))
