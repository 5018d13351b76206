"""Other invented tables, each of a kind that real exports take, and other files of those kinds."""

import json
import shutil
from datetime import UTC, datetime

import polars as pl
import pytest

from byway.core.records.fields import Clock
from tests.sources.files.reading import EXPECTED, EXPECTED_TAGS, INPUTS, ROWS, read, refusal, seconds, table

MORE = INPUTS / "more"
TWENTY = [
    *(
        "tags-as-python-dicts.csv",
        "underscore-tags.txt",
        "caption-object.json",
        "gbif-archive.zip",
        "ebird.txt",
    ),
    *("date-parts-suffixed.csv", "optional-column-ties.csv", "posts.shp", "home-column.csv"),
]


def extent(result):
    days = [str(datetime.fromtimestamp(taken, UTC).date()) for taken in result.column("taken_at")]
    return len(set(result.rows())), len(set(result.column("user_id"))), min(days), max(days)


@pytest.mark.parametrize("name", TWENTY)
def test_each_gives_twenty_photos_by_five_people(name):
    result = read(MORE / name)
    assert (extent(result), result.rejected) == ((20, 5, "2019-01-13", "2019-12-02"), {})
    assert "20 rows read: 20 photos\n" in result.summary


def test_tags_that_are_objects_give_only_their_words():
    tags = read(MORE / "tags-as-python-dicts.csv").column("tags")
    assert tags[0] == "maple;pond;dusk"
    assert not any(sign in each for each in tags for sign in ("walker", "@", "700", "{"))


def objects(tags):
    return [{"id": "1-2", "authorname": "O'Neil", "raw": tag, "machine_tag": False} for tag in tags]


@pytest.mark.parametrize(
    "spell",
    [
        lambda tags: json.dumps(objects(tags)),
        lambda tags: repr({"tag": objects(tags)}),
        lambda tags: repr(objects(tags)).replace("{'", "{u'"),
        lambda tags: repr(tags).replace("['", "[u'").replace(", '", ", u'"),
    ],
)
def test_tags_are_read_however_a_script_printed_them(write, spell):
    cells = pl.Series("tags", [spell(tags.split(";")) if tags else "[]" for tags in EXPECTED_TAGS])
    assert read(write(table().with_columns(cells))).column("tags") == EXPECTED_TAGS


def test_a_printed_list_that_was_cut_short_gives_no_tags_and_is_reported(write):
    result = read(write(table().with_columns(tags=pl.lit(repr(objects(["a", "b"]))[:-9]))))
    assert (set(result.column("tags")), "tags is unreadable in 88 rows" in result.summary) == ({None}, True)


def test_tags_joined_by_underscores_are_split():
    tags = read(MORE / "underscore-tags.txt").column("tags")[0].split(";")
    assert (len(tags), tags[-1]) == (19, "kingfisher")


@pytest.mark.parametrize(
    "cells", [["place_of_worship", "museum"], ["a_b_c d_e_f", "g_h_i"], ["a_b_c,d", "e_f_g,h"]]
)
def test_an_underscore_within_a_tag_splits_nothing(write, cells):
    tags = read(write(table().head(2).with_columns(tags=pl.Series(cells)))).column("tags")
    assert tags == [cell.replace(" ", ";").replace(",", ";") for cell in cells]


def test_a_caption_is_read_from_an_object_a_text_or_neither(write):
    titles = read(MORE / "caption-object.json").column("title")
    assert (len(titles) - titles.count(None), titles[0]) == (17, "a quiet moss")
    rows = [
        row | {"caption": caption}
        for row, caption in zip(ROWS, [None, "a", {"text": "b", "id": 1}], strict=False)
    ]
    assert read(write(rows, "a.json")).column("title") == [None, "a", "b"]


def test_photos_of_one_moment_with_different_links_are_not_repeats():
    result = read(MORE / "same-moment-different-url.csv")
    assert extent(result) == (20, 5, "2019-01-13", "2019-11-15")
    assert "20 rows read: 20 photos\n" in result.summary


def test_a_darwin_core_archive_gives_its_core_table_packed_or_not(tmp_path):
    shutil.unpack_archive(MORE / "gbif-archive.zip", tmp_path)
    for path in (MORE / "gbif-archive.zip", tmp_path):
        result = read(path)
        assert result.rows("user_id", "clock", "license")[0] == ("Observer 0", Clock.CAMERA, None)
        assert (len(result.rows()), result.summary.endswith("verbatim.txt")) == (20, True)


def test_a_core_table_without_a_header_takes_its_terms_from_the_descriptor(write):
    terms = enumerate(["creator", "recordedBy", "eventDate", "decimalLatitude", "decimalLongitude"], 1)
    fields = "".join(
        f'<field index="{at}" term="http://rs.tdwg.org/dwc/terms/{term}"/>' for at, term in terms
    )
    files = "<files><location>a.txt</location></files>"
    core = rf'<core fieldsTerminatedBy="\t">{files}<id index="0"/>{fields}</core>'
    folder = write(f'<archive xmlns="http://rs.tdwg.org/dwc/text/">{core}</archive>', "a/meta.xml").parent
    assert "core table" in refusal(folder)
    dates = ["2018-05-01T10:00/2018-05-01T11:00", "2018-05-02", "2018-05-03/2018-06-01"]
    write("".join(f"{at}\tMuseum\tAki\t{date}\t35.01\t135.76\n" for at, date in enumerate(dates)), "a/a.txt")
    result = read(folder)
    assert result.rows("photo_id", "user_id", "taken_at") == [
        ("0", "Aki", seconds("2018-05-01T10:00")),
        ("1", "Aki", seconds("2018-05-02")),
    ]
    assert result.rejected == {"no readable date taken": [3]}


def test_an_empty_column_yields_to_a_lesser_one(write):
    lesser = table().rename({"user_id": "username", "taken_at": "date", "tags": "keywords"})
    result = read(write(lesser.with_columns(user_id=None, taken_at=pl.lit("NA"), tags=None, title=None)))
    assert (result.rows(), result.column("tags")) == (EXPECTED, EXPECTED_TAGS)
    assert "title" not in result.summary.splitlines()[1]


@pytest.mark.parametrize(("name", "first"), [("ebird.txt", "09:05"), ("date-parts-suffixed.csv", "09:00")])
def test_the_date_taken_is_joined_from_its_own_parts(name, first):
    assert read(MORE / name).column("taken_at")[0] == seconds(f"2019-01-13T{first}")


def test_a_spreadsheets_day_number_is_joined_with_its_time(write):
    result = read(write("user,date,time,lat,lon\naki,43221,10:00,35.01,135.76\n"))
    assert result.column("taken_at") == [seconds("2018-05-01T10:00")]


def test_the_other_parts_give_the_upload_date():
    assert set(read(MORE / "date-parts-suffixed.csv").column("uploaded_at")) == {seconds("2021-03-02")}


MAPILLARY = {
    "id": "51",
    "captured_at": 1_525_168_800_123,
    "creator": {"username": "aki", "id": "7"},
    "computed_geometry": {"type": "Point", "coordinates": [135.7601, 35.0101]},
    "geometry": {"type": "Point", "coordinates": [135.76, 35.01]},
}
KARTAVIEW = {"id": "51", "lat": "35.01", "lng": "135.76", "username": "7", "shot_date": "2018-05-01 10:00:00"}
STREETS = {
    "Mapillary's reply": ({"data": [MAPILLARY]}, Clock.UTC),
    "that in pandas": (pl.DataFrame([{key: str(value) for key, value in MAPILLARY.items()}]), Clock.UTC),
    "that normalized": (
        "id,captured_at,creator.username,creator.id,geometry.coordinates\n"
        '51,1525168800123,aki,7,"[135.76, 35.01]"\n',
        Clock.UTC,
    ),
    "KartaView's reply": (
        {"currentPageItems": [KARTAVIEW | {"timestamp": "1600000000", "date_added": "2020-09-13"}]},
        Clock.CAMERA,
    ),
}


@pytest.mark.parametrize("form", STREETS)
def test_street_photos_read_with_no_options(write, form):
    content, clock = STREETS[form]
    result = read(write(content, "export"))
    assert result.rows() == [("51", "7", seconds("2018-05-01T10:00"), 35.01, 135.76)]
    assert result.column("clock") == [clock]


def test_posts_without_a_geotag_are_counted_and_the_rest_taken():
    result = read(MORE / "mostly-without-geotag.json", columns=["taken_at=created_time"])
    assert (extent(result)[:2], "24 no coordinates" in result.summary) == ((6, 1), True)


def test_a_tie_between_optional_columns_is_settled_and_reported():
    path = MORE / "optional-column-ties.csv"
    summary = read(path).summary
    assert "For photo_id, took 'id' (such as '700100') and not '_id' (such as 'ade256" in summary
    assert "--column tags=tag_list" in summary
    chosen = read(path, columns=["photo_id=_id", "tags=tag_list"])
    assert chosen.rows("photo_id", "tags")[0] == ("ade256558dc508c6a2c81c32", "lantern;bridge;dusk")
    assert "took" not in chosen.summary


def test_every_tie_between_required_columns_is_asked_about_at_once(write):
    message = refusal(write(table().with_columns(owner=pl.lit("aki"), latitude=1.5)))
    assert "'owner' (such as 'aki')" in message
    assert "'latitude' (such as '1.5')" in message


def test_a_home_column_gives_each_persons_latest(write):
    homes = read(MORE / "home-column.csv").homes
    assert (len(homes), homes["9001@N01"]) == (5, "Oslo, Norway")
    assert read(MORE / "home-column.csv", columns=["home="]).homes == {}
    stated = {"2019-01-01": "Kyoto", "2020-01-01": None, "2018-01-01": "Oslo"}
    rows = [ROWS[0] | {"taken_at": day, "user_location": home} for day, home in stated.items()]
    assert read(write(rows, "a.json")).homes == {ROWS[0]["user_id"]: "Kyoto"}


def test_an_index_column_hides_no_names():
    path = MORE / "pandas-index-header.csv"
    assert "who, text, when" in refusal(path)
    assert extent(read(path, columns=["user_id=who", "taken_at=when"])) == (20, 5, "2019-01-13", "2019-12-02")


@pytest.mark.parametrize("columns", [[], ["is_friend=friend"]])
def test_a_table_of_all_pairs_under_blank_headers_gives_its_friends(columns):
    result = read(MORE / "all-pairs-friends.tsv", kind="friendships", columns=columns)
    assert result.rows("user_id", "friend_id") == [("9000@N00", "9001@N01"), ("9001@N01", "9000@N00")]
    assert (result.rejected, result.left_out["of a person with themselves"]) == ({}, 6)
