import numpy as np
import polars as pl
import pytest

from byway.geo import extents, geonames
from byway.geo.gazetteer import _city, cities_at, find_city, suggest, time_zone_at
from byway.geo.grid import distance_m
from byway.geo.towns import towns


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("kyoto", "Kyoto"),
        ("Kyōto, Japan", "Kyoto"),
        ("京都市", "Kyoto"),
        ("NYC", "New York"),
        ("new-york", "New York"),
        ("München", "Munich"),
        ("London", "London"),
        ("Washington", "Washington"),
        ("London, ON", "London, Ontario"),
        ("Paris TX USA", "Paris, Texas"),
        ("Saint Louis", "St. Louis"),
    ],
)
def test_a_city_is_found_however_it_is_spelt(text, name):
    assert find_city(text).name == name


@pytest.mark.parametrize(
    "text", ["", "Atlantis City of Gold", "Japan", "USA", "Bali", "Kyoto, France", "x" * 9999]
)
def test_what_is_no_city_finds_none(text):
    assert find_city(text) is None


def test_a_slip_or_a_country_gets_suggestions():
    assert suggest("Kyotto")[0] == "Kyoto"
    assert suggest("Japan")[0] == "Tokyo"


def test_a_citys_name_and_id_find_it_again():
    for town in np.random.default_rng(0).choice(len(towns().name), 1_000).tolist():
        city = _city(town)
        assert find_city(city.name) == find_city(city.id) == city


@pytest.mark.parametrize("name", ["Kyoto", "Dresden"])
def test_a_known_city_is_the_same_added_by_name_or_whole(client, name):
    assert client.add_city(find_city(name)) == client.add_city(name) == find_city(name)


def test_a_landmark_belongs_to_its_city_and_not_to_a_ward_or_a_neighbour():
    landmarks = [
        ("Kyoto", 35.0394, 135.7292),
        ("Osaka", 34.6873, 135.5262),
        ("New York", 40.5749, -73.9859),
        ("San Francisco", 37.8199, -122.4783),
        ("Oakland", 37.8024, -122.2580),
        ("Paris", 48.8584, 2.2945),
        ("Dresden", 51.0087, 13.8703),
    ]
    names, lat, lon = zip(*landmarks, strict=True)
    cities, index = cities_at([*lat, 0.0], [*lon, -30.0])
    assert tuple(cities[position].name for position in index[:-1]) == names
    assert index[-1] == -1


def test_each_point_gets_the_city_that_a_scan_of_all_towns_gives():
    table, rng = towns(), np.random.default_rng(0)
    near = rng.choice(len(table.name), 400)
    lat, lon = table.lat[near] + rng.normal(0, 0.05, 400), table.lon[near] + rng.normal(0, 0.05, 400)

    def scan(point):
        close = np.flatnonzero(distance_m(table.lat, table.lon, *point) <= extents.MAX_TOWN_RADIUS_M)
        whole = (_city(town) for town in close.tolist() if extents.parent(town) is None)
        return next((city for city in whole if city.contains(*point)[0]), None)

    cities, index = cities_at(lat, lon)
    assert [[*cities, None][position] for position in index] == list(map(scan, zip(lat, lon, strict=True)))


def test_the_open_sea_keeps_nautical_time():
    assert time_zone_at(-50, -120) == "Etc/GMT+8"


def test_the_index_is_built_once_and_again_if_its_cache_is_damaged(tmp_path, monkeypatch):
    builds = []
    monkeypatch.setattr(geonames, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setattr(geonames, "_build", lambda: builds.append(1) or {"name": ["京都"]})
    assert geonames.load_columns() == geonames.load_columns() == {"name": ["京都"]}
    assert len(builds) == 1
    (cache,) = (tmp_path / "byway").iterdir()
    cache.write_bytes(cache.read_bytes()[:-5])
    assert geonames.load_columns() == {"name": ["京都"]}


def test_the_gazetteer_works_where_no_cache_can_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(geonames, "user_cache_path", lambda name: tmp_path / "file" / name)
    assert geonames.load_columns()["name"] == towns().name


@pytest.mark.parametrize(
    ("folder", "name", "lat", "lon"),
    [("dresden", "Dresden", "lat", "lng"), ("new-york", "New York", "lat", "lon")],
)
def test_a_city_covers_its_real_photos(real_data, folder, name, lat, lon):
    photos = pl.read_csv(real_data / folder / "photos.csv.gz", columns=[lat, lon])
    assert find_city(name).contains(photos[lat], photos[lon]).mean() > 0.99
