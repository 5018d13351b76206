"""The spot that each photo was counted in."""

import polars as pl

from byway.core.spots.clustering.levels import PLACES, id_texts
from byway.core.spots.queries.searchable import open_searchable
from byway.core.spots.queries.stored import StoredSpots


def photo_spots(stored: StoredSpots, level: int | None = None) -> pl.DataFrame:
    """(key, spot_id, name) for the photos that are in a shown spot of the level, by default a place."""
    with open_searchable(stored) as searchable:
        spot_of, usable = searchable.places(stored, PLACES if level is None else level)
        photos = pl.DataFrame({"key": searchable.photos.table["key"], "row": spot_of}).filter(usable)
    spots = stored.all.with_row_index("row").with_columns(
        pl.col("row").cast(pl.Int32), spot_id=id_texts(stored.all["key"])
    )
    return photos.join(stored.visible(spots)["row", "spot_id", "name"], on="row").drop("row")
