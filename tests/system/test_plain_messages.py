"""The calls that take a message for each record, as other languages use them."""

import polars as pl
import pytest

from byway import Client
from byway.core.records.fields import TAG_SEPARATOR, Clock
from byway.errors import InvalidInput
from byway.v1 import ingest_pb2 as pb
from byway.v1.records_pb2 import Photo
from tests.system.answers import answers, assert_same
from tests.system.histories import photo, plain_import, play


def as_messages(frame):
    if "taken_at" in frame.columns:
        moment, clock = pl.from_epoch("taken_at"), pl.col("clock")
        text = (
            pl.when(clock == Clock.DATE.value)
            .then(moment.dt.strftime("%F"))
            .otherwise(moment.dt.strftime("%FT%T"))
        )
        frame = frame.with_columns(taken_at=text, tags=pl.col("tags").str.split(TAG_SEPARATOR)).drop("clock")
    return frame.to_dicts()


def test_plain_messages_give_the_answers_that_columns_give(client, tmp_path):
    city, *sends = steps = plain_import()
    play([city], client)
    for _, kind, frame, _ in sends:
        request = getattr(pb, f"Send{kind.title()}Request")(**{kind: as_messages(frame)})
        assert client.call(f"IngestService/Send{kind.title()}", request).receipt.accepted == frame.height
    with Client(data_dir=tmp_path / "columns") as other:
        assert_same(answers(client, slow=False), answers(play(steps, other), slow=False))


def test_a_stream_of_plain_photos_keeps_the_good_ones_of_each_batch(client):
    batches = [[photo(), photo(taken_at="yesterday")], [], [photo(day=2, lat=None), photo(day=3)]]
    requests = (pb.StreamPhotosRequest(photos=batch) for batch in batches)
    receipts = [each.receipt for each in client.stream("IngestService/StreamPhotos", requests)]
    assert [(each.accepted, [bad.position for bad in each.rejected]) for each in receipts] == [
        (1, [1]),
        (0, []),
        (1, [0]),
    ]
    assert client.sources()["photos"].to_list() == [2]


def test_a_photo_may_not_name_another_source_than_its_request(client):
    with pytest.raises(InvalidInput, match="another source"):
        client.call(
            "IngestService/SendPhotos", pb.SendPhotosRequest(photos=[Photo(**photo(), source="other")])
        )
