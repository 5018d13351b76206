"""Upload times are read where a file has them, and never cost a photo."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from byway.errors import InvalidInput
from byway.ingest.writes.admission import record_frame, validate
from byway.sources.files.table import Options
from byway.sources.frames.records import sendable
from byway.v1.records_pb2 import Photo
from tests.sources.files.reading import INPUTS, read, seconds

PHOTO = {"user_id": "ann", "taken_at": "2020-05-01T09:30:00", "lat": 35.0, "lon": 135.7}
JUNE_2 = seconds("2020-06-02T00:00:00")


def uploads(write, **columns):
    rows = pl.DataFrame(columns).with_columns(
        **{name: pl.lit(value) for name, value in PHOTO.items()}, photo_id=pl.int_range(pl.len())
    )
    return read(write(rows.write_csv())).by_kind["photos"]["uploaded_at"].to_list()


@pytest.mark.parametrize("name", ["dateupload", "post_publish_date", "dates.posted", "created_at"])
@pytest.mark.parametrize("text", [str(JUNE_2), f"{JUNE_2}000", "2020-06-02", "2020-06-02 02:00:00 +0200"])
def test_the_usual_names_and_spellings_are_read(write, name, text):
    assert uploads(write, **{name: [text]}) == [JUNE_2]


@pytest.mark.parametrize("text", ["soon", "0", "-1", "9" * 30, "01/02/2020", "0000-00-00", "9999-01-01", ""])
def test_a_bad_upload_time_is_left_empty_and_its_photo_kept(write, text):
    assert uploads(write, uploaded=["2020-06-02", text]) == [JUNE_2, None]


def test_of_two_upload_columns_the_fuller_is_read(write):
    assert uploads(write, date_posted=["2021-01-01", ""], dateupload=["2020-06-02"] * 2) == [JUNE_2] * 2


def test_yfcc_has_upload_times():
    assert not read(INPUTS / "same" / "yfcc-23-columns.tsv").by_kind["photos"]["uploaded_at"].has_nulls()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *(
            (each, JUNE_2)
            for each in (JUNE_2, "2020-06-02", date(2020, 6, 2), datetime(2020, 6, 2, tzinfo=UTC))
        ),
        *((each, None) for each in ("soon", True, None, [1])),
    ],
)
def test_a_client_takes_any_kind_of_time(given, expected):
    records = sendable("photos", [PHOTO | {"uploaded_at": given}], Options()).records
    assert records["uploaded_at"].to_list() == [expected]


def test_a_frame_with_only_an_upload_date_is_told_how_to_use_it():
    frame = pl.DataFrame([PHOTO]).rename({"taken_at": "uploaded_at"})
    with pytest.raises(InvalidInput, match="may be the upload date"):
        sendable("photos", frame, Options())


def test_a_message_keeps_its_photo_whatever_its_upload_time():
    messages = [Photo(**PHOTO, uploaded_at=text) for text in ("2020-06-02T00:00:00Z", "soon", "")]
    good, _ = validate("photos", record_frame("photos", messages))
    assert good["uploaded_at"].to_list() == [JUNE_2, None, None]
