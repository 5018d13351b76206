import numpy as np
import polars as pl
import pytest

from byway.core.arrays.keys import city_partition, person_keys, text_key, text_keys
from byway.core.arrays.table import Table, numbered, order_of
from byway.core.arrays.tally import RunningSums


@pytest.mark.parametrize("seed", range(3))
def test_a_table_numbers_keys_like_a_dictionary(seed):
    rng, table, numbers = np.random.default_rng(seed), Table(), {}
    pool = np.append(rng.integers(0, 2**64, 3000, np.uint64), np.array([0, 2**64 - 1], np.uint64))
    for _ in range(100):
        keys = rng.choice(pool, rng.choice([0, 1, 5, 200]))
        assert table.find(keys).tolist() == [numbers.get(key, -1) for key in keys.tolist()]
        rows = table.add(keys).tolist()
        assert rows == [numbers.setdefault(key, row) for key, row in zip(keys.tolist(), rows, strict=True)]
    assert sorted(numbers.values()) == list(range(len(table)))
    assert table["key"][list(numbers.values())].tolist() == list(numbers)


@pytest.mark.parametrize("size", [0, 1, 2, 1024, 5000])
def test_keys_are_ordered_as_a_stable_sort_orders_them(size):
    rng = np.random.default_rng(size)
    hashes, small = rng.integers(0, 2**64, size, np.uint64), rng.integers(0, 50, size, np.uint64)
    wide = small + np.uint64(2**63), small | hashes & np.uint64(2**63)
    for keys in hashes, small, *wide, np.sort(small), small.astype(np.int32) - 25, hashes.view(np.int64):
        assert order_of(keys).tolist() == np.argsort(keys, kind="stable").tolist()
        assert [*map(list, numbered(keys))] == [*map(list, np.unique(keys, return_inverse=True))]
    columns = small.astype(np.int32) - 25, hashes.view(np.int64) >> 62 << 62, hashes
    assert order_of(*columns).tolist() == np.lexsort(columns[::-1]).tolist()


def test_a_column_of_texts_hashes_as_each_does_alone():
    texts = ["紅葉", *("x" * length for length in range(300))]
    assert text_keys(pl.Series(texts)).tolist() == list(map(text_key, texts))


def test_a_gone_row_keeps_its_number_and_stops_being_live():
    table, keys = Table({"count": np.int64}), pl.Series([9, 4], dtype=pl.UInt64)
    rows = table.upsert(pl.DataFrame({"key": keys, "gone": False, "count": [1, 2]}))
    again = table.upsert(pl.DataFrame({"key": keys, "gone": [True, False], "count": [None, 3]}))
    assert again.tolist() == rows.tolist()
    assert table["count"][table.live_rows()].tolist() == [3]


def test_the_hashes_of_format_1_never_change():
    assert person_keys("default", pl.Series(["ada", "紅葉"])).tolist() == [
        9171419138031383584,
        10671536227255358979,
    ]
    assert [city_partition(city, 256) for city in ("kyoto", "dresden")] == [87, 36]


@pytest.mark.parametrize("seed", range(3))
def test_running_sums_equal_plain_sums_as_members_come_move_and_change(seed):
    rng, running = np.random.default_rng(seed), RunningSums()
    groups, people, values = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros((0, 2))
    for size in range(1, 20):
        values = np.vstack([values + (rng.random((len(values), 1)) < 0.2), rng.random((3, 2))])
        moved = np.where(rng.random(len(groups)) < 0.1, rng.integers(size, size=len(groups)), groups)
        groups = np.append(moved, rng.integers(size, size=5))
        people = np.append(people, rng.integers(len(values), size=5))
        expected = [values[people[groups == each]].sum(axis=0) for each in range(size)]
        assert running.again(groups, people, values, size) == pytest.approx(np.array(expected))
