"""Commands on a data folder: what they compute and keep, and how they share it with `byway serve`."""

import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import bson
import polars as pl
import pytest

from byway import Client
from byway.assembly.folder.folder import node_for_services
from byway.assembly.folder.kept import KeptResults
from byway.core import batch
from byway.engine.sqlite import Database
from byway.engine.store.encoding import FOLDER_FORMAT, FORMAT
from byway.errors import BywayError, InvalidInput, NotFound
from byway.geo.cities import circle
from byway.ingest.writes.admission import validate
from byway.settings import Settings
from byway.sources.files.table import Options
from byway.sources.frames.records import sendable
from byway.v1.common_pb2 import Wait
from tests.spot.towns import CITY, LOCALS, at, shots, stock
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import served
from tests.system.histories import OSAKA, photo, plain_import, play, random_history

MAIN_STEPS = {"social", "visits", "scores", "spots"}


@pytest.fixture
def runs(monkeypatch):
    """Returns the steps whose models have run since it was last called."""
    ran = []
    for name, step in batch.STEPS.items():
        noting = step._replace(
            model=lambda *given, name=name, make=step.model: ran.append(name) or make(*given)
        )
        monkeypatch.setitem(batch.STEPS, name, noting)

    def since():
        found, ran[:] = [*ran], []
        assert len(found) == len({*found}), "a step ran twice"
        return {*found}

    return since


@pytest.fixture
def imported(byway, runs):
    with Client() as client:
        play(plain_import(), client).wait(settled=True)
    assert runs() == MAIN_STEPS
    return byway.data_dir


def while_spots_are_computed(monkeypatch, action):
    """Runs `action` on another thread, once, before the next run of the spots step reads its inputs."""
    read, pending = KeptResults.read, [action]

    def reading(self, city, step, stamp):
        if step == "spots" and pending:
            with ThreadPoolExecutor() as pool:
                pool.submit(pending.pop()).result()
        return read(self, city, step, stamp)

    monkeypatch.setattr(KeptResults, "read", reading)


def stored_format(folder):
    with closing(sqlite3.connect(folder / "byway.sqlite")) as db:
        [(body,)] = db.execute("SELECT body FROM documents WHERE collection = 'meta' AND id = 'store'")
    return bson.decode(body)["format"]


def test_a_list_after_an_import_loads_no_model_and_no_worker(imported):
    program = "import sys; from byway.cli.main import main; main(['spots', 'Kyoto']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=os.environ)
    assert "Error" not in done.stderr
    loaded = done.stdout.splitlines()[-1].split()
    assert "byway.spot.api" in loaded
    assert not [name for name in loaded if name.endswith(".worker") and name.startswith("byway.")]
    assert not {"numba", "sklearn", "scipy", "byway.core.spots.model"} & {*loaded}


def test_a_write_redoes_only_the_steps_that_rest_on_it(imported, runs):
    def redone(write):
        with Client() as client:
            write(client)
        with Client() as client:
            client.spots("Kyoto")
            client.users("Kyoto")
        return runs()

    assert redone(lambda client: client.status()) == set()
    assert redone(lambda client: client.exclude("Kyoto", 35.0, 135.78, 100)) == {"spots"}
    assert redone(lambda client: client.send("places", [{"name": "Gate", "lat": 35, "lon": 135.7}])) == {
        "spots"
    }
    label = {"user_id": "u1", "city": "Kyoto", "familiar": True}
    assert redone(lambda client: client.send("labels", [label])) == {"scores", "spots"}
    home = {"user_id": "u1", "location": "Kyoto"}
    assert redone(lambda client: client.send("users", [home])) == {"social", "scores", "spots"}
    assert redone(lambda client: client.send("photos", [photo()])) == MAIN_STEPS
    assert redone(lambda client: client.add_city(circle("Kyoto", 35.0, 135.77, 9))) == MAIN_STEPS
    assert redone(lambda client: client.rebuild()) == MAIN_STEPS


def test_users_trains_only_what_it_prints(byway, imported, runs):
    plain = byway("users", "Kyoto", "--format", "csv").out
    assert runs() == {"groups", "location"}
    assert byway("users", "Kyoto", "--method", "dwe").code == 0
    assert runs() == {"ensembles"}
    assert byway("users", "Kyoto", "--format", "csv").out == plain
    assert runs() == set()


def test_forget_drops_the_results_and_leaves_the_fits_to_the_next_read(byway, imported, runs):
    with Client() as client:
        person = client.users("Kyoto", limit=1)["user_id"][0]
    byway("forget", person)
    assert not runs()
    with Client() as client:
        assert person not in client.users("Kyoto", limit=0)["user_id"]
        client.spots("Kyoto")
    assert runs() == MAIN_STEPS


def test_a_city_without_photos_runs_no_model(client, runs):
    play(plain_import(), client).add_city(circle("Empty", -30, 20, 5))
    client.wait(settled=True)
    assert runs() == MAIN_STEPS


def test_settling_again_beside_a_city_without_photos_reads_no_friendships(imported, monkeypatch):
    with Client() as client:
        client.add_city(OSAKA)
        client.wait(settled=True)
    monkeypatch.setattr(batch.Batch, "_read_network", reading := Mock())
    with Client() as client:
        client.wait(settled=True)
    reading.assert_not_called()


def test_kept_results_do_not_outlast_a_change_of_floor_or_vocabulary(tmp_path, monkeypatch):
    def ask(question):
        with Client(data_dir=tmp_path / "data") as client:
            return question(client)

    def has_glade(client):
        return at(client.spots(CITY, level=3), 0).height == 1

    ask(lambda client: stock(client, shots(LOCALS[:6], 0, title="Zorbly Glade")))
    monkeypatch.setenv("BYWAY_MIN_PEOPLE", "7")
    assert not ask(has_glade)
    monkeypatch.delenv("BYWAY_MIN_PEOPLE")
    assert ask(has_glade)

    monkeypatch.setenv("BYWAY_VOCABULARY", str(words := tmp_path / "words.toml"))
    with pytest.raises(InvalidInput, match="BYWAY_VOCABULARY"):
        ask(has_glade)
    words.write_text("")
    assert ask(has_glade)
    words.write_text('[words]\nprivate = ["zorbly"]')
    assert not ask(has_glade)


def test_a_read_that_a_write_overtakes_answers_as_before_it_and_keeps_nothing(tmp_path, monkeypatch):
    with Client(data_dir=tmp_path) as client:
        stock(client, shots(LOCALS[:6], 0))
        client.send("photos", shots(["leaver"], 0))
        while_spots_are_computed(monkeypatch, lambda: client.forget("leaver"))
        assert at(client.spots(CITY, level=3), 0)["people"].item() == 7
    with closing(sqlite3.connect(tmp_path / "byway.sqlite")) as db:
        assert db.execute("SELECT id FROM documents WHERE collection = 'kept'").fetchall() == []
    with Client(data_dir=tmp_path) as client:
        assert at(client.spots(CITY, level=3), 0)["people"].item() == 6


def test_reads_stay_whole_while_another_command_writes(tmp_path):
    with Client(data_dir=tmp_path, lasting=True) as holder, Client(data_dir=tmp_path) as other:
        stock(holder, shots(LOCALS[:6], 0))
        done = threading.Event()

        def read():
            counts = []
            while not done.wait(0.01):
                spots = at(holder.spots(CITY, month=6, level=3, wait="none"), 0)
                counts.append((int(holder.freshness.token), spots["people"].item()))
            return counts

        first = int(other.wait().token)
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(read)
            # More than enough small writes for the archive to merge its segments.
            for number in range(30):
                other.send("photos", shots([f"guest{number}"], 0))
                done.wait(0.03)
            done.set()
        assert {people - (token - first) for token, people in reading.result()} == {6}
        assert at(holder.spots(CITY, level=3), 0)["people"].item() == 36


def test_a_watcher_follows_the_writes_of_other_commands(tmp_path):
    with (
        Client(data_dir=tmp_path, lasting=True) as holder,
        Client(data_dir=tmp_path) as other,
        closing(stock(holder).watch(CITY, level=3)) as watching,
    ):
        assert next(watching).first
        other.send("photos", shots(LOCALS[:6], 0))
        new = at(other.spots(CITY, level=3), 0)["spot_id"].item()
        assert new in [event.spot.spot_id for event in next(watching).events]
        other.remove_city(CITY)
        with pytest.raises(NotFound, match="no longer tracked"):
            next(watching)


def test_a_command_takes_the_folder_from_a_map_that_stops_as_it_is_looked_up(tmp_path, monkeypatch):
    holder, read = stock(Client(data_dir=tmp_path, lasting=True)), Path.read_text

    def reading(path, *more, **named):
        if path.name == "server.json":
            holder.close()
        return read(path, *more, **named)

    monkeypatch.setattr(Path, "read_text", reading)
    with Client(data_dir=tmp_path) as client:
        assert len(client.cities()) == 1


def test_a_write_that_fails_leaves_nothing_behind_and_the_next_one_works(client, monkeypatch):
    before = play(plain_import(), client).sources()
    token = client.wait().token
    with monkeypatch.context() as patch, pytest.raises(BywayError, match="disk"):
        patch.setattr(KeptResults, "drop_outdated", Mock(side_effect=sqlite3.OperationalError("full")))
        client.send("photos", [photo("lost")])
    assert client.sources().equals(before)
    assert client.wait().token == token
    wait = Wait(token=client.send("photos", [photo("kept")]).token)
    assert {"lost", "kept"} & {*client.users("Kyoto", wait=wait)["user_id"]} == {"kept"}


def checked(*photos):
    return validate("photos", sendable("photos", photos, Options()).records)[0]


def test_loaded_and_sent_photos_turn_away_each_others_older_revisions(client):
    def version(name, revision):
        return photo(photo_id=name, revision=revision, day=revision)

    client.send("photos", [version("sent", 5)])
    client.folder.load("photos", "default", [checked(version("sent", 4)), checked(version("loaded", 3))])
    client.send("photos", [version("loaded", 2)])
    days = client.stored_photos(["newcomer"]).select("photo_id", pl.from_epoch("taken_at").dt.day())
    assert dict(days.rows()) == {"sent": 5, "loaded": 3}


def test_a_load_that_is_cut_short_stores_nothing_and_the_next_one_works(client):
    def batches():
        yield checked(photo("lost"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.folder.load("photos", "default", batches())
    assert client.sources().is_empty()
    client.folder.load("photos", "default", [checked(photo("kept"))])
    assert client.stored_photos(["lost", "kept"])["user_id"].to_list() == ["kept"]


def test_a_history_that_passes_between_commands_and_serve_settles_to_a_fresh_import(tmp_path):
    steps, folder = random_history(7, photos=1500, largest_batch=800), tmp_path / "shared"
    size = -(-len(steps) // 4)
    for number in range(4):
        with Client(data_dir=folder) if number % 2 else served(folder) as client:
            play(steps[number * size : (number + 1) * size], client)
            # The first `serve` stops with work undone.
            if number:
                client.wait(settled=True)
    expected = fresh_answers(steps, slow=False)
    for opened in (served, lambda folder: Client(data_dir=folder)):
        with opened(folder) as client:
            assert_same(answers(client, slow=False), expected)


def test_serve_answers_no_read_before_it_has_rebuilt_what_commands_wrote(imported):
    with Client() as client:
        people, token = client.users("Kyoto").height, client.wait().token
    # This is all that a `serve` that is killed at its start gets done.
    with closing(Database(imported / "byway.sqlite")) as database:
        node_for_services(Settings(), database)
    with served(imported) as client:
        assert client.users("Kyoto", wait="none").height == people
        assert client.users("Kyoto", wait=Wait(token=token)).height == people
        rebuilt = client.wait().token
    # Reading gives the services nothing to do again.
    with Client() as client:
        client.spots("Kyoto")
    with served(imported) as client:
        assert client.wait().token == rebuilt
        assert client.users("Kyoto", wait="none").height == people


def test_an_old_id_resolves_whichever_side_gave_it_out(tmp_path):
    sides, ids = [lambda folder: Client(data_dir=folder), served], []
    with Client(data_dir=tmp_path) as client:
        stock(client)
    for number in range(4):
        with sides[number % 2](tmp_path) as client:
            # A spot's id comes from its first photo.
            client.send("photos", shots(LOCALS[:6], 60 - 20 * number, when=f"{2012 - number}-06-01T12:00"))
            ids.append(at(client.spots(CITY, level=3), 30)["spot_id"].item())
            assert {client.spot(CITY, old).spot.spot_id for old in ids} == {ids[-1]}
    assert len({*ids}) == 4


def test_only_a_folder_that_commands_have_stored_in_is_closed_to_the_first_release(tmp_path):
    with served(tmp_path) as client:
        stock(client).wait(settled=True)
    with Client(data_dir=tmp_path) as client:
        client.sources()
        client.status()
    assert stored_format(tmp_path) == FORMAT
    with Client(data_dir=tmp_path) as client:
        client.spots(CITY)
    assert stored_format(tmp_path) == FOLDER_FORMAT > FORMAT
