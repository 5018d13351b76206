"""One invented table in the forms that real exports take, and the real data as it was published."""

import pytest

from byway.core.records.fields import Clock
from byway.sources.files.checks.coverage import cover
from byway.sources.files.table import DateOrder
from tests.sources.files.reading import EXPECTED, EXPECTED_TAGS, INPUTS, read, refusal

SAME, REFUSED = INPUTS / "same", INPUTS / "refused"
WITHOUT_TAGS = {"day-first.csv", "lon-before-lat.csv", "tabs-underscore-dates.txt"}


@pytest.mark.parametrize("path", sorted(SAME.iterdir()), ids=lambda path: path.name)
def test_every_form_of_the_table_gives_the_same_photos(path):
    result = read(path)
    assert sorted(set(result.rows())) == EXPECTED
    assert set(result.column("clock")) == {Clock.CAMERA}
    tags = dict(result.rows("photo_id", "tags"))
    assert [tags[row[0]] for row in EXPECTED] == ([None] * 88 if path.name in WITHOUT_TAGS else EXPECTED_TAGS)
    assert bool(result.rejected) == (path.name == "six-bad-rows.csv")


def test_the_summary_gives_the_mapping_the_repeats_and_the_dates():
    assert read(SAME / "repeated-rows.jsonl").summary.splitlines()[1:] == [
        "  Columns: user_id=owner, photo_id=id, taken_at=datetaken, lat=latitude, lon=longitude, "
        "tags, accuracy",
        "  Other columns: title, datetakengranularity, datetakenunknown",
        "  108 rows read: 88 photos, 20 repeated (counted once)",
        "  Dates: most from 2018-02-20 to 2019-04-19",
    ]


def test_each_bad_row_is_set_aside_with_its_line_and_reason():
    result = read(SAME / "six-bad-rows.csv")
    assert result.rejected == {
        "no readable date taken": [90],
        "date in the future": [91],
        "coordinates 0, 0": [92],
        "no coordinates": [93],
        "no user": [94],
        "latitude outside -90 to 90": [95],
    }
    assert "94 rows read: 88 photos, 6 set aside" in result.summary
    assert "1 no user (line 94)" in result.summary


def test_two_columns_for_the_person_need_a_choice():
    path = REFUSED / "two-user-columns.csv"
    assert "--column user_id=userid or --column user_id=owner" in refusal(path)
    assert read(path, columns=["user_id=owner", "photo_id=userid"]).rows() == EXPECTED


def test_the_upload_date_stands_for_the_date_taken_only_on_request():
    path = REFUSED / "upload-date-only.csv"
    assert "--column taken_at=dateupload" in refusal(path)
    assert read(path, columns=["taken_at=dateupload"]).rows() == EXPECTED


def test_dates_that_read_both_ways_need_an_order():
    path = REFUSED / "day-or-month-first.csv"
    message = refusal(path)
    assert "'10/01/2019' (line 3)" in message
    assert "--date-order dmy or --date-order mdy" in message
    result = read(path, date_order=DateOrder.DMY)
    midnights = {photo: taken - taken % 86_400 for photo, _, taken, _, _ in EXPECTED}
    assert all(midnights[photo] == taken for photo, taken in result.rows("photo_id", "taken_at"))
    assert set(result.column("clock")) == {Clock.DATE}


def test_a_table_of_something_else_is_refused_with_its_columns():
    message = refusal(REFUSED / "not-photos.csv")
    assert "sheet, scale, published" in message
    assert "--column user_id=NAME" in message


@pytest.mark.parametrize(
    ("folder", "counts", "city"),
    [
        ("dresden", {"photos": 17_858, "places": 33_853}, "dresden"),
        ("new-york", {"photos": 138_957, "friendships": 30_780, "users": 440, "labels": 998}, "new-york"),
        ("world", {"photos": 91_003, "friendships": 15_422, "users": 100, "labels": 164}, "austin"),
    ],
)
def test_the_real_data_reads_with_no_options(real_data, folder, counts, city):
    records = read(real_data / folder).by_kind
    assert {kind: len(frame) for kind, frame in records.items()} == counts
    assert cover(records["photos"], [], [], None).added[0].id == city
