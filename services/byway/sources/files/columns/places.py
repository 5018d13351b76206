"""The cells of a list of places that are more than text: outlines and lines, tags, and other names."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from byway.core.records import geometry, other_names
from byway.core.records.fields import TAG_SEPARATOR
from byway.sources.files.columns import values
from byway.sources.osm import shaping, tagging


class Shaped(NamedTuple):
    places: pl.DataFrame
    rows: NDArray[np.int64]  # where each came from: a long line becomes several places
    unreadable: int  # geometries that were left empty


def shaped(places: pl.DataFrame) -> Shaped:
    """Simplifies each geometry, and gives a place that has no position one on its geometry.

    A geometry that cannot be read is dropped if the place has a position, and else left to reject it.
    """
    shapes = geometry.parse(places["geometry"])
    sound = geometry.in_degrees(shapes)
    shapes[~sound] = None
    positioned = (places["lat"].is_not_null() | places["lon"].is_not_null()).to_numpy()
    unreadable = int((places["geometry"].is_not_null().to_numpy() & ~sound & positioned).sum())
    # Pieces would need positions of their own, and a position that was given is part of the identity.
    pieces, rows = shaping.cut(shaping.simplified(shapes), spared=positioned)
    places, found = places[rows], shaping.placed(pieces)
    given = pl.Series(positioned[rows])
    places = places.with_columns(
        *(places[axis].zip_with(given, found[axis]) for axis in ("lat", "lon")),
        found["geometry"].zip_with(given | pl.Series(~shapely.is_missing(pieces)), places["geometry"]),
    )
    return Shaped(places, rows, unreadable)


def tags(cells: pl.Series) -> pl.Series:
    """The `key=value` pairs in each cell."""
    pairs = values.text(cells).str.extract_all(rf"[\w:]+=[^{TAG_SEPARATOR},|]+")
    return pairs.list.eval(pl.element().str.strip_chars()).list.join(TAG_SEPARATOR).replace("", None)


def names(cells: pl.Series) -> pl.Series:
    texts = [text if text and other_names.is_readable(text) else None for text in values.text(cells)]
    return pl.Series(cells.name, texts, pl.String)


def composed_tags(columns: dict[str, pl.Series]) -> Iterable[pl.Series]:
    """Tags from a column that is named as OpenStreetMap's keys are, such as `amenity`."""
    for key in filter(columns.__contains__, tagging.MAIN_KEYS):
        cells = values.present(columns[key])
        # OpenStreetMap's values are in lower case, unlike a building's or a place's name.
        if cells.count() and cells.str.contains("^[a-z0-9_;:-]+$").all():
            return [(f"{key}=" + cells.replace("no", None)).alias(f"tags ({key})")]
    return ()
