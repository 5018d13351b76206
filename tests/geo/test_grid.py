import numpy as np
import pytest
from sklearn.metrics.pairwise import haversine_distances

from byway.geo import grid

ORIGINS = [(35.0, 135.76), (-17.0, 179.99), (89.9, 10.0), (0.0, 0.0)]


def anywhere(count):
    rng = np.random.default_rng(0)
    return np.degrees(np.arcsin(rng.uniform(-1, 1, count))), rng.uniform(-180, 180, count)


def test_distances_match_scikit_learns():
    lat, lon = anywhere(200)
    expected = haversine_distances(np.radians(np.column_stack((lat, lon)))) * grid.EARTH_RADIUS_M
    assert grid.distance_m(lat[:, None], lon[:, None], lat, lon) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_projection_inverts_and_keeps_distances(origin):
    xy = np.random.default_rng(1).uniform(-350_000, 350_000, (300, 2))
    lat, lon = grid.unproject(xy, origin)
    assert grid.project(lat, lon, origin) == pytest.approx(xy, abs=1e-3)
    flat_m = np.hypot(*np.diff(xy, axis=0).T)
    assert grid.distance_m(lat[1:], lon[1:], lat[:-1], lon[:-1]) == pytest.approx(flat_m, rel=1e-3)


def test_the_projections_axes_point_east_and_north():
    east, north = grid.project([0, 1], [1, 0], (0, 0))
    assert east == pytest.approx([grid.METRES_PER_DEGREE, 0])
    assert north == pytest.approx([0, grid.METRES_PER_DEGREE])


@pytest.mark.parametrize("size_m", [10, 1_000, 100_000])
def test_every_point_is_near_the_middle_of_its_cell(size_m):
    lat, lon = np.append(anywhere(5_000), [[90, -90, 0, 0], [0, 0, 180, -180]], axis=1)
    keys = grid.cell_keys(lat, lon, size_m)
    middle = grid.cell_centers(keys, size_m)
    assert grid.distance_m(lat, lon, *middle).max() < size_m
    assert (grid.cell_keys(*middle, size_m) == keys).all()


def test_a_circle_round_the_antimeridian_is_small():
    lat, lon, radius_m = grid.enclosing_circle(np.array([0.0, 0.0]), np.array([179.9, -179.9]))
    assert (lat, abs(lon)) == pytest.approx((0, 180))
    assert radius_m == pytest.approx(0.1 * grid.METRES_PER_DEGREE)
