"""Marks on real photos, where a wider city draws other areas."""

import re

import pytest

from byway import Client
from byway.geo.cities import circle
from tests.spot.curation.scenes import every_level


@pytest.mark.parametrize(
    ("city", "mapped", "hidden", "renamed"),
    [
        ("Dresden", False, ("Ostrale", "Zwinger"), "Spitzhaus"),
        ("Lyon", True, ("Place Bellecour",), "Parc de la Feyssine"),
    ],
)
def test_a_wider_city_says_nothing_of_a_hidden_sight_and_uses_a_new_name(
    byway, real_data, city, mapped, hidden, renamed
):
    folder = real_data / city.lower()
    assert (
        byway("import", folder / "photos.csv.gz", *["--places", folder / "places.osm.pbf"] * mapped).code == 0
    )
    with Client(data_dir=byway.data_dir) as client:
        sights = [client.curate(city, name, hidden=True).spot for name in hidden]
        client.curate(city, renamed, name="Quince Corner")
        client.add_city(circle("Wide", sights[0].lat, sights[0].lon, 30))
        for each in (city, "Wide"):
            spots = every_level(client, each, as_reader=True)
            said = [*spots["name"], *client.topics(each, limit=5000, as_reader=True)["text"]]
            busiest = spots.sort("people").tail(20)["spot_id"]
            said += [str(client.spot(each, one, as_reader=True)) for one in busiest]
            for name in hidden:
                assert name.lower().replace(" ", "") not in re.sub(r"\W", "", " ".join(said).lower())
                assert client.spots(each, name, level=0, as_reader=True).is_empty()
            assert {"Quince Corner", "Around Quince Corner"} <= {*spots["name"]}
            assert not spots["name"].str.contains(renamed).any()
