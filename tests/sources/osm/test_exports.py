"""Importing places as the tools around OpenStreetMap export them, and as people list them."""

import gzip
import json

import geopandas
import polars as pl
import pytest
import shapely
from polars.testing import assert_frame_equal

from byway.geo.cities import circle
from byway.sources.files.formats import json_stream, maps
from byway.sources.files.staging import Staging
from byway.sources.files.table import Options
from byway.sources.frames.table import frame_table
from byway.sources.osm import read_places
from tests.sources.files.reading import read, refusal
from tests.sources.osm.village import LAT, LON, at, collection, features, square, village

PARK = shapely.Polygon(square(0, 0, 100))
RIVER = shapely.LineString([at(0, 0), at(5000, 0)])


@pytest.fixture
def save(tmp_path):
    def saved(content, name="download"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


def imported(path, **options):
    return read(path, kind="places", **options).by_kind["places"]


def distinct(places):
    return places.unique().sort("name", "lat", "lon")


def as_gdal(tags):
    """Some tags have columns, and the rest are packed."""
    own = {key: tags.get(key) for key in ("name", "highway", "waterway", "barrier")}
    quoted = [
        [json.dumps(text, ensure_ascii=False) for text in tag] for tag in tags.items() if tag[0] not in own
    ]
    return own | {"osm_id": "1", "other_tags": ",".join(f"{key}=>{value}" for key, value in quoted) or None}


def as_table(shapes):
    return pl.DataFrame([{"WKT": shape.wkt} | tags for tags, shape in shapes], infer_schema_length=None)


EXPORTS = {
    "osmium export": lambda town: collection(town.shapes()),
    "GeoJSON sequence": lambda town: "".join(f"\x1e{json.dumps(each)}\n" for each in features(town.shapes())),
    "osmtogeojson": lambda town: collection(
        ({"type": "way", "id": 1, "tags": t}, s) for t, s in town.shapes()
    ),
    "ogr2ogr GeoJSON": lambda town: collection((as_gdal(tags), shape) for tags, shape in town.shapes()),
    "ogr2ogr CSV": lambda town: as_table((as_gdal(t), shape) for t, shape in town.shapes()).write_csv(),
    "a column for each tag": lambda town: as_table(town.shapes()).write_csv(separator=";"),
    "Overpass with geometry": lambda town: town.overpass(),
    "Overpass with nodes": lambda town: town.overpass(geometry=False),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_every_export_gives_the_places_of_the_extract(save, tmp_path, export):
    expected = read_places(village().write(tmp_path / "village.osm.pbf"))
    assert distinct(imported(save(EXPORTS[export](village())))).equals(distinct(expected))


@pytest.mark.parametrize("export", ["osmium export", "Overpass with geometry"])
def test_an_object_longer_than_the_window_is_read_whole(save, monkeypatch, export):
    path = save(EXPORTS[export](village()))
    expected = imported(path)
    monkeypatch.setattr(json_stream, "MAX_ROW_CHARS", 200)
    assert imported(path).equals(expected)


@pytest.mark.parametrize("suffix", ["osm.pbf", "osm", "osm.bz2"])
def test_an_extract_is_known_by_its_content_even_inside_gzip(save, tmp_path, suffix):
    path = village().write(tmp_path / f"village.{suffix}")
    result = read(save(gzip.compress(path.read_bytes()), "places.csv"), kind="places")
    assert result.by_kind["places"].equals(read_places(path))
    assert "© OpenStreetMap contributors" in result.summary


def test_what_is_passed_over_is_counted(save):
    result = read(save(village().overpass()), kind="places")
    assert result.left_out == {"without a name": 1, "of no kind that Byway keeps": 3}


def test_a_way_that_overpass_gives_only_a_centre_is_a_point(save):
    way = {"type": "way", "id": 1, "center": {"lat": 35, "lon": 135}, "nodes": [1, 2]}
    answer = {"elements": [way | {"tags": {"name": "Park", "leisure": "park"}}]}
    assert imported(save(json.dumps(answer))).select("lat", "lon", "geometry").rows() == [(35, 135, None)]


def test_plain_features_keep_their_kind_and_shape_and_unnamed_ones_are_counted(save):
    shapes = [({"Title": "Park", "kind": "garden"}, PARK), ({"Title": "Well"}, shapely.Point(LON, LAT))]
    shapes += [({"Title": "River"}, RIVER), *[({"Title": None}, PARK)] * 9]
    result = read(save(collection(shapes)), kind="places")
    assert result.rows("name", "kind") == [("Park", "garden"), ("Well", None), *[("River", None)] * 3]
    assert result.rows("lon", "lat")[:2] == [pytest.approx(at(50, 50), abs=1e-6), (LON, LAT)]
    assert [text and text.split()[0] for text in result.column("geometry")[:3]] == [
        "POLYGON",
        None,
        "LINESTRING",
    ]
    assert "12 rows read: 5 places, 9 without a name" in result.summary


def test_a_list_with_only_wkt_gets_its_positions_from_it(save):
    text = f"name\tWKT\nPark\t{PARK.wkt}\nWell\tPOINT (135.1234567 35)\nGap\t\nBlot\tPOLYGON ((1\n"
    result = read(save(text), kind="places")
    assert result.rows("lon", "lat") == [pytest.approx(at(50, 50), abs=1e-6), (135.1234567, 35)]
    assert result.rejected == {"no coordinates": [4], "geometry is not an outline or line in WKT": [5]}


def test_a_position_that_a_list_gives_is_kept_and_its_line_is_left_whole(save):
    [(lat, line)] = imported(save(f'name,lat,lon,geometry\nRiver,35.001,{LON},"{RIVER.wkt}"\n'))[
        "lat", "geometry"
    ].rows()
    assert lat == 35.001 and shapely.from_wkt(line).equals_exact(RIVER, 1e-6)


def test_cells_that_mean_something_else_in_a_list_cost_no_place(save):
    text = (
        "name,lat,lon,geometry,names,tags,building,type\nHall,35,135,0101AB,Bob,old; tall,Main Wing,museum\n"
    )
    result = read(save(text), kind="places")
    assert result.rows("name", "kind", "tags", "geometry", "names") == [("Hall", "museum", None, None, None)]
    assert all(
        f"{field} is unreadable in 1 rows" in result.summary for field in ("geometry", "names", "tags")
    )


def test_one_column_named_as_a_key_gives_tags_and_costs_no_row(save):
    places = imported(save("name,lat,lon,historic\nKeep,35,135,castle\nShop,35,135,\n"))
    assert places["tags"].to_list() == ["historic=castle", None]


def test_a_frame_of_outlines_and_tags_is_read_as_its_file_would_be(save):
    path = save(EXPORTS["ogr2ogr GeoJSON"](village()), "village.geojson")
    staging = Staging(None, Options())
    staging.read_table("places", frame_table("places", "places", geopandas.read_file(path).to_crs(3857)))
    from_frame, from_file = (
        distinct(each) for each in (pl.concat(staging.batches("places")), imported(path))
    )
    assert_frame_equal(from_frame.drop("geometry"), from_file.drop("geometry"), abs_tol=1e-6, rel_tol=0)
    assert from_frame["geometry"].count() == from_file["geometry"].count() == 10


def test_outlines_in_metres_are_refused(save):
    path = save(collection([({"name": "Park"}, shapely.box(411_000, 5_650_000, 411_100, 5_650_100))]))
    assert "geometry is not in degrees" in refusal(path, kind="places")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (village().overpass(remark="runtime error: out of memory."), "Overpass gave up: runtime error"),
        (village().overpass()[:-200], "is not valid JSON"),
        (collection(village().shapes())[:-200], "is not valid JSON"),
        (
            '{"elements": [{"type": "way", "id": 1, "geometry": 7, "tags": {"a": "b"}}]}',
            "not as Overpass writes",
        ),
        ('{"elements": []}', "has no named place"),
        ('<osm version="0.6"></osm>', "has no named place"),
    ],
    ids=["remark", "short answer", "short GeoJSON", "odd element", "empty answer", "empty XML"],
)
def test_a_partial_or_empty_export_is_refused(save, content, cause):
    assert cause in refusal(save(content), kind="places")


def test_an_error_page_saved_as_an_extract_and_an_extract_given_as_photos_are_refused(save, tmp_path):
    assert "Download it again" in refusal(save("Not found", "land.osm.pbf"), kind="places")
    assert "Import it with --places" in refusal(village().write(tmp_path / "village.osm"))


class TestWhatIsKept:
    @pytest.fixture
    def land(self, tmp_path):
        town = village()
        town.node(at(60_000, 0), name="Far inn", amenity="pub")
        return town.write(tmp_path / "a-land.osm.pbf")

    def test_places_near_the_photos_of_the_same_folder(self, land, save):
        lon, lat = at(61_000, 0)
        result = read(save(f"user,date,lat,lon\na,2020-01-01,{lat},{lon}\n", "photos.csv").parent)
        assert result.by_kind["places"]["name"].to_list() == ["Far inn"]

    def test_with_no_photos_places_in_the_tracked_cities(self, land):
        staging = Staging(None, Options(), lambda: [circle("Village", LAT, LON, 5, "Asia/Tokyo")])
        staging.read("places", land)
        assert set(read_places(land)["name"]) - set(pl.concat(staging.batches("places"))["name"]) == {
            "Far inn"
        }

    def test_with_neither_a_small_file_whole(self, land):
        assert "Far inn" in imported(land)["name"]

    @pytest.mark.parametrize("limit", ["MOST_BYTES_ANYWHERE", "MOST_PLACES_ANYWHERE"])
    def test_with_neither_nothing_of_a_large_file(self, land, monkeypatch, limit):
        monkeypatch.setattr(maps, limit, 5)
        assert "too large to keep whole" in refusal(land, kind="places")
