import polars as pl
import pytest

from byway.core.records.fields import Clock
from byway.sources.files.columns import dates, values
from byway.sources.files.formats import delimited
from byway.sources.files.table import DateOrder
from tests.sources.files.reading import EXPECTED, read, refusal, seconds, table

TAKEN = pl.col("taken_at").str.to_datetime()
SPELLINGS = {
    ("2018-06-19T15:41:00", Clock.CAMERA): [
        "2018:06:19 15:41:00",
        "2018/6/19 15:41",
        "19.06.2018, 15:41",
        "19/06/18 3:41 PM",
        "19 Jun 2018 15:41:00 JST",
        "Tuesday, June 19th, 2018 at 3:41 p.m.",
        "19.06.2018 15.41",
        "19.06.2018 15:41 Uhr",
        "2018-06-19_15-41-00",
        "2018-06-19 15:41:00 Asia/Tokyo",
        "20180619T154100",
        "20180619154100",
        "2018年6月19日 15時41分",
        "2018/06/19 午後3:41",
        "2018. 6. 19. 오후 3:41:00",
        "２０１８－０６－１９　１５：４１",
        "1529422860",
        "1529422860000",
        "43270.653472222",
    ],
    ("2018-06-19T15:41:00", Clock.UTC): [
        "2018-06-20T00:41:00+09:00",
        "2018-06-19 15:41:00 UTC",
        "2018/06/19 11:41:00 -0400",
        "Tue Jun 19 15:41:00 +0000 2018",
        "Tue, 19 Jun 2018 15:41:00 GMT",
    ],
    ("2018-06-19T00:41:00", Clock.CAMERA): ["19/06/2018 12:41 AM"],
    ("2018-06-19", Clock.DATE): ["2018-06-19", "19-Jun-18", "June 19, 2018", "20180619", "43270"],
}


@pytest.mark.parametrize(("meaning", "text"), [(key, text) for key in SPELLINGS for text in SPELLINGS[key]])
def test_a_date_reads_in_its_usual_spellings(meaning, text):
    assert dates.parse(pl.Series([text]), DateOrder.DMY).row(0) == (seconds(meaning[0]), meaning[1])


def test_what_names_no_day_is_unreadable():
    texts = ["2018", "2018-06", "June 2018", "15:41", "2018-02-30", "2018-06-19 25:00", "1.53E+09", ""]
    assert dates.parse(pl.Series(texts), DateOrder.DMY)["taken_at"].to_list() == [None] * len(texts)


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%-m/%-d/%Y %-I:%M %p"])
def test_the_whole_column_settles_day_against_month_even_from_its_last_chunk(write, monkeypatch, spelling):
    monkeypatch.setattr(delimited, "CHUNK_CHARS", 1000)
    ambiguous_first = table().sort(TAKEN.dt.day())
    assert sorted(read(write(ambiguous_first.with_columns(TAKEN.dt.to_string(spelling)))).rows()) == EXPECTED


def test_mixed_orders_are_refused_with_an_example_of_each(write):
    mixed = pl.when(pl.col("photo_id") == "9000001").then(TAKEN.dt.to_string("%m/%d/%Y"))
    message = refusal(write(table().with_columns(mixed.otherwise(TAKEN.dt.to_string("%d/%m/%Y")))))
    assert "'30/07/2018' (line 3) reads only as dmy, and '06/19/2018' (line 2) only as mdy" in message


def test_dates_that_a_spreadsheet_half_converted_are_refused(write):
    swapped = pl.when(TAKEN.dt.day() <= 12).then(TAKEN.dt.to_string("%Y-%d-%m %H:%M:%S"))
    path = write(table().with_columns(swapped.otherwise(TAKEN.dt.to_string("%d/%m/%Y %H:%M"))))
    assert "swapped day and month" in refusal(path)


DAY, TIME = TAKEN.dt.date(), TAKEN.dt.to_string("%H:%M")
PARTS = {part: getattr(TAKEN.dt, part)() for part in ("year", "month", "day", "hour", "minute")}


@pytest.mark.parametrize(
    "pieces",
    [
        {"date": DAY, "time": TIME},
        {"time_taken": TIME, "date_taken": DAY},
        PARTS,
        {f"date_taken_{part}": PARTS[part] for part in PARTS} | {"date_upload_year": 2020},
    ],
    ids=lambda pieces: next(iter(pieces)),
)
def test_a_date_in_several_columns_is_joined(write, pieces):
    assert read(write(table().with_columns(**pieces).drop("taken_at"))).rows() == EXPECTED


@pytest.mark.parametrize("spelling", ["%F 00:00:00", "%FT00:00:00.000Z"])
def test_a_column_of_midnights_holds_days(write, spelling):
    result = read(write(table().with_columns(TAKEN.dt.to_string(spelling))))
    assert set(result.column("clock")) == {Clock.DATE}


@pytest.mark.parametrize(
    ("column", "shape"),
    [
        ("WKT", "POINT ({1} {0})"),
        ("coordinates", "({0}, {1})"),
        ("lonlat", "{1},{0}"),
        ("location", "{0} {1}"),
    ],
)
def test_a_point_in_one_cell_is_split(write, column, shape):
    points = pl.Series(column, [shape.format(*point) for point in table().select("lat", "lon").rows()])
    result = read(write(table().drop("lat", "lon").with_columns(points)))
    assert result.rows() == EXPECTED
    assert f"lat=lat ({column})" in result.summary


def test_a_column_named_utc_holds_instants(write):
    assert set(read(write(table().rename({"taken_at": "utc_time"}))).column("clock")) == {Clock.UTC}


def test_degrees_read_in_their_usual_spellings():
    west = [
        "-73.5",
        "−73,5",
        "73.5 W",
        "W73.5",
        "73° 30′ W",
        "73 deg 30' 0.00\" W",
        "-7.35E+01",
        "－７３．５",
    ]
    assert values.degrees(pl.Series(west), "EW").to_list() == [-73.5] * len(west)
    assert values.degrees(pl.Series(["73.5 N", "73.500.1", "about 73"]), "EW").null_count() == 3


def test_counts_read_with_any_grouping():
    texts = ["1234", "1,234", "1.234", "1 234", "1234.0", "1.5", "many"]
    assert values.counts(pl.Series(texts)).to_list() == [1234] * 5 + [None] * 2


def test_ids_lose_only_what_a_number_format_added():
    texts = ["007", '="08"', "12.0", "1,234,567", " a.0 ", "1.50", "NULL", None]
    assert values.ids(pl.Series(texts)).to_list() == ["007", "08", "12", "1234567", "a.0", "1.50", None, None]


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("kyoto maple", "kyoto;maple"),
        ("#kyoto #maple", "kyoto;maple"),
        ("kyoto, red maple", "kyoto;red maple"),
        ("kyoto|red maple", "kyoto;red maple"),
        ("['kyoto', 'red maple']", "kyoto;red maple"),
        ('{kyoto,"red maple"}', "kyoto;red maple"),
        ("[]", None),
    ],
)
def test_tags_split_at_the_separator_that_the_column_uses(write, cell, tags):
    assert set(read(write(table().with_columns(tags=pl.lit(cell)))).column("tags")) == {tags}


@pytest.mark.parametrize(
    ("field", "cell", "reason"),
    [
        ("lat", "#REF!", "unreadable coordinates"),
        ("user_id", "1.23457E+17", "user_id rounded by a spreadsheet"),
        ("photo_id", "5,2E+10", "photo_id rounded by a spreadsheet"),
    ],
)
def test_a_spoilt_cell_sets_its_row_aside_with_the_cause(write, field, cell, reason):
    frame = table()
    frame[0, field] = cell
    assert read(write(frame)).rejected == {reason: [2]}


def test_an_unreadable_count_is_reported_and_keeps_its_photo(write):
    result = read(write(table().with_columns(views=pl.Series(["lots", "-1"] + ["3"] * 86))))
    assert result.column("views") == [None, None] + [3] * 86
    assert "views is unreadable in 2 rows" in result.summary
