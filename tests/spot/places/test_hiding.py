"""What a hidden place gives away, and what is hidden with it."""

import polars as pl
import pytest

from byway.errors import NotFound
from tests.spot.curation.scenes import LEVELS, everything
from tests.spot.places.scenes import CHURCH, PARK
from tests.spot.towns import CITY, LOCALS, VISITORS, analysed, at, check_ins, only, place, stock, strolls

ROW_OF_VENUES = [
    check_ins(LOCALS[:30], 0, 3000, title="Quince Gallery", tags="maple", url="https://quince.example/1"),
    check_ins(LOCALS[28:], 15, 3000, title="Marlowe Theatre", tags="maple", url="https://marlowe.example/1"),
]


def test_a_hidden_place_lends_nothing_to_any_answer(client):
    places = [
        place("Quince Chapel", 0, 3000, CHURCH, names={"fr": "Chapelle Quince"}),
        place("Quince Belfry", 5, 3005, "tourism=attraction"),
        place("Town Park", 0, 3100, PARK, square_m=400),
        place("St Olave", 0, 6000, CHURCH),
    ]
    own = {"tags": "quincechapel;maple;church", "url": "https://quince.example/{user}"}
    photos = [strolls(LOCALS[:20], 0, 3000, **own), strolls(LOCALS, 100, 3250, tags="maple")]
    stock(client, *photos, strolls(LOCALS[:6], 0, 2300), strolls(LOCALS[:9], 0, 6000), places=places)
    assert "quince chapel" in everything(client)

    hidden = client.curate(CITY, "Quince Chapel", hidden=True).spot
    assert "quince" not in everything(client)
    assert client.spots(CITY, "quincechapel").is_empty()
    assert at(client.cells(CITY, size_m=100), 0, 3000, within_m=120).is_empty()
    for text in (hidden.spot_id, "Quince Chapel", "Quince Chapl", "Quince Belfry", "Chapelle Quince"):
        with pytest.raises(NotFound) as refusal:
            client.spots(CITY, like=text)
        assert "quince" not in str(refusal.value).lower().replace(text.lower(), "")


def test_hiding_a_venue_leaves_its_neighbour_with_its_words_and_photos(client):
    stock(client, *ROW_OF_VENUES).curate(CITY, "Quince Gallery", hidden=True)
    neighbour = client.spot(CITY, "Marlowe Theatre")
    assert (neighbour.spot.people, len(neighbour.photos)) == (12, 6)
    assert client.spots(CITY, "maple")["name", "matching_people"].rows() == [("Marlowe Theatre", 12)]
    assert "quince" not in everything(client)


def test_showing_a_venue_shows_nothing_of_the_clinic_beside_it(client):
    clinic = check_ins(LOCALS[:10], -15, 3000, title="Rosewood Clinic", url="https://rosewood.example/1")
    stock(client, *ROW_OF_VENUES, clinic.with_columns(user_id=pl.Series(VISITORS[:10])))
    client.curate(CITY, "Quince Gallery", hidden=False)
    assert "rosewood" not in everything(client)


def test_showing_one_venue_of_a_hidden_area_leaves_the_other_hidden(client):
    area = only(stock(client, *ROW_OF_VENUES).spots(CITY, level=3), 0, 3000)
    client.curate(CITY, area.spot_id, hidden=True)
    assert at(client.spots(CITY), 0, 3000).is_empty()
    for name in ("Quince Gallery", "Marlowe Theatre"):
        client.curate(CITY, name, hidden=False)
        assert client.spots(CITY, "maple")["name"].to_list() == [name]
        client.curate(CITY, name, hidden=True)


def test_a_correction_to_a_corner_of_a_park_leaves_the_rest_of_it(client):
    corner = strolls(LOCALS[:12], 400, 3400, tags="quince;maple", url="https://quince.example/1")
    park = place("Town Park", 0, 3000, PARK, square_m=1000)
    stock(client, corner, strolls(LOCALS, 0, 3000), places=[park])
    area = only(client.spots(CITY, level=3), 400, 3400)
    client.curate(CITY, area.spot_id, name="Quince Corner")
    assert only(client.spots(CITY), 0, 3000).name == "Town Park"
    client.curate(CITY, area.spot_id, hidden=True)
    assert only(client.spots(CITY), 0, 3000).name == "Town Park"
    assert "quince" not in everything(client)


def test_a_mapped_hospital_is_hidden_and_its_photos_are_in_no_spot():
    places = [place("Quince Infirmary", 0, 3000, "amenity=hospital", square_m=200)]
    photos = [strolls(LOCALS[:12], 0, 3000), strolls(LOCALS, 0, 3700)]
    town = analysed(photos, places)
    assert only(town.spots(include_hidden=True), 0, 3000).hidden
    for level in LEVELS:
        assert at(town.spots(level=level), 0, 3000).is_empty()
        assert "quince" not in town.spots(level=level).write_json().lower()
        assert town.photos(level=level)["spot_id"].count() == 40


def test_a_home_next_door_does_not_hide_a_mapped_museum():
    places = [place("Clockwork Museum", 0, 3000, "tourism=museum", square_m=40)]
    photos = [strolls(LOCALS[:30], -10, 2990), strolls(LOCALS[30:33], 125, 3000, title="Home")]
    assert analysed(photos, places).spots()["name"].to_list() == ["Clockwork Museum"]
