"""What becomes of a place's geometry, names and links."""

import numpy as np
import polars as pl
import pytest
import shapely

from byway.core.records import other_names
from byway.core.records.fields import SCHEMAS
from byway.core.records.geometry import MAX_GEOMETRY_CHARS
from byway.core.records.validation import check, tidy
from byway.engine.bus.log import MAX_PAYLOAD
from byway.engine.store.encoding import encode

SQUARE = "POLYGON ((135 35, 135.01 35, 135.01 35.01, 135 35.01, 135 35))"
NOT_WKT = "geometry is not an outline or line in WKT"
NOT_NAMES = "names is not a JSON object from language codes to names, within the limits"


def tidied(*changes):
    place = {"name": "Park", "lat": 35.0, "lon": 135.0}
    return tidy("places", pl.DataFrame([place | change for change in changes], SCHEMAS["places"]))


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (SQUARE, SQUARE),
        ("POINT (135 35)", None),
        ("POLYGON EMPTY", None),
        ("LINESTRING (135 35, 135 35)", None),
        ("LINESTRING (135 35 9, 135.1 35 9)", "LINESTRING (135 35, 135.1 35)"),
        ("SRID=4326;linestring z(135.00000049 35 9,135.1 35 9)", "LINESTRING (135 35, 135.1 35)"),
    ],
)
def test_a_geometry_is_stored_flat_and_rounded_and_a_point_is_none(given, stored):
    places = tidied({}, {"geometry": given})
    assert places["geometry"].to_list() == [None, stored]
    assert check("places", places).count() == 0


def test_tangled_outlines_are_made_valid_and_stay_as_they_are_from_then_on():
    corners = np.random.default_rng(0).random((50, 12, 2)) / 5000 + (135, 35)
    places = tidied(*({"geometry": shapely.Polygon(ring).wkt} for ring in corners))
    shapes = shapely.from_wkt(places["geometry"].to_numpy())
    assert shapely.is_valid(shapes).all() and (shapely.area(shapes) > 0).all()
    assert tidy("places", places).equals(places)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"geometry": "a park"}, NOT_WKT),
        ({"geometry": SQUARE[:-9]}, NOT_WKT),
        ({"geometry": "CIRCULARSTRING (135 35, 135.1 35.1, 135.2 35)"}, NOT_WKT),
        ({"geometry": "LINESTRING (135 35, nan 35)"}, NOT_WKT),
        (
            {"geometry": "LINESTRING (135 35, 1e999 35)"},
            "geometry is not in degrees of longitude and latitude",
        ),
        ({"geometry": "LINESTRING (35 135, 35 136)"}, "geometry is not in degrees of longitude and latitude"),
        ({"geometry": SQUARE, "lat": 36.0}, "position is far from the geometry"),
        ({"geometry": "LINESTRING (" + "135 35, " * 30_000 + "135 36)"}, "geometry over 200,000 characters"),
        ({"names": "Parc"}, NOT_NAMES),
        ({"names": '["Parc"]'}, NOT_NAMES),
        ({"names": '{"fr": 1}'}, NOT_NAMES),
        ({"names": '{"French": "Parc"}'}, NOT_NAMES),
        ({"names": '{"fr": "\\ud800"}'}, NOT_NAMES),
        ({"names": "[" * 15_000}, NOT_NAMES),
    ],
)
def test_an_unsound_geometry_or_names_rejects_the_place_but_not_its_deletion(change, reason):
    sound = {"geometry": SQUARE, "names": '{"zh-Hant": "公園", "official": "The Park"}'}
    assert check("places", tidied(sound, change, change | {"deleted": True})).to_list() == [
        None,
        reason,
        None,
    ]


def test_a_website_that_is_not_http_is_dropped():
    places = tidied({"website": "javascript:alert(1)"}, {"website": "https://example.org"})
    assert places["website"].to_list() == [None, "https://example.org"]


def test_names_that_do_not_fit_lose_the_rarer_languages():
    text = other_names.to_text(
        {f"x{a}{b}": "園" * 200 for a in "abcdefghijkl" for b in "abcdefghijkl"} | {"zu": "Z"}
    )
    assert other_names.is_readable(text) and '"zu"' in text


def test_the_largest_place_fits_a_message():
    noise = "".join(map(chr, np.random.default_rng(0).integers(0x20000, 0x2A000, 30_000)))
    texts = dict.fromkeys(("kind", "wikidata", "wikipedia", "opening_hours"), noise)
    texts |= {"tags": ";".join(noise[n : n + 150] for n in range(0, 30_000, 150))}
    size = len(encode(tidied(texts))) + MAX_GEOMETRY_CHARS + 4 * other_names.MAX_NAMES_CHARS
    assert size < MAX_PAYLOAD / 2
