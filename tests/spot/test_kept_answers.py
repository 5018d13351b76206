from unittest.mock import patch

from byway import Client
from byway.spot.answers import SpotAnswers
from byway.v1.spot_pb2 import GetFreshnessRequest
from tests.spot.towns import ADMIN_TOKEN, CITY, LOCALS, served_town, serving, shots


def version(client):
    request = GetFreshnessRequest(city=CITY, wait={"token": "latest", "settled": True})
    return client.call("SpotService/GetFreshness", request).freshness.version


def test_an_answer_is_worked_out_once_for_each_version_and_a_readers_apart_from_the_admins(tmp_path):
    spying = patch.object(SpotAnswers, "list_spots", autospec=True, side_effect=SpotAnswers.list_spots)
    with served_town(tmp_path) as town, spying as worked_out:
        town.admin.users(CITY, all_methods=True)
        town.admin.spots(CITY, method="location")
        worked_out.reset_mock()
        for _ in range(2):
            exact, protected = town.admin.spots(CITY), town.reader.spots(CITY, wait="none")
            assert town.admin.spots(CITY, as_reader=True).equals(protected)
            assert not exact["obscurity"].equals(protected["obscurity"])
        assert worked_out.call_count == 3
        before = town.reader.freshness.version
        assert version(town.reader) == before
        town.admin.send("photos", shots(LOCALS[:6], 0, title="Old Mill"))
        assert "Old Mill" in town.reader.spots(CITY)["name"]
        assert town.reader.freshness.version != before

    versions = []
    for floor in (5, 5, 7):
        with (
            serving(tmp_path, min_people=floor, settle_quiet_s=600) as address,
            Client(address, ADMIN_TOKEN) as admin,
        ):
            versions.append(version(admin))
    assert versions[0] == versions[1] != versions[2]
