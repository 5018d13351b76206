"""Sizes that would pass MongoDB's, Kafka's or gRPC's limits if anything were kept or sent whole."""

import numpy as np
import polars as pl
import pytest

from byway.errors import OverLimit
from byway.geo.cities import circle
from byway.rpc.columns import to_columns
from byway.v1.ingest_pb2 import SendColumnsRequest
from tests.system.deployments import on_servers, real_settings

CITY = circle("Large", -20.0, 30.0, 10)
CROWD = pl.select(user_id=pl.format("person{}", pl.int_range(100_000)))["user_id"]


def photos(user_ids, spread, seed):
    rng, count = np.random.default_rng(seed), len(user_ids)
    return pl.DataFrame(
        {
            "user_id": user_ids,
            "photo_id": [f"{seed}-{number}" for number in range(count)],
            "taken_at": rng.integers(1_200_000_000, 1_700_000_000, count),
            "lat": CITY.lat + rng.uniform(-spread, spread, count),
            "lon": CITY.lon + rng.uniform(-spread, spread, count),
        }
    )


def test_a_large_person_friend_list_coordinate_and_city_break_nothing(kafka, mongo):
    # One shard holds it all.
    with on_servers(real_settings(kafka, mongo, partitions=1)) as client:
        client.send("users", [{"user_id": "prolific", "location": "Nowhere"}])
        client.send("friendships", pl.DataFrame({"user_id": "prolific", "friend_id": CROWD}))
        client.send("photos", photos(["prolific"] * 200_000, 0.02, seed=1))
        client.send("photos", photos(CROWD.head(50_000), 0, seed=2))
        client.send("photos", photos(CROWD.tail(50_000), 0.02, seed=3))
        client.send(
            "photos", photos(CROWD.tail(20).sample(4000, with_replacement=True, seed=0), 0.02, seed=4)
        )
        client.add_city(CITY)
        users = client.users("Large")
        assert (users.height, users["photos"].sum()) == (100_001, 304_000)
        assert users.filter(user_id="prolific").select("photos", "out_degree").row(0) == (200_000, 100_000)
        assert client.user("Large", "prolific").user.photos == 200_000
        assert client.spots("Large", sort="popularity").height > 100
        client.wait(client.forget("prolific"), settled=True)
        assert client.sources().select("photos", "friendships").row(0) == (104_000, 0)
        assert [each.problem for each in client.status()] == [""] * 6


def test_a_batch_past_the_limit_is_refused_whole(client):
    columns = to_columns(photos(["someone"] * 200_001, 0.01, seed=0), packed=True)
    with pytest.raises(OverLimit, match="at most 200,000"):
        client.call("IngestService/SendColumns", SendColumnsRequest(kind="photos", columns=columns))
    assert client.sources().is_empty()
