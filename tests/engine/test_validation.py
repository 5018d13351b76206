import random
import time
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest

from byway.core.records.fields import DAY_S, SCHEMAS, Clock
from byway.core.records.validation import check, check_source, parse_iso, tidy
from byway.errors import InvalidInput

GOOD = {
    "photos": {"user_id": "a", "photo_id": "1", "taken_at": 1_500_000_000, "lat": 35.0, "lon": 135.7},
    "users": {"user_id": "a", "location": "Kyoto"},
    "friendships": {"user_id": "a", "friend_id": "b"},
    "labels": {"user_id": "a", "city": "Kyoto", "familiar": True},
    "places": {"name": "Nijō Castle", "lat": 35.0, "lon": 135.7},
}


def tidied(kind, *changes):
    return tidy(kind, pl.DataFrame([GOOD[kind] | change for change in changes], SCHEMAS[kind]))


@pytest.mark.parametrize(
    ("kind", "change", "reason"),
    [
        ("photos", {"user_id": "  "}, "no user"),
        ("photos", {"user_id": "x" * 201}, "user_id over 200 characters"),
        ("photos", {"photo_id": "x" * 201}, "photo_id over 200 characters"),
        ("photos", {"user_id": "a\0b"}, "an id with a NUL character"),
        ("photos", {"taken_at": None}, "no readable date taken"),
        ("photos", {"taken_at": 0}, "date before 1970-01-02"),
        ("photos", {"taken_at": int(time.time()) + 4 * DAY_S}, "date in the future"),
        ("photos", {"clock": 3}, "unknown clock"),
        ("photos", {"lon": None}, "no coordinates"),
        ("photos", {"lat": float("nan")}, "no coordinates"),
        ("photos", {"lat": 90.001}, "latitude outside -90 to 90"),
        ("photos", {"lon": float("-inf")}, "longitude outside -180 to 180"),
        ("photos", {"lat": 0.0, "lon": 0.0}, "coordinates 0, 0"),
        ("photos", {"accuracy": 17}, "accuracy outside 1 to 16"),
        ("photos", {"views": -1}, "negative count"),
        ("photos", {"comments": 2**31}, "count over 2,147,483,647"),
        ("photos", {"revision": -1}, "negative revision"),
        ("photos", {"deleted": True, "photo_id": None, "lat": None}, "no coordinates"),
        ("users", {"user_id": None}, "no user"),
        ("friendships", {"friend_id": ""}, "no friend"),
        ("friendships", {"friend_id": " a"}, "a person listed as their own friend"),
        ("labels", {"city": None}, "no city"),
        ("labels", {"familiar": None}, "familiar is neither true nor false"),
        ("places", {"name": ""}, "no name"),
        ("places", {"lat": -91.0}, "latitude outside -90 to 90"),
    ],
)
def test_a_bad_record_is_reported_at_its_position_and_its_neighbours_are_kept(kind, change, reason):
    assert check(kind, tidied(kind, {}, change, {})).to_list() == [None, reason, None]


def test_records_at_the_limits_are_kept():
    photos = tidied(
        "photos",
        {"user_id": "京" * 200, "photo_id": None},
        {"lat": -90.0, "lon": 180.0},
        {"lat": 0.0},
        {"taken_at": DAY_S},
        {"taken_at": int(time.time()) + DAY_S - 60},
        {"accuracy": 16, "views": 2**31 - 1, "revision": 0},
        {"deleted": True, "taken_at": None, "lat": None, "lon": None},
    )
    assert check("photos", photos).to_list() == [None] * 7


@pytest.mark.parametrize(
    ("field", "given", "kept"),
    [
        ("title", "  Maples\0 ", "Maples"),
        ("title", "紅" * 501, "紅" * 500),
        ("title", " ", None),
        ("tags", ";".join("x" * 101), ";".join("x" * 100)),
        ("tags", "a;" + "紅" * 101, "a;" + "紅" * 100),
        ("url", "https://photos.example/1", "https://photos.example/1"),
        ("url", "javascript:alert(1)", None),
        ("thumbnail_url", "https://photos.example/" + "x" * 2000, None),
        ("accuracy", 0, None),
        ("clock", None, Clock.CAMERA),
        ("deleted", None, False),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_flaw_in_an_optional_field_is_mended(field, given, kept):
    photos = tidied("photos", {field: given})
    assert (photos[field].item(), check("photos", photos).item()) == (kept, None)


def test_tidying_is_idempotent_and_the_same_alone_as_in_a_batch():
    rng = random.Random(0)
    pieces = [" ", ";", "\0", "紅", "x" * 49, "y;" * 50, " " * 60]
    changes = [
        {field: "".join(rng.choices(pieces, k=rng.randrange(12))) for field in ("title", "tags")}
        for _ in range(150)
    ]
    batch = tidied("photos", *changes)
    assert tidy("photos", batch).equals(batch)
    assert pl.concat(tidied("photos", change) for change in changes).equals(batch)


@pytest.mark.parametrize("kind", GOOD)
def test_an_empty_batch_passes(kind):
    assert check(kind, tidied(kind)).to_list() == []


def test_iso_times_agree_with_the_standard_library_in_uniform_and_mixed_batches():
    rng = random.Random(0)
    moments = [datetime.fromtimestamp(rng.randrange(-(10**9), 4 * 10**9), UTC) for _ in range(200)]

    def zoned(moment):
        return moment.astimezone(timezone(timedelta(minutes=15 * rng.randrange(-48, 57)))).isoformat()

    spellings = [
        (lambda moment: f"{moment:%Y-%m-%dT%H:%M:%S}", 1, Clock.CAMERA),
        (lambda moment: f"{moment:%Y-%m-%d %H:%M:%S}", 1, Clock.CAMERA),
        (lambda moment: f" {moment:%Y-%m-%dT%H:%M:%S}.250", 1, Clock.CAMERA),
        (lambda moment: f"{moment:%Y-%m-%dT%H:%M}", 60, Clock.CAMERA),
        (lambda moment: f"{moment:%Y-%m-%dT%H:%M:%SZ}", 1, Clock.UTC),
        (zoned, 1, Clock.UTC),
        (lambda moment: f"{moment:%Y-%m-%d}", DAY_S, Clock.DATE),
    ]
    batches = [
        [(spell(moment), (int(moment.timestamp()) // step * step, clock)) for moment in moments]
        for spell, step, clock in spellings
    ]
    for batch in [*batches, [pair for uniform in batches for pair in uniform]]:
        texts, expected = zip(*batch, strict=True)
        assert parse_iso(pl.Series(texts)).rows() == list(expected)


@pytest.mark.parametrize(
    "text", ["2018-02-30T10:00:00", "0000-00-00 00:00:00", "2018-06-19T24:00:00", "19/06/2018", "", None]
)
def test_what_is_not_iso_gives_nulls(text):
    parsed = parse_iso(pl.Series([text]))
    assert (parsed.rows(), parsed.dtypes) == ([(None, None)], [pl.Int64, pl.Int64])


@pytest.mark.parametrize("name", ["", "-x", "a b", "a/b", "x" * 65, "a\n"])
def test_a_source_needs_a_plain_name(name):
    check_source("flickr-2018.v2")
    with pytest.raises(InvalidInput, match="cannot name a source"):
        check_source(name)
