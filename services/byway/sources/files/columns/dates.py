"""Reads dates as people and programs write them, by rewriting each as ISO 8601."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

import polars as pl

from byway.core.records.validation import parse_iso
from byway.errors import InvalidInput
from byway.sources.files.table import POSITION, DateOrder, Table

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b")
_TIME = (
    r"(?i)(?:^|(?: at)?[ T_,]+)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r"(?: ?(?<half>[ap])\.?m\.?)? ?(?:(?<utc>z|utc|gmt)|[a-z]{2,3}t|uhr|[a-z]+/[a-z_/]+)?"
    r" ?(?:(?<sign>[+-])(?<offset_h>[0-9]{1,2}):?(?<offset_m>[0-9]{2})?)?(?: \(.*\)|\[.*\]| UTC)?(?: |$)"
)
_COMPACT = (
    r"^((?:19|20)[0-9]{2})([0-9]{2})([0-9]{2})(?:[T_ ]?([0-9]{2})([0-9]{2})([0-9]{2})?(Z|[+-].*)?|\.0)?$"
)
_NO_COLONS = r"^([0-9]+[-/.][0-9]+[-/.][0-9]+)[ T_-]([0-9]{1,2})[-.h]([0-9]{2})(?:[-.]([0-9]{2}))?$"
# Spreadsheets count days from 1899-12-30.
_SERIAL_EPOCH_DAYS = 25_569
# By chance, this many days would not all fall before the 13th of their months.
_MIN_CONVERTED_DAYS = 8
# Ten digits that are no other spelling of a date, as Flickr gives an upload.
_PLAIN_SECONDS = 10**9, 2**32
_TEXT = pl.col("text")


class OrderNeeded(Exception):
    """A date such as 01/02/2020 turned up before its column's order was known."""


def parse(cells: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    """`taken_at` and `clock` for each cell, null where it is unreadable."""
    parsed = parse_iso(cells)
    odd = (parsed["taken_at"].is_null() & cells.is_not_null()).arg_true()
    if odd.is_empty():
        return parsed
    mended = parse_iso(_as_iso(cells.gather(odd), order))
    return pl.DataFrame([column.scatter(odd, mended[column.name]) for column in parsed.get_columns()])


def joined(days: pl.Series, times: pl.Series) -> pl.Series:
    """Dates with their times of day. A spreadsheet gives a day as its midnight, or as a number."""
    days = days.str.replace("[ T]00:00:00$", "")
    if days.str.contains(r"^[0-9]{5}(\.0+)?$").any():
        days = days.to_frame("text").select(_from_number(_TEXT).fill_null(_TEXT)).to_series()
    return days + (" " + times).fill_null("")


def moments(cells: pl.Series, order: DateOrder | None = None) -> pl.Series:
    """Seconds from 1970 for an optional time, which is null where it is unreadable or reads two ways."""
    seconds = cells.cast(pl.Int64, strict=False)
    if seconds.count() == cells.count() and seconds.is_between(*_PLAIN_SECONDS).all():
        return seconds
    try:
        return parse(cells, order)["taken_at"].alias(cells.name)
    except OrderNeeded:
        return parse_iso(cells)["taken_at"].alias(cells.name)


def settle_order(table: Table, columns: Iterable[pl.DataFrame]) -> DateOrder:
    """The one order in which a whole column reads. Each frame holds `text` and POSITION."""
    first_seen: dict[str, int] = {}
    certain: set[str] = set()
    for column in columns:
        days = column.select(_day_text(_plain(_TEXT)), POSITION).drop_nulls()
        for text, position in days.unique("text", keep="first", maintain_order=True).iter_rows():
            if _needs_order(text):
                first_seen.setdefault(text, position)
            elif day := _day(text, DateOrder.YMD):
                certain.add(day)
    readings = {order: {text: _day(text, order) for text in first_seen} for order in DateOrder}
    readable = {order: {text for text, day in days.items() if day} for order, days in readings.items()}
    best = max(DateOrder, key=lambda order: len(readable[order]))

    def cite(texts: Iterable[str]) -> str:
        text = min(texts, key=first_seen.__getitem__)
        return f"{text!r} ({table.unit} {first_seen[text]})"

    for other in DateOrder:
        fix = f"Choose with --date-order {best} or --date-order {other} (d day, m month, y year)"
        if strays := readable[other] - readable[best]:
            raise InvalidInput(
                f"{table.name} mixes orders of day and month: {cite(readable[best] - readable[other])} reads "
                f"only as {best}, and {cite(strays)} only as {other}. {fix}; the others are then set aside."
            )
        differing = [text for text in readable[other] if readings[other][text] != readings[best][text]]
        if differing and readable[other] == readable[best]:
            raise InvalidInput(
                f"{table.name}: every date reads both ways, such as {cite(differing)}, so nothing tells the "
                f"day from the month. {fix}."
            )
    both_ways = readable[DateOrder.DMY] & readable[DateOrder.MDY]
    early = len(certain) >= _MIN_CONVERTED_DAYS and all(int(day[-2:]) <= 12 for day in certain)
    if early and readable[best] and not both_ways:
        raise InvalidInput(
            f"{table.name}: a spreadsheet seems to have swapped day and month wherever it could, and left "
            f"the other dates as text, such as {cite(readable[best])}. Import the file that it was made "
            f"from, or add --date-order {best} if the dates are right."
        )
    return best


def _as_iso(cells: pl.Series, order: DateOrder | None) -> pl.Series:
    texts = cells.to_frame("text").select(_plain(_TEXT))
    counted = texts.select(_from_number(_TEXT)).to_series()
    if counted.null_count() == 0:
        return counted
    parts = texts.select(_day_text(_TEXT), _TEXT.str.extract_groups(_TIME).struct.unnest())
    spellings = parts["text"].drop_nulls().unique().to_list()
    if order is None and any(map(_needs_order, spellings)):
        raise OrderNeeded
    days = {text: _day(text, order or DateOrder.DMY) for text in spellings}
    day = _TEXT.replace_strict(days, default=None, return_dtype=pl.String)
    return counted.fill_null(parts.select(day + _iso_time().fill_null("")).to_series())


def _plain(text: pl.Expr) -> pl.Expr:
    """Ordinary characters and spacing, and colons in 午後3時41分, 15.41 and 20180619T154100."""
    text = text.str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    text = text.str.replace(r"([0-9]+)[時时시] ?([0-9]{2})[分분](?: ?([0-9]{2})[秒초])?", "$1:$2:$3")
    text = text.str.replace(_NO_COLONS, "$1 $2:$3:$4").str.replace(r"(:[0-9]{2}):$", "$1")
    for half, words in (("am", "午前|上午|오전"), ("pm", "午後|下午|오후")):
        text = text.str.replace(f" ?(?:{words}) ?([0-9:]+)", f" $1 {half}")
    spelled = text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6$7").str.replace(r" ::$|:$", "")
    return pl.when(text.str.contains(_COMPACT)).then(spelled).otherwise(text).alias("text")


def _from_number(text: pl.Expr) -> pl.Expr:
    """Spreadsheet day numbers, and seconds since 1970 or thousandths, millionths or billionths of them."""
    # 1.53E+09 has lost its day.
    whole = pl.when(~text.str.contains(r"^[0-9](\.[0-9]{0,7})?[Ee]")).then(text)
    number = whole.str.replace(",", ".").cast(pl.Float64, strict=False)
    serial = number.is_between(_SERIAL_EPOCH_DAYS, 99_999)
    scaled = (number / scale for scale in (1, 1e3, 1e6, 1e9))
    seconds = pl.coalesce(
        pl.when(serial).then(((number - _SERIAL_EPOCH_DAYS) * 86_400).round()),
        pl.when(number.is_between(-3e9, 0)).then(number),
        *(pl.when(count.is_between(1e8, 1e11, "left")).then(count.floor()) for count in scaled),
    )
    iso = (seconds * 1000).cast(pl.Int64).cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S")
    return pl.when(serial & (number == number.floor())).then(iso.str.head(10)).otherwise(iso)


def _day_text(text: pl.Expr) -> pl.Expr:
    day = text.str.replace(_TIME, " ").str.strip_chars()
    return pl.when(day.str.contains(r"^[0-9]*[^0-9].*[^0-9]") & (day.str.len_chars() <= 40)).then(day)


def _iso_time() -> pl.Expr:
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.when(half == "a").then(hour % 12).when(half == "p").then(hour % 12 + 12).otherwise(hour)
    offset = pl.col("sign") + pl.col("offset_h").str.zfill(2) + pl.col("offset_m").fill_null("00")
    zone = pl.coalesce(offset, pl.when(pl.col("utc").is_not_null()).then(pl.lit("Z")), pl.lit(""))
    second = pl.col("second").fill_null("00")
    return pl.format("T{}:{}:{}{}", hour.cast(pl.String).str.zfill(2), "minute", second, zone)


def _needs_order(text: str) -> bool:
    return re.fullmatch(r"[0-9]{1,2}[-/. ]+[0-9]{1,2}[-/. ]+([0-9]{2}|[0-9]{4})\.?", text) is not None


@lru_cache(maxsize=65_536)
def _day(text: str, order: DateOrder) -> str | None:
    """The ISO form of a day written with numbers or an English month."""
    tokens = re.findall(r"[0-9]+|[a-z]+", _WEEKDAY.sub(" ", text.lower()))
    numbers = [token for token in tokens if token.isdigit()]
    if len(tokens) != 3 or len(numbers) < 2:
        return None
    if len(numbers) == 2:
        [word] = set(tokens) - set(numbers)
        month = next(
            (str(n) for n, name in enumerate(_MONTHS.split(), 1) if word[2:] and name.startswith(word)), "0"
        )
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    elif _needs_order(text):
        year, month, day = (numbers[order.index(part)] for part in "ymd")
    else:
        return None
    if len(year) not in (2, 4) or len(day) > 2 or len(month) > 2:
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    try:
        found = date(century + int(year), int(month), int(day))
    except ValueError:
        return None
    # A two-digit year in the future shows that the order is wrong.
    return None if century and found > date.today() + timedelta(days=2) else found.isoformat()
