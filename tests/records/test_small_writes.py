"""Small writes that arrive together are admitted as one batch, and each still has a receipt of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from byway import Client
from byway.errors import Unavailable
from byway.ingest.writes import sending
from byway.ingest.writes.sharing import Sharing
from byway.v1.ingest_pb2 import SendPhotosRequest
from byway.v1.records_pb2 import Photo
from tests.deploy.waiting import eventually


def test_each_of_many_writers_is_told_of_its_own_photos(tmp_path):
    def send(number):
        """So many good photos, then a bad one, then one of a forgotten person for odd numbers."""
        photos = [(f"user{number}", 48.0)] * number + [("lost", 91.0)] + [("gone", 48.0)] * (number % 2)
        request = SendPhotosRequest(
            source=f"site{number % 2}",
            photos=[
                Photo(user_id=user, photo_id=str(n), lat=lat, lon=11, taken_at="2020-06-15")
                for n, (user, lat) in enumerate(photos)
            ],
        )
        return client.call("IngestService/SendPhotos", request).receipt

    def slowly(kind, frame):
        threading.Event().wait(0.1)
        return validate(kind, frame)

    validate = sending.validate
    with Client(data_dir=tmp_path) as client, ThreadPoolExecutor(16) as pool:
        client.forget("gone")
        with patch.object(sending, "validate", side_effect=slowly) as validated:
            receipts = list(pool.map(send, range(16)))
        assert validated.call_count < 16
        told = [(each.accepted, [bad.position for bad in each.rejected], each.forgotten) for each in receipts]
        assert told == [(number, [number], number % 2) for number in range(16)]
        stored = dict(client.sources().select("name", "photos").iter_rows())
        assert stored == {"site0": sum(range(0, 16, 2)), "site1": sum(range(1, 16, 2))}


def test_all_who_share_a_batch_meet_its_failure_and_later_writes_go_on():
    sharing, release, batches = Sharing(), threading.Event(), []

    def prepare(writes):
        batches.append(list(writes))
        release.wait()
        if "bad" in writes:
            raise Unavailable("Kafka is out of reach.")
        return lambda: [each.upper() for each in writes]

    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(sharing.outcome, "key", "first", prepare)
        eventually(lambda: batches)
        others = [pool.submit(sharing.outcome, "key", each, prepare) for each in ("bad", "other")]
        eventually(lambda: len(sharing._gathering.get("key", [[]])[0]) == 2)
        release.set()
    assert first.result() == "FIRST"
    for each in others:
        with pytest.raises(Unavailable):
            each.result()
    assert sharing.outcome("key", "later", prepare) == "LATER"
