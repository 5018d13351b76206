"""Answers for a box and a scale, from a city's places and marks."""

import math
from functools import cache
from typing import NamedTuple

import polars as pl
import shapely

from byway.core.model import CityTables
from byway.core.records import geometry
from byway.core.records.fields import with_all
from byway.core.records.routing import MARK_COLUMNS
from byway.core.spots.backdrop.classes import AREA_LAYERS, CLASSES, LAYERS, classified
from byway.core.spots.backdrop.sheets import EDGES, pieces
from byway.core.spots.backdrop.withheld import withheld
from byway.core.spots.curation.struck import STRUCK
from byway.core.spots.places.city_map import OSM_CREDIT
from byway.core.spots.text.vocabulary import Vocabulary
from byway.geo.cities import City

Box = tuple[float, float, float, float]

# Of GeoJSON: in a view, and in the overview of a whole city that a saved map holds.
VIEW_BYTES, OVERVIEW_BYTES = 1_000_000, 1_500_000
# The scales are the powers of two from 1 m up. At the last, the whole Earth is under a pixel.
_COARSEST_POWER = 26
# Any finer, and an overview would draw every brook like a river.
_DEFAULT_SCALE_M = 4
_COLUMNS = (
    "kind",
    "text",
    "lat",
    "lon",
    "level",
    "radius_m",
    "ground",
    "subject",
    "place_kind",
    "tags",
    "geometry",
)
_SHEET = pl.Schema(
    {"text": pl.String, **dict.fromkeys(EDGES, pl.Float64), "layer": pl.String, "credited": pl.Boolean}
)


class Drawing(NamedTuple):
    layers: dict[str, str]  # GeoJSON geometries, in the order of drawing
    credit: str


class _Group(NamedTuple):
    layer: str
    coarsest_m: float
    shapes: geometry.Shapes
    credited: bool


class Backdrop:
    """Each scale is prepared when it is first asked for."""

    def __init__(self, marks: pl.DataFrame, struck: pl.DataFrame, city: City, vocabulary: Vocabulary) -> None:
        """`marks` is the city's table of places and curators' marks."""
        places = marks.filter(pl.col("geometry").is_not_null(), kind="place").sort("geometry")
        numbers = classified(places, vocabulary)
        places = places.with_columns(
            layer=pl.Series([each.layer for each in CLASSES])[numbers],
            coarsest_m=pl.Series([each.coarsest_m for each in CLASSES], dtype=pl.Float64)[numbers],
            row=pl.int_range(pl.len()),
        )
        shapes, drawn = geometry.parse(places["geometry"]), numbers.is_not_null().to_numpy().copy()
        if marks["kind"].is_in(["hide", "exclude"]).any():
            # A gap in a public map's streets and rivers would point at what is hidden there.
            liable = geometry.is_outline(shapes) | places["tags"].is_null().to_numpy()
            origin = city.lat, city.lon
            drawn[liable] &= ~withheld(places.filter(liable), shapes[liable], marks, struck, origin)
        groups = places.filter(drawn).group_by("layer", "coarsest_m").agg("row", pl.col("tags").count() > 0)
        self._groups = [
            _Group(layer, coarsest_m, _joined(shapes[rows], layer), credited)
            for layer, coarsest_m, rows, credited in groups.sort("layer", "coarsest_m").rows()
        ]
        self._latitude, self._sheet = city.lat, cache(self._make_sheet)

    @classmethod
    def of(cls, tables: CityTables, vocabulary: Vocabulary) -> Backdrop:
        def build(_: object) -> Backdrop:
            marks, struck = tables.table("marks", _COLUMNS), tables.table("struck")
            schema = pl.Schema({name: MARK_COLUMNS[name] for name in _COLUMNS})
            marks = (
                schema.to_frame() if marks is None else with_all(schema, marks).select(_COLUMNS).cast(schema)
            )
            return cls(marks, STRUCK.to_frame() if struck is None else struck, tables.city, vocabulary)

        return tables.cached("backdrop", ["city", "marks", "struck"], build)

    def draw(self, box: Box | None, scale_m: float) -> Drawing:
        """The shapes that reach into the box, at this scale or, if they do not fit, the finest that does."""
        budget = VIEW_BYTES if box or scale_m else OVERVIEW_BYTES
        finest = min(int(math.log2(max(scale_m or _DEFAULT_SCALE_M, 1))), _COARSEST_POWER)
        for power in range(finest, _COARSEST_POWER + 1):
            chosen = self._sheet(2**power).filter(_reaches(box) if box else True)
            if chosen["text"].str.len_bytes().cast(pl.Int64).sum() + chosen.height <= budget:
                break
        layers = {}
        for layer in LAYERS:
            if len(texts := chosen.filter(layer=layer)["text"]):
                kind = "MultiPolygon" if layer in AREA_LAYERS else "MultiLineString"
                layers[layer] = f'{{"type":"{kind}","coordinates":[{texts.str.join(",").item()}]}}'
        return Drawing(layers, OSM_CREDIT if chosen["credited"].any() else "")

    def _make_sheet(self, scale_m: float) -> pl.DataFrame:
        parts = (
            pieces(group.shapes, scale_m, self._latitude).with_columns(
                layer=pl.lit(group.layer), credited=group.credited
            )
            for group in self._groups
            if scale_m <= group.coarsest_m
        )
        return pl.concat([_SHEET.to_frame(), *parts], rechunk=True)


def _joined(shapes: geometry.Shapes, layer: str) -> geometry.Shapes:
    """Polygons that do not overlap, or lines that run on to a junction."""
    if layer in AREA_LAYERS:
        return shapely.get_parts(shapely.disjoint_subset_union_all(shapes))
    return shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.get_parts(shapes))))


def _reaches(box: Box) -> pl.Expr:
    west, south, east, north = box
    # Measured eastwards from the west edge, which also serves boxes across the 180th meridian.
    width = east - west if east >= west else (east - west) % 360
    start = (pl.col("west") - west) % 360
    across = (start <= width) | (start + pl.col("east") - pl.col("west") >= 360)
    return across & (pl.col("south") <= north) & (pl.col("north") >= south)
