"""Finds the one spot that an id or a name means, or says which it might."""

from difflib import get_close_matches

import polars as pl

from byway.core.spots.clustering.levels import CELL_M, PLACES, level_name, level_of, parse_id
from byway.core.spots.places.kinds import kinds_from_names
from byway.core.spots.queries.names import as_names, bearing, names_of
from byway.core.spots.queries.stored import Row, StoredSpots
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.core.spots.text.words import fold
from byway.errors import InvalidInput, NotFound
from byway.geo.grid import cell_centers, distance_m

# A published centre and a cell's middle are each a few metres out.
_ROUNDING_M = 15
# An id whose own ground has too few people now leads to a spot this near.
_HEIR_REACH_M = 300
# Part of a name means a sight that has this many times the people of any other with that part.
_CLEAR_LEAD = 3
_MOST_GUESSES = 5
# Three letters or one ideograph.
_MIN_PIECE_BYTES = 3


def find_spot(stored: StoredSpots, text: str) -> pl.DataFrame:
    """The one spot with this current id, old id or name. A hidden spot and none at all look alike."""
    if not text.strip():
        raise InvalidInput("Say which spot, by its id or its name. `byway spots CITY` lists both.")
    found, guesses = stored.spots.clear(), stored.spots.clear()
    if not stored.spots.is_empty():
        key = parse_id(text)
        if key is None:
            found, guesses = _named(stored, text[:200])
        else:
            found = stored.spots.filter(pl.col("key") == _heir(stored, key))
    if found.height:
        return found.head(1)
    names = [f'"{name}"' for name in guesses["name"].unique(maintain_order=True).head(_MOST_GUESSES)]
    hint = f" Did you mean {' or '.join(names)}?" if names else ""
    raise NotFound(
        f"{stored.tables.city.name} has no spot {text[:100]!r}.{hint} "
        "Give an id or a name from `byway spots`."
    )


def marking_point(stored: StoredSpots, spot: Row) -> tuple[float, float]:
    """The point likeliest to stay the spot's: a mapped place's own, or its most central cell's."""
    if spot["mapped"]:
        return spot["lat"], spot["lon"]
    cells = stored.tables.table("cells")
    assert cells is not None
    own = cells.filter(pl.col(level_name(spot["level"])) == spot["key"])["key"].sort()
    lat, lon = cell_centers(own.to_numpy(), CELL_M)
    nearest = distance_m(lat, lon, spot["lat"], spot["lon"]).argmin()
    return float(lat[nearest]), float(lon[nearest])


def _heir(stored: StoredSpots, key: int) -> int:
    """The key of the spot that now holds the occupied cell nearest the old centre of the spot `key`."""
    former = None if key in stored.all["key"] else stored.tables.table("former")
    cells = None if former is None else stored.tables.table("cells")
    if former is None or cells is None or (found := former.filter(pl.col("key") == key)).is_empty():
        return key
    old, cells = found.row(0, named=True), cells.sort("key")
    gap_m = pl.Series(distance_m(*cell_centers(cells["key"].to_numpy(), CELL_M), old["lat"], old["lon"]))
    heirs = cells.select(heir=level_name(level_of(key)), gap_m=gap_m)
    if heirs.filter(gap_m <= old["radius_m"] + _ROUNDING_M).is_empty():
        return key
    heirs = heirs.filter(
        pl.col("heir").is_in(stored.all["key"].implode()), gap_m <= old["radius_m"] + _HEIR_REACH_M
    )
    return heirs.sort("gap_m", maintain_order=True)["heir"][0] if heirs.height else key


def _named(stored: StoredSpots, text: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The spots that `text` surely means, and those that it might; the likeliest first."""
    wanted = as_names(text)
    spots = stored.spots.sort(pl.col("level") != PLACES, -pl.col("people"), "key")
    if not wanted:
        return spots.clear(), spots.clear()
    term, places = pl.col("term"), spots.filter("named", level=PLACES)
    whole = spots.filter(bearing(stored, term.is_in(wanted) & pl.col("whole")))
    # Without its brackets, "Central Park (A, B)" is a station's name too.
    sights = pl.col("quality") >= 0.25
    whole = pl.concat([whole, places.filter(sights, bearing(stored, term.is_in(wanted)))])
    if whole.height:
        return whole, whole
    pieces = [each for each in wanted if len(each.encode()) >= _MIN_PIECE_BYTES]
    partial = places.filter(bearing(stored, term.str.contains_any(pieces))) if pieces else places.clear()
    if partial.height and partial.head(1).select(sights).item():
        # "Semper" is the Semperoper, but "Central Park" is not the Central Park Zoo.
        another_kind = _kind_in(text) not in (None, partial["kind"][0])
        if not another_kind and (
            partial.height == 1 or partial["people"][0] >= _CLEAR_LEAD * partial["people"][1]
        ):
            return partial, partial
    close = get_close_matches(
        min(wanted, key=len), names_of(stored)["term"].unique().sort().to_list(), _MOST_GUESSES, 0.75
    )
    details = stored.details(places)
    holding, written = (
        details.filter(pl.col(name).list.eval(fold(pl.element()).is_in(wanted)).list.any()).select(
            places.columns
        )
        for name in ("parts", "terms")
    )
    guesses = [
        holding,
        partial.sort(~sights, maintain_order=True),
        places.filter(bearing(stored, term.is_in(close))),
        written,
    ]
    return spots.clear(), pl.concat(guesses)


def _kind_in(text: str) -> str | None:
    return kinds_from_names(pl.Series([text]), load_vocabulary())[0]
