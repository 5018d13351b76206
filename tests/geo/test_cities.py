import json

import numpy as np
import pytest

from byway.errors import InvalidInput
from byway.geo.cities import circle, fit_area, polygon
from byway.geo.grid import distance_m, unproject


def square(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def geometry(*rings):
    return {"type": "Polygon", "coordinates": list(rings)}


@pytest.mark.parametrize("center", [(35.0, 135.76), (-17.0, 179.99), (89.9, 10.0), (70.0, -179.9)])
def test_a_circle_holds_exactly_the_points_within_its_radius(center):
    lat, lon = unproject(np.random.default_rng(0).uniform(-80_000, 80_000, (5_000, 2)), center)
    inside = circle("Round", *center, 50).contains(lat, lon)
    assert (inside == (distance_m(lat, lon, *center) <= 50_000)).all()
    assert 0.2 < inside.mean() < 0.4


def test_a_missing_coordinate_is_outside():
    assert not circle("Round", 0, 0, 50).contains([np.nan, 0], [0, np.nan]).any()


def test_a_city_takes_its_id_from_its_name_and_its_clock_from_the_nearest_town():
    city = circle(" Lake  Biwa-kō ", 35.25, 136.08, 30)
    assert (city.id, city.name, city.time_zone) == ("lake-biwa-ko", "Lake Biwa-kō", "Asia/Tokyo")


def test_a_polygon_keeps_its_holes_and_joins_its_features():
    shapes = [
        geometry(square(10, 50, 11, 51), square(10.4, 50.4, 10.6, 50.6)),
        geometry(square(12, 50, 13, 51)),
    ]
    features = [{"type": "Feature", "geometry": shape} for shape in (*shapes, None)]
    city = polygon("Two", json.dumps({"type": "FeatureCollection", "features": features}))
    assert city.contains([50.1, 50.5, 50.5, 50.5, 51], [10.1, 10.5, 11.5, 12.5, 13]).tolist() == [
        1,
        0,
        0,
        1,
        1,
    ]


def test_a_polygon_may_cross_the_antimeridian():
    city = polygon("Taveuni", json.dumps(geometry(square(179.7, -17.1, -179.7, -16.6))))
    assert city.contains([-16.8] * 4, [179.9, -179.9, 179, 0]).tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("boundary", "cause"),
    [
        ("{", "not valid GeoJSON"),
        ("[]", "not valid GeoJSON"),
        ('{"type": "Point", "coordinates": [1, 2]}', "no polygon"),
        (json.dumps(geometry(square(400_000, 5_600_000, 410_000, 5_610_000))), "not degrees"),
        (json.dumps(geometry(square(0, 0, 30, 30))), "limit is 500 km"),
        (json.dumps(geometry(square(1, 1, 1, 1))), "no area"),
    ],
)
def test_a_bad_boundary_is_refused_with_its_cause(boundary, cause):
    with pytest.raises(InvalidInput, match=cause):
        polygon("Bad", boundary)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("A", 135, 35, 5), "not on Earth"),
        (("A", np.nan, 35, 5), "not on Earth"),
        (("A", 35, 135, 0), "radius"),
        (("A", 35, 135, 501), "radius"),
        (("?!", 35, 135, 5), "letter or a digit"),
        (("A", 35, 135, 5, "Kyoto"), "no time zone"),
    ],
)
def test_a_bad_circle_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(InvalidInput, match=cause):
        circle(*arguments)


def test_a_fitted_area_holds_the_region_and_leaves_out_strays():
    lat, lon = unproject(np.random.default_rng(0).normal(0, 8_000, (500, 2)), (46.0, 9.26))
    area = fit_area("Lake", [*lat, 35.0], [*lon, 135.0])
    assert area.contains(lat, lon).all()
    assert area.radius_m < 40_000


def test_no_area_is_fitted_to_photos_from_all_over():
    with pytest.raises(InvalidInput, match="too far for one area"):
        fit_area("World", [35, 40, 51], [135, -74, 13])
