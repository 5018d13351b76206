"""Marks as records, and the ground that they hold."""

import math

import numpy as np
import polars as pl
import pytest
import shapely

from byway.core.records.marks import MAX_GROUND_CHARS, mark_record, with_replaced
from byway.core.spots.curation import ground
from byway.errors import InvalidInput
from byway.geo.grid import unproject
from tests.spot.curation.scenes import send_mark
from tests.spot.towns import CITY, stock

MARK = {"city": "testville", "kind": "hide", "lat": 48.0, "lon": 11.0, "level": 3}
BLANK = {"radius_m": 0.0, "text": "", "deleted": False, "ground": "", "subject": "", "key": 0}
SQUARE = "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))"


def test_a_faulty_mark_is_refused_and_never_stored(client):
    before = stock(client).spots(CITY)
    for fault, cause in (
        ({"kind": "burn"}, "kinds"),
        ({"lat": math.nan}, "Earth"),
        ({"kind": "exclude", "radius_m": math.inf}, "radius"),
        ({"kind": "exclude", "radius_m": math.nan}, "radius"),
        ({"kind": "exclude", "ground": SQUARE}, "circle"),
        ({"kind": "name", "text": "Red\x1bGate"}, "printable"),
        ({"subject": "x" * 501}, "subject"),
        ({"key": 7}, "withdraw"),
        *(
            ({"ground": text}, "ground")
            for text in (
                "the park",
                "POINT (1 2)",
                "POLYGON EMPTY",
                "POLYGON ((0 0, 9 9, 9 0, 0 9, 0 0))",
                "POLYGON ((0 0, 9 0, nan 9, 0 0))",
                "POLYGON ((0 0, 9e9 0, 0 9, 0 0))",
                SQUARE + " " * MAX_GROUND_CHARS,
            )
        ),
    ):
        with pytest.raises(InvalidInput, match=cause):
            send_mark(client, **MARK | fault)
    assert client.spots(CITY).equals(before)


def test_each_mark_takes_back_the_one_before_it_however_they_are_batched():
    sent = pl.concat(
        mark_record(**MARK | BLANK | {"radius_m": radius_m, "deleted": not radius_m}).with_columns(
            position=at
        )
        for at, radius_m in enumerate([5.0, 1.0, 0.0, 0.0, 2.0])
    )
    expected = [(0, 5, False), (1, 5, True), (1, 1, False), (2, 1, True), (4, 2, False)]
    for cut in range(1, sent.height):
        first, rest = sent[:cut], sent[cut:]
        standing = first.tail(1).filter(~pl.col("deleted")).drop("position")
        changes = [with_replaced(None, first), with_replaced(standing, rest)]
        assert [row for each in changes for row in each["position", "radius_m", "gone"].rows()] == expected


@pytest.mark.parametrize("solid", [False, True])
@pytest.mark.parametrize("origin", [(48.0, 11.0), (-16.8, 179.9999)])
def test_a_ground_holds_its_own_cells_and_none_of_those_among_them(origin, solid):
    random = np.random.default_rng(1)
    xy = np.unique(random.normal(0, 20, (900, 2)).round(), axis=0) * 5
    own = random.random(len(xy)) < 1 / (1 + np.exp(xy[:, 0] / 30))
    text = ground.draw_ground(xy[own], xy[~own], solid)
    mark = mark_record(**MARK | BLANK | {"lat": origin[0], "lon": origin[1], "ground": text})
    assert (ground.within(mark, *unproject(xy, origin)) == own).all()


def test_a_ground_that_is_too_long_to_store_grows_and_keeps_its_own_cells(monkeypatch):
    monkeypatch.setattr(ground, "MAX_GROUND_CHARS", 2000)
    xy = np.unique(np.random.default_rng(2).normal(0, 30, (900, 2)).round(), axis=0) * 5
    text = ground.draw_ground(xy[::2], xy[1::2], solid=False)
    assert len(text) <= 2000
    assert shapely.intersects_xy(shapely.from_wkt(text), *xy[::2].T).all()
