import time
from contextlib import closing

import bson
import polars as pl
import pytest
from pymongo import MongoClient

from byway import Client
from byway.core.arrays.keys import person_keys
from byway.engine.sqlite import Database, SqliteSubscription
from byway.engine.store.encoding import decode
from byway.errors import NotFound
from byway.topology import FORGOTTEN, SERVICES
from tests.system.deployments import on_servers, on_sqlite, real_settings, served
from tests.system.histories import photo, plain_import, play

PERSON, WORD = "quentin-zyxwv", "qwertzuiop"
EVERY_WORKER = {f"{name}.segments" for name in (*SERVICES, "graph_edges")}
KEY = int(person_keys("default", pl.Series([PERSON]))[0])


def with_the_person():
    steps = plain_import(1500, 100, 300)
    other = steps[-1][2]["user_id"][0]
    own = {
        "title": WORD,
        "tags": WORD,
        "author": WORD,
        "license": "CC BY 2.0",
        "url": "https://photos.example/",
    }
    photos = [photo(PERSON, day, photo_id=f"{PERSON}/{day}", **own) for day in range(1, 20)]
    return [
        *steps,
        ("send", "photos", photos),
        (
            "send",
            "photos",
            [photos[0] | {"title": f"{WORD} edited"}, photos[1] | {"deleted": True, "revision": 5}],
        ),
        ("send", "users", [{"user_id": PERSON, "location": f"Kyoto, {WORD}"}]),
        ("send", "labels", [{"user_id": PERSON, "city": "Kyoto", "familiar": True}]),
        (
            "send",
            "friendships",
            [{"user_id": PERSON, "friend_id": other}, {"user_id": other, "friend_id": PERSON}],
        ),
    ]


def traces(documents):
    """The collections that hold the person's id, words or hashed id, packed rows included."""
    found = set()
    for collection, document in documents:
        text = str({name: value for name, value in document.items() if name not in ("data", "tables")})
        for data in [document["data"]] if "data" in document else document.get("tables", {}).values():
            text += decode(data).write_json()
        if any(trace in text for trace in (PERSON, WORD, str(KEY), f"{KEY:016x}")):
            found.add(collection)
    return found


def in_sqlite(folder):
    with closing(Database(folder / "byway.sqlite")) as database, database.transaction() as db:
        for topic, value in db.execute("SELECT topic, value FROM log"):
            assert (topic, len(value)) == (FORGOTTEN, 8)
            assert int.from_bytes(value) != KEY
        return [
            (name, bson.decode(body)) for name, body in db.execute("SELECT collection, body FROM documents")
        ]


def in_mongodb(database):
    return [
        (name, document) for name in database.list_collection_names() for document in database[name].find()
    ]


def test_a_forgotten_person_is_in_no_collection_and_no_replay_or_import_restores_them(kafka, mongo):
    settings, steps = real_settings(kafka, mongo), with_the_person()
    with MongoClient(mongo.uri) as server:
        database = server[settings.namespace]
        with on_servers(settings) as client:
            assert play(steps, client).user("Kyoto", PERSON, all_methods=True).user.photos == 18
            client.wait(settled=True)
            while "ensemble.scores" not in traces(in_mongodb(database)):
                time.sleep(0.1)
            assert traces(in_mongodb(database)) == {*EVERY_WORKER, "ensemble.scores"}
            client.wait(client.forget(PERSON), settled=True)
            assert traces(in_mongodb(database)) == set()
        # Every worker reads its whole topic again.
        for name in database.list_collection_names():
            if name.endswith(".heads"):
                database[name].update_many({}, {"$set": {"offset": 0}})
        with on_servers(settings) as client:
            client.wait(client.rebuild(), settled=True)
            play(steps, client).wait(settled=True)
            assert PERSON not in client.users("Kyoto", all_methods=True)["user_id"]
        assert traces(in_mongodb(database)) == set()


def assert_in_no_file(folder):
    assert traces(in_sqlite(folder)) == set()
    files = b"".join(path.read_bytes() for path in folder.iterdir())
    assert not any(trace in files for trace in (PERSON.encode(), WORD.encode(), KEY.to_bytes(8, "little")))


def commands(folder):
    return Client(data_dir=folder)


@pytest.mark.parametrize(
    ("importer", "holders"), [(commands, {"ingest.segments", "kept"}), (served, EVERY_WORKER)]
)
def test_a_forgotten_person_is_in_no_embedded_file(byway, importer, holders):
    steps = with_the_person()
    with importer(byway.data_dir) as client:
        play(steps, client).users("Kyoto", all_methods=True)
        client.wait(settled=True)
    assert traces(in_sqlite(byway.data_dir)) == holders
    for options in (["--no-wait"], []):
        assert byway("forget", PERSON, *options).code == 0
        assert_in_no_file(byway.data_dir)
        with Client() as client, pytest.raises(NotFound, match="no photos"):
            play(steps, client).user("Kyoto", PERSON)


def test_a_removed_sources_people_are_in_no_embedded_file(byway):
    with Client() as client:
        play(with_the_person(), client).users("Kyoto", all_methods=True)
        client.wait(settled=True)
    assert byway("sources", "remove", "default", "--no-wait").code == 0
    assert_in_no_file(byway.data_dir)


def test_a_person_forgotten_under_serve_is_in_nothing_that_commands_kept(tmp_path):
    with commands(tmp_path) as client:
        play(with_the_person(), client).users("Kyoto", all_methods=True)
    with served(tmp_path) as client:
        client.wait(client.forget(PERSON), settled=True)
    assert "kept" not in {collection for collection, _ in in_sqlite(tmp_path)}
    assert_in_no_file(tmp_path)


def test_the_next_command_finishes_an_erasure_that_serve_left_half_done(tmp_path):
    with served(tmp_path) as client:
        play(with_the_person(), client).wait(settled=True)
    with on_sqlite(tmp_path / "byway.sqlite", 1, services=["ingest"]) as client:
        client.forget(PERSON)
        client.sources()
    with commands(tmp_path) as client:
        client.status()
    assert_in_no_file(tmp_path)


def test_an_erasure_that_serve_has_applied_but_not_settled_is_whole(tmp_path):
    with served(tmp_path, settle_quiet_s=300) as client:
        play(with_the_person(), client).users("Kyoto", all_methods=True)
        client.wait(settled=True)
        client.wait(client.forget(PERSON))
    with commands(tmp_path) as client:
        client.status()
    assert_in_no_file(tmp_path)


def test_the_next_command_drops_the_events_that_serve_had_applied_when_it_was_killed(tmp_path, monkeypatch):
    # A worker trims the log only after its commit.
    with monkeypatch.context() as patch:
        patch.setattr(SqliteSubscription, "commit", lambda *_: None)
        with served(tmp_path) as client:
            play(with_the_person(), client).wait(client.forget(PERSON))
    with commands(tmp_path) as client:
        client.status()
    assert_in_no_file(tmp_path)


@pytest.mark.parametrize("opened", [commands, served])
def test_an_erasure_reaches_the_unused_space_of_the_files_pages(tmp_path, opened):
    with opened(tmp_path) as client:
        client.wait(client.send("photos", [photo(PERSON)]).token)
    # SQLite leaves such a copy now and then, when it moves a row to another page.
    with (file := tmp_path / "byway.sqlite").open("r+b") as pages:
        pages.seek(2000)
        pages.write(PERSON.encode())
    with opened(tmp_path) as client:
        client.wait(client.forget(PERSON))
        assert opened is served or PERSON.encode() not in file.read_bytes()
    assert_in_no_file(tmp_path)


def test_a_source_of_places_alone_does_not_make_forgetting_ask_which(client):
    client.send("photos", [photo(PERSON)], "flickr")
    client.send("places", [{"name": "Gate", "lat": 35.0, "lon": 135.7}], "map")
    client.forget(PERSON)
    assert client.stored_photos([PERSON], "flickr").is_empty()
