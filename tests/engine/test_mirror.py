"""How far the plain documents trail a stream."""

import secrets
from contextlib import closing
from types import SimpleNamespace

import polars as pl
import pytest

from byway.core.model import CityModel
from byway.engine.commit import mirror
from byway.engine.commit.results import Output
from byway.engine.node import Node, describe_store
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.sqlite import Database, SqliteBus
from byway.engine.store.mongo_store import MongoStore
from byway.settings import Settings
from tests.engine.stepping import catch_up, tell

SPOTS, ROUND_S = 4000, 0.4


def keys(count):
    return pl.DataFrame({"key": pl.int_range(count, dtype=pl.UInt64, eager=True)})


class Model(CityModel):
    """Each round moves every spot."""

    round = 0

    def apply(self, table, rows):
        self.round = int(rows["lat"].max())

    def score(self, results):
        results.write("spots", keys(SPOTS).with_columns(round=self.round))


SPEC = CityWorkerSpec(
    name="spot",
    model=lambda node, city: Model(),
    facts={"photos": ("lat",)},
    upstream={},
    outputs={"spots": Output(documents=lambda rows: rows.select("round"))},
    lanes={},
)


@pytest.mark.parametrize(("photos_a_second", "keeps_up"), [(1000, True), (5000, False)])
def test_documents_keep_within_10_s_of_a_stream_and_leave_a_bulk_load_alone(
    mongo, tmp_path, monkeypatch, photos_a_second, keeps_up
):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(mirror, "time", clock)
    with (
        closing(Database(tmp_path / "db")) as database,
        closing(MongoStore(mongo.uri, f"test_{secrets.token_hex(4)}")) as store,
    ):
        node = Node(Settings(mongodb=mongo.uri), store, SqliteBus(database, 1), describe_store(store, 1))
        shard = SPEC.open(node, 0)
        ids, behind_s = [f"kyoto/{key:016x}" for key in range(0, SPOTS, 97)], []
        for number in range(45):
            clock.now = max(clock.now, number * ROUND_S)
            photos = keys(int(photos_a_second * ROUND_S)).with_columns(gone=False, lat=float(number))
            catch_up(tell(shard, {"kyoto": photos}, [] if number else ["Kyoto"]))
            while (wait_s := shard.mirror.due_in_s()) < (number + 1) * ROUND_S - clock.now:
                clock.now += max(wait_s, 0) + 0.02
                shard.step([], None)
            rounds = [each["round"] for each in store.get("spot.spots", ids)]
            behind_s.append((number - (min(rounds) if len(rounds) == len(ids) else 0)) * ROUND_S)
        assert (max(behind_s) < 10) == keeps_up
        assert max(behind_s) > 2, "A row that keeps changing is not copied at each change."
