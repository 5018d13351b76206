"""Which places and districts gained or lost their share of the visitors' days between two periods."""

from typing import NamedTuple

import numpy as np
import polars as pl

from byway.core.spots.scoring.verdict import ORDINARY_QUALITY
from byway.core.visits.city_visits import CityVisits, Grouped
from byway.core.visits.periods import Period
from byway.core.visits.resampling import Resampled, chances, discoveries, intervals_from_counts
from byway.core.visits.visits import Visits, months_of_days
from byway.errors import NotReady

FALSE_DISCOVERIES = 0.05
_SPREAD_BY_CHANCE = 0.01
# With fewer visitors in a period, no share of their days means anything.
_FEWEST_VISITORS = 20
# Noise, and days that are uneven among people, make a reader's count of people worth this much.
_READERS_WORTH = 0.7
# Periods are unlike in season if this share of one's days would have to move to other months to match.
_UNLIKE_SEASONS = 0.25


class Spread(NamedTuple):
    """Over how many equally busy places the visitors spread, and whether that is a change."""

    before: float
    after: float
    change_low: float
    change_high: float
    verdict: str


class Comparison(NamedTuple):
    """`changes` has the clear ones first, each by size. `visitors` and `days` are the city's, by period."""

    changes: pl.DataFrame
    spread: Spread
    visitors: list[int]
    days: list[int]
    unlike_seasons: bool


def compare(city: CityVisits, before: Period, after: Period) -> Comparison:
    periods = before, after
    whole = _split(city.of_side(city.whole(), "visitor"), periods)
    visitors = [int(each.firsts().sum()) for each in whole]
    for period, count in zip(periods, visitors, strict=True):
        if count < _FEWEST_VISITORS:
            years = "{first_year} to {last_year}".format(**city.stored.summary)
            raise NotReady(
                f"{city.stored.tables.city.name} has fewer than {_FEWEST_VISITORS} visitors in {period}, too "
                f"few to compare. Its photos are from {years}: choose a longer period within those."
            )

    at_places = city.at_places()
    places, resampled = _changes(city, at_places, periods)
    # A gem is being discovered if it gained, and it used to take more of the locals' days than of visitors'.
    people, days = city.counting.in_periods(
        city.of_side(at_places.counted, "local"), city.photos, [before], at_places.size
    )
    locals_before = (days / max(days.sum(), 1) * (people >= city.floors.figure))[0, :-1]
    gem = (pl.col("quality") >= ORDINARY_QUALITY) & ~pl.col("event") & (pl.col("before") < locals_before)
    rows = [city.stored.visible(places.with_columns(scope=pl.lit("spot"), gem=gem))]
    if city.stored.districts.height:
        districts, _ = _changes(city, city.in_districts(), periods)
        rows.append(districts.with_columns(scope=pl.lit("district"), gem=False))
    changes = pl.concat(rows, how="diagonal").filter("tested")

    clear = pl.Series(discoveries(changes["chance"].to_numpy(), FALSE_DISCOVERIES))
    changed = clear & (pl.col("change_low") * pl.col("change_high") > 0) & pl.col("same_way")
    changes = changes.with_columns(changed=changed, discovered=changed & "gem" & (pl.col("change") > 0))
    changes = changes.filter("shown").sort(
        "changed", pl.col("change").abs().round(9), "key", descending=[True, True, False]
    )
    first, second = (
        np.bincount(months_of_days(each.day) % 12, minlength=12) / len(each.day) for each in whole
    )
    return Comparison(
        changes,
        _spread(resampled, city.counting.exact),
        [city.counting.total(count) for count in visitors],
        [city.counting.total(len(each.day)) for each in whole],
        bool(np.abs(first - second).sum() / 2 > _UNLIKE_SEASONS),
    )


def _split(visits: Visits, periods: tuple[Period, Period]) -> list[Visits]:
    return [visits.where(period.holds(visits.day)) for period in periods]


def _changes(
    city: CityVisits, grouped: Grouped, periods: tuple[Period, Period]
) -> tuple[pl.DataFrame, Resampled]:
    """The table, with each row's shares and the evidence that they differ.

    Whether a change is clear rests on the exact days, so that a reader's noise invents none.
    """
    parts, floors = _split(city.of_side(grouped.every, "visitor"), periods), city.floors
    visitors = parts[0].people(grouped.size) + parts[1].people(grouped.size)
    # Groups with too few visitors to test are merged, which spares the resampling most of its work.
    tested = np.append(visitors[:-1] >= floors.spot, False)
    slot = np.where(tested, np.cumsum(tested) - 1, tested.sum())
    merged = [part._replace(group=slot[part.group]) for part in parts]
    resampled = Resampled.of(merged, city.photos.people["key"], int(tested.sum()) + 1)
    exact = resampled.days.sum(axis=1)[:, slot] / resampled.days.sum(axis=(1, 2))[:, None]

    counted = city.of_side(grouped.counted, "visitor")
    people, days = city.counting.in_periods(counted, city.photos, periods, grouped.size)
    totals = np.array(
        [[city.counting.whole(own.sum(), len(part.day))] for own, part in zip(days, parts, strict=True)]
    )
    if city.counting.exact:
        low, high = resampled.share_intervals()[:, slot]
    else:
        low, high = intervals_from_counts(people * _READERS_WORTH, days, totals)
    enough = people.round(6) >= floors.figure
    before, after = days / totals * enough
    columns = {
        "before": before,
        "after": after,
        "change": after - before,
        "change_low": np.minimum(low, after - before),
        "change_high": np.maximum(high, after - before),
        "before_days": (days * enough)[0].round().astype(np.int64),
        "after_days": (days * enough)[1].round().astype(np.int64),
        "chance": chances(parts, grouped.size),
        "same_way": (exact[1] - exact[0]) * (after - before) > 0,
        "tested": tested,
        "shown": enough.any(axis=0) & (people.sum(axis=0).round(6) >= floors.spot),
    }
    return grouped.table.hstack(pl.DataFrame(columns).head(-1)), resampled


def _spread(resampled: Resampled, exact: bool) -> Spread:
    (before, after), (low, high), clear = resampled.evenness(_SPREAD_BY_CHANCE)
    verdict = "no clear change" if not clear else "spread" if low > 0 else "tightened"
    figures = pl.Series([before, after, low, high]).round(6)
    # For a reader, in steps that one person seldom crosses.
    step = max(10 ** np.floor(np.log10(max(before, after))) / 2, 1)
    before, after, low, high = figures if exact else (figures / step).round() * step
    return Spread(before, after, low, high, verdict)
