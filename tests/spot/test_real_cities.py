"""Rankings that someone who knows the city can judge."""

import polars as pl
import pytest

from byway import Client
from byway.cli.main import main
from byway.geo.grid import distance_m
from byway.sources.simulator import simulate


def imported(real_data, tmp_path_factory, name):
    folder = tmp_path_factory.mktemp(name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BYWAY_DATA_DIR", str(folder))
        assert main(["import", str(real_data / name / "photos.csv.gz")]) == 0
    return Client(data_dir=folder)


@pytest.fixture(scope="module")
def dresden(real_data, tmp_path_factory):
    with imported(real_data, tmp_path_factory, "dresden") as client:
        yield client


def around(spots, lat, lon):
    """The busiest spot within 150 m, with its `place` in the list: 0 is the first and 1 the last."""
    gaps_m = distance_m(spots["lat"].to_numpy(), spots["lon"].to_numpy(), lat, lon)
    ranked = spots.with_columns(place=pl.int_range(pl.len()) / (pl.len() - 1))
    return ranked.filter(gaps_m < 150).sort("people").row(-1, named=True)


@pytest.mark.parametrize(
    ("name", "lat", "lon"), [("Frauenkirche", 51.0519, 13.7416), ("Zwinger", 51.0530, 13.7339)]
)
def test_dresdens_famous_sights_are_named_and_among_the_least_obscure(dresden, name, lat, lon):
    spot = around(dresden.spots("Dresden", sort="obscurity"), lat, lon)
    assert (spot["name"], spot["quadrant"]) == (name, "famous sight")
    assert spot["obscurity_high"] < 0
    assert spot["place"] > 0.9


def test_no_spot_or_cell_in_dresden_has_under_five_people(dresden):
    answers = [dresden.cells("Dresden"), *(dresden.spots("Dresden", level=level) for level in range(5))]
    assert min(each["people"].min() for each in answers) == 5


@pytest.mark.parametrize(("topic", "german"), [("bridge", "brücke"), ("autumn", "herbst")])
def test_english_topics_find_german_tags(dresden, topic, german):
    spots, about = dresden.spot_list("Dresden", topic)
    assert german in [term.text for term in about.matched_terms]
    assert spots.height > dresden.spots("Dresden", topic, exact=True).height


@pytest.mark.parametrize(("asked", "name"), [("semper", "Semperoper"), ("Fuerstenzug", "Fürstenzug")])
def test_a_spot_is_found_by_part_of_its_name_or_another_spelling(dresden, asked, name):
    assert dresden.spot("Dresden", asked).spot.name == name


def test_instead_of_the_zwinger_come_quieter_palaces(dresden):
    zwinger, others, _ = dresden.alternatives("Dresden", "Zwinger")
    assert others["people"].max() <= zwinger.people / 3
    assert all({"palace", "castle"} & set(terms) for terms in others["shared_terms"][:3])


def test_new_yorks_busiest_places_are_nowhere_near_the_top(real_data, tmp_path_factory):
    times_square, penn_station, madison_square_garden = (
        (40.758, -73.9855),
        (40.7503, -73.9924),
        (40.7505, -73.9934),
    )
    with imported(real_data, tmp_path_factory, "new-york") as client:
        for sort in ("gem", "obscurity"):
            spots = client.spots("New York", sort=sort)
            for place in (times_square, penn_station, madison_square_garden):
                assert around(spots, *place)["place"] > 0.5


def test_the_planted_quiet_spots_lead_in_a_simulated_kyoto(client):
    simulated = simulate(photos=40_000, people=2000, friendships=0, seed=11)
    client.add_city("Kyoto")
    client.send("photos", simulated.photos)
    client.send("places", simulated.places)
    planted = simulated.spot_truth.filter("obscure")["name"].to_list()
    assert client.spots("Kyoto", limit=10)["name"].is_in(planted).sum() >= 8
    maples = client.spots("Kyoto", "maples", limit=5)
    assert maples["name"].is_in(planted).sum() >= 4
    assert all(11 in months for months in maples["best_months"])
    assert maples.equals(client.spots("Kyoto", "紅葉", limit=5))
