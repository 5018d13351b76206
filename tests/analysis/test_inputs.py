"""What `analyze()` takes: paths, sources, cities and the importer's options."""

import polars as pl
import pytest

from byway import analyze
from byway.errors import InvalidInput, NotFound
from byway.geo.cities import circle
from byway.sources.keywords import in_python
from tests.sources.files.reading import CLEAN, INPUTS, ROWS


@pytest.fixture(scope="module")
def two_cities(kyoto):
    moved = kyoto.photos.head(1500).with_columns(
        pl.col("photo_id") + "x", lat=pl.col("lat") + 13.85, lon=pl.col("lon") - 133.42
    )
    return pl.concat([moved, kyoto.photos])


def ids(analysis):
    return [city.id for city in analysis.cities()]


def test_the_busiest_city_is_the_default_and_the_others_can_be_asked_about(two_cities):
    found = analyze(two_cities)
    assert (found.city.name, ids(found)[:2]) == ("Kyoto", ["kyoto", "paris"])
    named = analyze(two_cities, "Paris")
    assert set(ids(named)) == set(ids(found))
    assert named.users().equals(found.users(city="paris"))
    assert not named.users().equals(found.users())
    assert found.users(city="京都").equals(found.users())


def test_a_list_of_cities_covers_just_those(two_cities):
    east = circle("Higashiyama", 35.0, 135.785, 2.5)
    found = analyze(two_cities, [east, "Kyoto"])
    assert ids(found) == ["higashiyama", "kyoto"]
    assert 0 < found.users(city=east).height < found.users(city="Kyoto").height


def test_an_area_is_fitted_to_photos_outside_any_city(kyoto):
    at_sea = kyoto.photos.with_columns(lat=pl.col("lat") - 75, lon=pl.col("lon") - 260)
    with pytest.raises(InvalidInput, match="area="):
        analyze(at_sea)
    found = analyze(at_sea, area="Atlantis")
    assert found.city.name == "Atlantis" and found.spots().height


def test_paths_and_frames_can_be_mixed_and_a_repeat_counts_once(kyoto, tmp_path):
    kyoto.photos.head(4000).write_parquet(tmp_path / "first.parquet")
    found = analyze([tmp_path / "first.parquet", kyoto.photos.slice(3000)])
    assert "6,000 photos, 1,000 repeated" in repr(found) and "photos[1] (frame)" in repr(found)
    assert found.spots().equals(analyze(kyoto.photos).spots())


def test_each_source_has_its_own_people(kyoto):
    found = analyze(
        {"one": kyoto.photos, "two": kyoto.photos.head(100)},
        users={"one": kyoto.users},
        different_people=True,
    )
    assert found.sources().select("name", "photos", "users").rows() == [
        ("one", 6000, kyoto.users.height),
        ("two", 100, 0),
    ]
    people = found.users()
    assert people["user_id"].is_duplicated().any()
    assert people.filter(source="two")["home"].count() == 0 < people.filter(source="one")["home"].count()


def test_the_importers_options_are_keywords(tmp_path):
    ambiguous = INPUTS / "refused" / "day-or-month-first.csv"
    with pytest.raises(InvalidInput, match='date_order="dmy" or date_order="mdy"'):
        analyze(ambiguous)
    assert "Date order: mdy" in repr(analyze(ambiguous, date_order="mdy"))
    (path := tmp_path / "photos.csv").write_text(CLEAN.read_text("utf-8").replace("user_id", "wér"), "utf-16")
    found = analyze(path, encoding="utf-16", columns={"user_id": "wér", "tags": None})
    assert f"{len(ROWS)} photos" in repr(found) and "Other columns: tags" in repr(found)


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"photos": "nowhere.csv"}, InvalidInput, "no file or folder nowhere.csv"),
        ({"photos": [{"lat": 1}]}, InvalidInput, r"photos\[0\] is of type dict. Give a path, or a pandas"),
        ({"photos": {"user_id": ["a"]}}, InvalidInput, "Make a frame of it"),
        ({"photos": None}, InvalidInput, "no photos to analyze"),
        ({"photos": pl.DataFrame({"lat": []})}, InvalidInput, "photos has no rows"),
        ({"photos": {"a b": CLEAN}}, InvalidInput, "cannot name a source"),
        ({"friends": pl.DataFrame({"a": ["x"]})}, InvalidInput, "friends has no column for the person"),
        ({"city": "Dresdden"}, NotFound, "Did you mean Dresden"),
        ({"city": 5}, InvalidInput, "not int"),
        ({"city": []}, InvalidInput, "list of cities is empty"),
        ({"columns": {"person": "x"}}, InvalidInput, "The fields are"),
        ({"columns": ["user_id=x"]}, InvalidInput, "maps a field"),
        ({"date_order": "ydm"}, InvalidInput, "Use dmy, mdy, ymd"),
        ({"encoding": "klingon"}, InvalidInput, "not an encoding"),
    ],
)
def test_bad_input_is_told_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        analyze(**{"photos": CLEAN} | arguments)


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("Add --column lat=y --column lon=x, or", 'Add columns={"lat": "y", "lon": "x"}, or'),
        (
            "With --column 'user_id=Owner'\"'\"'s id' or --column user_id=a.b.",
            'With columns={"user_id": "Owner\'s id"} or columns={"user_id": "a.b"}.',
        ),
        ("add --column photo_id=.", 'add columns={"photo_id": ""}.'),
    ],
)
def test_advice_names_keywords_in_place_of_options(advice, expected):
    assert in_python(advice) == expected


def test_a_stray_among_several_files_is_passed_over_as_in_an_import(tmp_path):
    (tmp_path / "photos.csv").write_text("user_id,taken_at,lat,lon\nann,2020-05-01,35.01,135.77\n")
    (tmp_path / "notes.csv").write_text("topic,remark\nweather,fine\n")
    analysis = analyze([tmp_path / "notes.csv", tmp_path / "photos.csv"])
    assert analysis.sources()["photos"].to_list() == [1]
    assert "notes.csv" in analysis.summary
