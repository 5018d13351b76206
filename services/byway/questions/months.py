"""Months as people give them."""

import calendar

from byway.errors import InvalidInput

_SHORTEST_NAME = 3


def read_month(month: int | str | None) -> int:
    """1 to 12, from a number or an English name or its start, in any case. No month at all is 0."""
    text = "" if month is None else str(month).strip().lower().removesuffix(".")
    if text in ("", "0"):
        return 0
    for number in range(1, 13):
        named = len(text) >= _SHORTEST_NAME and calendar.month_name[number].lower().startswith(text)
        if named or text in (str(number), f"{number:02}"):
            return number
    shown = text[:40] if text.isdigit() else repr(str(month)[:40])
    raise InvalidInput(f"There is no month {shown}. Give 1 to 12, or a name such as November.")
