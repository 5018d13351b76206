"""The table of fields, and what follows from it."""

import polars as pl
import pytest
from google.protobuf.descriptor import FieldDescriptor

from byway.core.records.fields import FIELDS, SCHEMAS, conform, routed
from byway.core.records.identity import with_keys
from byway.core.records.routing import PLACE_COLUMNS, Router, as_changes
from byway.core.records.validation import tidy
from byway.geo.cities import circle
from byway.ingest.writes.admission import record_frame
from byway.v1 import records_pb2 as pb

MESSAGES = {
    "photos": pb.Photo,
    "users": pb.User,
    "friendships": pb.Friendship,
    "labels": pb.Label,
    "places": pb.Place,
}
TYPES = {
    FieldDescriptor.TYPE_STRING: pl.String,
    FieldDescriptor.TYPE_DOUBLE: pl.Float64,
    FieldDescriptor.TYPE_INT32: pl.Int64,
    FieldDescriptor.TYPE_INT64: pl.Int64,
    FieldDescriptor.TYPE_BOOL: pl.Boolean,
}
ROUTER = Router([circle("Town", 35.0, 135.0, 10, "Asia/Tokyo")])


def archived(kind, *records):
    return as_changes(with_keys(kind, "s", tidy(kind, conform(kind, pl.DataFrame(records)))))


@pytest.mark.parametrize("kind", FIELDS)
def test_each_message_has_the_fields_of_the_table(kind):
    declared = {field.name: TYPES[field.type] for field in MESSAGES[kind].DESCRIPTOR.fields}
    if kind == "photos":
        # A message spells its dates as text, and may name its source.
        del declared["source"]
        declared |= {"taken_at": pl.Int64, "uploaded_at": pl.Int64, "clock": pl.Int64}
    assert declared == dict(SCHEMAS[kind])


def test_a_number_that_a_message_leaves_out_is_missing_and_not_zero():
    photos = [pb.Photo(views=0, tags=["a", "b c"], taken_at="1970-01-03"), pb.Photo()]
    assert record_frame("photos", photos).select("views", "tags", "taken_at").rows() == [
        (0, "a;b c", 172_800),
        (None, "", None),
    ]


@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("photos", {"user_id": "a", "taken_at": 10**9, "lat": 35.0, "lon": 135.0}),
        ("places", {"name": "Pond", "lat": 35.0, "lon": 135.0}),
    ],
)
def test_rows_archived_before_a_field_existed_are_routed_as_having_none(kind, record):
    whole = archived(kind, record)
    old = whole.drop(name for name in routed(kind) if name not in record)
    for then, now in zip(ROUTER.route(kind, "s", old), ROUTER.route(kind, "s", whole), strict=True):
        assert then.rows.equals(now.rows) and then.rows.schema == now.rows.schema


def test_a_city_gets_the_places_just_outside_it_but_not_the_photos():
    points = [{"lat": 35.0 + km / 111.2, "lon": 135.0} for km in (9, 11.5, 12.5)]
    places = archived("places", *({"name": str(n), "kind": "park"} | at for n, at in enumerate(points)))
    (marks,) = ROUTER.route("places", "s", places)
    assert marks.rows.select("kind", "text", "place_kind").rows() == [
        ("place", "0", "park"),
        ("place", "1", "park"),
    ]
    photos = archived("photos", *({"user_id": "a", "taken_at": 10**9} | at for at in points))
    assert [fact.rows.height for fact in ROUTER.route("photos", "s", photos) if fact.city] == [1]


def test_a_curators_mark_has_the_columns_of_a_place_left_empty():
    mark = {"key": 1, "city": "town", "kind": "hide", "lat": 35.0, "lon": 135.0, "level": 3}
    (fact,) = ROUTER.route("marks", "", as_changes(pl.DataFrame([mark | {"radius_m": 0.0, "text": ""}])))
    assert fact.rows.select(*PLACE_COLUMNS).equals(pl.Schema(PLACE_COLUMNS).to_frame().clear(1))
