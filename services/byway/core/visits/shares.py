"""Where visitors spend their days: by district, by place and by month."""

from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.spots.queries.stored import best_gems
from byway.core.visits.city_visits import CityVisits, Grouped
from byway.core.visits.seasons import Crowding
from byway.core.visits.visits import years_of_days

_MOST_GEMS = 5


class Shares(NamedTuple):
    """Rows with `local_days`, `visitor_days` and `visitor_share`, busiest first, and the share in none."""

    rows: pl.DataFrame
    elsewhere: float


def district_shares(city: CityVisits) -> Shares:
    """Every district, with the `gems` in it as keys, best first."""
    rows, elsewhere = _shares(city, city.in_districts())
    best = best_gems(city.stored.all).group_by(name="district").agg(gems=pl.col("key").head(_MOST_GEMS))
    rows = rows.join(best, on="name", how="left", maintain_order="left")
    return Shares(rows.with_columns(pl.col("gems").fill_null([])), elsewhere)


def place_shares(city: CityVisits) -> pl.DataFrame:
    """The places that enough visitors went to."""
    return city.stored.visible(_shares(city, city.at_places()).rows.filter(pl.col("visitor_days") > 0))


def visitors_by_month(city: CityVisits) -> Crowding:
    visits = city.of_side(city.whole(), "visitor")
    [crowding] = city.searchable.sample(city.stored).crowding(visits, 1, city.floors)
    return crowding._replace(levels=city.counting.levels(crowding.levels, int(visits.firsts().sum())))


def visitors_by_year(city: CityVisits) -> pl.DataFrame:
    """(year, visitors, days), for the years with enough visitors."""
    visits = city.of_side(city.whole(), "visitor")
    years = city.frame(visits).with_columns(year=years_of_days(visits.day)).group_by("year")
    counts = years.agg(visitors=pl.col("person").n_unique(), days=pl.len())
    counts = counts.filter(pl.col("visitors") >= city.floors.spot).sort("year")
    return counts.with_columns(
        pl.Series(name, map(city.counting.total, counts[name]), pl.Int64) for name in ("visitors", "days")
    )


def _shares(city: CityVisits, grouped: Grouped) -> Shares:
    visits, floors = grouped.counted, city.floors
    shown = visits.people(grouped.size) >= floors.spot
    columns = {}
    for side in city.sides:
        counts = city.counting.count(city.frame(city.of_side(visits, side)), ["group"], floors.figure)
        for name in ("people", "days"):
            summed = np.bincount(counts["group"].to_numpy(), counts[name].to_numpy(), grouped.size)
            columns[f"{side}_{name}"] = (summed * shown).astype(np.int64)
    days = city.counting.whole(
        float(columns["visitor_days"].sum()), len(city.of_side(grouped.every, "visitor").day)
    )
    counted = pl.DataFrame(columns).with_columns(visitor_share=pl.col("visitor_days") / days)
    rows = grouped.table.hstack(counted.head(-1))
    rows = rows.sort("visitor_days", "local_days", "name", "key", descending=[True, True, False, False])
    return Shares(rows, counted["visitor_share"][-1])
