"""The gateway calls the services as an admin. Nothing that it passes on may show more than a reader sees."""

import json
from itertools import product

import pytest

from byway.gateway.remote_questions import RemoteQuestions
from byway.gateway.snapshot import take_snapshot
from tests.gateway.town import CITY, COURTYARD, SECRETS
from tests.spot.towns import point

FILTERS = [{}, {"topic": "maples"}, {"month": 2}, {"month": 11}, {"until": "2011"}, {"topic": SECRETS[1]}]
PERSONAL = {"user_id", "authority", "taken_at", "photo_id", "local_share"}


def objects(data):
    if isinstance(data, dict):
        yield data
    if isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from objects(part)


def check(data):
    """Gives the number of spots and cells checked."""
    assert not any(secret in json.dumps(data).lower() for secret in SECRETS)
    places = 0
    for each in objects(data):
        if "gem" in each and "popularity" in each:
            continue  # A saved list's orders are numbers of rows.
        assert not PERSONAL & each.keys()
        assert all(each.get(name, 0) == round(each.get(name, 0), 2) for name in ("obscurity", "quality"))
        counts = [each.get("people"), each.get("matching_people"), *each.get("month_people", [])]
        assert not {1, 2} & set(counts)
        if "obscurity" in each and "lat" in each:
            places += 1
            assert each["people"] >= 5
            assert each["lat"] > point(*COURTYARD)[0] + 0.01
    return places


def test_no_list_file_or_event_shows_more_than_a_reader_may_see(web):
    places = 0
    for level, filters in product(range(-1, 5), FILTERS):
        asked = filters | {"level": level}
        places += check(web.get(f"{CITY}/spots", params=asked).json())
        places += check(web.get(f"{CITY}/spots.geojson", params=asked).json())
        with web.stream("GET", f"{CITY}/events", params=asked) as answer:
            places += check(json.loads(next(line for line in answer.iter_lines() if line[:5] == "data:")[6:]))
    assert places > 100


def test_no_panel_or_layer_does(web):
    for size_m in (100, 200, 400, 800, 1600):
        assert check(web.get(f"{CITY}/cells", params={"size_m": size_m}).json())
    check(web.get(f"{CITY}/topics").json())
    linked = {}
    for spot in web.get(f"{CITY}/spots").json()["spots"]:
        detail = web.get(f"{CITY}/spots/{spot['spot_id']}").json()
        assert check([detail, web.get(f"{CITY}/spots/{spot['spot_id']}/alternatives").json()])
        linked[spot["name"]] = bool(detail["photos"])
    assert linked["Maple Garden"]
    assert not linked["Koi Pond"]


def test_no_saved_map_does(town):
    assert check(take_snapshot(RemoteQuestions(lambda _: town.remote), "testville", "maples")) > 20


def test_an_admins_own_answer_would_fail_these_checks(town):
    with pytest.raises(AssertionError):
        check(town.spots("Testville").to_dicts())


@pytest.mark.parametrize("parameter", ["as_reader=false", "include_hidden=true", "asReader=false"])
def test_no_parameter_asks_for_an_admins_view(web, parameter):
    assert web.get(f"{CITY}/spots?{parameter}").status_code == 400
