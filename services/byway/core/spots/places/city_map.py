"""A city's map, made from its place records: sights, streets and rivers, and districts."""

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.keys import mix, text_keys
from byway.core.arrays.table import Rows
from byway.core.spots.places.candidates import LINKS, Candidates, Shapes, namesake_groups, width_m
from byway.core.spots.places.districts import Districts
from byway.core.spots.places.kinds import kind_table, with_kinds, with_traits
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import fold, fold_all, printable
from byway.geo.cities import City
from byway.geo.grid import Floats, cell_keys, project, unproject

OSM_CREDIT = "© OpenStreetMap contributors"

# Wider than this, landscape is no one spot; a park may be as wide as the second.
_WIDEST_LAND_M, _WIDEST_PLACE_M = 2000.0, 6000.0
# A street that shares a sight's name is its shape, unless it runs on for longer than this.
_LONGEST_APPROACH_M = 800.0
_USUAL_PARK_M2 = 2e4
_KEY_CELL_M = 200.0
_STREET_REACH_M = 400.0
_ECHO_M, _ECHO_WEIGHT, _MIN_ECHO_BYTES = 300.0, 0.35, 5
# For each further way in which a place is mapped: as a church, a building and a viewpoint, say.
_ENTRY_WEIGHT = 0.4
# In someone's own list of places a street is a sight, and a shop names its spot with no one writing its name.
_CHOSEN = {
    "line": {"role": "land", "worth": 0.55, "draw": 4.0, "size_m": 60.0},
    "business": {"role": "facility", "draw": 2.0, "size_m": 30.0},
}
_SIGHT_ROLES = ("ground", "land", "sight", "feature")


class CityMap:
    """`places` are the possible spots, `lines` the streets and rivers. It does not depend on any photo."""

    def __init__(self, records: pl.DataFrame, city: City, vocabulary: Vocabulary) -> None:
        """`records` has `name`, `lat`, `lon`, `place_kind` and the place record's other fields."""
        self._origin = city.lat, city.lon
        entries = self._read(records, vocabulary)
        role, wide_m = pl.col("role"), width_m(entries.shapes)
        chosen = records.filter(place_kind="district").select(printable(pl.col("name"))).to_series()
        own_names = fold_all([city.name, city.short_name])
        self.districts = Districts(entries.where(role == "district"), own_names, chosen, self._origin)
        self.district_terms = self.districts.terms
        too_wide = pl.Series(wide_m) > pl.when(role == "land").then(_WIDEST_LAND_M).otherwise(_WIDEST_PLACE_M)
        long = (role == "line") | too_wide & role.is_in(_SIGHT_ROLES)
        self.lines = entries.where(long)
        places = entries.where(~role.is_in(["district", "sign"]) & ~long & ~too_wide)
        places, approaches = self._joined(places)
        self.lines = self.lines.where(~pl.col("key").is_in(approaches.implode()))
        generic = vocabulary.classify(places.frame["term"])["generic"]
        echoes = _echoes(places, entries, ~generic & ~places.frame["term"].is_in(self.wide_terms.implode()))
        district = self.districts.neighbourhoods_at(places.frame["x", "y"].to_numpy())["name"]
        frame = places.frame.with_columns(
            pl.col("renown") + _ECHO_WEIGHT * np.log1p(echoes),
            # A cemetery that the map calls "Cemetery" needs its district to be told from the others.
            name=pl.when(generic)
            .then(pl.concat_str("name", pl.lit(district), separator=", ", ignore_nulls=True))
            .when(pl.col("term").is_in(self.district_terms.implode()) & (role != "ground"))
            .then(pl.format("{} ({})", "name", "kind"))
            .otherwise("name"),
            key=mix(text_keys(places.frame["term"]), cell_keys(places["lat"], places["lon"], _KEY_CELL_M)),
        )
        self.places = Candidates(frame, places.shapes).where(pl.col("key").is_first_distinct())

    @property
    def wide_terms(self) -> pl.Series:
        """The folded names of the districts, streets and rivers."""
        return pl.concat([self.district_terms, self.lines.frame["term"]]).unique()

    def lines_at(self, xy: Floats) -> Rows:
        """For each point, the row of `lines` that it is on, or -1. A riverbank goes before its street."""
        points, found = shapely.points(xy), np.full(len(xy), -1)
        reaches = self.lines.frame.group_by("size_m", "worth").agg().sort("worth", "size_m", descending=True)
        for size_m, worth in reaches.rows():
            rows = self.lines.rows((pl.col("size_m") == size_m) & (pl.col("worth") == worth))
            _take_nearest(found, points, self.lines.shapes, rows, size_m)
        _take_nearest(found, points, self.lines.shapes, np.arange(len(self.lines)), _STREET_REACH_M)
        return found

    def _read(self, records: pl.DataFrame, vocabulary: Vocabulary) -> Candidates:
        # OpenStreetMap joins two names with a semicolon: a road's, say, and its bridge's.
        name = pl.col("name")
        names = pl.when(pl.col("tags").is_null()).then(pl.concat_list(name)).otherwise(name.str.split(";"))
        records = records.with_columns(name=names).explode("name").with_columns(printable(name))
        records = records.sort("name", "lat", "lon", "tags", "geometry")
        records = with_traits(with_kinds(records, vocabulary).with_columns(pl.col("kind").fill_null("sign")))
        xy = project(records["lat"].to_numpy(), records["lon"].to_numpy(), self._origin)
        shapes = shapely.from_wkt(records["geometry"].to_numpy(), on_invalid="ignore")
        shapes = shapely.transform(shapes, lambda points: project(points[:, 1], points[:, 0], self._origin))
        broken = ~shapely.is_valid(shapes)
        shapes[broken] = shapely.make_valid(shapes[broken])
        shapes = np.where(shapely.is_missing(shapes) | shapely.is_empty(shapes), shapely.points(xy), shapes)
        for role, traits in _CHOSEN.items():
            chosen = (pl.col("role") == role) & pl.col("tags").is_null()
            records = records.with_columns(
                pl.when(chosen).then(pl.lit(value)).otherwise(trait).alias(trait)
                for trait, value in traits.items()
            )
        tags = pl.col("tags").fill_null("")
        marks = (
            # Where that is all that the map says, the kind has counted it already.
            0.7 * (tags.str.contains("tourism=attraction", literal=True) & (tags != "tourism=attraction")),
            0.3 * tags.str.contains("heritage=", literal=True),
            0.3 * pl.col("wikidata").is_not_null(),
            0.4 * pl.col("wikipedia").is_not_null(),
            0.4 * (pl.col("names").str.count_matches('":', literal=True) >= 4),
            # A plain building may have any name: a block of flats is often a "palace".
            -0.8 * (tags.str.contains(r"^building=yes$") & pl.col("role").is_in(["sight", "ground"])),
            # A park is the more of a destination the larger it is.
            (0.3 * (pl.Series(shapely.area(shapes)).replace(0, None) / _USUAL_PARK_M2).log()).clip(-0.7, 0.7)
            * (pl.col("role") == "ground"),
            # Whoever makes a list of sights has chosen them.
            0.3 * (pl.col("tags").is_null()),
        )
        frame = records.with_columns(
            key=pl.int_range(pl.len()),
            term=fold(pl.col("name")),
            x=xy[:, 0],
            y=xy[:, 1],
            renown=pl.sum_horizontal(marks),
            credit=pl.when(pl.col("tags").is_not_null()).then(pl.lit(OSM_CREDIT)),
        )
        return Candidates.of(frame, shapes).where(pl.col("term") != "")

    def _joined(self, places: Candidates) -> tuple[Candidates, pl.Series]:
        """One place for the entries of one name: a church and its building, a bridge and its lanes.

        Also gives the keys of the streets that became a place's shape.
        """
        sights = places.frame.filter(pl.col("role").is_in(_SIGHT_ROLES), pl.col("kind") != "building")[
            "term"
        ].implode()
        entries = places + self.lines.where((pl.col("kind") == "street") & pl.col("term").is_in(sights))
        vague = pl.col("kind").is_in(kind_table().filter("vague")["kind"].implode())
        frame = entries.frame.with_row_index("row").with_columns(
            group=namesake_groups(entries), area=shapely.area(entries.shapes), width_m=width_m(entries.shapes)
        )
        street = pl.col("role") == "line"
        span_m = sum((pl.col(axis).max() - pl.col(axis).min()).over("group") for axis in "xy") + pl.col(
            "width_m"
        )
        frame = frame.filter(
            ~street | (~street).any().over("group") & (span_m.max().over("group") < _LONGEST_APPROACH_M)
        )
        sight = pl.col("role").is_in(_SIGHT_ROLES) & (pl.col("draw") >= 3)
        order = [street, ~sight, vague, -pl.col("draw"), -pl.col("area"), "row"]
        groups = (
            frame.sort(order)
            .group_by("group")
            .agg(
                pl.exclude("names", "renown", "credit", *LINKS).first(),
                pl.col("names", "credit", *LINKS).drop_nulls().first(),
                pl.col("renown").filter(~street).max() + _ENTRY_WEIGHT * (pl.col("kind").n_unique() - 1),
                members=pl.col("row").filter(pl.col("width_m") > 0),
            )
            .sort("row")
        )
        shapes, xy = entries.shapes[groups["row"].to_numpy()], groups["x", "y"].to_numpy().copy()
        for row in (groups["members"].list.len() > 0).arg_true():
            members = groups["members"][row].to_numpy()
            whole = (
                shapely.union_all(entries.shapes[members]) if len(members) > 1 else entries.shapes[members[0]]
            )
            if groups["kind"][row] == "square":
                whole = whole.convex_hull
            if len(members) > 1 and groups["width_m"][row] and not groups["area"][row]:
                xy[row] = shapely.shortest_line(whole, whole.centroid).coords[0]
            shapes[row] = whole
        lat, lon = unproject(xy, self._origin)
        joined = groups.with_columns(
            x=xy[:, 0], y=xy[:, 1], lat=lat.round(9).round(5), lon=lon.round(9).round(5)
        )
        return Candidates.of(joined, shapes), frame.filter(street)["key"]


def _take_nearest(found: Rows, points: Shapes, shapes: Shapes, rows: Rows, reach_m: float) -> None:
    """Gives each point that has none yet the nearest of these rows in reach. Of equals, the first."""
    loose = np.flatnonzero(found < 0)
    point, line = shapely.STRtree(shapes[rows]).query_nearest(points[loose], reach_m)
    order = np.argsort(-line, kind="stable")
    found[loose[point[order]]] = rows[line[order]]


def _echoes(places: Candidates, entries: Candidates, distinctive: pl.Series) -> Rows:
    """How many other things nearby are named after each sight: its stop, its street, its café."""
    wanted = (
        pl.col("role").is_in(_SIGHT_ROLES) & (pl.col("term").str.len_bytes() >= _MIN_ECHO_BYTES) & distinctive
    )
    # Any square has a stop named after it.
    rows = places.rows(wanted & ~pl.col("kind").is_in(["square", "market"]))
    around = shapely.bounds(places.shapes[rows]).reshape(-1, 4) + np.array([-1, -1, 1, 1]) * _ECHO_M
    place, other = entries.index.query(shapely.box(*around.T))
    pairs = pl.DataFrame({"place": rows[place], "own": places.frame["term"][rows[place]]}).hstack(
        entries.frame["term", "kind"][other]
    )
    borrowed = pairs.filter(pl.col("term").str.contains(pl.col("own"), literal=True)).unique()
    # The place itself is among the entries.
    return np.maximum(np.bincount(borrowed["place"].to_numpy(), minlength=len(places)) - 1, 0)
