"""The formats that GDAL reads."""

import shutil

import geopandas
import shapely

from byway.sources.files.formats import gis
from tests.sources.files.reading import EXPECTED, EXPECTED_TAGS, INPUTS, read, refusal, table

POSTS = INPUTS / "more" / "posts.shp"


def photos():
    cells = table().to_dict(as_series=False)
    points = geopandas.points_from_xy(cells.pop("lon"), cells.pop("lat"))
    return geopandas.GeoDataFrame(cells, geometry=points, crs=4326)


def test_every_format_gives_the_photos_in_degrees(tmp_path):
    (tmp_path / "parts").mkdir()
    photos().to_crs(32653).to_file(tmp_path / "parts" / "a.shp")
    photos().to_crs(3857).to_file(tmp_path / "b.gpkg", layer="photos")
    photos()[["tags", "geometry"]].to_file(tmp_path / "b.gpkg", layer="notes")
    photos().to_file(tmp_path / "c.kml", driver="LIBKML")
    photos().to_file(tmp_path / "d.fgb", spatial_index=False)
    zipped = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "parts")
    result = read(zipped, *(tmp_path / name for name in ("b.gpkg", "c.kml", "d.fgb")))
    assert result.rows() == EXPECTED * 4
    assert (result.column("tags"), result.summary.endswith("layer notes")) == (EXPECTED_TAGS * 4, True)


def test_a_shapefile_of_places_keeps_its_outlines_and_is_utf_8_unless_it_says_otherwise(tmp_path):
    park = shapely.box(135.76, 35.01, 135.77, 35.02)
    geopandas.GeoDataFrame({"name": ["Café"]}, geometry=[park], crs=4326).to_file(tmp_path / "a.shp")
    (tmp_path / "a.cpg").unlink()
    [(name, outline)] = read(tmp_path / "a.shp", kind="places").rows("name", "geometry")
    assert (name, shapely.from_wkt(outline).equals(park)) == ("Café", True)


def test_a_shapefile_in_another_encoding_needs_its_name(tmp_path):
    photos().to_file(path := tmp_path / "a.shp", encoding="gbk")
    path.with_suffix(".cpg").unlink()
    assert "--encoding cp1252" in refusal(path)
    assert read(path, encoding="gbk").column("tags") == EXPECTED_TAGS


def test_a_shapefile_needs_its_parts(tmp_path):
    assert "Put its .dbf and .shx beside it" in refusal(shutil.copy(POSTS, tmp_path))
    assert "Import the .shp file" in refusal(POSTS.with_suffix(".dbf"))


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(gis, "find_spec", lambda name: None)
    assert 'pip install ".[gis]"' in refusal(POSTS)


def test_kml_cannot_name_another_file_to_read(write):
    source = f'<OGRVRTLayer name="posts"><SrcDataSource>{POSTS}</SrcDataSource></OGRVRTLayer>'
    assert "not a readable KML" in refusal(write(f"<kml></kml><OGRVRTDataSource>{source}</OGRVRTDataSource>"))
