"""No way of importing counts a person twice unasked."""

from unittest.mock import patch

import polars as pl
import pytest

from byway import Client, analyze
from byway.client import doubles
from byway.errors import Denied, InvalidInput, Lagging, Unavailable
from byway.sources.simulator import simulate
from tests.system.deployments import on_sqlite

RENAMED = "other-" + pl.col("user_id")


@pytest.fixture(scope="module")
def photos():
    return simulate(1500, 100, 0, seed=1).photos


@pytest.fixture
def importing(byway, tmp_path):
    def run(*arguments):
        for number, frame in enumerate(each for each in arguments if isinstance(each, pl.DataFrame)):
            frame.drop("clock").write_parquet(path := tmp_path / f"{number}.parquet")
            arguments = [path if each is frame else each for each in arguments]
        return byway("import", *arguments, "--no-wait")

    return run


def stored(client):
    return dict(client.sources().select("name", "photos").rows())


def test_an_import_stops_with_the_choices_and_each_of_them_works(byway, importing, photos):
    assert importing(photos, "--source", "kyoto").code == 0
    refused = importing(photos.drop("photo_id"))
    assert refused.code == 1
    people = photos["user_id"].n_unique()
    assert f"source kyoto share at least {people} people and 1,500 photos." in refused.err
    for choice in ("--source kyoto", "byway sources remove kyoto", "--different-people"):
        assert choice in refused.err
    with Client() as client:
        assert stored(client) == {"kyoto": 1500}
    assert importing(photos, "--source", "kyoto").code == 0
    assert "share" not in byway("sources").err
    assert importing(photos, "--source", "twins", "--different-people").code == 0
    assert byway("sources").err.count(f"The sources kyoto and twins share at least {people} people") == 1
    for name in ("kyoto", "twins"):
        byway("sources", "remove", name, "--no-wait")
    assert importing(photos).code == 0


def test_renamed_people_are_stopped_in_any_source_and_within_one_import(importing, photos):
    renamed = photos.with_columns(user_id=RENAMED)
    assert "repeats the photos before it" in importing(photos, renamed).err
    assert importing(photos).code == 0
    for source in ("default", "other"):
        refused = importing(renamed, "--source", source)
        assert "under other user ids" in refused.err
        assert "--source" not in refused.err


def test_strangers_who_are_numbered_alike_go_in_side_by_side(importing, photos):
    assert importing(photos, "--source", "one").code == 0
    assert importing(simulate(1500, 100, 0, seed=2).photos, "--source", "two").code == 0


def test_a_clients_sends_and_streams_are_stopped_before_the_archive_has_caught_up(tmp_path, photos):
    with on_sqlite(tmp_path / "deployed.sqlite", services=["ingest"]) as client:
        client.send("photos", simulate(300, 20, 0, seed=2).photos.with_columns(user_id=RENAMED), "two")
        client.send("photos", photos, "one")
        with pytest.raises(InvalidInput, match=r'(?s)use source="one".*different_people=True'):
            client.send("photos", photos, "two")
        with pytest.raises(InvalidInput, match="source one share"):
            list(client.stream_photos(photos.iter_slices(50), "three"))
        assert stored(client) == {"one": 1500, "two": 300}
        client.send("photos", photos, "three", different_people=True)
        assert [(each.source, each.photos) for each in client.overlaps("three")] == [("one", 1500)]


def test_with_no_other_source_nothing_is_read_and_a_long_stream_stops_asking(client, photos, monkeypatch):
    from byway.ingest import comparing

    asked, find = [], comparing.find_overlaps
    monkeypatch.setattr(comparing, "find_overlaps", lambda *both: asked.append(both[1]) or find(*both))
    monkeypatch.setattr(comparing, "sample", None)
    assert len(list(client.stream_photos([photos.head(100)] * 30))) == 30
    assert len(asked) == 11
    assert not any(request.columns for request in asked)


def test_a_send_is_acknowledged_while_the_archive_cannot_be_compared(client, photos, monkeypatch, caplog):
    def unreachable(*_):
        raise Unavailable("MongoDB is out of reach.")

    monkeypatch.setattr("byway.ingest.comparing.find_overlaps", unreachable)
    assert [client.send("photos", photos).accepted for _ in range(2)] == [1500] * 2
    assert caplog.text.count("not compared with other sources") == 1


def test_a_check_that_could_not_be_made_is_made_later(client, photos, monkeypatch):
    client.send("photos", photos, "one")
    monkeypatch.setattr(doubles, "_RETRY_S", 0)
    with patch("byway.ingest.comparing.find_overlaps", side_effect=Lagging("The archive lags.")):
        assert client.send("photos", photos, "two").accepted == 1500
    with pytest.raises(InvalidInput, match="count twice"):
        client.send("photos", photos, "two")


def test_a_writer_can_write_and_learns_nothing_of_who_is_stored(tmp_path, photos, importing, monkeypatch):
    tokens = {f"{role}_token": f"{role}-{'x' * 32}" for role in ("reader", "writer", "admin")}
    with on_sqlite(tmp_path / "deployed.sqlite", services=["ingest"], **tokens) as anyone:
        monkeypatch.setenv("BYWAY_SERVER", anyone.remote.address)
        with Client(token=tokens["admin_token"]) as admin, Client(token=tokens["writer_token"]) as writer:
            admin.add_city("Kyoto")
            admin.send("photos", photos, "one")
            assert writer.send("photos", photos, "two").accepted == 1500
            with pytest.raises(Denied):
                writer.overlaps("two")
            assert admin.overlaps("two")
        monkeypatch.setenv("BYWAY_TOKEN", tokens["writer_token"])
        outcome = importing(photos, "--source", "three")
        assert (outcome.code, "Only the admin's token can compare" in outcome.err) == (0, True)


def test_analyze_refuses_inputs_that_hold_the_same_people(photos):
    renamed = photos.with_columns(user_id=RENAMED)
    for given in ({"a": photos, "b": photos.head(100)}, {"a": photos, "b": renamed}, [photos, renamed]):
        with pytest.raises(InvalidInput, match=r"count twice.*different_people=True"):
            analyze(given)
        analyze(given, different_people=True)
    assert analyze([photos, photos]).sources()["photos"].to_list() == [1500]
