"""The one set of rules for records, whether they come from a file, gRPC or Kafka: `tidy`, then `check`."""

import re
import time
from functools import lru_cache
from itertools import compress

import polars as pl

from byway.core.records import other_names
from byway.core.records.fields import DAY_S, FIELDS, SCHEMAS, TAG_SEPARATOR, Clock, Holds, holding
from byway.errors import InvalidInput

MAX_ID_CHARS = 200
MAX_TEXT_CHARS = 500
MAX_URL_CHARS = 2000
MAX_TAGS = 100
MAX_TAG_CHARS = 100
MAX_COUNT = 2**31 - 1
MAX_ACCURACY = 16
# An unset clock reads 1970-01-01, and an overflowed one 1901.
EARLIEST_S = DAY_S
# Beyond this, a number is not in seconds.
_LATEST_MOMENT_S = 2**32
# A camera's clock may be a day ahead of the server's.
FUTURE_SLACK_S = 2 * DAY_S

_SOURCE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_ISO_8601 = (
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"([Tt ]([01][0-9]|2[0-3]):[0-5][0-9](:([0-5][0-9]|60)([.,][0-9]+)?)?"
    r" ?([Zz]|[+-](0[0-9]|1[0-4])(:?[0-5][0-9])?)?)?$"
)
_DAY, _TIME = "^[0-9]{4}-[0-9]{2}-[0-9]{2}", "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_PLAIN_TIMES = (
    (f"{_DAY}T{_TIME}$", "%Y-%m-%dT%H:%M:%S", Clock.CAMERA),
    (f"{_DAY} {_TIME}$", "%Y-%m-%d %H:%M:%S", Clock.CAMERA),
    (f"{_DAY}T{_TIME}Z$", "%Y-%m-%dT%H:%M:%SZ", Clock.UTC),
)

_HAS_NUL = pl.all().str.join("").str.contains("\0", literal=True)

Rule = tuple[pl.Expr, str]


def tidy(kind: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Mends what should not cost a good record. Rows keep their positions, and tidying twice changes nothing.

    Text is stripped and empty text becomes null. Free text and tags lose NUL characters and are cut to
    their limits, a link that is too long or not http(s) is dropped, as is an impossible upload time, a
    geometry is rounded and made valid, and `clock` and `deleted` get their defaults.
    """
    frame = _without_nul(kind, frame)
    filled = tuple(name for name in _text_columns(kind) if frame[name].count())
    frame = frame.with_columns(pl.col(filled).str.strip_chars()).with_columns(_mends(kind, filled))
    for name in holding(kind, Holds.TAGS):
        # Splitting is the dear step, and few texts are over a limit.
        if _has_excess_tags(frame[name]):
            tags = pl.col(name).str.split(TAG_SEPARATOR).list.head(MAX_TAGS)
            cut = tags.list.eval(pl.element().str.head(MAX_TAG_CHARS)).list.join(TAG_SEPARATOR)
            frame = frame.with_columns(cut.str.strip_chars().replace("", None))
    for texts in _filled(kind, frame, Holds.GEOMETRY):
        from byway.core.records import geometry

        frame = frame.with_columns(geometry.tidy(texts))
    return frame


def check(kind: str, frame: pl.DataFrame) -> pl.Series:
    """For each row of a tidied frame, the first reason to reject it, or null.

    Each reason has one fixed wording, so that reasons can be counted.
    """
    reason = _first_fault(kind, today=int(time.time()) // DAY_S)
    for ids in _with_nul(_filled(kind, frame, Holds.ID)):
        spoilt = pl.col(ids.name).str.contains("\0", literal=True)
        reason = reason.fill_null(pl.when(spoilt).then(pl.lit("an id with a NUL character")))
    kept = ~pl.col("deleted").fill_null(False)
    for texts in _filled(kind, frame, Holds.GEOMETRY):
        from byway.core.records import geometry

        # This comes first, since a file's geometry may be why a place has no position.
        reason = pl.when(kept).then(geometry.faults(texts, frame["lat"], frame["lon"])).fill_null(reason)
    for texts in _filled(kind, frame, Holds.NAMES):
        spoilt = pl.lit(pl.Series([text is not None and not other_names.is_readable(text) for text in texts]))
        why = f"{texts.name} is not a JSON object from language codes to names, within the limits"
        reason = reason.fill_null(pl.when(kept & spoilt).then(pl.lit(why)))
    return frame.select(reason=reason).to_series()


def anywhere(texts: pl.Series, characters: str) -> bool:
    """True if any text has one of a class of characters. One search of them all is the quickest."""
    return bool(texts.str.join("").str.contains(characters).item())


def check_source(name: str) -> None:
    if not _SOURCE_NAME.fullmatch(name):
        raise InvalidInput(
            f"{name[:80]!r} cannot name a source. Use up to 64 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit."
        )


def parse_iso(texts: pl.Series) -> pl.DataFrame:
    """Reads ISO 8601 dates and times into `taken_at` and `clock`, both null where the text is unreadable."""
    texts = texts.cast(pl.String).alias("text")
    # A batch nearly always has one spelling throughout, which a fixed format reads several times as fast.
    for shape, spelling, clock in _PLAIN_TIMES:
        if texts.head(1).str.contains(shape).all() and texts.str.contains(shape).all():
            seconds = texts.str.to_datetime(spelling, time_unit="ms", strict=False).dt.epoch("s")
            return pl.DataFrame({"taken_at": seconds, "clock": seconds * 0 + clock.value})
    return texts.str.strip_chars().to_frame().lazy().select(_iso_columns()).collect()


@lru_cache
def _iso_columns() -> list[pl.Expr]:
    text = pl.col("text")

    def digits(of: pl.Expr, start: int) -> pl.Expr:
        return of.str.slice(start, 2).cast(pl.Int64, strict=False).fill_null(0)

    day = text.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    second = pl.when(text.str.slice(16, 1) == ":").then(digits(text, 17)).otherwise(0)
    tail = text.str.slice(16)
    offset = tail.str.extract(r"[+-][0-9:]+$", 0).str.replace(":", "", literal=True)
    sign = pl.when(offset.str.starts_with("-")).then(-1).otherwise(1)
    offset_s = sign * (digits(offset, 1) * 3600 + digits(offset, 3) * 60)
    seconds = day * DAY_S + digits(text, 11) * 3600 + digits(text, 14) * 60 + second - offset_s
    clock = (
        pl.when(text.str.len_bytes() == 10)
        .then(Clock.DATE.value)
        .when(tail.str.contains("[Zz+-]"))
        .then(Clock.UTC.value)
        .otherwise(Clock.CAMERA.value)
    )
    readable = text.str.contains(_ISO_8601) & day.is_not_null()
    return [
        pl.when(readable).then(seconds).alias("taken_at"),
        pl.when(readable).then(clock).cast(pl.Int64).alias("clock"),
    ]


def _filled(kind: str, frame: pl.DataFrame, *what: Holds) -> list[pl.Series]:
    return [frame[name] for name in holding(kind, *what) if frame[name].count()]


def _with_nul(columns: list[pl.Series]) -> list[pl.Series]:
    return list(compress(columns, pl.DataFrame(columns).select(_HAS_NUL).row(0))) if columns else []


def _without_nul(kind: str, frame: pl.DataFrame) -> pl.DataFrame:
    spoilt = _with_nul(_filled(kind, frame, Holds.TEXT, Holds.TAGS))
    return frame.with_columns(text.str.replace_all("\0", "") for text in spoilt) if spoilt else frame


def _has_excess_tags(tags: pl.Series) -> bool:
    long = tags.filter(tags.str.len_bytes() >= min(MAX_TAG_CHARS, MAX_TAGS))
    if long.is_empty():
        return False
    many = long.str.count_matches(TAG_SEPARATOR, literal=True) >= MAX_TAGS
    return (many | long.str.contains(f"[^{TAG_SEPARATOR}]{{{MAX_TAG_CHARS + 1}}}")).any()


def _text_columns(kind: str) -> list[str]:
    return [name for name, dtype in SCHEMAS[kind].items() if dtype == pl.String]


@lru_cache
def _mends(kind: str, stripped: tuple[str, ...]) -> list[pl.Expr]:
    mends = [pl.col("deleted").fill_null(False)]
    for name in stripped:
        text = pl.col(name)
        if name in holding(kind, Holds.LINK):
            keep = text.str.contains(r"^(?i)https?://[^\s\x00]+$") & (text.str.len_chars() <= MAX_URL_CHARS)
        else:
            keep = text != ""
        if name in holding(kind, Holds.TEXT):
            text = text.str.head(MAX_TEXT_CHARS).str.strip_chars_end()
        mends.append(pl.when(keep).then(text).alias(name))
    for name in holding(kind, Holds.MOMENT):
        mends.append(pl.when(pl.col(name).is_between(EARLIEST_S, _LATEST_MOMENT_S)).then(name))
    if kind == "photos":
        accuracy = pl.col("accuracy")
        # Flickr writes 0 for an accuracy that it does not know.
        mends += [pl.col("clock").fill_null(Clock.CAMERA.value), pl.when(accuracy != 0).then(accuracy)]
    return mends


@lru_cache(maxsize=16)
def _first_fault(kind: str, today: int) -> pl.Expr:
    kept = ~pl.col("deleted").fill_null(False)
    rules = [
        rule for name in holding(kind, Holds.ID) for rule in _id_rules(name, FIELDS[kind][name].required)
    ]
    match kind:
        case "photos":
            rules += _photo_rules(kept, latest_s=today * DAY_S + FUTURE_SLACK_S)
        case "friendships":
            rules += [(pl.col("user_id") == pl.col("friend_id"), "a person listed as their own friend")]
        case "labels":
            rules += [(kept & pl.col("familiar").is_null(), "familiar is neither true nor false")]
        case "places":
            rules += _point_rules(pl.lit(True))
    if names := holding(kind, Holds.COUNT):
        rules += [
            (kept & pl.any_horizontal(pl.col(names) < 0), "negative count"),
            (kept & pl.any_horizontal(pl.col(names) > MAX_COUNT), f"count over {MAX_COUNT:,}"),
        ]
    return pl.coalesce(pl.when(fault).then(pl.lit(reason)) for fault, reason in rules).alias("reason")


def _id_rules(name: str, required: bool) -> list[Rule]:
    absent = pl.col(name).is_null(), f"no {name.removesuffix('_id')}"
    long = pl.col(name).str.len_chars() > MAX_ID_CHARS, f"{name} over {MAX_ID_CHARS} characters"
    return [absent, long] if required else [long]


def _point_rules(needed: pl.Expr) -> list[Rule]:
    lat, lon = pl.col("lat"), pl.col("lon")
    return [
        (needed & lat.fill_nan(None).add(lon.fill_nan(None)).is_null(), "no coordinates"),
        (needed & (lat.abs() > 90), "latitude outside -90 to 90"),
        (needed & (lon.abs() > 180), "longitude outside -180 to 180"),
        (needed & (lat == 0) & (lon == 0), "coordinates 0, 0"),
    ]


def _photo_rules(kept: pl.Expr, latest_s: int) -> list[Rule]:
    # A deletion by id needs nothing else. Without an id, time and place are the photo's identity.
    needed = kept | pl.col("photo_id").is_null()
    taken_at = pl.col("taken_at")
    return [
        (needed & taken_at.is_null(), "no readable date taken"),
        (needed & (taken_at < EARLIEST_S), "date before 1970-01-02"),
        (needed & (taken_at > latest_s), "date in the future"),
        (needed & ~pl.col("clock").is_between(min(Clock).value, max(Clock).value), "unknown clock"),
        *_point_rules(needed),
        (kept & ~pl.col("accuracy").is_between(0, MAX_ACCURACY), f"accuracy outside 1 to {MAX_ACCURACY}"),
        (pl.col("revision") < 0, "negative revision"),
    ]
