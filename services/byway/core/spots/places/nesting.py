"""Which places are only parts of a larger one, and which stand on their own inside it."""

from typing import NamedTuple

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.table import Rows
from byway.core.spots.places.candidates import Candidates
from byway.core.spots.places.kinds import family_of
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import WORD, fold, is_latin, word_runs
from byway.geo.grid import Floats

# The roles that an outline of each role takes in as its parts.
_TAKES_IN = {
    "ground": ("ground", "land", "feature", "business"),
    "sight": ("ground", "land", "sight", "feature", "business", "facility"),
    "facility": ("business", "facility"),
}
# Inside a park, a sight that draws less than this is no destination.
_DESTINATION_DRAW = 6
# A park up to this large, around one sight of this draw and this many times its pull, is its grounds.
_GROUNDS_M2, _GROUNDS_DRAW, _GROUNDS_LEAD = 4e5, 12, 2.5
_LARGEST_ATTRACTION_M2 = 5e4
_SAME_POINT_M, _SAME_HOUSE_M, _SAME_FACILITY_M = 20.0, 50.0, 150.0
_SAME_NAME_M, _NAMED_AFTER_M = 300.0, 1500.0
_PRECINCT_M, _SIDE_HALL = 120.0, 0.25
_DETAIL_CLAIM = 0.6
_MOST_WORDS = 5

_ROLE, _OUTER_ROLE, _KIND, _OUTER_KIND = map(pl.col, ("role", "outer_role", "kind", "outer_kind"))


class Nesting(NamedTuple):
    """By place: the `whole` that it is a part of, or itself; and the `parent` that it stands in, or -1."""

    whole: Rows
    parent: Rows


def nest(places: Candidates, namers: Floats, vocabulary: Vocabulary) -> Nesting:
    """`namers` counts the people who name each place."""
    words = places.frame["name"].str.extract_all(WORD).list.eval(fold(pl.element()))
    plain = vocabulary.classify(words.explode().drop_nulls().unique()).filter("generic")["term"]
    traits = places.frame["kind", "role", "draw", "event", "venue"].with_columns(
        prominence=places.pull(namers),
        area=shapely.area(places.shapes),
        family=family_of(_KIND),
        latin=is_latin(pl.lit(places.frame["name"])),
        telling=words.list.filter(~pl.element().is_in(plain.implode())),
    )
    twins = _twins(places, traits)
    inside = _inside_outlines(places, traits, twins["inner"])
    pairs = pl.concat([twins, inside, _named_after(places, traits, words)])
    whole, parent = np.arange(len(places)), np.full(len(places), -1)

    def root(place: int) -> int:
        while whole[place] != place:
            place = whole[place]
        return place

    for inner, outer, part in pairs.iter_rows():
        if not part:
            parent[inner] = outer if parent[inner] < 0 else parent[inner]
        elif whole[inner] == inner and root(outer) != inner:
            whole[inner] = outer
    while (whole[whole] != whole).any():
        whole = whole[whole]
    parent = np.where(parent >= 0, whole[parent], -1)
    return Nesting(whole, np.where(parent == whole, -1, parent))


def _pairs(traits: pl.DataFrame, inner: Rows, outer: Rows) -> pl.DataFrame:
    pairs = traits[inner].hstack(traits[outer].select(pl.all().name.prefix("outer_")))
    return pairs.with_columns(inner=inner, outer=outer).filter(
        ~pl.col("event"), ~pl.col("outer_event"), inner != outer
    )


def _in_order(pairs: pl.DataFrame, part: pl.Expr, first: pl.Expr) -> pl.DataFrame:
    """(inner, outer, part). A place's first pair counts."""
    # A hospital stays hidden, even on a university's campus.
    part = part.fill_null(False) & ((_KIND != "hospital") | (_OUTER_KIND == "hospital")).fill_null(True)
    return pairs.sort(first, "outer", "inner").select("inner", "outer", part=part)


def _twins(places: Candidates, traits: pl.DataFrame) -> pl.DataFrame:
    """Two entries for one thing: at one point, in one house or precinct, in two scripts, or of like names."""
    from scipy.spatial import KDTree

    rows = places.rows(_ROLE.is_in(["sight", "ground", "facility"]) | (_KIND == "bridge"))
    xy = np.column_stack([places["x"], places["y"]])
    one, other = rows[KDTree(xy[rows]).query_pairs(_SAME_NAME_M, output_type="ndarray").T]
    kind, prominence = places["kind"], traits["prominence"].to_numpy()

    def claim(own: Rows, rival: Rows) -> Floats:
        # An "attraction" at another sight is more often a detail of it, and on a bridge its popular name.
        detail = (kind[own] == "attraction") & (kind[rival] != "bridge")
        stage = (kind[own] == "theatre") & (kind[rival] == "arts centre")
        return prominence[own] * np.where(detail | stage, _DETAIL_CLAIM, 1)

    lesser = claim(one, other) < claim(other, one)
    pairs = _pairs(traits, np.where(lesser, one, other), np.where(lesser, other, one))
    gap_m = pl.Series(np.hypot(*(xy[pairs["inner"]] - xy[pairs["outer"]]).T))
    own, theirs = pl.col("telling"), pl.col("outer_telling")
    same_words = (own.list.len() > 0) & (own.list.set_symmetric_difference(theirs).list.len() == 0)
    translated = (pl.col("latin") != pl.col("outer_latin")) & (
        (_KIND == "attraction") | (_OUTER_KIND == "attraction")
    )
    # A great temple or palace with no outline still has its side halls, pagodas and gardens.
    overshadowed = (
        pl.col("outer_family").is_in(["worship", "palace"])
        & ((pl.col("family") == pl.col("outer_family")) | _KIND.is_in(["garden", "tower"]))
        & (pl.col("prominence") <= _SIDE_HALL * pl.col("outer_prominence"))
        & (pl.col("area") + pl.col("outer_area") == 0)
        & ~pl.col("venue")
    )
    one_point = ~pl.col("venue") & ~pl.col("outer_venue") & (pl.col("area") <= pl.col("outer_area"))
    own_stage = (_KIND == "theatre") & (_OUTER_KIND == "arts centre")
    one_facility = (_ROLE == "facility") & (_KIND == _OUTER_KIND) & ~pl.col("venue")
    reasons = (
        (_SAME_POINT_M, one_point),
        (_SAME_HOUSE_M, own_stage | translated),
        (_PRECINCT_M, overshadowed),
        (_SAME_FACILITY_M, one_facility),
    )
    alike = same_words & (pl.col("family") == pl.col("outer_family"))
    twins = pairs.filter(
        pl.any_horizontal(alike, *(holds & (gap_m <= reach_m) for reach_m, holds in reasons))
    )
    return _in_order(twins, pl.lit(True), -pl.col("outer_prominence"))


def _inside_outlines(places: Candidates, traits: pl.DataFrame, twins: pl.Series) -> pl.DataFrame:
    outlines = places.rows(_ROLE.is_in(list(_TAKES_IN)) & pl.Series(places.outlined))
    points = shapely.STRtree(shapely.points(places["x"], places["y"]))
    outer, inner = points.query(places.shapes[outlines], "contains")
    pairs = _pairs(traits, inner, outlines[outer]).filter(pl.col("area") < pl.col("outer_area"))
    in_park = (_OUTER_ROLE == "ground") & (_ROLE == "sight")
    leads = in_park & (pl.col("draw") >= _GROUNDS_DRAW) & ~pl.col("inner").is_in(twins.implode())
    grounds = leads & (leads.sum().over("outer") == 1) & (pl.col("outer_area") <= _GROUNDS_M2)
    grounds &= pl.col("prominence") >= _GROUNDS_LEAD * pl.col("outer_prominence")
    taken = pl.any_horizontal((name == _OUTER_ROLE) & _ROLE.is_in(roles) for name, roles in _TAKES_IN.items())
    # The outline of an "attraction" may be a whole old town.
    taken &= ~(
        (_OUTER_KIND == "attraction") & (_ROLE == "sight") & (pl.col("outer_area") > _LARGEST_ATTRACTION_M2)
    )
    # A park's monuments are mapped as attractions, and its own palace is named after it.
    theirs, own = (pl.col(name).list.eval(pl.element().str.head(4)) for name in ("outer_telling", "telling"))
    named_after = (theirs.list.set_difference(own).list.len() == 0) & (pl.col("family") == "palace")
    minor = in_park & ((pl.col("draw") < _DESTINATION_DRAW) | (_KIND == "attraction") | named_after)
    turned = pairs.filter(grounds).rename({"inner": "outer", "outer": "inner"})
    return pl.concat(
        [
            _in_order(turned, pl.lit(True), pl.col("area")),
            _in_order(pairs, taken | minor, pl.col("outer_area")),
        ]
    )


def _named_after(places: Candidates, traits: pl.DataFrame, words: pl.Series) -> pl.DataFrame:
    """A part that bears its whole's name: Prospect Park Bandshell, or a museum's garden."""
    wholes = places.frame.with_row_index("outer").filter(
        _ROLE.is_in(["ground", "land", "sight"]) | _KIND.is_in(["airport", "square"]),
        ~pl.Series(places.outlined) | (_ROLE == "sight"),
    )
    wholes = wholes.with_columns(term=fold(pl.col("name").str.strip_prefix("The ")))
    listed = (
        words.to_frame("word").with_row_index("inner").filter(pl.col("word").list.len() > 2).explode("word")
    )
    runs = pl.concat(
        listed.select("inner", term=word_runs("inner", length)) for length in range(2, _MOST_WORDS + 1)
    )
    inner, outer = runs.join(wholes, on="term")["inner", "outer"].unique().cast(pl.Int64).to_numpy().T
    letters = places.frame["term"].str.len_chars().to_numpy()
    gap_m = np.hypot(places["x"][inner] - places["x"][outer], places["y"][inner] - places["y"][outer])
    wide = places.frame["role"].is_in(["ground", "land", "facility"]).to_numpy()[outer]
    near = (gap_m <= np.where(wide, _NAMED_AFTER_M, _SAME_NAME_M)) & (letters[inner] > letters[outer])
    pairs = _pairs(traits, inner[near], outer[near])
    # A station or a bar only borrows the name, and a zoo is a place of its own.
    part = (_ROLE.is_in(["feature", "land"]) | (_KIND == _OUTER_KIND) | (_OUTER_KIND == "airport")).fill_null(
        False
    )
    part |= (_ROLE == "ground") & (_OUTER_ROLE == "sight") & (pl.col("area") <= _GROUNDS_M2)
    pairs = pairs.filter(part | (_ROLE == "sight") & (_OUTER_ROLE == "ground"))
    return _in_order(pairs, part, pl.col("outer_telling").list.len())
