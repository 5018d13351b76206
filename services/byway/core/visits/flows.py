"""Where people go next on the same outing, and the gems that lie on the way."""

from typing import NamedTuple

import numpy as np
import polars as pl
import shapely

from byway.core.arrays.table import Rows
from byway.core.records.fields import DAY_S
from byway.core.spots.clustering.levels import PLACES
from byway.core.spots.photos import has_time_of_day
from byway.core.spots.queries.stored import best_gems
from byway.core.visits.city_visits import CityVisits
from byway.core.visits.visits import Visits
from byway.geo.grid import distance_m, project

# After a longer pause, the next photo is of another outing.
OUTING_GAP_S = 4 * 3600
_LIFETIME_S = 1 << 36
# No one sees more places in a day, so such a day's date is that of an upload or a scan.
_MOST_PLACES_A_DAY = 30
ON_THE_WAY_M = 300.0
_MOST_GEMS = 3


class Flows(NamedTuple):
    """(start, end, people, locals, visitors), with rows of `stored.all` for the two places.

    If they are not `ordered`, each pair is there once, and its people went to both on one day.
    """

    pairs: pl.DataFrame
    ordered: bool


def find_flows(city: CityVisits) -> Flows:
    spots, table = city.stored.all, city.photos.table
    spot_of, usable = city.searchable.places(city.stored, PLACES)
    rows = np.flatnonzero(usable & np.append(~spots["hidden"].to_numpy(), False)[spot_of])
    timed = rows[has_time_of_day(city.photos, rows)]
    # By people, so that one prolific camera does not decide.
    with_times, everyone = (np.count_nonzero(np.bincount(table["person"][each])) for each in (timed, rows))
    ordered = 2 * with_times >= everyone
    rows = timed if ordered else rows
    stops = city.photos.frame(rows, "person", "local_s").with_columns(spot=spot_of[rows].astype(np.int64))
    steps = _steps(stops) if ordered else _same_day(stops, spots["people"].to_numpy())

    pairs, group = np.unique((steps["start"] * spots.height + steps["end"]).to_numpy(), return_inverse=True)
    rows = steps["row"].to_numpy()
    admitted = city.counting.admitted(group, city.photos, rows)
    walkers = Visits.of(group[admitted], table["person"][rows[admitted]], np.zeros(admitted.sum(), np.int64))
    # A route says more of a person than a figure does, so a reader's needs as many people as a spot.
    least = city.floors.figure if city.counting.exact else city.floors.spot
    walkers = walkers.where(np.bincount(walkers.group)[walkers.group] >= least)
    counts = city.counting.count(city.frame(walkers), ["group"], least).select("group", "people")
    for side in city.sides:
        own = city.counting.count(city.frame(city.of_side(walkers, side)), ["group"], city.floors.figure)
        counts = counts.join(own.select("group", pl.col("people").alias(f"{side}s")), on="group", how="left")
    start, end = np.divmod(pairs[counts["group"].to_numpy()], max(spots.height, 1))
    most = np.minimum(*(spots["people"].to_numpy()[each] for each in (start, end)))
    # A reader's three counts each have noise of their own, and must still fit together.
    visitors, locals_ = (pl.col(name).fill_null(0) for name in ("visitors", "locals"))
    people = pl.max_horizontal("people", visitors + locals_, least).clip(upper_bound=pl.Series(most))
    visitors = visitors.clip(upper_bound=people)
    locals_ = locals_.clip(upper_bound=people - visitors)
    counts = counts.select(
        start=start,
        end=end,
        people=people,
        visitors=visitors,
        locals=locals_ * (locals_ >= city.floors.figure),
    )
    return Flows(counts, bool(ordered))


def from_spot(flows: Flows, spot: int) -> pl.DataFrame:
    """The pairs that start at a row of the spots."""
    pairs = flows.pairs
    if not flows.ordered:
        pairs = pl.concat([pairs, pairs.with_columns(start="end", end="start")])
    return pairs.filter(start=spot)


def with_routes(pairs: pl.DataFrame, spots: pl.DataFrame) -> pl.DataFrame:
    """Adds each pair's `distance_m`, and as `gems` the keys of the best near the straight line between."""
    lat, lon = spots["lat"].to_numpy(), spots["lon"].to_numpy()
    start, end = pairs["start"].to_numpy(), pairs["end"].to_numpy()
    xy = project(lat, lon, (lat[0], lon[0])) if len(lat) else np.zeros((0, 2))
    best = best_gems(spots.with_row_index())
    gems = best["index"].to_numpy().astype(np.int64)
    lines = shapely.linestrings(np.stack([xy[start], xy[end]], axis=1))
    reach_m = np.minimum(shapely.length(lines), ON_THE_WAY_M)
    route, rank = shapely.STRtree(shapely.points(xy[gems])).query(lines, "dwithin", reach_m)
    near = pl.DataFrame({"route": route, "rank": rank, "gems": best["key"][rank]})
    near = near.filter((gems[rank] != start[route]) & (gems[rank] != end[route])).sort("rank")
    listed = near.group_by("route").agg(pl.col("gems").head(_MOST_GEMS))
    routes = pairs.with_columns(
        route=np.arange(pairs.height),
        distance_m=distance_m(lat[start], lon[start], lat[end], lon[end]).round(),
    )
    routes = routes.join(listed, on="route", how="left", maintain_order="left").drop("route")
    return routes.with_columns(pl.col("gems").fill_null([]))


def _steps(stops: pl.DataFrame) -> pl.DataFrame:
    """(start, end, row): each move from one place to the next, with the first photo taken there."""
    person, time_s, spot, row = (stops[name].to_numpy() for name in ("person", "local_s", "spot", "row"))
    # On one clock for everyone, on which two people are always more than an outing apart.
    clock = person.astype(np.int64) * _LIFETIME_S + time_s
    order = np.argsort(clock)
    seconds = np.flatnonzero(np.diff(clock[order], prepend=-_LIFETIME_S))
    spot, last = (each.reduceat(spot[order], seconds) for each in (np.minimum, np.maximum))
    # Photos of two places in one second have no order.
    sure, firsts = spot == last, order[seconds]
    moved = sure[:-1] & sure[1:] & (np.diff(spot) != 0) & (np.diff(clock[firsts]) <= OUTING_GAP_S)
    return pl.DataFrame({"start": spot[:-1][moved], "end": spot[1:][moved], "row": row[firsts[1:][moved]]})


def _same_day(stops: pl.DataFrame, people: Rows) -> pl.DataFrame:
    """(start, end, row): each two places that someone saw on one day, the busier first."""
    visits = stops.with_columns(day=pl.col("local_s") // DAY_S).sort("local_s")
    visits = visits.unique(["person", "day", "spot"], keep="first")
    visits = visits.filter(pl.len().over("person", "day").is_between(2, _MOST_PLACES_A_DAY))
    rank = np.argsort(np.argsort(-people, kind="stable"))
    visits = visits.with_columns(rank=rank[visits["spot"].to_numpy()])
    pairs = visits.join(visits, on=["person", "day"]).filter(pl.col("rank") < pl.col("rank_right"))
    return pairs.select("row", start="spot", end="spot_right")
