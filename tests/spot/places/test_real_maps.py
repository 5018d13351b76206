"""Real maps, with invented photos."""

import polars as pl
import pytest
import shapely

from byway import analyze
from byway.geo.grid import distance_m, unproject
from byway.sources.simulator import simulate
from byway.sources.simulator.places import sights
from tests.spot.towns import LOCALS, VISITORS, strolls

CASTLE, CATHEDRAL, MUSEUM = (47.1396, 9.5245), (47.1362, 9.5229), (47.1395, 9.5221)
RHINE_BANK = 47.1570, 9.4968
KYOTO_KINDS = {
    "清水寺": "temple",
    "金閣寺": "temple",
    "銀閣寺": "temple",
    "東寺": "temple",
    "平安神宮": "shrine",
    "八坂神社": "shrine",
    "京都御所": "palace",
    "錦市場": "market",
    "京都府立植物園": "botanical garden",
}


@pytest.fixture(scope="module")
def kyoto(real_data):
    photos = simulate(20_000, 1000, 0, seed=3).photos
    return analyze(photos, "Kyoto", places=real_data / "kyoto" / "places.osm.pbf")


@pytest.fixture(scope="module")
def vaduz(real_data):
    def around(where, people, **fields):
        photos = strolls(people, where[1], **fields)
        offsets_m = [(number % 7 * 9 - 27, number % 5 * 9 - 18) for number in range(photos.height)]
        lat, lon = unproject(offsets_m, where)
        return photos.with_columns(lat=lat, lon=lon)

    photos = [
        around(CASTLE, VISITORS, tags="castle;vaduz"),
        around(CATHEDRAL, VISITORS[:20] + LOCALS[:10]),
        around(MUSEUM, LOCALS[:15], tags="kunstmuseum"),
        around(RHINE_BANK, LOCALS[:12]),
    ]
    authority = dict.fromkeys(LOCALS, 1) | dict.fromkeys(VISITORS, 0)
    places = real_data / "liechtenstein" / "places.osm.pbf"
    return analyze(pl.concat(photos), "Vaduz", places=places, authority=authority)


def test_a_japanese_name_finds_its_place_with_its_kind(kyoto):
    found = [kyoto.spot(name).spot for name in KYOTO_KINDS]
    assert {spot.name: spot.kind for spot in found} == KYOTO_KINDS
    planted = sights().rows_by_key("name_ja", named=True, unique=True)
    for spot in found:
        assert distance_m(spot.lat, spot.lon, planted[spot.name]["lat"], planted[spot.name]["lon"]) < 250
    assert kyoto.spot("二条城").spot.kind == "castle"


def test_no_temple_is_listed_again_under_the_latin_name_that_visitors_write(kyoto):
    temples = sights().filter(pl.col("name_ja").str.ends_with("寺"))
    names = set(kyoto.spots()["name"])
    assert len(names & set(temples["name_ja"])) >= 12
    assert not names & set(temples["name"])


def test_nor_is_any_other_hall_or_shrine(kyoto):
    sacred = sights().filter(pl.col("themes").str.contains("temple|shrine"))
    assert not set(kyoto.spots()["name"]) & set(sacred["name"])


def test_vaduzs_castle_and_cathedral_have_their_names_and_outlines(vaduz):
    for name, kind, people, (lat, lon) in (
        ("Schloss Vaduz", "castle", 60, CASTLE),
        ("Sankt Florin", "church", 30, CATHEDRAL),
    ):
        full = vaduz.spot(name)
        assert (full.spot.name, full.spot.kind, full.spot.people) == (name, kind, people)
        assert shapely.from_geojson(full.outline).buffer(1e-4).contains(shapely.Point(lon, lat))
        assert "OpenStreetMap" in full.spot.credit


def test_a_museum_has_its_page_and_hours(vaduz):
    museum = vaduz.spot("Kunstmuseum")
    assert (museum.spot.kind, museum.website) == ("museum", "http://www.kunstmuseum.li")
    assert museum.opening_hours.startswith("Tu-Su 10:00")


def test_a_stretch_of_the_rhine_has_its_name_in_other_languages(vaduz):
    names = [vaduz.spots(kind="river", lang=lang)["name"].item() for lang in (None, "en", "ru", "ja")]
    assert names == ["Rhein", "Rhine", "Рейн", "Rhein"]


def test_the_cathedral_is_not_in_a_village_of_the_next_municipality(vaduz):
    assert vaduz.spot("Sankt Florin").spot.district != "Rotenboden"
