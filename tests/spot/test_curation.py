"""Which places make spots, and what a curator can change."""

import polars as pl
import pytest

from byway import Client
from byway.errors import InvalidInput, NotFound
from tests.spot.towns import CITY, LOCALS, TOWN, VISITORS, at, point, shots, stock


def shown_at(client, east_m, north_m=0):
    """Whether any level, topic or cell shows something there."""
    answers = [client.spots(CITY, level=level) for level in range(5)]
    answers += [client.spots(CITY, month=6), client.cells(CITY)]
    return any(at(each, east_m, north_m, within_m=300).height for each in answers)


def test_a_name_and_a_hiding_outlast_a_redrawing_a_restart_and_a_rebuild(byway):
    with Client(data_dir=byway.data_dir) as client:
        before = stock(client).spots(CITY, level=3)["spot_id"].to_list()
    assert "is now The Common" in byway("curate", CITY, "Long Meadow", "--name", "The Common").err
    assert "is hidden" in byway("curate", CITY, "Old Cathedral", "--hide").err
    with Client(data_dir=byway.data_dir) as client:
        for east_m in (-3040, 2960):
            client.send("photos", shots(LOCALS[:8], east_m, when="2009-06-01T12:00"))
        spots = client.spots(CITY, level=3, include_hidden=True)
        assert not set(spots["spot_id"]) & set(before)
    with Client(data_dir=byway.data_dir) as client:
        client.rebuild("spot")
        assert client.spots(CITY)["name"].to_list() == ["The Common"]
        assert not shown_at(client, 3000)
        assert client.spots(CITY, "church").is_empty()
    byway("curate", CITY, "Old Cathedral", "--show")
    byway("curate", CITY, "The Common", "--name", "")
    listed = byway("spots", CITY).out
    assert "Long Meadow" in listed
    assert "Old Cathedral" in listed


def test_an_excluded_area_is_in_no_spot_or_cell_until_it_is_lifted(byway):
    with Client(data_dir=byway.data_dir) as client:
        stock(client, shots(VISITORS[:20], 0, 3000)).spots(CITY)
    centre = "{},{}".format(*point(3000))
    assert byway("curate", CITY, f"--exclude={centre},200").code == 0
    with Client(data_dir=byway.data_dir) as client:
        assert at(client.spots(CITY, wait="applied", include_hidden=True), 3000).is_empty()
        client.send("photos", shots(VISITORS, 3100))
        assert at(client.spots(CITY, wait="applied"), 3100).is_empty()
        assert not shown_at(client, 3000)
    byway("curate", CITY, f"--exclude={centre},0")
    assert "Old Cathedral" in byway("spots", CITY).out


def test_homes_and_clinics_stay_hidden_until_shown(client):
    titles = ["Uniklinik", "自宅", "Home", "Dave's apartment", "Home Depot", "Occidental Square"]
    stock(client, *(shots(LOCALS[:6], 0, 3000 * n - 9000, title=title) for n, title in enumerate(titles)))
    assert [shown_at(client, 0, 3000 * n - 9000) for n in range(6)] == [False] * 4 + [True] * 2
    client.curate(CITY, at(client.spots(CITY, include_hidden=True), 0, -9000)["spot_id"].item(), hidden=False)
    assert at(client.spots(CITY), 0, -9000).height == at(client.spots(CITY, level=4), 0, -9000).height == 1


def test_a_clinic_lends_no_word_or_photo_to_the_district_around_it(client):
    clinic = shots(LOCALS[:20], -3000, 600, title="Rosewood", tags="clinic", url="https://photos.example/1")
    district = stock(client, clinic).spot(
        CITY, at(client.spots(CITY, level=0), -3000, 0, 600)["spot_id"].item()
    )
    assert district.spot.name == "Around Long Meadow"
    assert "rosewood" not in str(district).lower()
    assert not district.photos


def test_a_list_of_places_names_the_spots_beside_them(byway, tmp_path):
    with Client(data_dir=byway.data_dir) as client:
        stock(client, shots(LOCALS[:6], 0, 5000))
    places = {"St Anne's": point(3030, 20), "Water Tower": point(0, 4600)}
    rows = "".join(f"{name},{lat},{lon}\n" for name, (lat, lon) in places.items())
    (tmp_path / "places.csv").write_text("name,lat,lon\n" + rows, encoding="utf-8")
    assert byway("import", "--places", tmp_path / "places.csv").code == 0
    names = pl.read_csv(byway("spots", CITY, "--format", "csv").out.encode())["name"]
    assert set(names) == {"St Anne's", "Long Meadow", "400 m north of Water Tower"}


def test_coarse_bulk_and_picked_geotags_make_no_spots(client):
    bulk = shots(LOCALS[:1] * 3000, 0, 4000).with_columns(photo_id=pl.int_range(pl.len()).cast(pl.String))
    picked = [
        shots(VISITORS[:10], 0, when=f"{year}-06-15T12:00").with_columns(lat=TOWN.lat, lon=TOWN.lon)
        for year in (2016, 2019)
    ]
    coarse, exact = shots(LOCALS, 0, -4000, accuracy=11), shots(LOCALS, 0, -8000, accuracy=12)
    stock(client, bulk, *picked, coarse, exact)
    assert [shown_at(client, 0, north_m) for north_m in (4000, 0, -4000, -8000)] == [False] * 3 + [True]


def test_an_old_id_resolves_after_a_merge_and_after_its_first_photo_has_gone(client):
    stock(client, shots(LOCALS[:6], 0, 0, when="2015-06-01T12:00"), shots(LOCALS[6:12], 170, 0))
    west, east = (at(client.spots(CITY), east_m, within_m=50)["spot_id"].item() for east_m in (0, 170))
    client.send("photos", pl.concat([shots(LOCALS[12:28], 60), shots(LOCALS[12:28], 100)]))
    merged = client.spot(CITY, east).spot
    assert (merged.spot_id, merged.people) == (west, 28)
    client.send("photos", shots(LOCALS[:6], 0, 0, when="2015-06-01T12:00", deleted=True))
    heir = client.spot(CITY, east).spot
    assert (heir.people, heir.spot_id != west) == (22, True)
    assert client.spot(CITY, west).spot.spot_id == heir.spot_id
    client.exclude(CITY, *point(80), 300)
    with pytest.raises(NotFound):
        client.spot(CITY, west)


def test_a_faulty_correction_changes_nothing(client):
    before = stock(client).spots(CITY)
    for fault in ({}, {"name": "x" * 500}, {"name": "Red\x1bGate"}, {"name": "A", "hidden": True}):
        with pytest.raises(InvalidInput):
            client.curate(CITY, "Long Meadow", **fault)
    with pytest.raises(InvalidInput):
        client.exclude(CITY, *point(0), -5)
    assert client.spots(CITY).equals(before)
