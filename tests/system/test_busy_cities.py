"""What a read with the default wait gets, and starts, while writes keep coming."""

from unittest.mock import patch

from byway.engine.reading.progress import Progress
from byway.engine.scheduling.arrivals import Arrivals
from tests.spot.towns import CITY, LOCALS, served_town, shots, streaming


def test_a_city_is_busy_once_writes_have_kept_coming_and_until_they_pause():
    arrivals, busy = Arrivals(quiet_s=5), []
    for version, now in enumerate([0, 4, 6, 10, 16]):
        arrivals.note("kyoto", version, now)
        busy.append(arrivals.busy(now))
    assert busy == [{}, {}, {"kyoto": 2}, {"kyoto": 3}, {}]
    for now in (20, 24):
        arrivals.note("kyoto", 9, now)
    assert (arrivals.calm_at(), arrivals.busy(28), arrivals.busy(29)) == (29, {"kyoto": 9}, {})


def test_by_default_a_reader_starts_no_refit_under_a_stream_but_gets_its_own_writes_settled(tmp_path):
    asking = patch.object(Progress, "_ask_to_settle", autospec=True, side_effect=Progress._ask_to_settle)
    with served_town(tmp_path, settle_quiet_s=3) as town:
        with streaming(town), asking as asked:
            for read in (town.reader.spots, town.admin.spots, town.admin.users):
                assert read(CITY).height
            assert not (asked.called or town.admin.freshness.settled)
            # Only a fit reads the name of a new spot.
            town.admin.send("photos", shots(LOCALS[:6], 0, title="Old Mill"))
            assert "Old Mill" in town.admin.spots(CITY)["name"]
            assert asked.called
        town.reader.spots(CITY)
        assert town.reader.freshness.settled
