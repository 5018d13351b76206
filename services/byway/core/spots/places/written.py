"""Places that no map gave, found in what people write: a title at one exact point, or a tag around one."""

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.keys import mix, text_keys
from byway.core.arrays.lazy import collect
from byway.core.spots.places.candidates import Candidates, is_sight, namesake_groups
from byway.core.spots.places.kinds import PLAIN_ROLES, family_of, kinds_from_names, with_traits
from byway.core.spots.scoring.events import Calendar
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.spots.text.words import Kind, as_name, is_latin, usual_spellings
from byway.core.spots.voices.hearing import heard, heard_in
from byway.geo.grid import Floats

_VENUE_M, _VENUE_SHARE, _MOSTLY_PILED = 8.0, 0.3, 0.5
_CHAIN_BRANCHES, _OPERATOR_VENUES, _MOSTLY_LATE = 3, 8, 0.45
# A tag names a place if this share of its users wrote it within a short walk of one point.
_GATHERED, _SPREAD_M, _WIDE_SPREAD_M = 0.6, 150.0, 450.0
_CLOSE = 0.45
# Of those who wrote anything at that point, this share must have used it, or twice that if it names no kind.
_MIN_SHARE, _CENTRE_M = 0.15, 80.0
# In a crowded old town no sight has such a share. There it is enough that this many agree this closely.
_TIGHT_PEOPLE, _TIGHT_M = 8, 60.0
_WIDE_KINDS = ("zoo", "promenade")
_MIN_NAME_BYTES = 4
_SAME_POINT_M, _SAME_PEOPLE_M, _SAME_PEOPLE = 50.0, 300.0, 0.5
_SURE_PEOPLE, _SAME_FAMILY_M = 5, 150.0
MENTIONS = pl.Schema(
    {"cell": pl.Int64, "person": pl.Int32, "term": pl.String, "place": pl.Int64, "weight": pl.Float64}
)


def find_venues(
    said: pl.DataFrame, known: Candidates, vocabulary: Vocabulary, floor: int
) -> tuple[Candidates, pl.DataFrame]:
    """The titles that several people give to one point, as check-ins do, and their mentions.

    Those number the venues after the `known` places.
    """
    # A name that people also write all around the point is a sight's, however many picked that one point.
    whole = said.filter(pl.col("kind").is_in([Kind.TITLE, Kind.TAG]))
    piled = whole.filter(pl.col("piled").mean().over("term") >= _MOSTLY_PILED)
    titles = piled.filter("piled", kind=Kind.TITLE).with_columns(
        writers=pl.col("person").n_unique().over("cell"),
        people=pl.col("person").n_unique().over("cell", "term"),
    )
    titles = titles.filter(pl.col("people") >= floor, pl.col("people") >= _VENUE_SHARE * pl.col("writers"))
    titles = titles.filter(~pl.col("generic") | pl.col("text").str.contains(" "))
    points = titles.group_by("cell", "term").agg(
        pl.col("x", "y", "people").first(), pl.col("late").mean(), _first_photo()
    )
    points = points.join(collect(usual_spellings(_spellers(titles), "term")), on="term").sort("term", "cell")
    points = points.with_columns(name="text", kind=kinds_from_names(points["text"], vocabulary))
    points = points.with_columns(group=namesake_groups(Candidates.of(with_traits(points))))
    venues = points.sort("people", "first", descending=True).unique("group", keep="first").sort("group")
    # Nobody goes to a real park or castle mostly after dark: that is a bar with such a name.
    by_day = pl.col("role").is_in(["ground", "land", "sight"]) & (family_of(pl.col("kind")) != "stage")
    # Initials that start many venues' names are an operator's: of stations, cinemas or lecture halls.
    initials = pl.col("name").str.extract(r"^(\p{Lu}{2,5}) ")
    operated = initials.is_not_null() & (pl.len().over(initials) >= _OPERATOR_VENUES)
    chain = ((pl.len().over("term") >= _CHAIN_BRANCHES) | operated) & ~pl.col("role").is_in(PLAIN_ROLES)
    misnamed = (by_day & (pl.col("late") >= _MOSTLY_LATE)).fill_null(False)
    kind = pl.when(chain).then(pl.lit("chain")).when(~misnamed).then("kind")
    venues = with_traits(with_traits(venues).with_columns(kind=kind))
    found = Candidates.of(_with_keys(venues).with_columns(venue=True, size_m=_VENUE_M))
    # A title in another language than the map's: a temple at the map's temple is that temple.
    alike = _sights_at(found.frame, known, of_any_kind=False)
    own = alike < 0
    number = np.where(own, len(known) + np.cumsum(own) - 1, alike)
    points = points.select("cell", "term", place=number[points["group"].to_numpy()])
    return found.where(own), _as_mentions(titles.join(points, on=["cell", "term"]))


def find_tagged(
    free: pl.DataFrame,
    said: pl.DataFrame,
    known: Candidates,
    vocabulary: Vocabulary,
    calendar: Calendar,
    floor: int,
) -> tuple[Candidates, pl.DataFrame]:
    """The `free` terms that gather at a point, and their mentions, numbered after the `known` places.

    A term at a known sight, or beside a stronger term, is only another name for that.
    """
    uses = free.filter(
        ~pl.col("generic") | pl.col("text").str.contains(" ") & (pl.col("kind") != Kind.TAG),
        (pl.col("kind") != Kind.WORD) | (pl.col("role") == "sight"),
    )
    terms, uses = _gathered(uses, said, vocabulary, calendar, floor)
    mapped = known.frame["lat"].is_not_null().any()
    # A bare tag is often a subject, such as an animal at the zoo. A map seldom lacks what one names.
    phrase, common = pl.col("name").str.contains(" "), pl.col("people") >= _SURE_PEOPLE
    sure = phrase & common if mapped else phrase | common
    terms = terms.with_columns(stands=pl.col("event") | pl.col("kind").is_not_null() | sure)
    owner = _owners(terms, known)
    own = owner == len(known) + np.arange(terms.height)
    number = np.append(np.concatenate([np.arange(len(known)), len(known) + np.cumsum(own) - 1]), -1)
    # A few people's bare tag is as often the quarter's, and must not make a back-street theatre a sight.
    on_map = pl.Series(np.isin(owner, known.rows(pl.col("lat").is_not_null())))
    named = terms.with_columns(place=number[owner]).filter(common | pl.col("kind").is_not_null() | ~on_map)
    mentions = uses.join(named["term", "place"], on="term").filter(pl.col("place") >= 0)
    return Candidates.of(_with_keys(terms.filter(own))), _as_mentions(mentions)


def _gathered(
    uses: pl.DataFrame, said: pl.DataFrame, vocabulary: Vocabulary, calendar: Calendar, floor: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The terms that gather, strongest first, and their uses there."""
    uses = uses.filter(pl.col("person").n_unique().over("term") >= floor)
    own_middles = uses.group_by("term", "person").agg(pl.col("x", "y").median())
    middles = own_middles.group_by("term").agg(
        users=pl.len(), mid_x=pl.col("x").median(), mid_y=pl.col("y").median()
    )
    gap_m = ((pl.col("x") - pl.col("mid_x")) ** 2 + (pl.col("y") - pl.col("mid_y")) ** 2).sqrt()
    uses = uses.join(middles, on="term").with_columns(gap_m=gap_m).filter(pl.col("gap_m") <= _WIDE_SPREAD_M)
    people = uses.group_by("term", "person").agg(
        pl.col("gap_m").median(), pl.col("users", "mid_x", "mid_y", "support").first()
    )
    terms = people.group_by("term").agg(
        pl.col("users").first(),
        x=pl.col("mid_x").first(),
        y=pl.col("mid_y").first(),
        people=pl.len(),
        close=(pl.col("gap_m") <= _SPREAD_M).sum(),
        spread_m=pl.col("gap_m").median(),
        who="person",
        support=pl.col("support").sum().round(6),
    )
    terms = terms.filter(pl.col("people") >= floor, pl.col("people") >= _GATHERED * pl.col("users"))
    uses = uses.join(terms, on="term", how="semi")
    terms = terms.join(collect(usual_spellings(_spellers(uses), "term")), on="term")
    terms = terms.join(uses.group_by("term").agg(_first_photo()), on="term").sort("term")
    names = as_name(terms["text"], terms["term"], said.select("row", "person", "term"))
    terms = with_traits(terms.with_columns(name=names, kind=kinds_from_names(names, vocabulary)))
    days = uses.join(terms.select("term").with_row_index("group"), on="term")
    group, person, day = days["group", "person", "day"].cast(pl.Int64).to_numpy().T
    brief, seasonal = calendar.events(group, person, day, terms.height)
    terms = terms.with_columns(
        event=pl.lit(pl.Series(brief | seasonal)) & pl.col("kind").is_null(),
        writers=_writers_around(terms["x", "y"].to_numpy(), said),
        size_m=pl.col("spread_m").clip(25, 150),
    )
    wide = pl.col("event") | pl.col("role").is_in(["ground", "land"]) | pl.col("kind").is_in(_WIDE_KINDS)
    share = _MIN_SHARE * (1 + (pl.col("kind").is_null() & ~pl.col("event")))
    terms = terms.with_columns(tight=(pl.col("spread_m") <= _TIGHT_M) & (pl.col("people") >= _TIGHT_PEOPLE))
    terms = terms.filter(
        wide.fill_null(False) | (pl.col("close") >= _CLOSE * pl.col("users")),
        pl.col("tight") | (pl.col("people") >= share * pl.col("writers")),
        pl.col("event") | (pl.col("term").str.len_bytes() >= _MIN_NAME_BYTES),
        pl.col("role") != "line",
    )
    # An event's short name is its initials.
    initials = pl.col("event") & (pl.col("name").str.len_bytes() < _MIN_NAME_BYTES)
    terms = terms.with_columns(
        name=pl.when(initials).then(pl.col("name").str.to_uppercase()).otherwise("name")
    )
    # Of "blaues" and "blaueswunder", which the same people write, the longer is the name.
    whole = 1 + pl.col("kind").is_not_null() + pl.col("name").str.contains(" ")
    # Weak voices may echo a word, but that does not put it before the name that others give.
    voiced = pl.Series(heard(*terms["people", "support"].cast(pl.Float64).to_numpy().T).round(6))
    return terms.sort(whole * voiced, pl.col("term").str.len_chars(), "term", descending=True), uses


def _writers_around(xy: Floats, said: pl.DataFrame) -> Floats:
    """How many are heard to write anything at each point, so that weak voices do not drown out a name."""
    from scipy.spatial import KDTree

    writers = said.select("x", "y", "person", "support").unique()
    index = KDTree(writers["x", "y"].to_numpy())
    pairs = KDTree(xy).sparse_distance_matrix(index, _CENTRE_M, output_type="ndarray")
    around = writers[pairs["j"]].with_columns(point=pairs["i"]).unique(["point", "person"])
    return heard_in(around["point"].to_numpy(), around["support"].to_numpy(), len(xy))


def _owners(terms: pl.DataFrame, known: Candidates) -> np.ndarray:
    """For each term, the place that it names: a known one, one of the terms after those, or -1."""
    xy = terms["x", "y"].to_numpy()
    owner = _sights_at(terms, known, of_any_kind=True)
    owner[terms["event"].to_numpy()] = -1
    people, events, leaders = (
        [set(each) for each in terms["who"].to_list()],
        terms["event"].to_numpy(),
        np.zeros(terms.height, bool),
    )
    loose = (terms["kind"].is_null() & ~terms["tight"]).to_numpy()
    for row in np.flatnonzero(owner < 0):
        gaps_m = np.hypot(*(xy - xy[row]).T)
        for other in np.flatnonzero(leaders & (gaps_m <= _SAME_PEOPLE_M) & (events == events[row])):
            shared = len(people[row] & people[other]) / len(people[row])
            if gaps_m[other] <= _SAME_POINT_M or (shared >= _SAME_PEOPLE and loose[row]):
                owner[row] = len(known) + other
                break
        else:
            leaders[row] = terms["stands"][int(row)]
            owner[row] = len(known) + row if leaders[row] else -1
    return owner


def _sights_at(named: pl.DataFrame, known: Candidates, of_any_kind: bool) -> np.ndarray:
    """For each (x, y, name, kind), the known sight that it is another name for, or -1.

    That is a mapped one of its own family nearby. At its very point it is also one `of_any_kind` or, for a
    name that says no kind, one that is written in another script.
    """
    sights = known.rows(is_sight())
    points = shapely.points(named["x", "y"].to_numpy().reshape(-1, 2))
    point, sight = shapely.STRtree(known.shapes[sights]).query(points, "dwithin", _SAME_FAMILY_M)
    sight, gap_m = sights[sight], pl.col("gap_m")
    pairs = known.frame["kind", "lat", "name"][sight].with_columns(
        point=point,
        pull=known.pull(np.zeros(len(known)))[sight],
        sight=sight,
        own=named["kind"].gather(point),
        own_name=named["name"].gather(point),
        gap_m=shapely.distance(points[point], known.shapes[sight]),
    )
    translated = is_latin(pl.col("name")) != is_latin(pl.col("own_name"))
    akin = (family_of(pl.col("kind")) == family_of(pl.col("own"))).fill_null(False)
    fits = akin | pl.col("own").is_null() & translated | of_any_kind
    pairs = pairs.filter(akin & pl.col("lat").is_not_null() | fits & (gap_m <= _SAME_POINT_M))
    strength = (pl.col("pull") / (1 + (gap_m / _SAME_POINT_M) ** 2)).round(9)
    best = pairs.sort(~akin, -strength, "sight").unique("point", keep="first")
    found = np.full(named.height, -1)
    found[best["point"]] = best["sight"]
    return found


def _spellers(uses: pl.DataFrame) -> pl.LazyFrame:
    """Those with no support may echo a name, but spell it only if nobody else does."""
    supported = pl.col("support") > 0
    return uses.lazy().filter(supported | ~supported.any().over("term"))


def _first_photo() -> pl.Expr:
    return pl.col("age").min().alias("first")


def _with_keys(places: pl.DataFrame) -> pl.DataFrame:
    """A key from the name, and among namesakes from the order in which they were first photographed."""
    number = places.select(pl.col("first").rank("ordinal").over("term"))["first"].to_numpy().astype(np.uint64)
    return places.with_columns(key=mix(text_keys(places["term"]), number))


def _as_mentions(uses: pl.DataFrame) -> pl.DataFrame:
    return uses.with_columns(weight=1.0).select(MENTIONS.names()).cast(MENTIONS).unique()
