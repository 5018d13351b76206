import pandas as pd
import polars as pl
import pytest

from byway import analyze
from byway.errors import InvalidInput


@pytest.mark.parametrize("level", [1, 3])
def test_each_spot_has_the_photos_and_people_that_its_row_counts(analysis, level):
    placed = analysis.photos(level=level).drop_nulls("spot_id")
    counted = placed.group_by("spot_id", "name").agg(photos=pl.len(), people=pl.col("user_id").n_unique())
    assert sorted(counted.rows()) == sorted(analysis.spots(level=level).select(counted.columns).rows())


def test_photos_name_the_spots_of_the_default_list(analysis):
    photos = analysis.photos()
    assert photos.height == 6000 > photos["spot_id"].count() > 0
    named = set(photos.select("spot_id", "name").drop_nulls().rows())
    assert named <= set(analysis.spots().select("spot_id", "name").rows())


def test_rows_join_back_to_a_frame_with_bad_repeated_and_deleted_rows(kyoto):
    whole = analyze(kyoto.photos).photos(level=3)
    spot_of = dict(whole.select("photo_id", "spot_id").rows())
    placed = kyoto.photos.filter(whole["spot_id"].is_not_null())
    bad, repeat = placed.head(1).with_columns(lat=123.0), placed.tail(1)
    gone = placed.head(1).with_columns(photo_id=pl.lit("gone"))
    rows = pl.concat([bad, repeat, gone, kyoto.photos, gone.with_columns(deleted=True)])
    frame = pd.DataFrame(rows.to_dicts()).set_axis(range(rows.height, 0, -1))

    photos = analyze(frame).photos(level=3)
    assert photos["row"].to_list() == [1, *range(3, 6003)]
    assert photos.filter("replaced")["row"].to_list() == [1]
    assert frame.iloc[photos["row"]]["photo_id"].tolist() == photos["photo_id"].to_list()
    assert photos["spot_id"].to_list() == [spot_of[each] for each in photos["photo_id"]]


def test_a_level_that_does_not_exist_is_refused(analysis):
    with pytest.raises(InvalidInput, match="no level 9"):
        analysis.photos(level=9)
