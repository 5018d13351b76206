"""What a town with secrets in it tells a reader, and its operator."""

import json
from itertools import product

import polars as pl
import pytest

from byway import Client
from byway.errors import Denied, NotFound
from tests.spot.towns import CITY, LOCALS, VISITORS, at, point, served_town, shots, stock

HOUSE, CLINIC, FLAT, POND, MILL = (0, 6000), (0, -6000), (-7000, -6000), (7000, 6000), (-7000, 6000)
# Each is used only at a hidden spot or by two people, or is part of a person's id.
SECRETS = ("quincehouse", "rosewood", "elmcourt", "twopeople", "local1", "visitor1")
FILTERS = [
    {},
    {"topic": "maple"},
    {"topic": "maple", "exact": True},
    {"topic": "maple", "month": 3},
    {"topic": "clinic, hospital, apartment, pond"},
    {"month": 3},
    {"month": 6},
    {"since": "2011", "until": "2011"},
    {"since": "2020-06"},
    {"near": point(*HOUSE), "distance_m": 12_000},
    {"bbox": (10, 47, 12, 49)},
    {"score": "contrast"},
    {"method": "span"},
    {"method": "temporal", "topic": "maple", "sort": "popularity"},
]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    def linked(people, place, **fields):
        return shots(people, *place, url=f"https://photos.example/{place[0]}/{len(people)}", **fields)

    months = [f"2020-{month:02}-03T10:00" for month in range(1, 13)]
    with served_town(
        tmp_path_factory.mktemp("town"),
        *(linked(LOCALS[:4], HOUSE, when=month, tags="maple") for month in months),
        linked(LOCALS[:2], HOUSE, tags="quincehouse;maple"),
        linked(LOCALS[:12], CLINIC, title="Rosewood Clinic", tags="maple"),
        linked(LOCALS[20:26], FLAT, title="My apartment, Elmcourt"),
        linked(LOCALS[:7] + VISITORS[:2], POND, tags="maple;pond"),
        linked(LOCALS[:2], POND, when="2011-03-05T08:00", tags="twopeople;maple"),
        linked(LOCALS[:7] + VISITORS[:6], MILL, title="Old Mill", tags="maple"),
    ) as served:
        yield served


@pytest.fixture(params=["reader", "admin"])
def caller(request, town):
    return getattr(town, request.param)


def assert_discreet(spots, text):
    assert (spots["people"] >= 5).all()
    assert all(at(spots, *place, within_m=2000).is_empty() for place in (HOUSE, CLINIC, FLAT))
    assert [secret for secret in SECRETS if secret in text.lower()] == []


def assert_coarse(spots):
    counted = spots.get_column("matching_people", default=spots["people"]).fill_null(spots["people"])
    assert (spots["locals"] + spots["visitors"]).equals(counted)
    assert spots["quality"].round(2).equals(spots["quality"])
    assert spots["obscurity"].round(2).equals(spots["obscurity"])


def test_no_list_shows_a_thin_or_private_place_under_any_filter_or_level(caller):
    listed = 0
    for level, filters in product(range(5), FILTERS):
        spots, about = caller.spot_list(CITY, level=level, **filters)
        assert_discreet(spots, spots.write_json() + str(about))
        counts = [*spots["matching_people"].drop_nulls(), *(term.people for term in about.matched_terms)]
        assert min([*counts, about.evidence.people or 3]) >= 3
        assert about.evidence.first_year != 2011
        listed += spots.height
    assert listed > 100


@pytest.mark.parametrize("secret", ["quincehouse", "rosewood", "elmcourt", "twopeople", "clinic"])
def test_asking_for_a_secret_word_is_like_asking_for_nonsense(caller, secret):
    spots, about = caller.spot_list(CITY, secret)
    assert spots.is_empty()
    nonsense = caller.spot_list(CITY, "xyzzy").about
    assert (about.evidence, about.suggestions) == (nonsense.evidence, nonsense.suggestions)
    assert not about.matched_terms
    assert caller.topics(CITY, secret[:5]).is_empty()
    with pytest.raises(NotFound):
        caller.spot(CITY, secret)


def test_a_spots_details_and_alternatives_keep_every_floor(caller):
    for level in range(5):
        for spot_id in caller.spots(CITY, level=level)["spot_id"]:
            full, others = caller.spot(CITY, spot_id), caller.alternatives(CITY, spot_id, distance_m=30_000)
            assert_discreet(others.spots, str(full) + others.spots.write_json())
            assert min(people for people in [*full.month_people, 3] if people) >= 3
            assert min(year.people for year in full.years) >= 3
            assert min(child.people for child in [*full.children, full.spot]) >= 5


def test_photos_are_linked_only_at_spots_of_ten_people(caller):
    spots = caller.spots(CITY)
    nine, thirteen = (caller.spot(CITY, at(spots, *place)["spot_id"].item()) for place in (POND, MILL))
    assert (len(nine.photos), len(thirteen.photos)) == (0, 6)


@pytest.mark.parametrize("size_m", [1, 200, 400, 800, 5000])
def test_the_layer_has_no_thin_private_or_narrow_cell(caller, size_m):
    cells = caller.cells(CITY, size_m=size_m)
    assert_discreet(cells, "")
    assert cells["size_m"].min() >= 100
    assert at(cells, -3000, within_m=1200)["obscurity"].min() > 0
    assert at(cells, 3000, within_m=1200)["obscurity"].max() < 0


def test_only_the_operator_gets_exact_counts_of_locals(town):
    millers = town.admin.users(CITY).filter(pl.col("user_id").is_in(LOCALS[:7] + VISITORS[:6]))
    locals_ = round(millers["authority"].sum())
    assert at(town.admin.spots(CITY), *MILL)["locals", "visitors"].row(0) == (locals_, 13 - locals_)
    for filters in FILTERS[:4]:
        spots, about = town.reader.spot_list(CITY, **filters)
        assert_coarse(spots)
        assert about.evidence.likely_locals % 5 == 0
        assert spots.equals(town.admin.spots(CITY, as_reader=True, **filters))
    mill = town.reader.spot(CITY, "Old Mill")
    assert mill.reason.startswith(
        f"About {mill.spot.people} people photographed it, about {mill.spot.locals} of"
    )
    assert_coarse(town.reader.alternatives(CITY, "Old Cathedral", distance_m=30_000).spots)


def test_a_watch_tells_a_reader_no_more_than_a_list(town):
    watched = [event.spot for event in next(town.reader.watch(CITY, wait="settled")).events]
    listed = town.reader.spots(CITY).select("spot_id", "locals", "obscurity").rows()
    assert [(spot.spot_id, spot.locals, spot.obscurity) for spot in watched] == listed


def test_hidden_spots_and_curation_are_the_operators_alone(town):
    clinic = at(town.admin.spots(CITY, include_hidden=True), *CLINIC).row(0, named=True)
    assert clinic["hidden"]
    with pytest.raises(NotFound):
        town.reader.spot(CITY, clinic["spot_id"])
    for forbidden in (
        lambda: town.reader.spots(CITY, include_hidden=True),
        lambda: next(town.reader.watch(CITY, include_hidden=True)),
        lambda: town.reader.curate(CITY, clinic["spot_id"], hidden=False),
        lambda: town.reader.exclude(CITY, *point(0), 100),
    ):
        with pytest.raises(Denied):
            forbidden()
    assert at(town.admin.spots(CITY, include_hidden=True), *HOUSE).is_empty()


def test_the_operators_map_files_hold_what_a_reader_would_get(command, byway):
    for level in (0, 4):
        text = command("spots", CITY, "--format", "geojson", "--level", level).out
        spots = pl.DataFrame([feature["properties"] for feature in json.loads(text)["features"]])
        assert_discreet(spots, text + command("spots", CITY, "--format", "gpx", "--level", level).out)
        assert_coarse(spots)
    refused = byway("spots", CITY, "--format", "gpx", "--hidden")
    assert (refused.code, refused.out) == (1, "")
    assert "no hidden spots" in refused.err


def test_the_operator_can_move_the_floor(tmp_path, monkeypatch):
    def people(rebuilt=False):
        with Client(data_dir=tmp_path) as client:
            if rebuilt:
                client.rebuild("spot")
            return sorted(client.spots(CITY)["people"])

    with Client(data_dir=tmp_path) as client:
        assert stock(client, shots(LOCALS[:4], *HOUSE)).spots(CITY).height == 2
    monkeypatch.setenv("BYWAY_MIN_PEOPLE", "50")
    assert people() == [64]
    monkeypatch.setenv("BYWAY_MIN_PEOPLE", "4")
    assert people(rebuilt=True) == [4, 40, 64]
