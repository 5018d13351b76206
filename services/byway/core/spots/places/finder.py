"""Finds a city's real places, and the one that each cell belongs to."""

import numpy as np
import polars as pl

from byway.core.arrays.keys import mix, text_keys
from byway.core.arrays.lazy import schema_of
from byway.core.arrays.table import Keys, Rows
from byway.core.arrays.tally import distinct_pairs
from byway.core.records.fields import DAY_S
from byway.core.spots.clustering.geotags import Geotags, read_geotags
from byway.core.spots.clustering.levels import place_keys
from byway.core.spots.context import Context
from byway.core.spots.photos import Photos, is_late
from byway.core.spots.places import written
from byway.core.spots.places.candidates import LINKS, Candidates
from byway.core.spots.places.city_map import CityMap
from byway.core.spots.places.languages import composed
from byway.core.spots.places.matching import Matcher
from byway.core.spots.places.mentions import find_mentions, people_naming
from byway.core.spots.places.nesting import nest
from byway.core.spots.places.passers_by import PassersBy
from byway.core.spots.scoring.events import Calendar
from byway.core.spots.text.spot_words import sample_photos, telling_words
from byway.core.spots.voices.hearing import heard_in, weights
from byway.core.spots.voices.voices import Flags, Voices
from byway.geo.grid import Floats

# What is known of a place apart from its photos. `shape` is its row among the finder's candidates.
PLACE = schema_of(
    (pl.UInt64, "key parent"),
    (pl.String, f"name names term kind role credit {' '.join(LINKS)}"),
    (pl.Float64, "lat lon worth renown namers"),
    (pl.Boolean, "event venue hearsay"),
    (pl.Int64, "shape"),
    (pl.List(pl.String), "parts"),
)

# Where no district is known, a street is cut at the lines of a grid this wide.
_STRETCH_M = 1000.0
_MOST_PARTS = 12
# Part of a name means its place from this weight on.
_CALLED_WEIGHT = 0.3
_PILE_PEOPLE, _PHOTOS_A_PERSON = 24, 4
# A ring with no support is heard as fewer people than this.
_HEARSAY_PEOPLE = 2.5


class PlaceFinder:
    """`keys` has the key of each cell's place, or 0 for none, and `places` a row of `PLACE` for each key.

    `called` is (shape, term) for the words by which people name each place or one of its parts.
    """

    def __init__(
        self,
        context: Context,
        city_map: CityMap,
        photos: Photos,
        rows: Rows,
        cell_of: Rows,
        xy: Floats,
        leaf_of: Rows,
        leaf_xy: Floats,
        calendar: Calendar,
        voices: Voices,
    ) -> None:
        """`cell_of` is the cell of each photo in `rows`.

        The other arrays are by cell: its point, its finest area, and that area's middle.
        """
        self._map = city_map
        geotags = read_geotags(photos, rows)
        said = _words(context, photos, rows, cell_of, xy, leaf_of, geotags)
        support = voices.support(photos)
        said = said.with_columns(heard=voices.are_heard(photos, said), support=support[said["person"]])
        self.candidates, mentions = _with_written(context, city_map, said, calendar)
        nesting = nest(self.candidates, people_naming(mentions, len(self.candidates)), context.vocabulary)
        self._hearsay = _hearsay(self.candidates, mentions, support)
        self._matcher = Matcher(self.candidates, nesting, mentions, geotags, self._hearsay)
        self._keys = np.append(place_keys(self.candidates["key"]), np.uint64(0))
        called = mentions.filter(pl.col("weight") >= _CALLED_WEIGHT).select("place", "term").unique()
        called = called.filter(~pl.col("term").is_in(city_map.wide_terms.implode()))
        self.called = called.select("term", shape=nesting.whole[called["place"].to_numpy()])
        writers = said.group_by("cell").agg(writers=pl.col("person").n_unique())
        named = mentions.group_by("cell", "place", "person").agg(pl.col("weight").max()).sort("weight")
        named = named.group_by("cell", "place").agg(pl.col("weight").sum()).join(writers, on="cell")
        named = named.select("cell", "place", share=pl.col("weight") / pl.col("writers"))
        people = photos.table["person"][rows]
        chosen = self._matcher.fit(xy, cell_of, people, named, context.floors.spot)
        self.places = self._described(nesting.whole, nesting.parent)
        self.keys = self._on_streets(self._keys[self._with_neighbours(chosen, leaf_of)], leaf_xy)
        self.passers_by = PassersBy(leaf_of, leaf_xy, self.keys, cell_of, people, support)

    def assign(self, xy: Floats, leaf_xy: Floats) -> Keys:
        """The same keys for new cells, from where they lie alone."""
        return self._on_streets(self._keys[self._matcher.assign(xy)], leaf_xy)

    def _described(self, whole: Rows, parent: Rows) -> pl.DataFrame:
        frame = self.candidates.frame.with_row_index("shape").with_columns(
            key=self._keys[:-1],
            parent=self._keys[parent],
            namers=self._matcher.namers,
            whole=whole,
            hearsay=self._hearsay,
        )
        is_part = pl.col("whole") != pl.col("shape")
        parts = frame.filter(is_part, pl.col("lat").is_not_null(), pl.col("worth") >= 0.45)
        parts = parts.sort("draw", "renown", "name", descending=[True, True, False])
        parts = parts.group_by("whole").agg(
            parts=pl.col("name").unique(maintain_order=True).head(_MOST_PARTS)
        )
        # The "attraction" that is mapped on a bridge is a bridge.
        twins = frame.filter(is_part, pl.col("role").is_in(["sight", "feature"]), pl.col("draw") >= 6)
        twins = (
            twins.filter(pl.col("kind") != "attraction")
            .sort("draw", "kind")
            .group_by("whole")
            .agg(twin=pl.col("kind").last())
        )
        frame = frame.join(twins, on="whole", how="left").with_columns(
            kind=pl.when(kind="attraction").then(pl.coalesce("twin", "kind")).otherwise("kind")
        )
        wholes = frame.filter(~is_part).join(parts, on="whole", how="left")
        return wholes.select(PLACE.names()).cast(PLACE).unique("key", keep="first")

    def _with_neighbours(self, chosen: Rows, leaf_of: Rows) -> Rows:
        """A cell with no place joins the sight that has most of its finest area."""
        frame = self.candidates.frame
        spreads = np.append(
            (~frame["venue"] & ~frame["event"] & (frame["role"] != "business")).to_numpy(), False
        )
        cells = pl.DataFrame({"leaf": leaf_of, "place": chosen})
        most = (
            cells.group_by("leaf", "place").len().filter(2 * pl.col("len") > pl.col("len").sum().over("leaf"))
        )
        most = most.filter(spreads[most["place"].to_numpy()])
        joined = cells["leaf"].replace_strict(most["leaf"], most["place"], default=-1, return_dtype=pl.Int64)
        return np.where(chosen < 0, joined.to_numpy(), chosen)

    def _on_streets(self, keys: Keys, leaf_xy: Floats) -> Keys:
        """Gives the cells with no place to the stretch of street or river that their finest area is on."""
        loose = np.flatnonzero(keys == 0)
        if not len(loose) or not len(self._map.lines):
            return keys
        points, point = np.unique(leaf_xy[loose] @ [1, 1j], return_inverse=True)
        xy = np.column_stack([points.real, points.imag])
        line = self._map.lines_at(xy)
        on_line = line >= 0
        lines, districts = (
            self._map.lines.frame[line[on_line]],
            self._map.districts.neighbourhoods_at(xy[on_line]),
        )
        square = (xy[on_line] // _STRETCH_M).astype(np.int64).view(np.uint64)
        where = np.where(
            districts["term"].is_null(), mix(*square.T), text_keys(districts["term"].fill_null(""))
        )
        found = np.zeros(len(xy), np.uint64)
        found[on_line] = place_keys(mix(text_keys(lines["term"]), where))
        stretches = lines.select("term", "kind", "role", "worth", "credit", key=pl.Series(found[on_line]))
        stretches = stretches.hstack(composed("{}, {}", lines, districts)).sort("worth", "name", "names")
        stretches = stretches.unique("key", keep="last").join(self.places, on="key", how="anti")
        stretches = stretches.with_columns(
            parent=0, renown=0.0, namers=0.0, event=False, venue=False, hearsay=False
        )
        self.places = pl.concat([self.places, stretches], how="diagonal_relaxed").cast(PLACE)
        keys[loose] = found[point]
        return keys


def _words(
    context: Context, photos: Photos, rows: Rows, cell_of: Rows, xy: Floats, leaf_of: Rows, geotags: Geotags
) -> pl.DataFrame:
    """The telling terms of a sample of the photos, each with where, when and by whom it was written."""
    placed = photos.frame(rows, "key", "person", "worded", "local_s", "timed").with_columns(
        cell=cell_of,
        point=geotags.points,
        piled=geotags.piled,
        patch=leaf_of[cell_of],
        person_key=photos.people["key"][photos.table["person"][rows]],
    )
    # A busy street corner's sample would miss its small venues, so each pile of check-ins has its own.
    drawn = [
        sample_photos(placed, "patch", photos=_PHOTOS_A_PERSON),
        sample_photos(placed.filter("piled"), "point", _PILE_PEOPLE, 1),
    ]
    sample = placed.join(pl.concat(drawn), on="row", how="semi").sort("local_s", "key")
    x, y = xy[sample["cell"].to_numpy()].T
    sample = sample.select(
        *("row", "cell", "person", "piled"),
        x=x,
        y=y,
        late=pl.when("timed").then(is_late()),
        day=pl.col("local_s") // DAY_S,
        age=pl.int_range(pl.len()),
    )
    return telling_words(photos, sample, context)


def _damped(mentions: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """The map bears out weak voices that name its places, but not so far as to take a neighbour's photos."""
    use = ["cell", "person", "term"]
    said = said.select(*use, "heard").filter(pl.col("term").is_in(mentions["term"].unique().implode()))
    mentions = mentions.join(said.group_by(use).agg(pl.col("heard").any()), on=use)
    people = mentions.group_by("place", "person").agg(pl.col("heard").any())
    people = people.select("place", "person", factor=weights(pl.col("heard").cast(pl.Float64)).over("place"))
    mentions = mentions.join(people, on=["place", "person"])
    return mentions.with_columns(pl.col("weight") * pl.col("factor")).select(written.MENTIONS.names())


def _hearsay(places: Candidates, mentions: pl.DataFrame, support: Floats) -> Flags:
    """The places that are on no map, and that only a few weak voices have named."""
    place, person = distinct_pairs(*mentions["place", "person"].to_numpy().T)
    return np.isnan(places["lat"]) & (heard_in(place, support[person], len(places)) < _HEARSAY_PEOPLE)


def _with_written(
    context: Context, city_map: CityMap, said: pl.DataFrame, calendar: Calendar
) -> tuple[Candidates, pl.DataFrame]:
    """The map's places and those that only people's words give, with every mention of each."""
    places, vocabulary, floor = city_map.places, context.vocabulary, context.floors.figure
    mentions = find_mentions(places, said, context, city_map.district_terms).cast(written.MENTIONS)
    mapped = mentions.filter(pl.col("weight") == 1)
    mentions, said = _damped(mentions, said), said.filter("heard")
    unmapped = said.filter(~pl.col("term").is_in(city_map.wide_terms.implode()))
    unmapped = unmapped.join(mapped, on=["cell", "term"], how="anti")
    venues, checked_in = written.find_venues(unmapped, places, vocabulary, floor)
    places, mentions = places + venues, pl.concat([mentions, checked_in])
    free = unmapped.join(checked_in, on=["cell", "person"], how="anti").join(mentions, on="term", how="anti")
    tagged, tags = written.find_tagged(free, said, places, vocabulary, calendar, floor)
    return places + tagged, pl.concat([mentions, tags])
