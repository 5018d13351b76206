from unittest.mock import patch

from byway import Client
from byway.spot.answers import SpotAnswers
from byway.spot.turns import Turns
from byway.v1.spot_pb2 import GetFreshnessRequest
from tests.deploy.waiting import eventually
from tests.spot.towns import ADMIN_TOKEN, CITY, LOCALS, served_town, serving, shots, streaming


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


def test_a_crowded_city_gives_its_last_filtered_list_but_none_from_before_a_hiding_or_an_erasure(tmp_path):
    def june(wait="none"):
        listed = town.admin.spot_list(CITY, month=6, wait=wait)
        return dict(listed.spots.select("name", "people").iter_rows()), listed.about.freshness.version

    def written(*people):
        town.admin.wait(town.admin.send("photos", shots(people, -3000)).token)

    with served_town(tmp_path, settle_quiet_s=3) as town, streaming(town):
        june()
        written("first")
        assert (before := june())[0]["Long Meadow"] == 41, "With time to spare, each answer is new."
        with patch.object(Turns, "taken", return_value=True):
            written("second")
            assert june() == before
            eventually(lambda: june()[0]["Long Meadow"] == 42)
            written("third")
            assert june("applied")[0]["Long Meadow"] == 43
            town.admin.wait(town.admin.forget("third"))
            assert june()[0]["Long Meadow"] == 42
            town.admin.wait(town.admin.curate(CITY, "Long Meadow", hidden=True).token)
            assert "Long Meadow" not in june()[0]
