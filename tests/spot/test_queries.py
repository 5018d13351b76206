import json

import polars as pl
import pytest

from byway.errors import InvalidInput, NotFound, NotReady
from byway.questions import spots as spot_calls
from byway.spot import answers
from byway.spot.answers import SpotAnswers
from byway.v1.spot_pb2 import ListSpotsRequest
from tests.spot.towns import CITY, LOCALS, TOWN, VISITORS, at, point, served_town, shots

CHAPEL, SHOP, FAIR, GORGE, LANE = (3000, 2000), (3000, -2000), (0, 4000), (0, -4000), (3400, 400)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    def all_year(people, place, hour=12, **fields):
        return [
            shots([user], *place, when=f"{2018 + n % 3}-{1 + n % 12:02}-10T{hour}:00", **fields)
            for n, user in enumerate(people)
        ]

    with served_town(
        tmp_path_factory.mktemp("town"),
        *all_year(LOCALS[:12], CHAPEL, title="Hill Chapel", views=900),
        *all_year(LOCALS[:12], CHAPEL, 13, title="Hill Chapel", views=900),
        *all_year(LOCALS[:12], SHOP, title="Corner supermarket", views=3),
        *all_year(LOCALS[12:18], LANE),
        shots(LOCALS[:6], *FAIR, when="2018-12-31T22:00", title="Ice Fair"),
        shots(LOCALS[6:12], *FAIR, when="2020-01-01T15:00", title="Ice Fair"),
        *(shots(LOCALS[n:12:3], *GORGE, when=f"{2018 + n}-11-{1 + 12 * n:02}T12:00") for n in range(3)),
    ) as served:
        yield served


def test_locals_places_score_above_zero_and_visitors_below(town):
    spots = town.admin.spots(CITY)
    assert at(spots, -3000)["obscurity_low"].item() > 0 > at(spots, 3000)["obscurity_high"].item()
    assert spots["gem"].is_sorted(descending=True)


@pytest.mark.parametrize("method", ["fused", "span", "temporal"])
@pytest.mark.parametrize("score", ["share", "contrast"])
def test_every_score_and_method_puts_the_cathedral_last(town, score, method):
    assert town.admin.spots(CITY, score=score, method=method, sort="obscurity")["name"][-1] == "Old Cathedral"


def test_a_method_without_its_evidence_says_what_it_needs(town):
    with pytest.raises(NotReady, match="friendships"):
        town.reader.spots(CITY, method="social")


def test_a_locals_supermarket_is_obscure_and_no_gem(town):
    chapel, shop = (at(town.admin.spots(CITY), *place).row(0, named=True) for place in (CHAPEL, SHOP))
    assert shop["obscurity"] == pytest.approx(chapel["obscurity"])
    assert (chapel["quadrant"], shop["quadrant"]) == ("hidden gem", "local haunt")
    assert chapel["appreciation"] > 0.5 > shop["appreciation"]
    assert at(town.admin.spots(CITY), *LANE)["appreciation"].item() is None


def test_a_spot_has_its_season_its_trend_and_its_place_in_the_tree(town):
    spots = town.reader.spots(CITY)
    gorge = town.admin.spot(CITY, at(spots, *GORGE)["spot_id"].item())
    assert (gorge.spot.best_months, gorge.month_people[10], gorge.last_active_year) == ([11], 12, 2020)
    assert [(each.year, each.people) for each in gorge.years] == [(2018, 4), (2019, 4), (2020, 4)]
    area = town.reader.spot(CITY, at(town.reader.spots(CITY, level=3), *GORGE)["spot_id"].item())
    assert (area.parent.level, [child.parent_id for child in area.children]) == (2, [area.spot.spot_id])
    assert spots.filter("event")["name"].to_list() == ["Ice Fair"]


@pytest.mark.parametrize("caller", ["admin", "reader"])
@pytest.mark.parametrize("asked", [{}, {"level": 3}, {"since": "2019"}, {"month": 11}])
def test_spots_described_together_are_as_each_is_alone(town, monkeypatch, caller, asked):
    # Else the later calls would be given the first one's timelines.
    monkeypatch.setattr(SpotAnswers, "kept", lambda self, key, build: build())
    client, filters = getattr(town, caller), {name: asked[name] for name in asked.keys() - {"level"}}
    first, *others = ids = client.spots(CITY, **asked)["spot_id"]
    together = client.spot(CITY, first, also=",".join(others), **filters)
    described = [together, *together.also]
    together.ClearField("also")
    alone = [client.spot(CITY, each, **filters) for each in ids]
    for each in (*described, *alone):
        each.ClearField("freshness")
    assert others
    assert described == alone


def test_only_listed_spots_are_also_described_and_only_once(town):
    first, second = town.reader.spots(CITY, limit=2)["spot_id"]
    area = town.reader.spots(CITY, level=3)["spot_id"][0]
    answer = town.reader.spot(CITY, first, also=f"{area}, {second},{first},p-000000000001,{second}")
    assert [each.spot.spot_id for each in answer.also] == [second]
    with pytest.raises(InvalidInput, match="'Hill Chapel' is no spot's id"):
        town.reader.spot(CITY, first, also="Hill Chapel")
    with pytest.raises(InvalidInput, match="at most 200"):
        town.reader.spot(CITY, first, also=",".join([second] * 201))


@pytest.mark.parametrize("asked", [{}, {"score": "contrast"}, {"since": "2019"}])
def test_a_topics_months_ranked_together_are_as_each_is_alone(town, monkeypatch, asked):
    def lists(limit):
        return [
            town.reader.spot_list(CITY, "cathedral, fair", month=month, limit=limit, **asked)
            for month in (1, 7, 12)
        ]

    together = lists(50)
    monkeypatch.setattr(answers, "ranked_together", lambda scoring: (scoring,))
    # With another limit, because the server keeps its answer to the same request.
    for one, other in zip(together, lists(51), strict=True):
        assert one.spots.equals(other.spots)
        assert one.about.evidence == other.about.evidence
    assert sum(each.spots.height > 0 for each in together) > 1


def test_a_spot_without_words_is_named_by_its_bearing(town):
    assert at(town.reader.spots(CITY), *LANE)["name"].item() == "550 m north-east of Old Cathedral"


def test_months_and_periods_keep_the_spots_photographed_then(town):
    def matching(place, **filters):
        return at(town.admin.spots(CITY, **filters), *place)["matching_people"].to_list()

    assert (matching(GORGE, month=11), matching(GORGE, month=10)) == ([12], [])
    assert (matching(GORGE, since="2019"), matching(GORGE, until="2018-11")) == ([8], [4])
    assert matching(FAIR, since="2020-01-30", until="2020-01-30") == [6]


def test_a_circle_or_a_box_keeps_the_spots_inside(town):
    near = town.reader.spots(CITY, near=point(3000), distance_m=1000, sort="popularity")
    assert near["distance_m"].to_list() == pytest.approx([10, 570], abs=15)
    (south, west), (north, east) = point(2000, 1000), point(4000, 3000)
    assert town.reader.spots(CITY, bbox=(west, south, east, north))["name"].to_list() == ["Hill Chapel"]
    assert town.reader.spots(CITY, bbox=(east, south, west, north))["name"].to_list() == []


def test_pages_join_up_to_the_whole_list(town, monkeypatch):
    whole = town.reader.spots(CITY)
    assert whole.height == town.reader.spot_list(CITY, limit=1).about.total == 7
    assert pl.concat(town.reader.spots(CITY, limit=3, offset=n) for n in (0, 3, 6, 9)).equals(whole)
    monkeypatch.setattr(spot_calls, "PAGE_ROWS", 2)
    assert town.reader.spots(CITY).equals(whole)
    assert town.reader.spots(CITY, limit=5, offset=1).equals(whole[1:6])


def test_alternatives_are_quieter_places_of_the_same_kind(town, command):
    crowded, others, quieter_months = town.reader.alternatives(CITY, "cathedral")
    assert crowded.name == "Old Cathedral"
    assert others["name", "shared_terms"].row(0) == ("Hill Chapel", ["church"])
    assert not {"Ice Fair", "Corner supermarket"} & set(others["name"])
    assert quieter_months
    assert not {6, 7, 8} & set(quieter_months)
    assert "Raise --distance-m" in command("alternatives", CITY, "cathedral", "--distance-m", 100).err


def test_the_command_passes_its_filters_on_and_states_its_evidence(town, command):
    outcome = command("spots", CITY, "--month", "nov", "--since", 2019, "--level", 4, "--format", "json")
    expected = town.admin.spots(CITY, month=11, since="2019", level=4)
    assert [spot["spot_id"] for spot in json.loads(outcome.out)] == expected["spot_id"].to_list()
    assert "by 40 people, 40 of them likely locals, in 2019–2020." in outcome.err
    assert "Their words suggest an errand" in command("spots", CITY, "--spot", "corner supermarket").out


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"level": 5}, "no level 5"),
        ({"sort": "best"}, "Choose from gem"),
        ({"month": 13}, "no month 13"),
        ({"since": "last year"}, "no date"),
        ({"since": "2020", "until": "2019"}, "Swap them"),
        ({"near": (135.7, 35.0)}, "not on Earth"),
        ({"near": (48, 11), "distance_m": float("nan")}, "positive number"),
        ({"distance_m": 500}, "needs a point"),
        ({"bbox": (10, 49, 12, 47)}, "no box"),
        ({"bbox": (10, 49)}, "Give 4 numbers"),
        ({"offset": -1}, "offset of 0 or more"),
        ({"topic": "x" * 201}, "Shorten the topic"),
        ({"topic": "a_" * 13}, "Shorten the topic"),
        ({"colour": "red"}, "unknown"),
    ],
)
def test_a_bad_or_costly_query_is_refused_with_its_cause(town, filters, cause):
    with pytest.raises(InvalidInput, match=cause):
        town.reader.spots(CITY, **filters)


def test_a_page_has_a_largest_size(town):
    with pytest.raises(InvalidInput, match="5,000"):
        town.reader.call("SpotService/ListSpots", ListSpotsRequest(city=CITY, limit=5001))


@pytest.mark.parametrize("spot", ["Atlantis", "3-000000000000", "???"])
def test_an_unknown_spot_says_where_to_find_one(town, spot):
    with pytest.raises(NotFound, match="byway spots"):
        town.reader.spot(CITY, spot)


def test_a_city_without_photos_or_locals_declines_to_rank_and_says_why(client):
    client.add_city(TOWN)
    with pytest.raises(NotReady, match="no photos"):
        client.spots(CITY)
    assert client.topics(CITY).is_empty()
    client.send("photos", shots(VISITORS, 0))
    with pytest.raises(NotReady, match="fewer than 5 likely locals"):
        client.spots(CITY)


def test_a_city_whose_locals_never_meet_has_empty_answers(client):
    client.add_city(TOWN)
    months = [f"{year}-{month:02}-03T10:00" for year in (2018, 2019) for month in range(1, 13)]
    apart = [
        shots([user], 0, 4000 * n - 12_000, month) for n, user in enumerate(LOCALS[:7]) for month in months
    ]
    client.send("photos", pl.concat(apart))
    for filters in ({}, {"topic": "maple"}, {"month": 6, "sort": "popularity"}, {"score": "contrast"}):
        assert client.spots(CITY, **filters).is_empty()
    assert client.cells(CITY).is_empty()
    assert client.topics(CITY).is_empty()


def test_a_list_without_pages_is_not_cut_at_the_size_of_a_page(town, monkeypatch):
    monkeypatch.setattr(spot_calls, "PAGE_ROWS", 1)
    assert town.reader.topics(CITY, limit=0).height == town.reader.topics(CITY, limit=6000).height > 1
    with pytest.raises(InvalidInput, match="1 to 50,000"):
        town.reader.topics(CITY, limit=50_001)
