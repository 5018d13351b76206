"""A city that fails, or is slow to load, on a shard that it shares with another."""

import threading
from collections import Counter
from contextlib import closing

import polars as pl
import pytest

from byway import Client
from byway.core.authority.location.model import LocationModel
from byway.core.model import SLOW
from byway.core.spots.model import SpotModel
from byway.engine.sqlite import Database, SqliteBus
from byway.errors import InvalidInput, Lagging, NotReady
from byway.ingest.writes.admission import input_messages
from byway.v1.common_pb2 import Wait
from byway.v1.ingest_pb2 import SendMarkRequest
from byway.v1.ingest_pb2_grpc import IngestServiceStub
from deploy.local.cluster import serving
from tests.deploy.waiting import eventually
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import on_sqlite
from tests.system.histories import KYOTO, OSAKA, photo, plain_import, play
from tests.system.test_forgetting import PERSON, in_sqlite, traces, with_the_person

pytestmark = pytest.mark.timeout(120)

# Failed fits are tried again with no read waiting.
UNASKED = {"settle_quiet_s": 5}
TWO_CITIES = [("add_city", OSAKA), *plain_import()]


def in_osaka(user):
    return photo(user, lat=OSAKA.lat, lon=OSAKA.lon)


class Fault:
    """Comes before one method of Kyoto's model, or before the work of its fits."""

    def __init__(self, monkeypatch, model, method):
        self.on, self.open, self.calls = False, threading.Event(), Counter()
        self.open.set()
        real = getattr(model, method)

        def in_kyoto(each):
            return (each._context.city.lat if model is SpotModel else each._origin[0]) == KYOTO.lat

        def scoring(each, results):
            real(each, results)
            in_kyoto(each) and self.strike()

        def fitting(each, lane):
            work = real(each, lane)
            return (lambda: self.strike() or work()) if in_kyoto(each) else work

        monkeypatch.setattr(model, method, fitting if method == "fit" else scoring)

    def strike(self):
        self.calls[self.on] += 1
        self.open.wait()
        if self.on:
            raise ZeroDivisionError(PERSON)


def failing(client):
    return {(each.name, one.city, one.lane) for each in client.status() for one in each.failures}


def assert_osaka_goes_on(client, user):
    wait = Wait(token=client.send("photos", [in_osaka(user)]).token, settled=True)
    assert client.user("Osaka", user, all_methods=True, wait=wait).user.photos == 1
    client.topics("大阪", wait=wait)
    assert client.freshness.settled
    assert not client.freshness.stale


def test_a_city_fails_alone_here_and_downstream_says_why_and_recovers(tmp_path, monkeypatch, byway):
    fault, late = Fault(monkeypatch, LocationModel, "score"), ("send", "photos", [photo()], "default")
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        before = play(TWO_CITIES, client).spots("Kyoto")
        fault.on = True
        token = client.send(*late[1:]).token
        # The client's deadline is longer than this test may take.
        with pytest.raises(NotReady, match="The location service cannot score Kyoto: ZeroDivisionError in"):
            client.spots("Kyoto", wait=Wait(token=token))
        assert_osaka_goes_on(client, "first")
        assert client.spots("Kyoto", wait="none").equals(before)
        assert client.freshness.stale
        assert not client.freshness.settled
        assert client.wait(settled=True).stale
        assert failing(client) == {(name, "kyoto", "") for name in ("location", "ensemble", "spot")}
        assert not any(each.problem or each.lag for each in client.status())
        eventually(lambda: serving(int(client.node.peers["spot"].address.rpartition(":")[2]), ""))
        monkeypatch.setenv("BYWAY_SERVER", client.node.peers["spot"].address)
        status = byway("status", "--format", "csv")
        assert status.code == 1
        assert "cannot score Kyoto" in status.out
        assert PERSON not in status.out
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        assert ("location", "kyoto", "") in failing(client)
        with pytest.raises(NotReady, match="cannot score Kyoto"):
            client.users("Kyoto")
        tries = fault.calls[True]
        eventually(lambda: fault.calls[True] > tries)
        fault.on = False
        # New rows have it tried again, and a read of them waits for that.
        assert client.user("Kyoto", "cure", wait=Wait(token=client.send("photos", [photo("cure")]).token))
        found = answers(client)
        assert failing(client) == set()
    more = pl.DataFrame([photo(), in_osaka("first"), photo("cure")])
    with Client(data_dir=tmp_path / "fresh") as fresh:
        play(TWO_CITIES, fresh).send("photos", more)
        assert_same(found, answers(fresh))


def test_a_failing_slow_fit_spoils_only_the_reads_that_want_it(tmp_path, monkeypatch):
    fault = Fault(monkeypatch, LocationModel, "fit")
    fault.on = True
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        play(TWO_CITIES, client)
        with pytest.raises(NotReady, match="location service cannot fit the slow methods for Kyoto"):
            client.users("Kyoto", all_methods=True)
        assert_same(answers(client, slow=False), fresh_answers(TWO_CITIES, slow=False))
        assert not client.wait(settled=True).stale
        assert_osaka_goes_on(client, "first")
        assert ("location", "kyoto", SLOW) in failing(client)
        fault.on = False
        client.send("photos", [photo()])
        assert client.users("Kyoto", all_methods=True)["location"].null_count() == 0


def test_a_failing_refit_leaves_writes_applied_and_a_hiding_is_never_left_undone(tmp_path, monkeypatch):
    refit, score = Fault(monkeypatch, SpotModel, "fit"), Fault(monkeypatch, SpotModel, "score")
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        top = play(TWO_CITIES, client).spots("Kyoto", sort="popularity").row(0, named=True)
        refit.on = True
        client.send("photos", [photo(lat=top["lat"], lon=top["lon"])])
        with pytest.raises(NotReady, match="spot service cannot refit Kyoto"):
            client.spots("Kyoto")
        assert client.spot("Kyoto", top["spot_id"], wait="applied").spot.people == top["people"] + 1
        score.on = True
        client.wait(client.curate("Kyoto", top["spot_id"], hidden=True).token)
        with pytest.raises(NotReady, match="spot service cannot score Kyoto"):
            client.spots("Kyoto", wait="none")


@pytest.mark.parametrize("model", [LocationModel, SpotModel])
def test_a_person_is_erased_from_a_city_that_fails(tmp_path, monkeypatch, model):
    fault, steps, file = Fault(monkeypatch, model, "score"), with_the_person(), tmp_path / "byway.sqlite"
    with on_sqlite(file, 1, **UNASKED) as client:
        play(steps, client).users("Kyoto", all_methods=True)
        client.wait(settled=True)
        fault.on = True
        client.wait(client.forget(PERSON))
        with pytest.raises(NotReady, match="cannot score Kyoto"):
            client.spots("Kyoto", wait="none")
    assert traces(in_sqlite(tmp_path)) == set()
    fault.on = False
    with on_sqlite(file, 1, **UNASKED) as client:
        eventually(lambda: not failing(client))
        found = answers(client)
    with Client(data_dir=tmp_path / "fresh") as fresh:
        play(steps, fresh).forget(PERSON)
        assert_same(found, answers(fresh))


def test_no_first_fit_holds_up_another_city_when_new_or_after_a_restart_an_erasure_or_an_exclusion(
    tmp_path, monkeypatch
):
    fault = Fault(monkeypatch, SpotModel, "fit")

    def while_fitting(client, user, write):
        fault.open.clear()
        fits = fault.calls.total()
        write()
        eventually(lambda: fault.calls.total() > fits)
        assert_osaka_goes_on(client, user)
        with Client(client.node.peers["spot"].address, timeout_s=0.6) as hasty, pytest.raises(Lagging):
            hasty.spots("Kyoto", wait="applied")
        fault.open.set()
        assert client.spots("Kyoto").height > 0

    never = {"settle_quiet_s": 3600}
    with on_sqlite(tmp_path / "db", 1, **never) as client:
        while_fitting(client, "new", lambda: play(TWO_CITIES, client))
    with on_sqlite(tmp_path / "db", 1, **never) as client:
        while_fitting(client, "restart", lambda: client.send("photos", [photo()]))
        while_fitting(client, "erasure", lambda: client.forget("newcomer"))
        while_fitting(client, "exclusion", lambda: client.exclude("Kyoto", 35.1, 135.8, 10))


def test_a_command_reports_a_city_that_fails_and_scores_the_others(client, monkeypatch, caplog):
    Fault(monkeypatch, SpotModel, "fit").on = True
    play(TWO_CITIES, client).send("photos", [in_osaka("first")])
    assert client.wait(settled=True).stale
    assert "Byway cannot score Kyoto: ZeroDivisionError" in caplog.text
    assert_osaka_goes_on(client, "second")


def test_a_mark_of_no_level_is_refused_and_one_that_the_first_release_took_harms_nothing(tmp_path):
    mark = {"city": "kyoto", "kind": "hide", "lat": 35.0036, "lon": 135.7785, "level": 5}
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        before = play(TWO_CITIES, client).spots("Kyoto")
        with pytest.raises(InvalidInput, match="no level 5"):
            client.node.peers["ingest"].stub(IngestServiceStub, 10).SendMark(SendMarkRequest(**mark))
    key = pl.lit(1, pl.UInt64)
    rows = pl.DataFrame([mark | {"radius_m": 0.0, "text": "", "deleted": False}]).with_columns(
        key=key, person=key
    )
    with closing(Database(tmp_path / "db")) as database:
        SqliteBus(database, 1).publish(list(input_messages("marks", "", rows, 1)))
    with on_sqlite(tmp_path / "db", 1, **UNASKED) as client:
        assert_same({"spots": client.spots("Kyoto")}, {"spots": before})
        assert failing(client) == set()
