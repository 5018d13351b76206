"""Faults that no single row shows, the choice of cities, and mending what was set aside."""

import numpy as np
import polars as pl
import pytest

from byway.errors import InvalidInput
from byway.geo.cities import circle
from byway.geo.gazetteer import find_city
from byway.sources.files.checks.coverage import cover
from byway.sources.files.checks.repeats import Sample
from byway.sources.files.staging import Staging
from byway.sources.files.summary import describe_cities
from byway.sources.files.table import Options
from tests.sources.files.reading import CLEAN, EXPECTED, INPUTS, read, refusal, table

KYOTO, DRESDEN, NEW_YORK = (35.02, 135.76), (51.05, 13.74), (40.73, -73.99)
SYDNEY, BUENOS_AIRES, YELLOWSTONE = (-33.87, 151.21), (-34.6, -58.4), (44.6, -110.5)


def around(lat, lon, count=40, people=10):
    jitter = np.random.default_rng(0).normal(0, 0.005, (2, count))
    user_ids = [f"u{row % people}" for row in range(count)]
    return pl.DataFrame(
        {"user_id": user_ids, "taken_at": "2018-05-01", "lat": lat + jitter[0], "lon": lon + jitter[1]}
    )


@pytest.mark.parametrize(
    ("true", "written", "cause", "columns"),
    [
        (KYOTO, KYOTO[::-1], "look swapped", ["lat=lon", "lon=lat"]),
        (DRESDEN, DRESDEN[::-1], "look swapped", ["lat=lon", "lon=lat"]),
        (NEW_YORK, np.abs(NEW_YORK), "longitudes look to have lost", ["lon=-lon"]),
        (SYDNEY, np.abs(SYDNEY), "latitudes look to have lost", ["lat=-lat"]),
        (BUENOS_AIRES, np.abs(BUENOS_AIRES), "lost their minus signs", ["lat=-lat", "lon=-lon"]),
    ],
)
def test_mirrored_coordinates_are_refused_and_the_named_fix_mends_them(write, true, written, cause, columns):
    path = write(around(*written))
    message = refusal(path)
    assert cause in message
    assert " ".join(f"--column {column}" for column in columns) in message
    assert np.mean(read(path, columns=columns).rows("lat", "lon"), axis=0) == pytest.approx(true, abs=0.01)


def test_photos_of_the_countryside_are_not_taken_for_mirrored_ones(write):
    assert len(read(write(around(*YELLOWSTONE))).rows()) == 40


def test_photos_in_a_tracked_area_are_right_whatever_their_mirror_image(write):
    steppe = np.abs(NEW_YORK)
    assert len(read(write(around(*steppe)), tracked=[circle("Steppe", *steppe, 20)]).rows()) == 40


def test_a_file_in_which_most_rows_fail_is_refused_whole_even_beside_a_good_one(write):
    spoilt = table().with_columns(pl.when(pl.int_range(88) >= 45).then("taken_at").otherwise(pl.lit("soon")))
    message = refusal(CLEAN, write(spoilt))
    assert "45 of its 88 rows fail: 45 no readable date taken (lines 2, 3, 4, 5, 6, …)" in message
    assert "taken_at='soon'" in message


def test_an_id_that_different_photos_share_is_refused(write):
    path = write(table().rename({"photo_id": "id"}).with_columns(id=pl.col("user_id")))
    assert "--column photo_id= " in refusal(path)
    assert "88 rows read: 88 photos\n" in read(path, columns=["photo_id="]).summary


@pytest.mark.parametrize(
    ("change", "remark"),
    [
        (pl.col("photo_id").replace("9000002", "9000001"), "1 of the repeats give a photo's id to another"),
        (pl.col("photo_id").alias("user_id"), "No person has two photos"),
        (pl.col("lat", "lon").cast(float).round(2), "rounded to 2 decimals"),
        ((pl.col("photo_id") < "9000004").alias("deleted"), "3 marked as deleted"),
    ],
    ids=["replaced", "one each", "rounded", "deleted"],
)
def test_the_summary_points_out_what_is_valid_but_doubtful(write, change, remark):
    assert remark in read(write(table().with_columns(change))).summary
    assert remark not in read(CLEAN).summary


def test_accuracy_in_metres_is_not_taken_for_flickrs_scale(write):
    path = write(table().with_columns(accuracy=pl.Series([5, 30, 65, 2000] * 22)))
    assert "--column accuracy_m=accuracy" in refusal(path)
    assert read(path, columns=["accuracy_m=accuracy"]).column("accuracy")[:4] == [None, None, None, 11]


def test_a_mistyped_column_choice_is_refused():
    assert "has a column 'keywords'" in refusal(CLEAN, columns=["tags=keywords"])
    assert "The fields are" in refusal(CLEAN, columns=["colour=tags"])


def test_rows_set_aside_can_be_mended_and_imported_again(write, tmp_path):
    frame = table().rename({"user_id": "who"}).with_columns(title=pl.lit("=1+1"))
    frame[0, "lat"], frame[1, "taken_at"] = "north", "soon"
    aside = tmp_path / "aside.csv"
    read(write(frame), columns=["user_id=who"], set_aside=aside)
    text = aside.read_text("utf-8")
    assert "unreadable coordinates" in text
    assert "data.csv, line 3" in text
    assert ",'=1+1," in text
    mended = write(text.replace("north", "35.039577").replace("soon", "2018-07-30 09:58"), "mended.csv")
    result = read(mended, columns=["user_id=who"])
    assert result.rows() == EXPECTED[:2]
    assert result.rows("title", "tags") == [("=1+1", "kyoto;maple"), ("=1+1", "café;momiji")]


def test_repeats_are_counted_across_files():
    summary = read(CLEAN, INPUTS / "same" / "search-page.json").summary
    assert "176 rows read: 88 photos, 88 repeated" in summary


def test_a_sample_ignores_order_batching_and_repeats():
    rows = pl.DataFrame({"number": range(5000)})
    whole, pieces = Sample(size=100), Sample(size=100)
    whole.add(rows)
    for piece in pl.concat([rows.reverse(), rows]).iter_slices(130):
        pieces.add(piece)
    assert len(whole.rows) == 100
    assert sorted(whole.rows["number"]) == sorted(pieces.rows["number"])


def test_the_busiest_cities_that_nothing_covers_are_added():
    photos = pl.concat(
        [around(*KYOTO, 100), around(*DRESDEN, 40), around(*SYDNEY, 20, people=1), around(*YELLOWSTONE, 40)]
    )
    assert [city.id for city in cover(photos, [], [], None).added] == ["kyoto", "dresden"]
    cities, outside = describe_cities(cover(photos, [circle("Old capital", *KYOTO, 10)], [], None), [])
    assert cities == "Cities: Old capital 50%, Dresden 20% (new)"
    assert "30% of the photos" in outside
    assert "--area NAME" in outside


def test_a_second_import_adds_no_city():
    assert cover(around(*KYOTO), [find_city("Kyoto")], [], None).added == []


def test_an_area_is_one_boundary_around_the_file():
    coverage = cover(around(*YELLOWSTONE), [], [], "Yellowstone")
    assert ([city.id for city in coverage.added], coverage.outside) == (["yellowstone"], 0)


def test_the_busy_cities_that_are_left_untracked_are_named():
    towns = [find_city(name) for name in ("Kyoto", "Dresden", "Lyon", "Austin", "Oslo", "Lima")]
    photos = pl.concat([around(town.lat, town.lon, 60 - 4 * place) for place, town in enumerate(towns)])
    assert "Busiest among those: Lima 13%." in list(describe_cities(cover(photos, [], [], None), []))[-1]


@pytest.mark.parametrize(
    "stray",
    [b"", b"user_id,taken_at,lat,lon\n", b"[]", b"sheet,scale\n1,2\n", b"<html>", bytes(range(256))],
)
def test_an_empty_or_stray_file_is_passed_over_beside_another_and_refused_alone(write, stray):
    path = write(stray, "stray")
    result = read(path, CLEAN)
    assert (result.rows(), result.summary.endswith(f"of another kind: {path}")) == (EXPECTED, True)
    assert str(path) in refusal(path)


def test_if_no_file_is_read_the_likeliest_one_is_explained(write):
    unnamed = write(table().rename({"user_id": "who", "taken_at": "when"}))
    assert "who, " in refusal(unnamed, write("", "empty.csv"), write("a,b\n1,2\n", "notes.csv"))


def test_a_page_of_posts_without_geotags_stops_no_import_unless_it_is_all(write):
    untagged = table().with_columns(lat=None, lon=None)
    pages = write(untagged, "a.csv"), write(untagged.drop("lat", "lon").to_dicts(), "b.json")
    assert read(*pages, CLEAN).rows() == EXPECTED
    assert "88 no coordinates" in refusal(*pages)


def test_a_second_version_of_the_photos_is_not_said_to_be_more_photos(write):
    shifted = write(table().with_columns(pl.col("taken_at").str.replace("201", "200")))
    assert "import only one" in refusal(CLEAN, shifted)


def test_a_full_temporary_folder_is_not_blamed_on_the_input(tmp_path):
    (tmp_path / "1.arrow").symlink_to("/dev/full")
    with pytest.raises(InvalidInput, match=r"temporary folder .* is full.* TMPDIR"):
        Staging(tmp_path, Options()).read("photos", CLEAN)


BURST = {"user_id": "aki", "taken_at": "2018-05-01", "lat": 35.01, "lon": 135.76}


@pytest.mark.parametrize(
    ("rows", "photos"),
    [
        ([{"title": "a"}, {"title": "b"}, {"title": "a"}, {"title": None}], 3),
        ([{"tags": "a"}, {"tags": "b"}], 2),
        ([{"title": "a", "views": 1}, {"title": "a", "views": 2}], 1),
        ([{"url": "http://a.example/1", "title": "a"}, {"url": "http://a.example/1", "title": "b"}], 1),
        ([{"title": "a", "revision": 1}, {"title": "b", "revision": 2}], 1),
        ([{"title": "a"}, {"title": None, "deleted": True}], 1),
    ],
)
def test_photos_of_one_moment_without_ids_are_told_apart_in_any_order(write, rows, photos):
    forwards, backwards = (read(write([BURST | row for row in rows[::step]], "a.json")) for step in (1, -1))
    ids = set(forwards.column("photo_id"))
    assert (len(ids), None in ids, f"read: {photos} photos" in forwards.summary) == (photos, True, True)
    assert forwards.column("photo_id") == backwards.column("photo_id")[::-1]


def test_a_burst_spans_the_pages_of_an_export_but_not_two_exports_with_other_columns(write):
    first, second = (write([BURST | {"title": title}], f"{title}.json") for title in "ab")
    assert "2 photos" in read(first, second).summary
    assert "1 photos, 1 repeated" in read(first, write([BURST | {"tags": "a"}], "c.json")).summary
