import random
import threading
import time

import polars as pl
import pytest

from byway import Client
from byway.errors import InvalidInput, NotFound
from byway.v1.common_pb2 import Wait
from tests.system.answers import answers, assert_same, fresh_answers
from tests.system.deployments import on_sqlite
from tests.system.histories import KYOTO, photo, plain_import, play, random_history

NEVER = {"settle_quiet_s": 3600, "settle_max_age_s": 3600}


def thirds(steps):
    third = len(steps) // 3
    return steps[:third], steps[third : 2 * third], steps[2 * third :]


@pytest.mark.parametrize(("seed", "partitions", "quiet_s"), [(1, 1, 0.2), (2, 3, 3600)])
def test_any_history_with_restarts_settles_to_a_fresh_import(tmp_path, seed, partitions, quiet_s):
    steps, chance = random_history(seed, largest_batch=800), random.Random(seed)
    for part in thirds(steps):
        with on_sqlite(tmp_path / "streamed", partitions, settle_quiet_s=quiet_s) as client:
            for step in part:
                play([step], client)
                if chance.random() < 0.3:
                    client.wait(settled=chance.random() < 0.3)
    with on_sqlite(tmp_path / "streamed", partitions) as client:
        found = answers(client)
    assert found["kyoto spots 3"].height > 10
    assert {"park", "temple"} <= {*found["kyoto spots None"]["kind"]}
    assert found["kyoto spots None"]["district"].n_unique() > 5
    assert found["kyoto users"]["svm"].null_count() == 0
    assert_same(found, fresh_answers(steps))


def test_a_history_spread_over_commands_settles_to_a_fresh_import(tmp_path):
    steps = random_history(4)
    for number, part in enumerate(thirds(steps)):
        with Client(data_dir=tmp_path / "streamed") as client:
            play(part, client)
            if number == 0:
                answers(client)
    with Client(data_dir=tmp_path / "streamed") as client:
        assert_same(answers(client), fresh_answers(steps))


def test_spots_settle_exactly_when_only_authority_has_changed(tmp_path):
    steps = plain_import()
    unfriending = ("send", "friendships", steps[2][2].head(3).with_columns(deleted=True), "default")
    with on_sqlite(tmp_path / "streamed", 1, **NEVER) as client:
        play(steps, client).wait(settled=True)
        play([unfriending], client).wait()
        found = answers(client, slow=False)
    assert_same(found, fresh_answers([*steps, unfriending], slow=False))


@pytest.mark.timeout(60)
def test_no_token_hangs_after_an_unsettled_city_is_removed(tmp_path):
    with on_sqlite(tmp_path / "db", 1, **NEVER) as client:
        play(plain_import(), client).wait()
        client.wait(client.send("photos", [photo()]).token)
        assert client.wait(client.remove_city("Kyoto"), settled=True).settled


def test_applied_results_stay_close_to_settled_ones_while_a_tenth_more_arrives(tmp_path):
    *steps, (_, _, photos, _) = plain_import(20_000, 1_500, 6_000, seed=5)
    photos = photos.sample(fraction=1, shuffle=True, seed=5)
    with on_sqlite(tmp_path / "db", 1, **NEVER) as client:
        play(steps, client).send("photos", photos.head(18_000))
        client.wait(settled=True)
        for batch in photos.tail(2_000).iter_slices(400):
            client.wait(client.send("photos", batch).token)
        users, spots = client.users("Kyoto", wait="applied"), client.spots("Kyoto", wait="applied")
        assert not client.freshness.settled
        users = users.join(client.users("Kyoto"), on="user_id")
        settled = client.spots("Kyoto").filter(pl.col("people") >= 20)
        spots = settled.join(spots, on="spot_id")
    authority, obscurity = (
        (users["authority"] - users["authority_right"]).abs(),
        (spots["obscurity"] - spots["obscurity_right"]).abs(),
    )
    assert authority.mean() < 0.01
    assert obscurity.mean() < 0.03
    assert spots.height > 0.8 * settled.height


def test_a_new_photo_is_applied_without_a_refit_and_rewrites_few_rows(tmp_path):
    with on_sqlite(tmp_path / "db", 1, **NEVER) as client:
        play(plain_import(10_000, 600), client).wait(settled=True)
        busiest = client.spots("Kyoto", sort="popularity").row(0, named=True)
        [before] = client.node.store.get("ensemble.ledgers", ["kyoto/scores/0"])
        wait = Wait(token=client.send("photos", [photo(lat=busiest["lat"], lon=busiest["lon"])]).token)

        assert client.user("Kyoto", "newcomer", wait=wait).user.photos == 1
        assert client.spot("Kyoto", busiest["spot_id"], wait=wait).spot.people == busiest["people"] + 1
        assert not client.freshness.settled
        [after] = client.node.store.get("ensemble.ledgers", ["kyoto/scores/0"])
        written = sum(each["rows"] for each in after["segments"] if each["version"] > before["version"])
        assert 1 <= written < client.users("Kyoto", wait="none").height / 4


def test_a_quiet_city_settles_by_itself(tmp_path):
    with on_sqlite(tmp_path / "db", 2, settle_quiet_s=0.1) as client:
        play(plain_import(), client).wait()
        client.send("photos", [photo()])
        client.wait()
        while (
            any(service.unsettled for service in client.status())
            or client.user("Kyoto", "newcomer", wait="none").user.HasField("location") is False
        ):
            time.sleep(0.1)
        assert client.spots("Kyoto", wait="applied").height > 0
        assert client.freshness.settled


def test_no_token_hangs_whatever_became_of_its_write(tmp_path):
    with on_sqlite(tmp_path / "db", 4) as client:
        for _ in ("before any city is tracked", "with one"):
            for records in (
                [photo(lat=135.0)],
                [photo(lat=-33.9, lon=18.4)],
                [photo(deleted=True)],
                [photo()],
                [],
            ):
                token = client.send("photos", records).token
                assert client.wait(token, settled=True).settled
            client.add_city(KYOTO)


def test_a_city_under_constant_load_still_answers_settled_reads(tmp_path):
    with on_sqlite(tmp_path / "db", 2, **NEVER) as client:
        play(plain_import(), client).wait()
        stop = threading.Event()

        def load():
            count = 0
            while not stop.wait(0.02):
                client.send("photos", [photo(f"busy{(count := count + 1) % 50}", photo_id=str(count))])

        loader = threading.Thread(target=load)
        loader.start()
        try:
            wait = Wait(token=client.send("photos", [photo("marked")]).token, settled=True)
            assert client.user("Kyoto", "marked", all_methods=True, wait=wait).user.HasField("location")
            assert client.spots("Kyoto", wait=wait).height > 0
        finally:
            stop.set()
            loader.join()


@pytest.mark.parametrize("token", ["999999", "1.2.3", "soon", "-1"])
def test_a_token_from_elsewhere_is_refused_at_once(client, token):
    with pytest.raises(InvalidInput, match="write token"):
        client.wait(token)


def test_a_late_retry_undoes_neither_an_edit_nor_a_deletion(client):
    client.add_city(KYOTO)
    first, second = photo(photo_id="a", revision=1), photo(day=2, photo_id="b", revision=1)
    client.send("photos", [first, second])
    client.send(
        "photos",
        [first | {"revision": 2, "taken_at": "2019-01-01"}, second | {"revision": 2, "deleted": True}],
    )
    client.wait()
    client.send("photos", [first, second])
    assert [(each.year, each.days) for each in client.user("Kyoto", "newcomer").years] == [(2019, 1)]


def test_an_instant_counts_on_the_citys_own_day_and_a_camera_clock_is_never_converted(client):
    client.add_city(KYOTO)
    client.send(
        "photos", [photo("utc", taken_at="2023-12-31T16:00Z"), photo("camera", taken_at="2023-12-31T16:00")]
    )
    assert [client.history(user)[0].years[0].year for user in ("utc", "camera")] == [2024, 2023]


def test_a_removed_city_is_gone_and_comes_back_from_the_archive(client):
    before = play(plain_import(), client).spots("Kyoto")
    client.remove_city("kyoto")
    with pytest.raises(NotFound, match="No city is tracked"):
        client.spots("Kyoto")
    client.add_city(KYOTO)
    assert_same({"spots": client.spots("京都")}, {"spots": before})


def test_a_stream_acknowledges_each_batch_and_reports_bad_records_by_position(client):
    client.add_city(KYOTO)
    batches = ([photo(day=day), photo(day=day, lat=None), photo("other", day)] for day in range(1, 6))
    receipts = list(client.stream_photos(batches))
    assert [(each.accepted, each.rejected) for each in receipts] == [(2, [(1, "no coordinates")])] * 5
    assert client.user("Kyoto", "newcomer", wait=Wait(token=receipts[-1].token)).user.days == 5
