"""Which places are drawn, in which layer, and up to which scale."""

import math
from typing import NamedTuple

import polars as pl

from byway.core.spots.places.kinds import PRIVATE_KINDS, kind_table, stated_kinds
from byway.core.spots.text.vocabulary import Vocabulary


class Class(NamedTuple):
    layer: str
    coarsest_m: float  # it is left out where a pixel is wider than this
    tags: str  # a regular expression for a whole tag


# In the order of drawing.
LAYERS = ("green", "water", "river", "street", "main street", "rail")
AREA_LAYERS = LAYERS[:2]
# A place is of the first class that fits its tags and its shape.
CLASSES = (
    Class("water", math.inf, "natural=(water|bay|strait)|water=[^;]+|waterway=(riverbank|dock|river|canal)"),
    Class("water", math.inf, "landuse=(reservoir|basin)"),
    Class("green", math.inf, "leisure=(park|garden|common|nature_reserve|golf_course)|tourism=zoo"),
    Class("green", math.inf, "landuse=(forest|meadow|grass|village_green|recreation_ground|allotments)"),
    Class("green", math.inf, "landuse=(cemetery|vineyard|orchard)|amenity=grave_yard"),
    Class("green", math.inf, "natural=(wood|grassland|heath|scrub|wetland)"),
    Class("river", math.inf, "waterway=river"),
    Class("river", 32, "waterway=canal"),
    Class("river", 2, "waterway=stream"),
    Class("main street", math.inf, "highway=(motorway|trunk|primary)"),
    Class("main street", 64, "highway=secondary"),
    Class("street", 32, "highway=(tertiary|(motorway|trunk|primary|secondary|tertiary)_link)"),
    Class("street", 16, "highway=(residential|unclassified|living_street|pedestrian|road)"),
    Class("street", 4, "highway=(service|track|footway|path|cycleway|bridleway|steps)"),
    Class("rail", 128, "railway=(rail|narrow_gauge|light_rail|monorail|funicular)"),
)
_PRIVATE = "access=(private|no)|garden:type=(residential|private)"
_UNDERGROUND = "tunnel=(yes|culvert|flooded)"
# The one kind whose first tag is a pattern.
_STREET_TAG = {"highway=*": "highway=road"}


def classified(places: pl.DataFrame, vocabulary: Vocabulary) -> pl.Series:
    """For each (tags, place_kind, geometry), its position in `CLASSES`, or null if it is not drawn.

    In someone's own list, the stated kind stands for the tags. A name is never taken for one.
    """
    kinds = kind_table().select("kind", tag=pl.col("tags").list.first().replace(_STREET_TAG))
    stated = stated_kinds(places["place_kind"], vocabulary)
    implied = stated.replace_strict(kinds["kind"], kinds["tag"], default=None, return_dtype=pl.String)
    clinics = kind_table().filter(pl.col("kind").is_in(PRIVATE_KINDS))["tags"].explode()
    private = _has("|".join([_PRIVATE, *clinics.str.replace("*", "[^;]+", literal=True)]))
    private |= pl.lit(stated).is_in(PRIVATE_KINDS).fill_null(False)
    outline = pl.col("geometry").str.contains("^(MULTI)?POLYGON")

    def fits(each: Class) -> pl.Expr:
        # A street in a tunnel still joins the streets at its ends.
        seen = pl.lit(True) if "street" in each.layer else ~_has(_UNDERGROUND)
        return _has(each.tags) & (outline == (each.layer in AREA_LAYERS)) & seen & ~private

    numbers = (pl.when(fits(each)).then(number) for number, each in enumerate(CLASSES))
    return places.with_columns(pl.col("tags").fill_null(implied)).select(pl.coalesce(numbers)).to_series()


def _has(tag: str) -> pl.Expr:
    return pl.col("tags").str.contains(f"(^|;)({tag})(;|$)")
