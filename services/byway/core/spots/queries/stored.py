"""A city's stored results, as one call reads them."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from byway.core.arrays.lazy import schema_of
from byway.core.model import CityTables
from byway.core.privacy.floors import Floors
from byway.core.spots.clustering.levels import CELL_M, DEFAULT_LEVEL, level_of, parse_id
from byway.core.spots.scoring import obscurity
from byway.core.spots.text.words import fold, spellings
from byway.errors import InvalidInput, NotFound, NotReady
from byway.geo.grid import cell_centers, distance_m, wrap_degrees

Row = dict[str, Any]
EVIDENCE = ("people", "likely_locals", "photos", "first_year", "last_year")
# A published centre and a cell's middle are each a few metres out.
_ROUNDING_M = 15
_SPELT_UMLAUT = re.compile(r"(?i)(?<=[aou])e")
_SPOTS = schema_of(
    (pl.UInt64, "key parent"),
    (pl.Int64, "level people photos"),
    (pl.Boolean, "hidden event named subject"),
    (pl.Float64, "lat lon radius_m quality appreciation attention"),
    (pl.Float64, "local_share obscurity obscurity_low obscurity_high"),
    (pl.String, "name"),
    (pl.List(pl.Int64), "best_months"),
)
_TERMS = schema_of((pl.UInt64, "key"), (pl.List(pl.String), "terms"), (pl.List(pl.Int64), "term_people"))


class StoredSpots:
    """A hidden spot exists only `with_hidden`. Reading no photo, it answers at the cost of the list."""

    def __init__(self, tables: CityTables, floors: Floors, with_hidden: bool = False) -> None:
        self.tables, self.floors, self._with_hidden = tables, floors, with_hidden

    @cached_property
    def summary(self) -> Row:
        table = self.tables.table("summary")
        return dict.fromkeys(EVIDENCE, 0) if table is None else table.row(0, named=True)

    @cached_property
    def all(self) -> pl.DataFrame:
        """Every spot with enough people, hidden or not, in key order."""

        def read(_: object) -> pl.DataFrame:
            spots = self.tables.table("spots")
            # An operator's new floor holds at once, though the worker stored these under the old one.
            spots = _SPOTS.to_frame() if spots is None else spots.select(_SPOTS.names())
            spots = spots.filter(pl.col("people") >= self.floors.spot).sort("key")
            shown = pl.col("parent").is_in(spots.filter(~pl.col("hidden"))["key"].implode())
            return spots.with_columns(
                *obscurity.verdicts(), parent=pl.when(shown).then("parent").otherwise(0)
            )

        return self.tables.cached("spots", ["spots"], read)

    @cached_property
    def spots(self) -> pl.DataFrame:
        return self.visible(self.all)

    def visible(self, spots: pl.DataFrame) -> pl.DataFrame:
        return spots if self._with_hidden else spots.filter(~pl.col("hidden"))

    def check_rankable(self) -> None:
        name = self.tables.city.name
        if not self.summary["people"]:
            raise NotReady(
                f"{name} has no photos with an exact geotag. Import some with `byway import FILE`."
            )
        if self.summary["likely_locals"] < obscurity.MIN_LIKELY_LOCALS:
            raise NotReady(
                f"{name} has fewer than {obscurity.MIN_LIKELY_LOCALS} likely locals, too few to tell their "
                "spots from visitors'. Import more photos, over a longer time, or profiles or labels."
            )

    def bounds(self) -> dict[str, float] | None:
        if self.spots.is_empty():
            return None
        middle = self.tables.city.lon
        east = wrap_degrees(self.spots["lon"].to_numpy() - middle)
        lat, (west_edge, east_edge) = (
            self.spots["lat"].to_numpy(),
            wrap_degrees(middle + np.array([east.min(), east.max()])),
        )
        return {"west": west_edge, "south": lat.min(), "east": east_edge, "north": lat.max()}

    def details(self, spots: pl.DataFrame) -> pl.DataFrame:
        """`spots`, with each one's months, years, terms and links."""
        details = self.tables.table("details")
        details = _TERMS.to_frame() if details is None else details.drop("gone", "version", strict=False)
        return spots.join(details, on="key", maintain_order="left")

    def find(self, text: str) -> pl.DataFrame:
        """The one spot with this current id, old id or name. A hidden spot and none at all look alike."""
        if not text.strip():
            raise InvalidInput("Say which spot, by its id or its name. `byway spots CITY` lists both.")
        key = parse_id(text)
        if not self.spots.is_empty():
            found = (
                self._named(text[:200])
                if key is None
                else self.spots.filter(pl.col("key") == self._heir(key))
            )
            if found.height:
                return found.head(1)
        raise NotFound(
            f"{self.tables.city.name} has no spot {text[:100]!r}. Give an id or a name from `byway spots`."
        )

    def central_point(self, spot: Row) -> tuple[float, float]:
        """The middle of the spot's cell nearest its centre, which is the likeliest to stay in it."""
        cells = self.tables.table("cells")
        assert cells is not None
        own = cells.filter(pl.col(f"level_{spot['level']}") == spot["key"])["key"].sort()
        lat, lon = cell_centers(own.to_numpy(), CELL_M)
        nearest = distance_m(lat, lon, spot["lat"], spot["lon"]).argmin()
        return float(lat[nearest]), float(lon[nearest])

    def _heir(self, key: int) -> int:
        """The key of the spot that now holds the occupied cell nearest the old centre of the spot `key`."""
        former = None if key in self.all["key"] else self.tables.table("former")
        cells = None if former is None else self.tables.table("cells")
        if former is None or cells is None or (found := former.filter(pl.col("key") == key)).is_empty():
            return key
        place, cells = found.row(0, named=True), cells.sort("key")
        gaps_m = distance_m(*cell_centers(cells["key"].to_numpy(), CELL_M), place["lat"], place["lon"])
        if gaps_m.min() > place["radius_m"] + _ROUNDING_M:
            return key
        return cells[f"level_{level_of(key)}"][int(gaps_m.argmin())]

    def _named(self, text: str) -> pl.DataFrame:
        """Spots with `text` as their name, in their name or among their terms; likeliest first."""
        wanted = set[str]().union(*spellings([text, _SPELT_UMLAUT.sub("", text)]))
        if not wanted:
            return self.spots.clear()
        name, steps = fold(pl.col("name")), (pl.col("level") - DEFAULT_LEVEL).abs()
        whole = name.is_in(wanted)
        # "400 m north of Zwinger" is not the Zwinger, and "Zwinger Station" has only a share of the name.
        bearers = self.spots.filter(whole | pl.col("named") & name.str.contains_any(list(wanted)))
        if (exact := bearers.filter(whole, steps == 0)).height:
            return exact.sort("people", "key", descending=True)
        share = len(min(wanted, key=len)) / name.str.len_chars()
        bearers = bearers.with_columns(claim=pl.col("people") * share * (1 + 3 * whole) * 0.25**steps)
        uses = self.details(self.spots.filter(steps == 0)).explode("terms", "term_people")
        uses = uses.filter(fold(pl.col("terms")).is_in(wanted))
        claims = pl.concat([bearers, uses.select(*self.spots.columns, claim=pl.col("term_people") * 1.0)])
        return claims.sort("claim", "key", descending=True).drop("claim")
