"""Districts, from a file of outlines or from the map."""

import geopandas
import polars as pl
import pytest

from byway import analyze
from byway.errors import InvalidInput, NotReady
from tests.spot.towns import TOWN, place, point
from tests.visits import resort

SMALL = resort.photos(visitors=200)


def with_map(*districts, **options):
    return analyze(SMALL, [TOWN], places=pl.concat([resort.PLACES, *districts]), **options)


def boundary(name, east_m, square_m):
    return place(name, east_m, 0, "boundary=administrative;admin_level=9", square_m=square_m)


def test_user_days_equal_a_plain_count_and_each_spot_has_its_district(planted):
    lon, middle, east = pl.col("lon"), point(0)[1], point(1600)[1]
    inside = pl.when(lon < middle).then(pl.lit("Westend")).when(lon < east).then(pl.lit("Eastend"))
    days = resort.stops(planted).select("user_id", "day", "local", district=inside).unique()
    counts = {(name, local): count for name, local, count in days.group_by("district", "local").len().rows()}
    everywhere = days.filter(local=False).height
    found, about = planted.district_list()
    assert found["name", "local_days", "visitor_days", "visitor_share"].rows() == [
        (name, counts[name, True], counts[name, False], counts[name, False] / everywhere)
        for name in resort.DISTRICTS
    ]
    assert (about.outside_share, about.note) == (pytest.approx(counts[None, False] / everywhere), "")
    assert found["gems"][1][0] == "Hill Chapel"
    named = dict(planted.spots()["name", "district"].rows())
    assert [named[name] for name in ("Old Cathedral", "High Castle", "Water Mill")] == [
        "Westend",
        "Eastend",
        "",
    ]


def test_districts_change_no_authority(districts):
    plain, divided = resort.analysed(SMALL), resort.analysed(SMALL, districts=districts)
    assert divided.users().equals(plain.users())
    with pytest.raises(
        NotReady, match=r"has no districts. Import their outlines with `byway import --districts"
    ):
        plain.districts()


def test_the_maps_outlines_divide_the_city_unless_others_were_imported(districts):
    own = boundary("Testville", 0, 30_000), boundary("Old Town", -700, 2000), boundary("Mill End", 1700, 2000)
    quarter = place("Castle Quarter", 700, 100, "place=quarter")
    assert with_map(*own, quarter).districts()["name"].to_list() == ["Old Town", "Mill End"]
    assert with_map(*own, quarter, districts=districts).districts()["name"].to_list() == [
        "Westend",
        "Eastend",
    ]


def test_districts_that_the_map_only_names_take_the_nearest_photos_and_say_so():
    analysis = with_map(place("Left", -900, 0, "place=suburb"), place("Right", 900, 0, "place=suburb"))
    found, about = analysis.district_list(outlines=True)
    assert found["name", "outline"].rows() == [("Left", ""), ("Right", "")]
    assert "nearest" in about.note
    assert "<img" in analysis.report().html.partition("2. Districts")[2].partition("3. The most")[0]


@pytest.mark.parametrize(
    "properties",
    [
        lambda name: {"nom": name, "code": len(name)},
        lambda name: {"STADTTEIL": name, "stadt": "Testville"},
        lambda name: {"BoroName": name, "BoroCode": f"B{name[0]}"},
        lambda name: {"name": name, "boundary": "administrative", "admin_level": "6", "type": "boundary"},
    ],
)
def test_a_councils_own_column_names_its_districts(tmp_path, properties):
    analysis = resort.analysed(SMALL, districts=resort.districts_file(tmp_path / "own.geojson", properties))
    assert sorted(dict(analysis._inputs.records("places"))["districts"]["name"]) == ["Eastend", "Westend"]


def test_an_unclear_name_is_asked_for_and_a_frame_serves_as_a_file_does(tmp_path, districts):
    path = resort.districts_file(tmp_path / "own.geojson", lambda name: {"a": name.upper(), "b": name})
    with pytest.raises(InvalidInput, match=r'a \(WESTEND\); b \(Westend\). Add columns={"name": "COLUMN"}'):
        resort.analysed(SMALL, districts=path)
    chosen = resort.analysed(SMALL, districts=path, columns={"name": "b"}).districts()
    frame = geopandas.GeoDataFrame(
        {"name": list(resort.DISTRICTS)},
        geometry=[resort.outline(*box) for box in resort.DISTRICTS.values()],
        crs=4326,
    )
    assert chosen.equals(resort.analysed(SMALL, districts=frame).districts())


def test_a_file_without_outlines_is_refused(tmp_path):
    (path := tmp_path / "points.csv").write_text("name,lat,lon\nWestend,48,11\n")
    with pytest.raises(InvalidInput, match=r"points.csv is no list of outlines"):
        resort.analysed(SMALL, districts=path)
