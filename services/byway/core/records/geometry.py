"""A place's outline or line, which travels as WKT in longitude and latitude."""

from typing import Any

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray
from shapely import GeometryType

Shapes = NDArray[Any]  # shapely geometries, or None

# Six decimals are about a decimetre.
DECIMALS = 6
# About 9,000 vertices, and a small part of one message on the bus.
MAX_GEOMETRY_CHARS = 200_000
# A place's position may be its gate or its car park, but not this many degrees from its geometry.
_POSITION_SLACK = 0.02

_LINES = (GeometryType.LINESTRING, GeometryType.MULTILINESTRING)
_OUTLINES = (GeometryType.POLYGON, GeometryType.MULTIPOLYGON)
# Only flat types are parsed: collections nest without limit, and curves raise.
_WKT = r"(?i)^(?:SRID=4326;)?\s*((?:MULTI)?(?:POINT|LINESTRING|POLYGON)[-+.,()\s0-9EMPTYZ]+)$"
_PLAIN_WKT = r"^(?:MULTI)?(?:LINESTRING|POLYGON) \([-.,() 0-9]+$"


def parse(texts: pl.Series) -> Shapes:
    """The points, lines and outlines in WKT; None for any other text."""
    with np.errstate(all="ignore"):
        return shapely.from_wkt(texts.str.extract(_WKT).to_numpy(), on_invalid="ignore")


def is_outline(shapes: Shapes) -> NDArray[np.bool_]:
    return np.isin(shapely.get_type_id(shapes), _OUTLINES)


def is_line(shapes: Shapes) -> NDArray[np.bool_]:
    return np.isin(shapely.get_type_id(shapes), _LINES)


def in_degrees(shapes: Shapes) -> NDArray[np.bool_]:
    """Whether each is a shape whose every vertex is on Earth."""
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    astray = owners[~(np.abs(points) <= (180, 90)).all(axis=1)]
    return ~shapely.is_missing(shapes) & (np.bincount(astray, minlength=len(shapes)) == 0)


def mended(shapes: Shapes, grid: float = 0) -> Shapes:
    """A copy in which outlines that cross themselves are made valid, with new vertices on a `grid`."""
    shapes, broken = shapes.copy(), ~shapely.is_valid(shapes)
    valid = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    shapes[broken] = shapely.set_precision(valid, grid)
    return shapes


def to_text(shapes: Shapes) -> pl.Series:
    """Shapes in degrees as they are stored: flat, rounded and valid. A point, or nothing, is null."""
    shapes = np.where(is_outline(shapes) | is_line(shapes), shapes, np.array(None))
    shapes = mended(shapely.transform(shapes, lambda points: points.round(DECIMALS)), 10.0**-DECIMALS)
    shapes[shapely.is_empty(shapes)] = None
    return pl.Series(shapely.to_wkt(shapes, rounding_precision=DECIMALS).tolist(), dtype=pl.String)


def tidy(texts: pl.Series) -> pl.Series:
    """Rewrites readable WKT as it is stored, and leaves the rest for `faults` to name."""
    shapes = parse(texts.set((texts.str.len_bytes() > MAX_GEOMETRY_CHARS).fill_null(False), None))
    plain = texts.str.contains(_PLAIN_WKT) & ~texts.str.contains(f"[0-9]{{{DECIMALS + 1}}}")
    shapes[~in_degrees(shapes)] = None
    stored = plain.fill_null(False).to_numpy() & shapely.is_valid(shapes) & ~shapely.has_z(shapes)
    rows = np.flatnonzero(~stored & ~shapely.is_missing(shapes))
    return texts.clone().scatter(rows, to_text(shapes[rows])) if len(rows) else texts


def faults(texts: pl.Series, lat: pl.Series, lon: pl.Series) -> pl.Series:
    """Why each tidied geometry cannot be kept, or null."""
    long = (texts.str.len_bytes() > MAX_GEOMETRY_CHARS).fill_null(False)
    shapes = parse(texts.set(long, None))
    west, south, east, north = shapely.bounds(shapes).T
    x, y = lon.to_numpy(), lat.to_numpy()
    with np.errstate(invalid="ignore"):
        away = np.max([west - x, x - east, south - y, y - north], axis=0) > _POSITION_SLACK
    rules = {
        f"geometry over {MAX_GEOMETRY_CHARS:,} characters": long.to_numpy(),
        "geometry is not an outline or line in WKT": shapely.is_missing(shapes),
        "geometry is not in degrees of longitude and latitude": ~in_degrees(shapes),
        "position is far from the geometry": away,
    }
    reasons = (
        pl.when(pl.Series(rows) & texts.is_not_null()).then(pl.lit(why)) for why, rows in rules.items()
    )
    return pl.select(pl.coalesce(reasons)).to_series()
