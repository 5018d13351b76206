"""Frames as people have them give the records of the file that they came from."""

from datetime import date, datetime

import geopandas
import numpy as np
import pandas as pd
import polars as pl
import pytest
import shapely

from byway.core.records.fields import SCHEMAS, Clock
from byway.errors import InvalidInput
from byway.sources.files.staging import Staging
from byway.sources.files.table import Options
from byway.sources.frames.table import frame_table
from tests.sources.files.reading import CLEAN, CORE, EXPECTED, EXPECTED_TAGS


def clean():
    return pd.read_csv(CLEAN, dtype={"photo_id": str})


def staged(frame, kind="photos"):
    staging = Staging(None, Options())
    staging.read_table(kind, frame_table(kind, kind, frame))
    return pl.concat(staging.batches(kind)), staging.readings[0].first_positions


def as_points(frame, crs="EPSG:4326"):
    points = geopandas.points_from_xy(frame["lon"], frame["lat"], crs="EPSG:4326")
    return geopandas.GeoDataFrame(frame.drop(columns=["lat", "lon"]), geometry=points).to_crs(crs)


def with_tags(frame, make):
    return frame.assign(tags=[make(tags.split(";")) if tags else None for tags in EXPECTED_TAGS])


def with_times(frame):
    return frame.assign(taken_at=pd.to_datetime(frame["taken_at"]))


FORMS = {
    "as read": lambda frame: frame,
    "other names": lambda frame: frame.rename(columns={"user_id": "Owner", "taken_at": "Date Taken"}),
    "objects": lambda frame: with_times(frame).astype(object),
    "nullable types": lambda frame: frame.convert_dtypes(),
    "categories": lambda frame: with_times(frame).astype("category"),
    "an index": lambda frame: with_times(frame).set_index(["user_id", "taken_at"]),
    "an index that is also a column": lambda frame: frame.set_index("photo_id", drop=False),
    "an unnamed index of times": lambda frame: with_times(frame).set_index("taken_at").rename_axis(None),
    "a shuffled index": lambda frame: frame.set_axis(frame.index[::-1]),
    "lists of tags": lambda frame: with_tags(frame, list),
    "arrays of tags": lambda frame: with_tags(frame, np.array),
    "repeated and odd columns": lambda frame: pd.concat(
        [frame, frame[["lat"]], pd.DataFrame({0: pd.Timedelta(1, "D"), ("a", "b"): object()}, frame.index)],
        axis=1,
    ),
    "points": as_points,
    "projected points": lambda frame: as_points(frame, "EPSG:3857").rename_geometry("shape"),
    "points in a plain frame": lambda frame: pd.DataFrame(as_points(frame)),
    "polars": lambda _: pl.read_csv(CLEAN, try_parse_dates=True).cast({"user_id": pl.Categorical}),
    "lazy": lambda _: pl.scan_csv(CLEAN).with_columns(pl.col("tags").str.split(";")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_frame_gives_the_same_photos(form):
    photos, rejected = staged(FORMS[form](clean()))
    assert not rejected
    assert photos.select(CORE).with_columns(pl.col("lat", "lon").round(9)).rows() == EXPECTED
    assert photos["tags"].to_list() == EXPECTED_TAGS


def few(**columns):
    times = pd.to_datetime(["2020-05-01 10:00"] * 4)
    return pd.DataFrame({"user_id": list("abcd"), "taken_at": times, "lat": 51.05, "lon": 13.74} | columns)


def test_a_time_with_a_zone_is_an_instant_and_a_missing_one_sets_its_row_aside():
    times = pd.to_datetime(["2020-05-01 12:00", None, "2020-05-01 12:00", "2020-05-01 12:00"])
    photos, rejected = staged(few(taken_at=times.tz_localize("Europe/Berlin")))
    assert set(photos.select("taken_at", "clock").rows()) == {(1588327200, Clock.UTC)}
    assert rejected == {"no readable date taken": [1]}


def test_a_column_may_mix_types():
    times = [
        datetime(2020, 5, 1, 10),
        "2020-05-01 10:00",
        date(2020, 5, 1),
        pd.Timestamp("2020-05-01 12:00+02:00"),
    ]
    frame = few(
        user_id=[7, "b", 8.0, np.int64(9)],
        taken_at=times,
        lat=[51.05, "51,05", np.float64(51.05), " 51.05"],
        title=[{"_content": "wrapped"}, pd.NA, "half \ud83d", b"bytes"],
        tags=[("old town", "dusk"), np.nan, {"one"}, []],
    )
    photos, _ = staged(frame)
    assert photos.select("user_id", "taken_at", "clock", "lat", "title", "tags").rows() == [
        ("7", 1588327200, Clock.CAMERA, 51.05, "wrapped", "old town;dusk"),
        ("b", 1588327200, Clock.CAMERA, 51.05, None, None),
        ("8", 1588291200, Clock.DATE, 51.05, "half ?", "one"),
        ("9", 1588327200, Clock.UTC, 51.05, "bytes", None),
    ]


def test_ids_that_became_floats_are_whole_again_unless_they_lost_digits():
    frame = few(user_id=[12, np.nan, 123456789012345, 2**53 + 3]).iloc[[0, 0, 0, 1, 2, 3]]
    photos, rejected = staged(frame)
    assert photos["user_id"].to_list() == ["12", "12", "12", "123456789012345"]
    assert rejected == {"no user": [3], "user_id rounded by a spreadsheet": [5]}


def test_byways_own_records_keep_their_clocks_and_their_tags_spaces():
    own = {
        "user_id": "a",
        "taken_at": 1588291200,
        "lat": 51.05,
        "lon": 13.74,
        "tags": "old town",
        "deleted": False,
    }
    records = pl.DataFrame([own | {"clock": clock.value} for clock in Clock], SCHEMAS["photos"])
    assert staged(records)[0].equals(records)


def test_a_photo_without_a_point_is_set_aside():
    here = shapely.Point(13.74, 51.05)
    shapes = [here, None, shapely.Point(), shapely.MultiPoint([here])]
    photos, rejected = staged(geopandas.GeoDataFrame(few().drop(columns=["lat", "lon"]), geometry=shapes))
    assert (photos["lat"].to_list(), rejected) == ([51.05, 51.05], {"no coordinates": [1, 2]})


def test_places_keep_their_outlines():
    park = shapely.box(13.74, 51.03, 13.78, 51.05)
    frame = geopandas.GeoDataFrame(
        {"name": ["Park", "Tower"]}, geometry=[park, shapely.Point(13.7, 51)], crs=4326
    )
    places, _ = staged(frame.to_crs(25833), "places")
    assert places.select(pl.col("lat", "lon").round(4)).rows() == [(51.04, 13.76), (51, 13.7)]
    assert shapely.from_wkt(places["geometry"][0]).equals(park) and places["geometry"][1] is None


def test_a_frame_of_openstreetmaps_tags_is_read_and_sent_as_places(client):
    tags = {
        "name": ["Park", "Museum", None],
        "leisure": ["park", None, "pitch"],
        "tourism": [None, "museum", None],
    }
    shapes = [shapely.box(13.74, 51.03, 13.78, 51.05), shapely.Point(13.7, 51), shapely.Point(13.6, 51)]
    frame = geopandas.GeoDataFrame(tags, geometry=shapes, crs=4326)
    assert client.send("places", frame)[1:] == (2, [])
    for places in (staged(frame, "places")[0], client.places(source="default")):
        assert dict(places.select("name", "tags").rows()) == {
            "Park": "leisure=park",
            "Museum": "tourism=museum",
        }


def test_projected_points_with_no_crs_are_refused():
    with pytest.raises(InvalidInput, match="no CRS"):
        staged(as_points(clean(), "EPSG:3857").set_crs(None, allow_override=True))


@pytest.mark.parametrize(
    "form", ["as read", "other names", "an index", "lists of tags", "projected points", "lazy"]
)
def test_a_client_sends_the_same_frames(client, form):
    assert client.send("photos", FORMS[form](clean()))[1:] == (len(EXPECTED), [])
    stored = client.stored_photos(sorted({row[1] for row in EXPECTED}))
    assert sorted(stored.select(CORE).with_columns(pl.col("lat", "lon").round(9)).rows()) == sorted(EXPECTED)


def test_a_client_gives_each_rejected_rows_position_in_the_frame(client):
    own = few(lat=[51.05, 123, 51.05, 51.05], user_id=[1, 2, np.nan, 4])
    faults = [(1, "latitude outside -90 to 90"), (2, "no user")]
    foreign = own.rename(columns={"user_id": "owner"}).assign(ispublic=[0, 1, 1, 1])
    rounded = few(user_id=[1, 2, 3, 1e17])
    expected = [
        (2, faults),
        (1, [(0, "left out: not public"), *faults]),
        (3, [(3, "user_id rounded by a spreadsheet")]),
        (0, []),
    ]
    frames = [own, foreign, rounded, foreign.head(0)]
    assert [client.send("photos", frame)[1:] for frame in frames] == expected
    assert [sent[1:] for sent in client.stream_photos(frames)] == expected
    assert sorted(client.stored_photos(["1", "4"])["user_id"].unique()) == ["1", "4"]


def test_a_client_is_told_how_to_name_a_column(client):
    frame = few().rename(columns={"user_id": "who"})
    with pytest.raises(InvalidInput, match=r'add columns=\{"user_id": "NAME"\}'):
        client.send("photos", frame)
    assert client.send("photos", frame, columns={"user_id": "who"}).accepted == 4
