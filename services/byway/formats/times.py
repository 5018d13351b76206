"""Months, weekdays and hours in words."""

import calendar
from collections.abc import Iterable
from typing import TYPE_CHECKING

from byway.core.records.wording import in_words

if TYPE_CHECKING:
    from byway.v1.spot_pb2 import GetSpotResponse


def month_names(months: Iterable[int]) -> str:
    return _spans([calendar.month_name[month] for month in range(1, 13)], {month - 1 for month in months})


def weekday_names(weekdays: Iterable[int]) -> str:
    """From 1 for Monday."""
    return _spans(list(calendar.day_name), {day - 1 for day in weekdays})


def hour_names(hours: Iterable[int]) -> str:
    """As "07:00–09:00", for the hours 7 and 8."""
    return in_words([f"{run[0]:02}:00–{run[-1] + 1:02}:00" for run in _runs(set(hours), 24)])


def quiet_clauses(spot: GetSpotResponse) -> list[str]:
    """When a spot is quietest, as "in January", "on Tuesday" and "at 08:00–10:00", where that is known."""
    times = {
        "in": month_names(spot.quieter_months),
        "on": weekday_names(spot.quieter_weekdays),
        "at": hour_names(spot.quieter_hours),
    }
    return [f"{word} {named}" for word, named in times.items() if named]


def _spans(names: list[str], chosen: set[int]) -> str:
    spans = (
        [f"{names[run[0]]}–{names[run[-1]]}"] if len(run) > 2 else [names[each] for each in run]
        for run in _runs(chosen, len(names))
    )
    return in_words([name for span in spans for name in span])


def _runs(chosen: set[int], length: int) -> list[list[int]]:
    """The chosen slots in unbroken runs, which may go round the end."""
    runs = [[first] for first in sorted(chosen) if (first - 1) % length not in chosen]
    for run in runs:
        while (following := (run[-1] + 1) % length) in chosen:
            run.append(following)
    return runs
