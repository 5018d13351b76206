"""Drives the worker's model through the calls that the runtime makes."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from byway.core.privacy.floors import Floors
from byway.core.spots.context import Context
from byway.core.spots.model import SpotModel
from byway.core.spots.text.vocabulary import load_vocabulary
from byway.geo.gazetteer import find_city


class Tables(dict):
    """Results, kept whole."""

    def write(self, table, frame):
        self[table] = frame.sort("key")

    def update(self, table, frame):
        self.write(table, pl.concat([self.get(table, frame), frame]).unique("key", keep="last"))

    def retain(self, table, keys):
        self[table] = self[table].filter(np.isin(self[table]["key"], keys))


class Run:
    def __init__(self, photos, city=None):
        self.model, self.tables = (
            SpotModel(Context(city or find_city("Kyoto"), Floors(), load_vocabulary())),
            Tables(),
        )
        people = photos["person"].unique()
        self.model.apply(
            "scores", pl.DataFrame({"key": people, "gone": False, "authority": people % 101 / 100})
        )

    def send(self, rows, hasty=False):
        self.model.apply("photos", rows)
        (self.model.score_in_haste if hasty else self.model.score)(self.tables)
        return self

    def settle(self):
        self.model.install("main", self.model.fit("main")())
        self.model.score(self.tables)
        return self


def assert_same(one, other):
    for table in ("spots", "details", "summary", "cells", "voices"):
        assert_frame_equal(one.tables[table], other.tables[table], abs_tol=1e-9, rel_tol=0)
