"""The name to credit: where it is read from, and how far it travels."""

import polars as pl
import pytest

from byway.core.records.identity import with_keys
from byway.core.records.routing import Router, as_changes
from byway.ingest.writes.admission import record_frame, validate
from byway.sources.files.table import Options
from byway.sources.frames.records import sendable
from byway.v1.records_pb2 import Photo
from tests.sources.files.reading import INPUTS, read
from tests.spot.towns import TOWN, shots

SHOT = {"taken_at": "2020-06-01T12:00", "lat": 48.0, "lon": 11.0}
ASKING = [
    *("CC BY 2.0", "CC BY-NC-SA 4.0", "cc-by", "CC_BY_NC_4_0", "ccbysa", "by-nc-nd", "Attribution License"),
    "Attribution-NonCommercial-ShareAlike License",
    "Creative Commons Attribution 4.0 International",
    "https://creativecommons.org/licenses/by-sa/3.0/de/",
]
OTHERS = [
    *(None, "CC0 1.0", "All Rights Reserved", "Public Domain Mark", "No known copyright restrictions", "4"),
    *("No attribution required", "by permission only", "https://creativecommons.org/publicdomain/zero/1.0/"),
]


@pytest.mark.parametrize(
    ("columns", "choices", "expected"),
    [
        ({"owner": "7@N01", "ownername": "Aki", "username": "aki7"}, {}, ("7@N01", "Aki")),
        ({"user_id": "7", "author": "Aki"}, {}, ("7", "Aki")),
        ({"recordedBy": "Aki", "rightsHolder": "Aki Mori"}, {}, ("Aki", "Aki Mori")),
        ({"author": "aki"}, {}, ("aki", None)),
        ({"ownername": "aki"}, {}, ("aki", None)),
        ({"user_id": "aki", "username": "aki"}, {}, ("aki", None)),
        ({"user_id": "7", "author": "Aki"}, {"author": ""}, ("7", None)),
        ({"photographer": "Aki", "username": "aki7"}, {"author": "photographer"}, ("Aki", "Aki")),
    ],
)
def test_the_author_is_read_beside_the_person_and_never_from_their_id(tmp_path, columns, choices, expected):
    frame = pl.DataFrame([SHOT | columns])
    frame.write_csv(path := tmp_path / "photos.csv")
    options = [f"{field}={column}" for field, column in choices.items()]
    assert read(path, columns=options).rows("user_id", "author") == [expected]
    assert sendable("photos", frame, Options(choices)).records["user_id", "author"].rows() == [expected]


@pytest.mark.parametrize("width", [23, 25])
def test_yfcc_gives_its_nickname_decoded(tmp_path, width):
    text = (INPUTS / "same" / f"yfcc-{width}-columns.tsv").read_text("utf-8")
    (path := tmp_path / "yfcc.tsv").write_text(text.replace("someone", "Ren%C3%A9+M"), "utf-8")
    assert set(read(path).column("author")) == {"René M"}


def test_a_message_gives_its_author_or_none():
    photos = [Photo(user_id="7", author=author, **SHOT) for author in ("Aki", "")]
    assert validate("photos", record_frame("photos", photos))[0]["author"].to_list() == ["Aki", None]


def test_a_name_leaves_the_archive_only_with_a_link_whose_licence_asks_for_it():
    licenses = [*ASKING, *OTHERS, ASKING[0]]
    photos = shots(map(str, range(len(licenses))), 0, author="Aki").with_columns(
        license=pl.Series(licenses), url=pl.Series(["https://photos.example/"] * (len(licenses) - 1) + [None])
    )
    facts = Router([TOWN]).route("photos", "default", as_changes(with_keys("photos", "default", photos)))
    tables = {fact.table: fact.rows for fact in facts}
    assert tables["photos"].drop_nulls("author")["license"].to_list() == ASKING
    assert "author" not in tables["days"]
