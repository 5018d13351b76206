"""A curator's corrections stay with their place, and a forgotten person's words leave it."""

import polars as pl
import pytest

from byway import Client
from byway.errors import NotFound
from tests.spot.places.scenes import CHURCH, PARK, STREET
from tests.spot.towns import CITY, LOCALS, VISITORS, at, check_ins, only, place, stock, strolls

PLACES = [
    # No photo is anywhere near the middle of the park.
    place("Town Park", 0, 6000, PARK, square_m=1000, names={"fr": "Parc de la Ville"}),
    place("Quay Road", 500, -5500, STREET, line_m=900),
]
WHERE = {"Town Park": (400, 6400), "Hollow Oak Tower": (7000, 0), "Quay Road": (500, -5500)}


def photos(people, shift_m=0, when="2019-01-05T12:00"):
    return [
        strolls(people, east_m + shift_m, north_m, when, tags=name if "Oak" in name else None)
        for name, (east_m, north_m) in WHERE.items()
    ]


def redraw(client, year):
    """Earlier photos beside the others give every area a new id."""
    before = set(client.spots(CITY, level=4, include_hidden=True)["spot_id"])
    client.send("photos", pl.concat(photos(VISITORS[:9], -30, f"{year}-01-05T12:00")))
    assert len(before - set(client.spots(CITY, level=4, include_hidden=True)["spot_id"])) == len(WHERE)
    client.rebuild("spot")


def test_corrections_to_mapped_written_and_street_places_outlast_refits_and_rebuilds(client):
    def names(**options):
        return set(client.spots(CITY, **options)["name"]) - {"Long Meadow", "Old Cathedral"}

    stock(client, *photos(LOCALS[:8]), places=PLACES)
    assert names() == set(WHERE)
    renamed = {f"New {name}" for name in WHERE}
    for name in WHERE:
        client.curate(CITY, name, name=f"New {name}")
        client.curate(CITY, f"New {name}", hidden=True)
    redraw(client, 2012)
    assert (names(), names(level=3), names(include_hidden=True)) == (
        set(),
        {"Around Long Meadow", "Around Old Cathedral"},
        renamed,
    )
    for name in renamed:
        client.curate(CITY, name, hidden=False)
    redraw(client, 2008)
    assert names() == names(lang="fr") == renamed
    for name in renamed:
        client.curate(CITY, name, name="")
    assert names() == set(WHERE)


def test_a_mapped_places_name_waits_for_it_and_goes_to_no_neighbour(client):
    places = [place("St Anne", 0, 6000, CHURCH), place("Clockwork Museum", 90, 6000, "tourism=museum")]
    own = strolls(LOCALS[:8], -10, 6000)
    stock(client, own, strolls(LOCALS[:8], 85, 6000), places=places).curate(CITY, "St Anne", name="Annekirk")
    client.send("photos", own.with_columns(deleted=True))
    assert only(client.spots(CITY), 90, 6000).name == "Clockwork Museum"
    client.send("photos", own)
    assert only(client.spots(CITY), 0, 6000, within_m=10).name == "Annekirk"


def test_a_places_own_name_goes_before_one_given_to_its_area(client):
    stock(client)
    for name, east_m in (("Long Meadow", -3000), ("Old Cathedral", 3000)):
        client.curate(CITY, name, name="Its Own")
        client.curate(CITY, only(client.spots(CITY, level=3), east_m).spot_id, name="The Area's")
        assert only(client.spots(CITY), east_m).name == "Its Own"


def test_a_mapped_hospital_can_be_shown(client):
    hospital = place("Hôtel-Dieu", 0, 6000, "amenity=hospital", square_m=200)
    stock(client, strolls(LOCALS[:8], 0, 6000, tags="dome"), places=[hospital])
    assert at(client.spots(CITY), 0, 6000).is_empty()
    client.curate(CITY, "Hôtel-Dieu", hidden=False)
    assert client.spots(CITY, "dome")["name"].to_list() == ["Hôtel-Dieu"]
    assert only(client.spots(CITY, level=3), 0, 6000).name == "Around Hôtel-Dieu"


@pytest.mark.parametrize("write", [check_ins, strolls])
def test_a_name_that_needed_a_forgotten_person_is_in_no_answer(tmp_path, write):
    named = write([*LOCALS[:2], "ghost"], 0, 6000, title="Quince Tower")
    with Client(data_dir=tmp_path) as client:
        stock(client, named, check_ins(LOCALS[2:9], 0, 6000), strolls(LOCALS[:6], 0, 6600))
        before = only(client.spots(CITY), 0, 6000)
        assert before.name == "Quince Tower"
        client.forget("ghost")
        said = [client.spots(CITY, level=level).write_json() for level in (None, *range(5))]
        assert "quince" not in f"{said} {client.topics(CITY)} {client.spot(CITY, before.spot_id)}".lower()
        with pytest.raises(NotFound, match=r"Tower'\. Give"):
            client.spot(CITY, "Quince Tower")
