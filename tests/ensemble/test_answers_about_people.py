"""Invented people of Kyoto: residents keep to the north, and weekenders to the south."""

import json
from datetime import date, timedelta

import numpy as np
import pytest

from byway import Client
from byway.cli.main import main
from byway.core.authority.logistic import sigmoid
from byway.errors import NotFound, NotReady
from byway.v1.ensemble_pb2 import ListUsersRequest

RESIDENTS, WEEKENDERS = [f"resident{n}" for n in range(8)], [f"weekender{n}" for n in range(12)]
NORTH, SOUTH, PARIS = (35.05, 135.76), (34.97, 135.77), (48.86, 2.35)


def photos():
    rng = np.random.default_rng(0)
    visits = [(who, NORTH, day) for who in RESIDENTS for day in range(0, 720, 24)]
    visits += [(who, SOUTH, day) for who in WEEKENDERS for day in [100, 101] * 10]
    visits += [("weekender0", PARIS, day) for day in range(120, 300, 10)]
    return [
        {
            "user_id": who,
            "taken_at": date(2018, 1, 1) + timedelta(day),
            "lat": lat + rng.normal(0, 0.0005),
            "lon": lon + rng.normal(0, 0.0005),
        }
        for who, (lat, lon), day in visits
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("people")
    pairs = [(a, b) for circle in (RESIDENTS, WEEKENDERS) for a in circle for b in circle if a != b]
    homes = {
        "resident0": "京都市",
        "resident1": "Kyoto, Japan",
        "weekender0": "Paris",
        "weekender1": "All over",
    }
    with Client(data_dir=path) as client:
        client.add_city("Kyoto")
        client.add_city("Osaka")
        client.send("photos", photos())
        client.send("users", [{"user_id": who, "location": text} for who, text in homes.items()])
        client.send(
            "friendships", [{"user_id": a, "friend_id": b} for a, b in [*pairs, ("resident0", "weekender0")]]
        )
    return path


@pytest.fixture
def client(folder):
    with Client(data_dir=folder) as opened:
        yield opened


@pytest.fixture
def users(folder, monkeypatch, capfd):
    def run(*arguments):
        assert main(["users", "Kyoto", *arguments]) == 0
        return capfd.readouterr().out

    monkeypatch.setenv("BYWAY_DATA_DIR", str(folder))
    return run


def test_the_api_gives_a_persons_years_and_evidence_that_adds_up(client):
    answer = client.user("Kyoto", "weekender0")
    assert [(each.year, each.days, each.days_anywhere) for each in answer.years] == [(2018, 2, 20)]
    assert sigmoid(sum(answer.evidence.values())) == pytest.approx(answer.user.authority)
    assert all(answer.evidence[part] < 0 for part in ("elsewhere", "places", "friends", "home"))
    assert list(answer.missing) == ["No label."]
    assert "No stated home that could be placed." in client.user("Kyoto", "weekender1").missing
    assert "3 stated homes" in client.user("Kyoto", "resident0", method="svm").missing[-1]
    with pytest.raises(NotFound, match="no photos in Kyoto"):
        client.user("Kyoto", "stranger")


def test_the_command_says_why(users):
    told = users("resident0")
    for words in (
        "2018: photos here on 16 days",
        "2019: photos here on 14 days",
        "30 separate trips",
        "States a home in the city: strongly suggests a local.",
        "Friendships lead to locals",
        "No photos from outside the city.",
    ):
        assert words in told
    (person,) = json.loads(users("weekender0", "--format", "json"))
    assert person["authority"] < 0.01
    assert "2 days with photos here against 18 elsewhere: suggests a visitor." in person["reasons"]


def test_the_first_community_is_the_circle_that_holds_the_seeds(client):
    first, second = client.communities("Kyoto")
    assert (sorted(first.user_ids), first.people, first.seeds) == (RESIDENTS, 8, 2)
    assert (set(second.user_ids), second.seeds) == (set(WEEKENDERS), 0)
    assert first.social > 0.8 and first.social + second.social == pytest.approx(1, abs=1e-4)
    assert client.communities("Kyoto", limit=1) == [first]


def test_regions_hold_every_photo_and_the_familiar_group_is_in_the_north(client):
    assert set(client.users("Kyoto", "location", limit=8)["user_id"]) == set(RESIDENTS)
    familiar = client.call("EnsembleService/ListUsers", ListUsersRequest(city="Kyoto")).familiar_group
    regions = client.regions("Kyoto")
    assert sum(region.photos for region in regions) == 8 * 30 + 12 * 20
    assert sum(region.weight for region in regions) == pytest.approx(1)
    for region in regions:
        assert sum(region.groups) == pytest.approx(1)
        assert not region.photos or (region.groups[familiar] > 0.5) == (region.lat > 35)


@pytest.mark.parametrize(
    ("question", "needs"),
    [(Client.users, "No photo"), (Client.communities, "friendships"), (Client.regions, "exact coordinates")],
)
def test_a_city_without_photos_says_what_it_needs(client, question, needs):
    with pytest.raises(NotReady, match=needs):
        question(client, "Osaka")
