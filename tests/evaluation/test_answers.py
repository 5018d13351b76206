import polars as pl
import pytest

from byway.errors import InvalidInput
from byway.sources.truth import read_spot_truth, read_truth, with_truth

PEOPLE = pl.DataFrame({"user_id": ["007", "7", "8"], "source": "default", "person": [3, 2, 1]})


@pytest.fixture
def file(tmp_path):
    def write(text):
        path = tmp_path / "answers.csv"
        path.write_text(text, encoding="utf-8")
        return path

    return write


def truths(people):
    return dict(people.select("user_id", "truth").rows())


@pytest.mark.parametrize("name", ["Kyoto", "kyoto", "京都市"])
def test_only_the_citys_own_rows_count_and_ids_stay_text(file, name):
    truth = read_truth(file(f"user_id,city,familiar\n007,{name},yes\n7,{name},0\n7,Osaka,1\n9,{name},1\n"))
    assert truths(with_truth(PEOPLE, truth, "kyoto", None)) == {"007": 1, "7": 0, "8": None}


def test_a_truth_needs_no_city_column_and_may_repeat_a_row(file):
    truth = read_truth(file("User_ID,Familiar\n7,1\n8,0\n8,0\n"))
    assert truths(with_truth(PEOPLE, truth, "kyoto", None)) == {"007": None, "7": 1, "8": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("user_id,familiar\n", "no rows"),
        ("user_id,city\n7,Kyoto\n", "Give it user_id, familiar"),
        ("user_id,familiar\n7,1\n8,perhaps\n", "line 3: familiar"),
        ("user_id,familiar\n7,1\n7,0\n", "both familiar and not"),
        ("user_id,familiar\n7,1\n8,1\n", "both familiar and unfamiliar"),
        ("user_id,familiar\nx,1\ny,0\n", "0 have photos"),
        ("user_id,city,familiar\n7,Osaka,1\n8,Osaka,0\n", "only for Osaka"),
    ],
)
def test_a_truth_that_cannot_be_used_is_refused_with_its_cause(file, text, message):
    with pytest.raises(InvalidInput, match=message):
        with_truth(PEOPLE, read_truth(file(text)), "kyoto", None)


def test_ids_that_two_sources_share_need_the_source_named(file):
    people = pl.concat([PEOPLE, PEOPLE.with_columns(source=pl.lit("other"))])
    truth = read_truth(file("user_id,familiar\n7,1\n8,0\n"))
    with pytest.raises(InvalidInput, match="--source"):
        with_truth(people, truth, "kyoto", None)
    assert with_truth(people, truth, "kyoto", "other").drop_nulls()["source"].to_list() == ["other"] * 2


def test_known_places_need_both_kinds(file):
    places = read_spot_truth(file("name,lat,lon,obscure\na,35.1,135.2,1\nb,35.2,135.3,no\n"))
    assert places.rows() == [(35.1, 135.2, True), (35.2, 135.3, False)]
    with pytest.raises(InvalidInput, match="both obscure and well-known"):
        read_spot_truth(file("lat,lon,obscure\n35.1,135.2,1\n"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match="no file"):
        read_truth(tmp_path / "absent.csv")
