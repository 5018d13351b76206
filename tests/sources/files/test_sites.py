"""Exports of Flickr, YFCC100M and iNaturalist, with invented rows."""

import polars as pl
import pytest

from byway.core.records.fields import CITY_ACCURACY, Clock
from byway.sources.files.columns.convert import flickr_photos
from tests.sources.files.reading import EXPECTED, EXPECTED_TAGS, INPUTS, read, refusal, seconds

YFCC = (INPUTS / "same" / "yfcc-23-columns.tsv").read_text("utf-8")
REPLY = {
    "id": "51",
    "owner": "7@N01",
    "ownername": "Aki",
    "secret": "abc",
    "server": "65535",
    "title": "Maples",
    "ispublic": 1,
    "license": "4",
    "dateupload": "1600000000",
    "datetaken": "2018-11-20 09:30:00",
    "datetakengranularity": 0,
    "datetakenunknown": "0",
    "views": "120",
    "count_faves": "3",
    "count_comments": 1,
    "tags": "kyoto momiji",
    "latitude": "35.01",
    "longitude": 135.76,
    "accuracy": "16",
}


def test_a_search_reply_gives_every_field(write):
    [photo] = read(write({"photos": {"photo": [REPLY]}, "stat": "ok"})).by_kind["photos"].to_dicts()
    assert photo == {
        "user_id": "7@N01",
        "photo_id": "51",
        "taken_at": seconds("2018-11-20T09:30:00"),
        "clock": Clock.CAMERA,
        "lat": 35.01,
        "lon": 135.76,
        "title": "Maples",
        "tags": "kyoto;momiji",
        "accuracy": 16,
        "views": 120,
        "favorites": 3,
        "comments": 1,
        "url": "https://www.flickr.com/photos/7@N01/51",
        "thumbnail_url": "https://live.staticflickr.com/65535/51_abc_q.jpg",
        "license": "CC BY 2.0",
        "author": "Aki",
        "uploaded_at": 1_600_000_000,
        "revision": None,
        "deleted": False,
    }


def test_private_photos_and_unknown_days_are_not_taken(write):
    changes = [{}, {}, {"ispublic": 0}, {"datetakenunknown": "1"}, {"datetakengranularity": 4}]
    changes += [{"geo_is_public": 0}]
    replies = [REPLY | change | {"id": str(number)} for number, change in enumerate(changes)]
    result = read(write(replies))
    assert result.column("photo_id") == flickr_photos(replies)["photo_id"].to_list() == ["0", "1"]
    assert (result.rejected, result.left_out) == ({"day taken not known": [4, 5]}, {"not public": 2})


def test_a_file_of_only_private_photos_is_refused(write):
    assert "1 not public" in refusal(write([REPLY | {"ispublic": 0}]))


def test_a_photo_info_reply_is_read_through_its_nesting(write):
    photo = {
        "id": "51",
        "owner": {"nsid": "7@N01", "username": "aki", "location": "Osaka"},
        "title": {"_content": "Maples"},
        "visibility": {"ispublic": 1},
        "dates": {"posted": "1600000000", "taken": "2018-11-20 09:30:00", "takengranularity": 0},
        "tags": {"tag": [{"raw": "autumn leaves", "_content": "autumnleaves"}]},
        "location": {"latitude": "35.01", "longitude": "135.76", "accuracy": "15"},
    }
    hidden = photo | {"id": "52", "visibility": {"ispublic": 0}}
    result = read(write([{"photo": photo, "stat": "ok"}, {"photo": hidden, "stat": "ok"}]))
    assert result.rows() == [("51", "7@N01", seconds("2018-11-20T09:30:00"), 35.01, 135.76)]
    assert result.rows("title", "tags", "accuracy") == [("Maples", "autumn leaves", 15)]


def test_an_account_export_gives_its_public_geotagged_photos(write, tmp_path):
    point = {"latitude": "40730000", "longitude": "-73990000", "accuracy": "16"}
    photos = [(point, "public"), ([point], "public"), (point, "private"), *[([], "public")] * 5]
    for number, (geo, privacy) in enumerate(photos):
        photo = {
            "id": str(number),
            "name": "Arch",
            "date_taken": "2018-05-01 10:00:00",
            "date_imported": "2019-01-01 00:00:00",
            "photopage": f"https://www.flickr.com/photos/alias/{number}/",
            "tags": [{"tag": "washington square"}],
            "count_faves": "2",
            "geo": geo,
            "privacy": privacy,
        }
        write(photo, f"export/part2/photo_{number}.json")
    write({"nsid": "7@N01", "screen_name": "Aki"}, "export/part1/account_profile.json")
    write({"albums": []}, "export/part1/albums.json")
    result = read(tmp_path / "export")
    assert result.rows() == [(id_, "7@N01", seconds("2018-05-01T10:00:00"), 40.73, -73.99) for id_ in "01"]
    assert set(result.rows("title", "tags", "favorites", "author")) == {
        ("Arch", "washington square", 2, "Aki")
    }
    assert (result.left_out, list(result.rejected)) == ({"not public": 1}, ["no coordinates"])


def test_exif_hemispheres_give_the_signs(write):
    result = read(
        write(
            "Author,DateTimeOriginal,GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef\n"
            "aki,2018:05:01 10:00:00,34.6,South,-58.4,West\n"
            "aki,2018:06:01 10:00:00,40.73,N,73.99,W\n"
            "aki,2018:07:01 10:00:00,35.01,,135.76,E\n"
        )
    )
    assert result.rows("lat", "lon") == [(-34.6, -58.4), (40.73, -73.99), (35.01, 135.76)]


def test_yfcc_tags_are_split_before_they_are_decoded(write):
    result = read(write(YFCC.replace("kyoto,maple", "kyoto%2C+japan,c%2B%2B", 1)))
    assert result.rows("title", "tags", "accuracy")[0] == ("A walk", "kyoto, japan;c++", 16)


def resaved(**options):
    cells = pl.read_csv(YFCC.encode(), separator="\t", has_header=False, infer_schema=False)
    return cells.write_csv(**options)


@pytest.mark.parametrize(
    "text",
    [
        resaved(),
        resaved(quote_style="always", include_header=False),
        "Kyoto\n\n" + YFCC.replace("\n", "\t\n"),
    ],
    ids=["as CSV with a header", "quoted", "with a title and trailing tabs"],
)
def test_yfcc_saved_again_is_still_decoded(write, text):
    result = read(write(text))
    assert (result.rows(), result.column("tags"), result.rejected) == (EXPECTED, EXPECTED_TAGS, {})


def test_inaturalist_rows_that_are_obscured_are_left_out_and_vague_ones_are_coarse(write):
    result = read(
        write(
            "id,observed_on,time_observed_at,user_id,user_login,created_at,tag_list,latitude,longitude,"
            "positional_accuracy,private_latitude,private_longitude,coordinates_obscured,common_name\n"
            '1,2020-04-02,2020-04-01 23:30:00 UTC,8,aki,2021-01-01,"river, grey heron",'
            "35.01,135.76,5,,,false,Heron\n"
            "2,2020-04-03,,8,aki,2021-01-01,,35.02,135.77,8,35.5,135.5,true,Orchid\n"
            "3,2020-04-04,,9,ren,2021-01-01,,35.03,135.78,2500,,,false,Crow\n"
        )
    )
    assert result.rows("user_id", "taken_at", "clock", "lat", "accuracy", "title", "tags") == [
        ("8", seconds("2020-04-01T23:30:00"), Clock.UTC, 35.01, None, "Heron", "river;grey heron"),
        ("9", seconds("2020-04-04"), Clock.DATE, 35.03, CITY_ACCURACY, "Crow", None),
    ]


OBSERVATION = {"user_id": 8, "observed_on": "2020-04-02", "latitude": 35.01, "longitude": 135.76}


@pytest.mark.parametrize(
    ("column", "plain", "obscured"),
    [
        ("geoprivacy", "open", "obscured"),
        ("taxon_geoprivacy", None, "obscured"),
        ("public_positional_accuracy", 30, 28_000),
        ("coordinateUncertaintyInMeters", None, 28_000),
        ("informationWithheld", "name", "Coordinate uncertainty increased to 28000m"),
    ],
)
def test_any_one_sign_of_an_obscured_point_leaves_its_row_out(write, column, plain, obscured):
    rows = [OBSERVATION | {"id": at, column: cell} for at, cell in enumerate([plain, obscured])]
    result = read(write(pl.DataFrame(rows)))
    assert (result.column("photo_id"), result.left_out.total()) == (["0"], 1)


def test_an_observations_licence_is_not_shown_as_its_photos(write):
    path = write([OBSERVATION | {"license": "CC0"}])
    assert (read(path).column("license"), read(path, columns=["license=license"]).column("license")) == (
        [None],
        ["CC0"],
    )


def test_flickrs_licences_are_named_in_any_table_of_its_photos(write):
    rows = [{"owner": "7@N01", "id": code, "license": code} for code in (4, 11, 16)]
    path = write([row | {"taken": "2020-04-02", "lat": 35.01, "lon": 135.76} for row in rows])
    assert read(path).column("license") == ["CC BY 2.0", "CC BY 4.0", "CC BY-NC-ND 4.0"]
