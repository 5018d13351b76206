"""The streets, water and parks that a map draws."""

import json
import re

import numpy as np
import polars as pl
import pytest
import shapely

from byway import Client
from byway.core.records.fields import with_all
from byway.core.records.routing import MARK_COLUMNS
from byway.core.spots.backdrop.backdrop import OVERVIEW_BYTES, VIEW_BYTES, Backdrop
from byway.core.spots.curation.struck import STRUCK
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.errors import InvalidInput
from byway.geo.cities import circle
from byway.geo.grid import project
from byway.sources.osm import read_places
from byway.v1.common_pb2 import Wait
from byway.v1.spot_pb2 import Bounds, ListGroundRequest
from tests.spot.curation.scenes import send_mark
from tests.spot.towns import CITY, LOCALS, TOWN, place, point, served_town, stock, strolls

PLACES = [
    place("Great Green", 0, 6000, "leisure=park", square_m=1000),
    place("Rosery", 200, 6200, "leisure=garden", square_m=100),
    place("Heron Pond", -300, 6300, "natural=water", square_m=80),
    place("Green Walk", 0, 6000, "highway=footway", line_m=900),
    place("Diana", 0, 6000, "tourism=artwork"),
    place("Cemetery", 6000, 6000, "landuse=cemetery", square_m=200),
    place("Mill Pond", 6000, 0, "natural=water", square_m=60),
    place("Amber", 0, -5500, "waterway=river", line_m=1900),
    place("High Street", 0, -3000, "highway=primary", line_m=900),
    place("Cooper Lane", 0, -3500, "highway=residential", line_m=600),
    place("Valley Line", 0, -4000, "railway=rail", line_m=1500),
    place("Owl Wood", -6000, 6000, kind="Forest", square_m=300),
    place("Owl Trail", -6000, 3000, kind="street", line_m=300),
]
NEVER = [
    place("Manor Garden", 9000, 0, "leisure=garden;access=private", square_m=200),
    place("Manor Drive", 9000, 300, "highway=residential;access=private", line_m=200),
    place("St Luke's", 9000, 600, "leisure=park;amenity=hospital", square_m=200),
    place("The Retreat", 9000, 900, "leisure=park", square_m=200, kind="clinic"),
    place("Lost Brook", 9000, 1200, "waterway=river;tunnel=culvert", line_m=200),
    place("Nesting Park", 9000, 1500, square_m=200),
    place("Eastend", 9000, 0, "place=suburb", square_m=3000),
]
PHOTOS = [
    strolls(LOCALS[:12], -200, 5700, tags="Great Green"),
    strolls(LOCALS[:12], 6000, 6000),
    strolls(LOCALS[:12], 6000, 0, tags="home"),
    strolls(LOCALS[:12], -6000, 3000, tags="Owl Trail"),
]


def ground(client, city=CITY, **fields):
    request = ListGroundRequest(city=city, wait=Wait(token="latest", settled=True), **fields)
    return client.call("SpotService/ListGround", request)


def layers_of(answer):
    return {layer.name: layer.geometry for layer in answer.layers}


def drawn_at(layers, lat, lon):
    return {
        name
        for name, text in layers.items()
        if shapely.from_geojson(text).dwithin(shapely.Point(lon, lat), 1e-4)
    }


def backdrop(places, city=TOWN):
    marks = places.rename({"kind": "place_kind", "name": "text"}).with_columns(kind=pl.lit("place"))
    return Backdrop(with_all(MARK_COLUMNS, marks), STRUCK.to_frame(), city, load_vocabulary())


def mapped(shapes, tags):
    rows = {"geometry": shapely.to_wkt(shapes, rounding_precision=6).tolist(), "tags": tags}
    return with_all(PLACES[0].schema, pl.DataFrame(rows))


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with served_town(tmp_path_factory.mktemp("town"), *PHOTOS, places=PLACES + NEVER) as served:
        yield served


def test_a_reader_gets_each_place_in_its_layer_without_a_name(town):
    answer = ground(town.reader)
    layers = layers_of(answer)
    assert [(name, json.loads(text)["type"]) for name, text in layers.items()] == [
        *((name, "MultiPolygon") for name in ("green", "water")),
        *((name, "MultiLineString") for name in ("river", "street", "main street", "rail")),
    ]
    expected = {
        (200, 6200): {"green"},
        (-300, 6300): {"green", "water"},
        (6000, 0): {"water"},
        (0, -5500): {"river"},
        (0, -3000): {"main street"},
        (0, -3500): {"street"},
        (0, -4000): {"rail"},
        (-6000, 6000): {"green"},
        (-6000, 3000): {"street"},
        **{(9000, north): set() for north in range(0, 1800, 300)},
    }
    assert {at: drawn_at(layers, *point(*at)) for at in expected} == expected
    # The garden is one with its park, or a map would fill it as a hole.
    assert len(json.loads(layers["green"])["coordinates"]) == 3
    assert all(re.fullmatch(r'\{"type":"\w+","coordinates":[][,.0-9]+\}', text) for text in layers.values())
    assert not re.search(r"\.[0-9]{6}", "".join(layers.values()))
    assert answer.credit == "© OpenStreetMap contributors"
    assert answer.freshness.settled


def test_a_box_and_a_scale_choose_the_shapes(town):
    def around(east_m, north_m):
        (south, west), (north, east) = point(east_m - 50, north_m - 50), point(east_m + 50, north_m + 50)
        return ground(town.reader, bbox=Bounds(west=west, south=south, east=east, north=north))

    assert [*layers_of(around(800, -5500))] == ["river"]
    assert (layers_of(nothing := around(-9000, 0)), nothing.credit) == ({}, "")
    assert [*layers_of(ground(town.reader, scale_m=100))] == ["green", "river", "main street", "rail"]
    assert not ground(town.reader, scale_m=1e300).layers
    for fields in ({"scale_m": -1}, {"scale_m": float("nan")}, {"bbox": Bounds(south=1)}):
        with pytest.raises(InvalidInput):
            ground(town.reader, **fields)


def test_what_a_curator_hides_is_not_drawn_and_streets_keep_no_gap(town):
    before, names = layers_of(ground(town.reader)), ("Great Green", "Cemetery", "Owl Trail")
    for name in names:
        town.admin.curate(CITY, name, hidden=True)
    for at, radius_m in (((6000, 0), 100), ((-6000, 6000), 20), ((0, -3000), 500)):
        town.admin.exclude(CITY, *point(*at), radius_m)
    layers = layers_of(ground(town.reader))
    assert layers == layers_of(ground(town.admin))
    assert "water" not in layers
    # The wood is far wider than the circle in it.
    assert len(json.loads(layers["green"])["coordinates"]) == 1
    assert drawn_at(layers, *point(-6000, 6000)) == {"green"}
    assert (drawn_at(layers, *point(-6000, 3000)), drawn_at(layers, *point(0, 6000))) == (set(), {"street"})
    assert layers["main street"] == before["main street"]

    for name in names:
        town.admin.curate(CITY, name, hidden=False)
    for at in ((6000, 0), (-6000, 6000), (0, -3000)):
        town.admin.exclude(CITY, *point(*at), 0)
    assert layers_of(ground(town.reader)) == before


def test_a_data_folder_draws_once_it_can_rank_and_heeds_old_marks_and_hidden_areas(tmp_path):
    with Client(data_dir=tmp_path) as client:
        assert not ground(stock(client)).layers
        client.send("places", pl.concat(PLACES))
        client.add_city(circle("Unranked", *point(0, 6000), 1, "UTC"))
        assert not ground(client, "Unranked").layers
        assert drawn_at(layers_of(ground(client)), *point(6000, 6000)) == {"green"}

        def mark(at, **fields):
            lat, lon = np.round(point(*at), 5)
            send_mark(client, city=TOWN.id, kind="hide", lat=lat, lon=lon, **fields)

        mark((6000, 6000), level=-1)
        mark((-300, 6300), level=2, ground="POLYGON ((-90 -90, 90 -90, 90 90, -90 90, -90 -90))")
        layers = layers_of(ground(client))
        assert [drawn_at(layers, *point(*at)) for at in ((6000, 6000), (-300, 6300))] == [set(), {"green"}]


def test_a_list_of_ones_own_owes_no_credit():
    layers, credit = backdrop(pl.concat(PLACES[-2:])).draw(None, 0)
    assert ([*layers], credit) == (["green", "street"], "")


def test_shapes_stay_within_a_pixel_and_keep_the_holes_that_can_be_seen():
    turns = np.linspace(0, 2 * np.pi, 400)
    rings = [(11, 48) + size * np.column_stack([np.cos(turns), np.sin(turns)]) for size in (0.02, 0.01)]
    lake = shapely.Polygon(rings[0], [rings[1]]).difference(shapely.Point(11.015, 48).buffer(3e-4))
    drawn = backdrop(mapped([lake], "natural=water"))

    def metres(shape):
        return shapely.transform(shape, lambda points: project(points[:, 1], points[:, 0], (48, 11)))

    fine, coarse = (shapely.from_geojson(drawn.draw(None, each).layers["water"]).geoms[0] for each in (2, 70))
    assert (len(fine.interiors), len(coarse.interiors)) == (2, 1)
    assert metres(fine).hausdorff_distance(metres(lake)) < 2
    assert metres(coarse.exterior).hausdorff_distance(metres(lake.exterior)) < 70
    assert shapely.get_num_coordinates(coarse) < shapely.get_num_coordinates(fine) / 3


def test_an_answer_is_bounded_and_does_not_depend_on_the_order_of_places():
    random = np.random.default_rng(0)
    starts = random.uniform((10.8, 47.9), (11.2, 48.1), (600, 1, 2))
    roads = mapped(
        shapely.linestrings(starts + random.normal(0, 3e-4, (600, 200, 2)).cumsum(1)), "highway=primary"
    )
    drawn = backdrop(roads)
    view, overview = drawn.draw((-180, -90, 180, 90), 0.01), drawn.draw(None, 0)
    assert VIEW_BYTES / 2 < len(view.layers["main street"]) < VIEW_BYTES + 100
    assert VIEW_BYTES < len(overview.layers["main street"]) < OVERVIEW_BYTES + 100
    assert backdrop(roads.reverse()).draw(None, 64) == drawn.draw(None, 64)


def test_a_box_may_cross_the_180th_meridian():
    roads = shapely.linestrings([[(lon, -16.8), (lon + 0.01, -16.8)] for lon in (179.9, 179.99, -180)])
    drawn = backdrop(mapped(roads, "highway=primary"), circle("Taveuni", -16.8, 180, 20, "UTC"))
    for box in ((179.995, -17, -179.995, -16), (179.995, -17, 180.005, -16), (-180.005, -17, -179.995, -16)):
        lines = json.loads(drawn.draw(box, 4).layers["main street"])["coordinates"]
        assert sorted(line[0][0] for line in lines) == [-180, 179.99]


def test_a_real_extract_has_its_river_and_its_parks(real_data):
    places = read_places(real_data / "liechtenstein" / "places.osm.pbf")
    layers = backdrop(places, circle("Vaduz", 47.14, 9.52, 20, "UTC")).draw(None, 0).layers
    assert len(layers) == 6
    for layer, chosen in (("river", pl.col("name") == "Rhein"), ("green", pl.col("tags") == "leisure=park")):
        assert layer in drawn_at(layers, *places.filter(chosen).drop_nulls("geometry")["lat", "lon"].row(0))
