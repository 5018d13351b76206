import random
from contextlib import closing
from functools import partial

import numpy as np
import polars as pl
import pytest

from byway.core.arrays.keys import sketched
from byway.engine.commit.results import Output, StoredResults
from byway.engine.sqlite import Database, SqliteStore
from byway.engine.store import ledger
from byway.engine.store.documents import Changes
from byway.engine.store.encoding import decode, encode_pieces
from byway.engine.store.ledger import Ledgers
from byway.engine.store.manifests import find_manifests, read_ledger


class Writer:
    def __init__(self, store):
        self.store, self.version, self.head = store, 0, store.claim("w", 0)
        self.restart()

    def restart(self):
        self.ledgers = Ledgers(self.store, "w", 0)

    def commit(self):
        self.version += 1
        changes = Changes()
        self.ledgers.flush(self.version, changes)
        self.store.commit("w", self.head, changes)

    def stored_keys(self):
        segments = self.store.get("w.segments", self.store.ids("w.segments", "0"))
        return [key for each in segments for key in decode(each["data"])["key"]]

    def changes(self, since=0):
        manifest = find_manifests(self.store, "w", "0")["kyoto", "t"]
        return read_ledger(self.store, "w", manifest, since)


@pytest.fixture
def writer(tmp_path):
    with closing(SqliteStore(Database(tmp_path / "db"))) as store:
        yield Writer(store)


def rows_of(values):
    frame = pl.DataFrame(list(values.items()), {"key": pl.UInt64, "value": pl.Float64}, orient="row")
    return frame.with_columns(gone=pl.col("value").is_null())


def as_dict(rows):
    return {} if rows is None else dict(rows.select("key", "value").iter_rows())


def has_key_among(keys, rows):
    return rows["key"].is_in(keys).to_numpy()


def without_gone(values):
    return {key: value for key, value in values.items() if value is not None}


@pytest.mark.parametrize("seed", range(3))
def test_a_ledger_and_its_followers_act_like_a_dictionary(writer, monkeypatch, seed):
    for name, small in {"_SEGMENT_BYTES": 1500, "_INLINE_BYTES": 3000, "_MIN_WASTE": 150}.items():
        monkeypatch.setattr(ledger, name, small)
    chance, expected, followed, since = random.Random(seed), {}, {}, 0
    for _ in range(100):
        keys = chance.sample(range(300), chance.choice([1, 1, 1, 3, 3, 60]))
        change = {key: chance.choice([None, chance.random(), chance.random()]) for key in keys}
        writer.ledgers.get("kyoto", "t").append(rows_of(change))
        expected = without_gone(expected | change)
        assert as_dict(writer.ledgers.get("kyoto", "t").read()) == expected
        if chance.random() < 0.02:
            writer.ledgers.purge()
        if erasing := chance.random() < 0.1 and chance.sample(sorted(expected), min(2, len(expected))):
            erased = writer.ledgers.get("kyoto", "t").erase(partial(has_key_among, erasing), [])
            assert as_dict(erased) == {key: expected.pop(key) for key in erasing}
            assert as_dict(writer.ledgers.get("kyoto", "t").read()) == expected
        writer.commit()
        if erasing:
            assert sorted(writer.stored_keys()) == sorted(expected)
        if chance.random() < 0.1:
            writer.restart()
        if chance.random() < 0.3:
            delta = writer.changes(since)
            followed = without_gone(({} if delta.reset else followed) | as_dict(delta.rows))
            since = delta.version
            assert followed == expected
    listed = [each.id for each in writer.ledgers.get("kyoto", "t").manifest.segments]
    assert sorted(writer.store.ids("w.segments", "0")) == sorted(listed)


def test_an_erasure_rewrites_only_its_own_segments_and_leaves_the_key_in_no_sketch(writer):
    table = writer.ledgers.get("kyoto", "t")
    for key in (0, 2, 4):
        table.append(rows_of({key: 1.0, key + 1: 1.0}))
        writer.commit()
    first, second, third = table.manifest.segments
    assert table.erase(partial(has_key_among, [9]), []) is None and not table.changed
    table.erase(partial(has_key_among, [3]), [])
    writer.commit()
    assert table.manifest.segments[:2] == [first, third]
    assert second.id not in writer.store.ids("w.segments", "0")
    assert table.manifest.sketch == sketched(b"", np.array([0, 1, 2, 4, 5], np.uint64))


def test_a_trickle_keeps_few_segments(writer):
    for key in range(500):
        writer.ledgers.get("kyoto", "t").append(rows_of({key: 1.0}))
        writer.commit()
    assert len(writer.store.ids("w.segments", "0")) < 40
    assert writer.changes().rows.height == 500


def test_rewriting_the_same_keys_takes_bounded_room_and_new_keys_are_written_once(writer, monkeypatch):
    def stored_after(starts):
        for start in starts:
            writer.ledgers.get("kyoto", "t").append(rows_of(dict.fromkeys(range(start, start + 500), 1.0)))
            writer.commit()
        return writer.ledgers.get("kyoto", "t").manifest.segments

    monkeypatch.setattr(ledger, "_MIN_WASTE", 0)
    monkeypatch.setattr(ledger, "_MERGE_BELOW_ROWS", 0)
    assert len(stored_after([0] * 30)) <= 5
    assert len(stored_after(range(500, 10_500, 500))) >= 20


def test_a_reader_with_an_outdated_manifest_reads_the_new_one(writer):
    writer.ledgers.get("kyoto", "t").append(rows_of({1: 1.0}))
    writer.commit()
    [outdated] = find_manifests(writer.store, "w", "0").values()
    writer.ledgers.get("kyoto", "t").replace(rows_of({2: 2.0}))
    writer.commit()
    assert as_dict(read_ledger(writer.store, "w", outdated).rows) == {2: 2.0}


def test_a_purge_removes_segments_that_a_crashed_worker_staged(writer):
    writer.store.stage("w.segments", [{"_id": "orphan", "group": "0", "data": b""}])
    writer.ledgers.purge()
    writer.commit()
    assert writer.store.ids("w.segments", "0") == []


def test_a_result_is_rewritten_once_it_is_half_a_thousandth_out_or_after_a_fit(writer):
    def written(values, exact=False):
        results, since = StoredResults(writer.ledgers, "kyoto", {"t": Output()}), writer.version
        results.exact = exact
        results.write("t", rows_of(values).drop("gone"))
        writer.commit()
        return as_dict(writer.changes(since).rows)

    assert written({1: 0.5, 2: 0.5, 3: 0.5}) == {1: 0.5, 2: 0.5, 3: 0.5}
    assert written({1: 0.5004, 2: 0.5006}) == {2: 0.5006, 3: None}
    assert written({1: 0.5008, 2: 0.5008}) == {1: 0.5008}
    assert written({1: 0.5008, 2: 0.5008}, exact=True) == {2: 0.5008}


def test_rows_from_before_a_column_was_added_read_as_having_nulls(writer):
    def notes(rows):
        return dict(rows.select("key", "note").iter_rows())

    table = writer.ledgers.get("kyoto", "t")
    table.append(rows_of({1: 1.0}))
    assert notes(table.read(["note"])) == {1: None}
    writer.commit()
    assert notes(read_ledger(writer.store, "w", table.manifest, columns=["note"]).rows) == {1: None}
    for key in range(2, 20):
        table.append(rows_of({key: 1.0}).with_columns(note=pl.lit("new")))
        writer.commit()
        assert notes(table.read(["note"])) == {1: None} | dict.fromkeys(range(2, key + 1), "new")
    assert table.manifest.segments[0].rows > 1, "The old segment was never merged with new ones."


def test_results_with_other_columns_keep_the_rows_that_are_not_rewritten(writer):
    def results():
        return StoredResults(writer.ledgers, "kyoto", {"t": Output()})

    results().write("t", rows_of({1: 0.5, 2: 0.5}).drop("gone").with_columns(old=7))
    writer.commit()
    results().update("t", rows_of({2: 0.5}).drop("gone").with_columns(new=0.25))
    writer.commit()
    assert writer.changes().rows.sort("key").drop("gone", "version").to_dicts() == [
        {"key": 1, "value": 0.5, "new": None},
        {"key": 2, "value": 0.5, "new": 0.25},
    ]


def test_pieces_fit_their_limit_however_uneven_the_rows():
    chance = random.Random(0)
    frame = pl.DataFrame(
        {"text": [chance.randbytes(chance.choice([1, 1, 1, 2000])).hex() for _ in range(300)]}
    )
    pieces = list(encode_pieces(frame, 10_000))
    assert max(len(data) for _, data in pieces) <= 10_000
    assert pl.concat(piece for piece, _ in pieces).equals(frame)
