"""The places that a curator's marks keep off the map."""

import numpy as np
import polars as pl
import shapely

from byway.core.records.geometry import Shapes
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.curation.curated import WIDEST_RADII
from byway.core.spots.curation.ground import Flags
from byway.core.spots.curation.locating import NAMESAKE_M
from byway.core.spots.places.candidates import width_m
from byway.core.spots.text.words import fold
from byway.geo.grid import project

# What a map's name is given to tell it from others: "Cemetery, Westend", "Westend (lake)".
_QUALIFIER = r"(, [^,]*| \([^(]*\))$"
# A mark on a mapped place lies at its position, rounded to five decimals.
_ROUNDING_M = 1.5

Origin = tuple[float, float]


def withheld(
    places: pl.DataFrame, shapes: Shapes, marks: pl.DataFrame, struck: pl.DataFrame, origin: Origin
) -> Flags:
    """Whether each (text, lat, lon) is hidden or excluded, or lies mostly in what is.

    `shapes` are in degrees. `struck` has the names of the places that the spots were fitted without.
    """
    hides, shows, circles = (marks.filter(kind=kind) for kind in ("hide", "show", "exclude"))
    shapes = shapely.transform(shapes, lambda points: project(points[:, 1], points[:, 0], origin))
    points, shapes = _points(places, origin), shapely.make_valid(shapes)

    def called(names: pl.DataFrame) -> Flags:
        """Whether each place has the `term` of one of these (term, lat, lon), and is near it."""
        whole = places.select(row=pl.int_range(pl.len()), term=pl.col("text"))
        parts = whole.with_columns(pl.col("term").str.split(";")).explode("term")
        pairs = pl.concat([whole, parts]).with_columns(fold(pl.col("term"))).join(names, on="term")
        rows = pairs["row"].to_numpy()
        return np.isin(whole["row"], rows[shapely.dwithin(shapes[rows], _points(pairs, origin), NAMESAKE_M)])

    def marked(chosen: pl.DataFrame) -> Flags:
        chosen, subject = chosen.filter(level=PLACES), pl.col("subject")
        names = (
            chosen.select("lat", "lon", term=fold(each))
            for each in (subject, subject.str.replace(_QUALIFIER, ""))
        )
        unnamed = shapely.multipoints(_points(chosen.filter(subject.is_null()), origin))
        return called(pl.concat(names)) | shapely.dwithin(points, unnamed, _ROUNDING_M)

    hidden = marked(hides) | called(struck.filter("own")["term", "lat", "lon"])
    for center, radius_m in zip(_points(circles, origin), circles["radius_m"], strict=True):
        hidden |= shapely.dwithin(points, center, radius_m) & (width_m(shapes) <= WIDEST_RADII * radius_m)

    # A pond would still show where its park is.
    closed = shapely.union_all(np.concatenate([shapes[hidden], _grounds(hides.drop_nulls("ground"), origin)]))
    shapely.prepare(closed)
    near = np.flatnonzero(shapely.intersects(closed, shapes) & ~hidden & ~marked(shows))
    inside, size = shapely.intersection(shapes[near], closed), shapely.area(shapes[near])
    hidden[near] = np.where(
        size > 0, 2 * shapely.area(inside) >= size, 2 * shapely.length(inside) >= shapely.length(shapes[near])
    )
    return hidden


def _points(rows: pl.DataFrame, origin: Origin) -> Shapes:
    return shapely.points(project(rows["lat"].to_numpy(), rows["lon"].to_numpy(), origin))


def _grounds(marks: pl.DataFrame, origin: Origin) -> Shapes:
    grounds = shapely.from_wkt(marks["ground"].to_numpy())
    owners = shapely.get_coordinates(grounds, return_index=True)[1]
    centers = shapely.get_coordinates(_points(marks, origin))
    return shapely.make_valid(shapely.transform(grounds, lambda xy: xy + centers[owners]))
