import polars as pl
import pytest

from byway.errors import InvalidInput
from byway.rpc.columns import from_columns, to_columns
from byway.v1.records_pb2 import Column

FRAME = pl.DataFrame(
    {
        "text": ["紅葉", "", "a;b"],
        "nul": ["a\0b", "c", ""],
        "lat": [1.5, None, -2.0],
        "views": [None, 2**62, 0],
        "flag": [True, None, False],
    }
)


@pytest.mark.parametrize("packed", [False, True])
def test_a_frame_survives_the_trip(packed):
    assert from_columns(to_columns(FRAME, packed), FRAME.schema).equals(FRAME)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ([Column(name="colour", texts=["red"])], "unknown"),
        ([Column(name="lat", numbers=[1]), Column(name="lat", numbers=[1])], "repeated"),
        ([Column(name="lat", texts=["1"])], "must fill `numbers`"),
        ([Column(name="lat", numbers=[1]), Column(name="views", integers=[1, 2])], "differ in length"),
        ([Column(name="lat", packed=b"123")], "cut short"),
        ([Column(name="text", packed=b"\xff\0")], "not UTF-8"),
        ([Column(name="lat", numbers=[1], missing=[1])], "beyond"),
    ],
)
def test_malformed_columns_are_refused_with_the_cause(columns, cause):
    with pytest.raises(InvalidInput, match=cause):
        from_columns(columns, FRAME.schema)
