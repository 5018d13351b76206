"""Places are sent, edited, withdrawn and listed like other records."""

import numpy as np
import polars as pl
import pytest
import shapely

from byway import Client
from byway.core.records.fields import SCHEMAS
from byway.errors import NotFound
from byway.geo.cities import circle
from byway.v1 import ingest_pb2 as pb
from byway.v1.records_pb2 import Place

TOWN = circle("Town", 35.0, 135.0, 10, "Asia/Tokyo")
IDENTITY = {"name": "Park", "lat": 35.0, "lon": 135.0}
PARK = IDENTITY | {
    "kind": "garden",
    "tags": "leisure=park;access=yes",
    "geometry": "POLYGON ((135 35, 135.01 35, 135.01 35.01, 135 35))",
    "names": '{"ja":"公園"}',
    "wikidata": "Q1",
    "wikipedia": "en:Park",
    "website": "https://example.org",
    "opening_hours": "24/7",
}


def as_messages(client, places):
    request = pb.SendPlacesRequest(places=[Place(**place) for place in places])
    return [
        (each.position, each.reason)
        for each in client.call("IngestService/SendPlaces", request).receipt.rejected
    ]


def as_columns(client, places):
    return client.send("places", places).rejected


@pytest.mark.parametrize("send", [as_messages, as_columns])
@pytest.mark.parametrize("lasting", [False, True])
def test_a_place_is_kept_whole_replaced_whole_and_withdrawn_by_its_name_and_position(tmp_path, send, lasting):
    with Client(data_dir=tmp_path, lasting=lasting) as client:
        client.add_city(TOWN)
        blot = PARK | {"name": "Blot", "geometry": "round"}
        assert send(client, [PARK, blot]) == [(1, "geometry is not an outline or line in WKT")]
    with Client(data_dir=tmp_path, lasting=lasting) as client:
        assert client.places("Town").to_dicts() == [PARK | {"source": "default"}]
        send(client, [IDENTITY | {"kind": "wood"}])
        assert client.places("Town").select("kind", "geometry").rows() == [("wood", None)]
        send(client, [IDENTITY | {"deleted": True}])
        assert client.places("Town").is_empty()


def test_places_are_listed_by_city_and_by_source(client):
    client.add_city(TOWN)
    client.send("places", [IDENTITY, {"name": "Far", "lat": 36.0, "lon": 135.0}], "a")
    client.send("places", [IDENTITY | {"name": "Inn"}], "b")
    assert client.places("Town").select("name", "source").rows() == [("Inn", "b"), ("Park", "a")]
    assert client.places(source="a")["name"].to_list() == ["Far", "Park"]
    assert client.places("Town", limit=1)["name"].to_list() == ["Inn"]
    with pytest.raises(NotFound):
        client.places("Nowhere")


def test_more_outlines_than_fit_a_message_all_come_back(client):
    points = np.column_stack(
        [np.linspace(135, 135.01, 8000), 35 + np.random.default_rng(0).random(8000) / 99]
    )
    line = shapely.LineString(points.round(6)).wkt
    places = pl.DataFrame(
        [IDENTITY | {"name": f"{n:03}", "geometry": line} for n in range(120)], SCHEMAS["places"]
    )
    assert client.send("places", places).accepted == 120
    assert client.places().drop("source").equals(places.drop("deleted"))
    assert client.places(limit=50)["name"].equals(places["name"].head(50))
