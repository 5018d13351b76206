"""Reading .osm.pbf and .osm files."""

import json
import tempfile

import numpy as np
import polars as pl
import pytest
import shapely

from byway.core.records.fields import SCHEMAS
from byway.core.records.validation import check, tidy
from byway.errors import InvalidInput
from byway.sources.osm import extract, read_places
from byway.sources.osm.vicinity import Vicinity
from tests.sources.osm.village import EAST, LAT, LON, NORTH, Map, at, square, village


def named(places, name):
    return places.row(by_predicate=pl.col("name") == name, named=True)


def shape(places, name):
    return shapely.from_wkt(named(places, name)["geometry"])


def ordered(places):
    return places.sort("name", "lat", "lon")


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    return read_places(village().write(tmp_path_factory.mktemp("osm") / "village.osm.pbf"))


def test_only_named_objects_of_a_kind_that_byway_keeps_are_places(places):
    names = {"清水寺", "Park", "Circus", "Market", "River", "High Street", "Old Bridge", "Lake", "Old Town"}
    assert set(places["name"]) == names
    assert places.schema == SCHEMAS["places"]
    assert tidy("places", places).equals(places) and check("places", places).count() == 0


def test_a_point_keeps_its_tags_names_and_links(places):
    temple = named(places, "清水寺")
    names = {"en": "Clear Water Temple", "ja-Hira": "きよみずでら", "old": '北"観音"寺'}
    assert json.loads(temple.pop("names")) == names
    assert temple == {
        "name": "清水寺",
        "lat": LAT,
        "lon": LON,
        "kind": None,
        "tags": "amenity=place_of_worship;religion=buddhist",
        "geometry": None,
        "wikidata": "Q1",
        "wikipedia": "ja:清水寺",
        "website": "http://www.example.org",
        "opening_hours": "Mo-Su 06:00-18:00; PH off",
        "deleted": False,
    }
    assert named(places, "Park")["tags"] == "leisure=park;sport=boules;sport=chess;barrier=fence"


def test_a_closed_way_is_an_outline_only_if_it_means_an_area(places):
    kinds = [shape(places, name).geom_type for name in ("Park", "Market", "Circus")]
    assert kinds == ["Polygon", "Polygon", "LineString"]


def test_a_multipolygon_has_its_island_and_a_position_in_the_water(places):
    lake, row = shape(places, "Lake"), named(places, "Lake")
    assert lake.area * EAST * NORTH == pytest.approx(300**2 - 100**2, rel=0.01)
    assert lake.contains(shapely.Point(row["lon"], row["lat"]))


def test_a_long_line_is_simplified_and_cut_into_equal_pieces_each_known_by_its_middle(places):
    river = places.filter(name="River")
    assert shapely.get_num_points(shapely.from_wkt(river["geometry"].to_numpy())).tolist() == [2, 2, 2]
    assert ((river["lon"] - LON) * EAST).to_list() == pytest.approx([833, 2500, 4167], abs=2)


def test_a_bridge_is_a_place_of_its_own_without_the_names_of_its_road(places):
    bridge = named(places, "Old Bridge")
    assert (bridge["tags"], bridge["names"]) == ("man_made=bridge;bridge=yes", None)
    assert bridge["geometry"] == named(places, "High Street")["geometry"]


@pytest.mark.parametrize("suffix", ["osm", "osm.gz", "osm.bz2"])
def test_xml_gives_the_same_places_whatever_the_file_is_called(places, tmp_path, suffix):
    path = village().write(tmp_path / f"village.{suffix}").rename(tmp_path / "download")
    assert read_places(path).equals(places)


def test_an_outline_too_intricate_for_a_record_is_coarsened(tmp_path):
    turn = np.linspace(0, 2 * np.pi, 20_000, endpoint=False)
    reach = 20_000 + 10 * (np.arange(len(turn)) % 2)
    ring = [at(x, y) for x, y in zip(reach * np.cos(turn), reach * np.sin(turn), strict=True)]
    (town := Map()).way([*ring, ring[0]], name="Forest", landuse="forest")
    places = read_places(town.write(tmp_path / "forest.osm.pbf"))
    assert check("places", places).count() == 0
    assert shape(places, "Forest").area * EAST * NORTH == pytest.approx(np.pi * 20_005**2, rel=0.01)


def test_a_way_that_leaves_the_extract_is_kept_as_far_as_it_goes(tmp_path):
    (town := Map()).way([at(0, 0), at(100, 0), at(900, 0)], name="Lane", highway="path")
    town.area([square(0, 100, 50)[:3]], name="Half a wood", natural="wood")
    places = read_places(town.write(tmp_path / "edge.osm.pbf", without=[at(900, 0)]))
    assert places["name"].to_list() == ["Lane"]
    assert shape(places, "Lane").length * EAST == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    "body",
    [
        '<node id="-1" lat="35" lon="135"/><node id="5" lat="35" lon="135.01"/>'
        '<way id="-3"><nd ref="-1"/><nd ref="5"/>',
        '<way id="3"><nd ref="1" lat="35" lon="135"/><nd ref="5" lat="35" lon="135.01"/>',
    ],
    ids=["new in an editor", "located by Overpass"],
)
def test_ways_whose_nodes_are_not_in_the_index_are_found_all_the_same(tmp_path, body):
    tags = '<tag k="name" v="Lane"/><tag k="highway" v="path"/>'
    (path := tmp_path / "a.osm").write_text(f'<osm version="0.6">{body}{tags}</way></osm>')
    assert read_places(path)["geometry"].to_list() == ["LINESTRING (135 35, 135.01 35)"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_large_file_gives_the_same_places_near_the_photos_and_leaves_no_index(
    tmp_path, monkeypatch, shuffled
):
    town = village()
    town.node(at(50_000, 0), name="Far inn", amenity="pub")
    town.way(square(50_000, 100, 50), name="Far park", leisure="park")
    town.area([square(50_000, 500, 50)], name="Far lake", natural="water")
    town.way([at(0, 50), at(20_000, 50), at(40_000, 50)], name="Canal", waterway="canal")
    edge = square(0, 2000, 40_000)
    town.area([edge[:2], edge[1:4], edge[3:]], name="Moor", natural="heath")
    path, near = town.write(tmp_path / "land.osm.pbf", shuffled=shuffled), Vicinity([LAT], [LON])
    whole, small = read_places(path), read_places(path, near)
    assert set(whole["name"]) - set(small["name"]) == {"Far inn", "Far park", "Far lake"}
    assert 2 < small.filter(name="Canal").height < whole.filter(name="Canal").height

    monkeypatch.setattr(extract, "LARGE_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert ordered(read_places(path, near)).equals(ordered(small))
    assert ordered(read_places(path)).equals(ordered(whole))
    assert list(tmp_path.iterdir()) == [path]


def test_the_vicinity_crosses_the_antimeridian():
    near = Vicinity([-17.0], [179.99])
    assert near.covers([-17.0] * 3, [-179.97, 180.0, -179.5]).tolist() == [True, True, False]


@pytest.mark.parametrize("suffix", ["osm.pbf", "osm", "osm.gz", "osm.bz2"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: data[:-99] + bytes(59) + data[-40:]]
)
def test_a_file_that_is_cut_short_or_damaged_is_refused(tmp_path, suffix, damage):
    path = village().write(tmp_path / f"village.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(
        InvalidInput, match=r"village\..* cannot be read as OpenStreetMap data: .* download it"
    ):
        read_places(path)


def test_xml_in_which_overpass_gave_up_is_refused(tmp_path):
    path = village().write(tmp_path / "a.osm")
    remark = b"<remark> runtime error: Query timed out. </remark></osm>"
    path.write_bytes(path.read_bytes().replace(b"</osm>", remark))
    with pytest.raises(
        InvalidInput, match="incomplete, since Overpass gave up: runtime error: Query timed out"
    ):
        read_places(path)


def test_a_real_extract_has_its_municipalities_buildings_and_links(real_data):
    places = read_places(real_data / "liechtenstein" / "places.osm.pbf")
    assert check("places", places).count() == 0
    districts = places.filter(pl.col("tags").str.contains("boundary=administrative.*admin_level=8"))
    assert {"Vaduz", "Schaan", "Balzers", "Triesenberg"} <= set(districts["name"])
    assert districts.filter(name="Vaduz")["geometry"].str.starts_with("MULTIPOLYGON").to_list() == [True]
    castle = places.filter(pl.col("tags").str.contains("historic=castle"), name="Schloss Vaduz")
    assert shapely.from_wkt(castle["geometry"].item()).contains(
        shapely.Point(castle["lon"][0], castle["lat"][0])
    )
    assert min(places[field].count() for field in ("names", "wikipedia", "website", "opening_hours")) > 10


def test_a_real_extract_keeps_its_japanese_names(real_data):
    assert {"清水寺", "鴨川"} <= set(read_places(real_data / "kyoto" / "places.osm.pbf")["name"])
