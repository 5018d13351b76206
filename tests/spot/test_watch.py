import json
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from unittest.mock import patch

import pytest

from byway import Client
from byway.errors import OverLimit, Unavailable
from byway.spot.answers import SpotAnswers
from byway.v1.spot_pb2 import SpotChange
from tests.spot.towns import (
    ADMIN_TOKEN,
    CITY,
    LOCALS,
    READER_TOKEN,
    TOWN,
    VISITORS,
    point,
    served_town,
    serving,
    shots,
    stock,
)


@pytest.fixture
def town(tmp_path):
    with served_town(tmp_path / "town", max_watchers=2, settle_quiet_s=0.2) as served:
        yield served


class Watcher:
    """Holds a list as a client would, from the events alone."""

    def __init__(self, stream):
        self.stream, self.held, self.told = stream, {}, []
        assert self.read().first

    def read(self):
        answer = next(self.stream)
        if answer.first:
            self.held.clear()
        for event in answer.events:
            change = SpotChange.Name(event.change).removeprefix("SPOT_CHANGE_")
            self.told.append((change, event.spot))
            if change == "GONE":
                del self.held[event.spot.spot_id]
            else:
                self.held[event.spot.spot_id] = event.spot
        return answer

    def until(self, change, name):
        while not (found := [spot for told, spot in self.told if (told, spot.name) == (change, name)]):
            self.read()
        return found[-1]

    def close(self):
        self.stream.close()


def watching(client, *topic):
    return closing(Watcher(client.watch(CITY, *topic, wait="settled")))


def test_a_watcher_gets_a_snapshot_then_spots_that_appear_change_turn_mainstream_and_go(town):
    with watching(town.reader) as watcher:
        assert [(change, spot.name) for change, spot in watcher.told] == [
            ("SNAPSHOT", "Long Meadow"),
            ("SNAPSHOT", "Old Cathedral"),
        ]
        for people, change in ((LOCALS[:5], "APPEARED"), (LOCALS[:8], "CHANGED"), (VISITORS, "MAINSTREAM")):
            town.admin.send("photos", shots(people, 0, title="Old Mill"))
            mill = watcher.until(change, "Old Mill")
        assert mill.obscurity <= 0
        # Until a fit had read its name, the mill was a nameless spot with another id.
        watcher.told.clear()
        town.admin.curate(CITY, "Old Mill", hidden=True)
        assert watcher.until("GONE", "") == type(mill)(spot_id=mill.spot_id)
        assert len(watcher.held) == 2


def test_a_watcher_never_hears_of_a_thin_or_private_place_or_of_another_topic(town):
    with watching(town.reader) as everything, watching(town.reader, "maples") as maples:
        town.admin.send("photos", shots(LOCALS[:4], 0, 3000, tags="momiji"))
        town.admin.send("photos", shots(LOCALS[:9], 0, 6000, tags="momiji;clinic"))
        town.admin.wait()
        town.admin.send("photos", shots(LOCALS[:6], 0, -3000, title="Red Gorge", tags="momiji"))
        for watcher in (everything, maples):
            watcher.until("APPEARED", "Red Gorge")
    for watcher, others in ((maples, set()), (everything, {"Long Meadow", "Old Cathedral"})):
        heard = [spot for change, spot in watcher.told if change != "GONE"]
        assert {spot.name for spot in heard if spot.lat > point(0, -2900)[0]} == others


def test_a_reader_hears_of_newcomers_only_at_the_third_and_the_spot_stays_where_it_was(town):
    with watching(town.reader) as reader:
        meadow = reader.until("SNAPSHOT", "Long Meadow")
        # A new name passes at once, which marks each step. The first newcomer fills a batch of 41.
        for count, stranger in enumerate(VISITORS[:3], 41):
            town.admin.send("photos", shots([stranger], -2982, 18, "2021-05-05T12:00"))
            town.admin.wait(settled=True)
            town.admin.curate(CITY, meadow.spot_id, name=f"Meadow of {count}")
            told = reader.until("CHANGED", f"Meadow of {count}")
            assert (told.obscurity == meadow.obscurity) == (count < 43)
            assert (told.lat, told.lon) == (meadow.lat, meadow.lon)


def test_a_late_watcher_shares_the_list_but_counts_newcomers_from_their_own_start(town):
    def arrive(count):
        town.admin.send("photos", shots([VISITORS[count]], -2982, 18, "2021-05-05T12:00"))
        town.admin.wait(settled=True)
        town.admin.curate(CITY, "Long Meadow" if not count else f"Meadow {count - 1}", name=f"Meadow {count}")
        return f"Meadow {count}"

    with watching(town.reader) as early:
        name = arrive(0)
        with watching(town.reader) as late:
            held = [early.until("CHANGED", name), late.until("SNAPSHOT", name)]
            for count, moves in ((1, [False, False]), (2, [True, False]), (3, [False, True])):
                name = arrive(count)
                told = [each.until("CHANGED", name) for each in (early, late)]
                assert [was.obscurity != now.obscurity for was, now in zip(held, told, strict=True)] == moves
                held = told


def test_a_list_is_worked_out_once_for_its_watchers_and_a_readers_is_not_the_admins(tmp_path):
    spying = patch.object(SpotAnswers, "listed", autospec=True, side_effect=SpotAnswers.listed)
    with served_town(tmp_path, max_watched_lists=2) as town, spying as listed, ExitStack() as stack:
        town.admin.spots(CITY, method="location")
        *readers, admin = (stack.enter_context(watching(each)) for each in [*[town.reader] * 10, town.admin])
        assert listed.call_count == 2
        assert all(each.held == readers[0].held != admin.held for each in readers)
        with pytest.raises(OverLimit, match="BYWAY_MAX_WATCHED_LISTS"):
            next(town.reader.watch(CITY, "church"))


def test_a_watcher_who_does_not_read_holds_up_no_one_and_catches_up(town):
    with watching(town.reader) as slow, watching(town.reader) as quick:
        for number, name in enumerate(["Ash Walk", "Birch Walk", "Cedar Walk"]):
            town.admin.send("photos", shots(LOCALS[:6], 0, 1000 * number, title=name))
            quick.until("APPEARED", name)
        slow.until("APPEARED", "Cedar Walk")
        assert set(slow.held) == set(town.reader.spots(CITY)["spot_id"])


def test_watchers_past_the_limit_are_refused_and_lists_are_still_served(town):
    with watching(town.reader), watching(town.reader):
        with pytest.raises(OverLimit, match="BYWAY_MAX_WATCHERS"):
            next(town.reader.watch(CITY))
        assert town.reader.spots(CITY).height == 2


def test_a_watch_outlives_a_restart_and_a_city_too_young_to_rank(tmp_path):
    with ExitStack() as clients:
        with serving(tmp_path) as address:
            admin = clients.enter_context(Client(address, ADMIN_TOKEN))
            admin.add_city(TOWN)
            watcher = clients.enter_context(watching(admin))
            assert not watcher.held
            stock(admin)
            watcher.until("APPEARED", "Old Cathedral")
        with Client(data_dir=tmp_path) as meanwhile:
            meanwhile.send("photos", shots(LOCALS[:6], 0, title="Old Mill"))
            meanwhile.wait()
        with serving(tmp_path, int(address.rpartition(":")[2])):
            watcher.until("SNAPSHOT", "Old Mill")
            assert len(watcher.held) == 3
            watcher.close()
        with pytest.raises(Unavailable):
            next(admin.watch(CITY))


def test_the_command_prints_an_object_a_line_until_it_is_stopped(town, monkeypatch):
    town.admin.wait(settled=True)
    monkeypatch.setenv("BYWAY_SERVER", town.address)
    monkeypatch.setenv("BYWAY_TOKEN", READER_TOKEN)
    arguments = [sys.executable, "-m", "byway", "watch", CITY, "church", "--format", "json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            event = json.loads(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert (event["change"], event["name"]) == ("snapshot", "Old Cathedral")
