"""When one spot's people come: by year, month, weekday and hour."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from byway.core.arrays.table import Rows
from byway.core.spots.photos import DAY_S, has_time_of_day
from byway.core.spots.places.kinds import family_of
from byway.core.spots.queries.query import Selection
from byway.core.spots.queries.ranking import selected
from byway.core.spots.text.vocabulary import Vocabulary
from byway.core.visits import unusual
from byway.core.visits.city_visits import CityVisits
from byway.core.visits.seasons import Sample
from byway.core.visits.visits import Flags, Visits, months_of_days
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


def spot_timeline(
    city: CityVisits, found: pl.DataFrame, selection: Selection, vocabulary: Vocabulary
) -> Timeline:
    """For the one spot `found`, from its photos that pass. No figure exceeds its own people."""
    stored, searchable = city.stored, city.searchable
    key, level = found["key", "level"].row(0)
    spot_of, usable = searchable.places(stored, level)
    rows = np.flatnonzero(spot_of == stored.all["key"].search_sorted(key))
    rows = rows[usable[rows]]
    rows = rows[city.counting.admitted(np.zeros(len(rows), np.int64), city.photos, rows)]
    if selection != Selection():
        passing, _ = selected(stored, searchable, selection, level, vocabulary)
        rows = rows[np.isin(rows, passing, kind="table")]
    sample = searchable.sample(stored).during(selection.since, selection.until, selection.month)
    return _timeline(
        city, rows, sample, city.people_by_year(replace(selection, topic="", exact=False)), found
    )


def _timeline(
    city: CityVisits, rows: Rows, sample: Sample, in_city: dict[int, int], found: pl.DataFrame
) -> Timeline:
    table, floors = city.photos.table, city.floors
    most, family = found.select("people", family_of(pl.col("kind"))).row(0)
    open_share = _STRICT_OPEN_SHARE if family in _STRICT_HOURS else _OPEN_SHARE
    visits = city.photos.visits(np.zeros(len(rows), np.int64), rows)
    timed = rows[has_time_of_day(city.photos, rows)]
    hours = city.photos.visits(table["local_s"][timed] % DAY_S // 3600, timed)
    weekdays = visits._replace(group=(visits.day + 3) % 7)  # Day 0 was a Thursday.
    months = months_of_days(visits.day)
    parts: list[_Part] = [
        (visits, {"month": months % 12 + 1}),
        (visits, {"year": months // 12 + 1970, "span": 1}),
        (weekdays, {"slot": weekdays.group + 1}),
        (hours, {"slot": hours.group + _FIRST_HOUR_SLOT}),
    ]
    counts = city.counting.count(_stacked(city, parts), _WHEN, floors.figure)
    month, year, slot, people, days = counts["month", "year", "slot", "people", "days"].to_numpy().T
    people, days = people.clip(max=most), days - (people - most).clip(0)
    by_month, by_slot = np.bincount(month, people, 13)[1:], np.bincount(slot, days, _FIRST_HOUR_SLOT + 24)
    by_weekday, by_hour = np.split(by_slot[1:].astype(np.int64), [_FIRST_HOUR_SLOT - 1])

    crowding = sample.crowding(visits, floors)
    timeline = Timeline(
        month_people=by_month.astype(np.int64).tolist(),
        busiest_months=crowding.busiest,
        quieter_months=crowding.quietest,
        weekday_days=by_weekday.tolist(),
        quieter_weekdays=unusual.numbers(
            _quietest(weekdays, np.ones(7, bool), by_weekday > 0, open_share), 1
        ),
    )
    if sample.judged.any() and by_month.any():
        # A level moves with its month's noise.
        counted = np.bincount(Visits.of(months % 12, visits.person, months * 0).group, minlength=12)
        timeline.month_levels = np.nan_to_num(crowding.levels * by_month / counted.clip(1)).round(1).tolist()
    if by_hour.any():
        timeline.hour_days = by_hour.tolist()
        timeline.quieter_hours = unusual.numbers(_quietest(hours, _DAYTIME, by_hour > 0, open_share), 0)
    for at in sorted(np.flatnonzero(year), key=year.__getitem__):
        share = people[at] / max(city.counting.total(in_city[year[at]]), people[at])
        timeline.years.append({"year": year[at], "people": people[at], "days": days[at], "share": share})
    return timeline


def _stacked(city: CityVisits, parts: list[_Part]) -> pl.DataFrame:
    """The user-days of all parts, with 0 in the columns that a part does not set."""
    person = np.concatenate([visits.person for visits, _ in parts])
    times = {
        name: np.concatenate(
            [np.full(len(visits.day), when.get(name, 0), np.int64) for visits, when in parts]
        )
        for name in _WHEN
    }
    return pl.DataFrame({"person": city.photos.people["key"][person], **times})


def _quietest(visits: Visits, asked: Flags, shown: Flags, open_share: float) -> Flags:
    """Of the slots `asked` about, which are the groups of `visits`: the emptiest in which people do come."""

    def people_in(slots: Flags) -> Floats:
        own = visits.where(slots[visits.group])
        return np.bincount(own.group, 1 / np.bincount(own.person)[own.person], len(slots))

    usual = people_in(asked)
    is_open = asked & shown & (usual.round(9) >= (open_share * usual[asked].mean()).round(9))
    if not is_open.any():
        return is_open
    observed = people_in(is_open)
    expected = is_open * observed.sum() / is_open.sum()
    return unusual.below(observed[None, None], expected[None, None], unusual.TIME_OF_WEEK)[0]
