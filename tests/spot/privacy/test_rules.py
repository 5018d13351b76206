"""Every method that a reader may call, and every field of its answer, has a rule, and keeps to it."""

from collections import defaultdict
from importlib import import_module
from pkgutil import iter_modules

import polars as pl
import pytest

from byway import Client, v1
from byway.v1 import spot_pb2 as pb
from byway.v1 import visits_pb2
from byway.v1.common_pb2 import ROLE_READER, Wait, role
from byway.v1.ingest_pb2 import ListCitiesRequest
from tests.spot.towns import (
    CITY,
    LOCALS,
    place,
    point,
    served_town,
    shots,
    stock,
    strolls,
    with_known_secret,
)

# Made by `core/privacy`, or worked out from what it made. One newcomer must not move them.
GATED = {
    "Spot": "lat lon radius_m obscurity obscurity_low obscurity_high quality quadrant people locals visitors "
    "photos best_months gem appreciation attention matching_people matching_photos distance_m",
    "Evidence": "people likely_locals photos first_year last_year",
    "Term": "text people",
    "Bounds": "west south east north",
    "YearCount": "year people days share",
    "District": "local_days visitor_days visitor_share locals visitors gems",
    "ListDistrictsResponse": "outside_share",
    "Change": "before after change change_low change_high changed discovered before_days after_days lat lon",
    "Spread": "before after change_low change_high verdict",
    "PeriodVisits": "visitors days",
    "ComparePeriodsResponse": "total note",
    "Flow": "people visitors locals distance_m gems from_lat from_lon to_lat to_lon",
    "ListFlowsResponse": "total ordered note",
    "PlaceVisits": "local_days visitor_days visitor_share",
    "YearVisits": "year visitors days",
    "GetCrowdingResponse": "month_levels busiest_months quieter_months",
    "Cell": "lat lon people obscurity",
    "PhotoLink": "title url thumbnail_url license author",
    "Alternative": "similarity shared_terms",
    "ListSpotsResponse": "total suggestions",
    "GetSpotResponse": "month_people last_active_year reason terms month_levels busiest_months "
    "quieter_months weekday_days quieter_weekdays hour_days quieter_hours",
    "ListAlternativesResponse": "quieter_months",
    "SpotEvent": "change",
}
# No figure: what a spot is and is called, what the map or the operator says, or what was asked.
PLAIN = {
    "Spot": "spot_id parent_id name level event hidden kind district credit",
    "Term": "origin",
    "ListTopicsResponse": "names kinds",
    "ListSpotsResponse": "level level_distances_m note",
    "GetSpotResponse": "parts outline wikidata wikipedia website opening_hours note",
    "District": "name lat lon outline credit",
    "ListDistrictsResponse": "note",
    "Change": "name scope spot_id credit",
    "PeriodVisits": "period",
    "Flow": "from_name to_name from_id to_id credit",
    "PlaceVisits": "spot_id name credit",
    "ListCellsResponse": "size_m",
    "GroundLayer": "name geometry",
    "ListGroundResponse": "credit",
    "WatchSpotsResponse": "first",
    "City": "id name time_zone lat lon radius_m boundary",
    "Freshness": "token settled stale updated_at version",
}
SETTLED = {"city": CITY, "wait": Wait(token="latest", settled=True)}
NEAR = pb.Point(lat=point(500)[0], lon=point(500)[1])
LISTS = [
    {},
    {"level": 3, "near": NEAR},
    {"topic": "church", "month": 6},
    {"topic": "nonsense"},
    {"since": "2019"},
]
REQUESTS = {
    "IngestService/ListCities": [ListCitiesRequest()],
    "SpotService/ListSpots": [pb.ListSpotsRequest(**SETTLED, **filters) for filters in LISTS],
    "SpotService/GetSpot": [
        pb.GetSpotRequest(**SETTLED, spot=name) for name in ("Hill Chapel", "Old Cathedral")
    ],
    "SpotService/ListAlternatives": [pb.ListAlternativesRequest(**SETTLED, spot="Old Cathedral")],
    "SpotService/ListCells": [pb.ListCellsRequest(**SETTLED, size_m=1600)],
    "SpotService/ListGround": [pb.ListGroundRequest(**SETTLED)],
    "SpotService/ListTopics": [pb.ListTopicsRequest(**SETTLED)],
    "SpotService/ListDistricts": [visits_pb2.ListDistrictsRequest(**SETTLED, outlines=True)],
    "SpotService/ComparePeriods": [
        visits_pb2.ComparePeriodsRequest(**SETTLED, before="..2018", after="2019..")
    ],
    "SpotService/ListFlows": [visits_pb2.ListFlowsRequest(**SETTLED)],
    "SpotService/GetCrowding": [visits_pb2.GetCrowdingRequest(**SETTLED)],
    "SpotService/GetFreshness": [pb.GetFreshnessRequest(**SETTLED)],
    "SpotService/WatchSpots": [pb.WatchSpotsRequest(query=pb.ListSpotsRequest(**SETTLED))],
}
CHAPEL = {"title": "Hill Chapel", "tags": "church;bells", "url": "https://photos.example/chapel/{user}"}
CHAPEL |= {"license": "CC BY 2.0", "author": "Mx {user}"}
# 11 people, 17 and 14: each a whole number of batches.
PHOTOS = [
    *(
        shots(LOCALS[:11], 1300, 0, f"2020-0{month}-15T12:{minute}0", **CHAPEL)
        for month in (5, 6, 7)
        for minute in range(3)
    ),
    strolls(
        LOCALS[:17],
        0,
        3000,
        title="Rose Garden",
        url="https://photos.example/roses/{user}",
        license="CC0",
        author="Mx {user}",
    ),
    strolls(LOCALS[20:34], 0, -3000, title="Old Mill"),
]
PLACES = [
    place("Old Cathedral", 3000, tags="amenity=place_of_worship;building=cathedral"),
    place("Ring Road", 0, -8000, "highway=primary", line_m=900),
    place("Hillside", 1300, kind="district", square_m=1000),
    place("Minster", 3000, kind="district", square_m=1000),
]


def readers_methods():
    files = [
        import_module(f"byway.v1.{each.name}").DESCRIPTOR
        for each in iter_modules(v1.__path__)
        if each.name.endswith("_pb2")
    ]
    methods = (
        method for file in files for service in file.services_by_name.values() for method in service.methods
    )
    return {
        f"{method.containing_service.name}/{method.name}": method
        for method in methods
        if method.GetOptions().Extensions[role] <= ROLE_READER
    }


def fields_of(message):
    for field in message.fields:
        if not field.message_type:
            yield f"{message.name}.{field.name}"
        elif field.message_type != message:
            yield from fields_of(field.message_type)


def named(rules):
    return {f"{message}.{field}" for message, fields in rules.items() for field in fields.split()}


def told(client, as_reader=False):
    """By field, every value that the client gets for `REQUESTS`."""
    values = defaultdict(list)

    def note(message):
        for field, value in message.ListFields():
            for each in value if field.is_repeated else [value]:
                if field.message_type:
                    note(each)
                elif message.DESCRIPTOR.name != "Freshness":
                    values[f"{message.DESCRIPTOR.name}.{field.name}"].append(each)

    for method, requests in REQUESTS.items():
        for asked in requests:
            (request := type(asked)()).CopyFrom(asked)
            if hasattr(query := getattr(request, "query", request), "as_reader"):
                query.as_reader = as_reader
            if readers_methods()[method].server_streaming:
                note(next(stream := client.call(method, request)))
                stream.close()
            else:
                note(client.call(method, request))
    return values


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with served_town(tmp_path_factory.mktemp("town"), *PHOTOS, places=PLACES) as served:
        yield served


def test_each_method_and_field_that_a_reader_gets_has_a_rule():
    methods = readers_methods()
    assert methods.keys() == REQUESTS.keys()
    assert {field for each in methods.values() for field in fields_of(each.output_type)} == named(
        GATED
    ) | named(PLAIN)
    assert not named(GATED) & named(PLAIN)


def test_an_admin_who_asks_as_a_reader_gets_a_readers_answers(town):
    assert told(town.admin, as_reader=True) == told(town.reader) != told(town.admin)


def test_a_data_folder_with_the_same_secret_gives_the_services_noise_and_a_rebuild_keeps_it(town, tmp_path):
    served = told(town.reader)
    with Client(data_dir=with_known_secret(tmp_path / "same")) as client:
        assert told(stock(client, *PHOTOS, places=PLACES), as_reader=True) == served
        client.rebuild()
        assert told(client, as_reader=True) == served
    with Client(data_dir=with_known_secret(tmp_path / "other", b"some other store")) as client:
        assert told(stock(client, *PHOTOS, places=PLACES), as_reader=True) != served


def test_one_newcomer_moves_no_field_of_any_answer_but_the_admins(town):
    before, exact = told(town.reader), told(town.admin)
    # The town is too plain to give these a value. `tests/visits` has one with routes and changes.
    assert named(GATED) - before.keys() == named(
        {
            "PhotoLink": "thumbnail_url",
            "Spot": "appreciation",
            "GetSpotResponse": "quieter_hours quieter_weekdays",
            "ListDistrictsResponse": "outside_share",
            "Change": "change changed discovered",
            "Spread": "change_low change_high",
            "Flow": GATED["Flow"],
            "ListFlowsResponse": "total note",
        }
    )
    newcomer = shots(["stranger"], 1330, 0, "2020-06-20T12:00", title="Hill Chapel", tags="church")
    town.admin.send("photos", newcomer.with_columns(photo_id=pl.lit("new")))
    assert {field for field, values in told(town.reader).items() if values != before[field]} == set()
    moved = {field for field, values in told(town.admin).items() if values != exact[field]}
    assert {
        "Spot.people",
        "Spot.radius_m",
        "Spot.quality",
        "Cell.people",
        "Term.people",
        "YearCount.people",
        "GetSpotResponse.hour_days",
    } <= moved


def test_a_spot_of_locals_alone_shows_no_visitors(town):
    mill = town.reader.spot(CITY, "Old Mill").spot
    assert (mill.locals, mill.visitors) == (mill.people, 0)


def test_links_show_each_person_at_one_place_only(town):
    def authors(client):
        links = (link for name in ("Hill Chapel", "Rose Garden") for link in client.spot(CITY, name).photos)
        return [link.url.rpartition("/")[2] for link in links]

    assert len(set(authors(town.admin))) < len(authors(town.admin))
    assert sorted(authors(town.reader)) == sorted(set(authors(town.admin)))


def test_a_link_names_its_author_only_if_the_licence_asks_for_it(town):
    for client in (town.reader, town.admin):
        chapel, roses = (client.spot(CITY, name).photos for name in ("Hill Chapel", "Rose Garden"))
        assert {link.author == f"Mx {link.url.rpartition('/')[2]}" for link in chapel} == {True}
        assert {link.author for link in roses} == {""}
