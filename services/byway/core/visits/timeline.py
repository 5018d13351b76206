"""When a spot's people come: by year, month, weekday and hour."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.records.fields import DAY_S
from byway.core.spots.photos import has_time_of_day
from byway.core.spots.places.kinds import family_of
from byway.core.spots.queries.query import Selection
from byway.core.spots.queries.ranking import selected
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.visits import unusual
from byway.core.visits.city_visits import CityVisits
from byway.core.visits.seasons import Sample
from byway.core.visits.visits import Flags, Visits, months_of_days, numbered_pairs
from byway.geo.grid import Floats

# No one is sent to a sight at night.
_DAYTIME = (np.arange(24) >= 7) & (np.arange(24) <= 20)
# With less than this share of a usual hour's or day's people, a place may well be shut.
# One that keeps strict hours is still photographed from outside then, so it needs more.
_OPEN_SHARE, _STRICT_OPEN_SHARE = 0.15, 0.5
_STRICT_HOURS = ("museum", "stage", "palace", "zoo", "theme park", "stadium", "event venue", "library")
# What a count is for, as the gate names it. Slots 1 to 7 are the weekdays, and the hours follow.
_WHEN, _FIRST_HOUR_SLOT = ("month", "year", "span", "slot"), 8
_Part = tuple[Visits, dict[str, Rows | int]]


@dataclass
class Timeline:
    """A count is 0 where too few people are behind it. Months and weekdays are numbered from 1."""

    years: list[dict[str, float]] = field(default_factory=list)
    month_people: list[int] = field(default_factory=list)
    month_levels: list[float] = field(default_factory=list)
    busiest_months: list[int] = field(default_factory=list)
    quieter_months: list[int] = field(default_factory=list)
    weekday_days: list[int] = field(default_factory=list)
    quieter_weekdays: list[int] = field(default_factory=list)
    hour_days: list[int] = field(default_factory=list)
    quieter_hours: list[int] = field(default_factory=list)


def spot_timelines(
    city: CityVisits, found: pl.DataFrame, selection: Selection, vocabulary: Vocabulary
) -> list[Timeline]:
    """For distinct spots of one level, from their photos that pass. No figure exceeds its spot's people."""
    stored, searchable, level = city.stored, city.searchable, found["level"][0]
    spot_of, usable = searchable.places(stored, level)
    position = np.full(stored.all.height + 1, -1)
    position[stored.all["key"].search_sorted(found["key"]).to_numpy()] = np.arange(found.height)
    rows = np.flatnonzero((position >= 0).take(spot_of) & usable)
    rows = rows[city.counting.admitted(position[spot_of[rows]], city.photos, rows)]
    if selection != Selection():
        passing, _ = selected(stored, searchable, selection, level, vocabulary)
        rows = rows[np.isin(rows, passing, kind="table")]
    sample = searchable.sample(stored).during(selection.since, selection.until, selection.month)
    in_city = city.people_by_year(replace(selection, topic="", exact=False))
    return _timelines(city, position[spot_of[rows]], rows, sample, in_city, found)


def _timelines(
    city: CityVisits, spot: Rows, rows: Rows, sample: Sample, in_city: dict[int, int], found: pl.DataFrame
) -> list[Timeline]:
    """`spot` is each photo's row in `found`."""
    visits, timed = city.photos.visits(spot, rows), has_time_of_day(city.photos, rows)
    hour = city.photos.table["local_s"][rows[timed]] % DAY_S // 3600
    hours = city.photos.visits(spot[timed] * 24 + hour, rows[timed])
    weekdays = visits._replace(group=visits.group * 7 + (visits.day + 3) % 7)  # Day 0 was a Thursday.
    months = months_of_days(visits.day)
    parts: list[_Part] = [
        (visits, {"month": months % 12 + 1}),
        (visits, {"year": months // 12 + 1970, "span": 1}),
        (visits, {"slot": weekdays.group % 7 + 1}),
        (hours._replace(group=hours.group // 24), {"slot": hours.group % 24 + _FIRST_HOUR_SLOT}),
    ]
    counts = city.counting.count(_stacked(city, parts), ("group", *_WHEN), city.floors.figure).sort("year")
    group, month, year, slot, people, days = counts.drop("span").to_numpy().T
    most, size = found["people"].to_numpy()[group], found.height
    people, days = people.clip(max=most), days - (people - most).clip(0)
    by_month = _by_slot(group, month, people, size, 13)[:, 1:]
    by_slot = _by_slot(group, slot, days, size, _FIRST_HOUR_SLOT + 24)
    by_weekday, by_hour = by_slot[:, 1:_FIRST_HOUR_SLOT], by_slot[:, _FIRST_HOUR_SLOT:]

    strict = found.select(family_of(pl.col("kind")).is_in(_STRICT_HOURS).fill_null(False)).to_numpy()
    open_share = np.where(strict, _STRICT_OPEN_SHARE, _OPEN_SHARE)
    quiet_days = unusual.numbers(_quietest(weekdays, np.ones(7, bool), by_weekday > 0, open_share), 1)
    quiet_hours = unusual.numbers(_quietest(hours, _DAYTIME, by_hour > 0, open_share), 0)
    counted = Visits.of(visits.group * 12 + months % 12, visits.person, months * 0).people(size * 12)
    counted, judged = counted.reshape(size, 12).clip(1), sample.judged.any()
    timelines = []
    for at, crowding in enumerate(sample.crowding(visits, size, city.floors)):
        # A level moves with its month's noise.
        levels = np.nan_to_num(crowding.levels * by_month[at] / counted[at]).round(1)
        timelines.append(
            Timeline(
                month_people=by_month[at].tolist(),
                month_levels=levels.tolist() if judged and by_month[at].any() else [],
                busiest_months=crowding.busiest,
                quieter_months=crowding.quietest,
                weekday_days=by_weekday[at].tolist(),
                quieter_weekdays=quiet_days[at],
                hour_days=by_hour[at].tolist() if by_hour[at].any() else [],
                quieter_hours=quiet_hours[at],
            )
        )
    for at in np.flatnonzero(year).tolist():
        share = people[at] / max(city.counting.total(in_city[year[at]]), people[at])
        timelines[group[at]].years.append(
            {"year": year[at], "people": people[at], "days": days[at], "share": share}
        )
    return timelines


def _by_slot(group: Rows, slot: Rows, counts: Rows, size: int, slots: int) -> Rows:
    return np.bincount(group * slots + slot, counts, size * slots).astype(np.int64).reshape(size, slots)


def _stacked(city: CityVisits, parts: list[_Part]) -> pl.DataFrame:
    """The user-days of all parts, with 0 in the columns that a part does not set."""
    return pl.concat(
        city.frame(visits).with_columns(
            **{name: np.full(len(visits.day), when.get(name, 0), np.int16) for name in _WHEN}
        )
        for visits, when in parts
    )


def _quietest(visits: Visits, asked: Flags, shown: Flags, open_share: Floats) -> Flags:
    """Of the slots `asked` about, the emptiest in which people do come.

    `shown` and the result are by (spot, slot), and the groups of `visits` number their cells.
    """
    *_, visitor = numbered_pairs(visits.group // len(asked), visits.person)

    def people_in(slots: Flags) -> Floats:
        kept = slots.ravel()[visits.group]
        own = visitor[kept]
        return np.bincount(visits.group[kept], 1 / np.bincount(own)[own], slots.size).reshape(slots.shape)

    usual = people_in(np.broadcast_to(asked, shown.shape))
    least = open_share * usual[:, asked].mean(axis=1, keepdims=True)
    is_open = asked & shown & (usual.round(9) >= least.round(9))
    observed = people_in(is_open).astype(np.float64)
    expected = is_open * observed.sum(axis=1, keepdims=True) / is_open.sum(axis=1, keepdims=True).clip(1)
    return unusual.below(observed[:, None], expected[:, None], unusual.TIME_OF_WEEK)
