"""Gathers OpenStreetMap's objects, from whichever format, into batches of place records."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import shapely

from byway.core.records import geometry
from byway.core.records.fields import conform
from byway.sources.osm import shaping, tagging
from byway.sources.osm.vicinity import Vicinity

UNNAMED = "without a name"
NO_PLACE = "of no kind that Byway keeps"
NO_POSITION = "without a position or a whole outline"
FAR = "far from the photos and cities"
_BATCH_OBJECTS = 50_000


class Element(NamedTuple):
    """A node, way or relation. Its shape is a shapely geometry, WKB in hexadecimal, or None."""

    tags: tagging.Tags
    shape: Any


def place_batches(
    elements: Iterable[Element], near: Vicinity | None, left_out: Counter[str]
) -> Iterator[pl.DataFrame]:
    """Place records. The elements that yield none are counted in `left_out`, by reason."""
    elements = iter(elements)
    while batch := list(islice(elements, _BATCH_OBJECTS)):
        if (places := _places(batch, near, left_out)).height:
            yield places


def _places(elements: list[Element], near: Vicinity | None, left_out: Counter[str]) -> pl.DataFrame:
    shapes = _shapes(elements)
    outline = geometry.is_outline(shapes).tolist()
    sound = ~shapely.is_missing(shapes)
    wanted = near.touches(shapes) if near else sound
    fields: list[tagging.Fields] = []
    owners: list[int] = []
    for row, (tags, _) in enumerate(elements):
        found = list(tagging.places(tags, outline[row]))
        if not found:
            left_out[NO_PLACE if tags.get("name", "").strip() else UNNAMED] += 1
        elif not wanted[row]:
            left_out[FAR if sound[row] else NO_POSITION] += 1
        else:
            fields += found
            owners += [row] * len(found)
    if not fields:
        return pl.DataFrame()
    pieces, rows = shaping.cut(shaping.simplified(shapes[owners]))
    described = pl.DataFrame(fields, dict.fromkeys(fields[0], pl.String))
    places = described[rows].hstack(shaping.placed(pieces)).with_columns(deleted=False)
    if near:
        places = places.filter(near.touches(pieces))
    # Of two objects with one name and position, such as a bridge and the road on it, the last stands.
    places = places.drop_nulls("lat").unique(["name", "lat", "lon"], keep="last", maintain_order=True)
    return conform("places", places)


def _shapes(elements: list[Element]) -> geometry.Shapes:
    shapes = np.array([element.shape for element in elements], object)
    packed = np.array([isinstance(shape, str) for shape in shapes])
    shapes[packed] = shapely.from_wkb([bytes.fromhex(shape) for shape in shapes[packed]], on_invalid="ignore")
    shapes[~geometry.in_degrees(shapes) | shapely.is_empty(shapes)] = None
    for row in np.flatnonzero(geometry.is_outline(shapes)):
        if tagging.is_loop(elements[row].tags) and len(edges := shapely.get_parts(shapes[row].boundary)) == 1:
            shapes[row] = edges[0]
    lines = shapely.get_type_id(shapes) == shapely.GeometryType.LINESTRING
    rings = np.flatnonzero(lines & shapely.is_closed(shapes) & (shapely.get_num_points(shapes) >= 4))
    if areas := [row for row in rings if tagging.is_area(elements[row].tags)]:
        points, owners = shapely.get_coordinates(shapes[areas], return_index=True)
        shapes[areas] = shapely.polygons(shapely.linearrings(points, indices=owners))
    return shapes
