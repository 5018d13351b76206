import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from byway.core.arrays.groups import Groups


@pytest.mark.parametrize("size", [0, 1, 500])
def test_groups_sum_up_as_group_by_does(size):
    rng = np.random.default_rng(size)
    a, b, count = rng.integers(-9, 9, (3, size))
    frame = pl.DataFrame({"a": a, "b": b.astype(np.int32), "count": count, "x": rng.random(size)})
    frame = frame.with_columns(
        pl.when(pl.col("x") > 0.5).then(pl.col("x", "count")), ab=a * b, flag=count > 0
    )
    groups = Groups(frame, "a", "b")
    found = groups.rows("ab").with_columns(
        *groups.means("x", "flag"),
        size=groups.sizes(),
        total=groups.sum("ab"),
        least=groups.min("count"),
        most=groups.max("x"),
    )
    expected = frame.group_by("a", "b").agg(
        pl.first("ab"),
        pl.mean("x", "flag"),
        size=pl.len().cast(pl.Int64),
        total=pl.sum("ab"),
        least=pl.min("count"),
        most=pl.max("x"),
    )
    assert_frame_equal(found, expected.sort("a", "b"))
    assert_frame_equal(groups.rows()[groups.of_row], frame.select("a", "b"))
