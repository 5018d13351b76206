"""When a busy city is scored in haste, and when in full."""

from contextlib import closing
from types import SimpleNamespace

import polars as pl
import pytest

from byway.core.model import MAIN, CityModel
from byway.engine.commit import facts
from byway.engine.node import Node, describe_store
from byway.engine.scheduling import city_memory, city_shard, models
from byway.engine.scheduling.city_spec import CityWorkerSpec
from byway.engine.sqlite import Database, SqliteBus, SqliteStore
from byway.settings import Settings
from tests.engine.stepping import tell

PHOTO = pl.DataFrame({"key": pl.Series([1], dtype=pl.UInt64), "gone": False, "lat": 35.0})


@pytest.fixture
def stream(tmp_path, monkeypatch):
    """Sends a photo each half second, to a model whose full score takes `cost_s`. Returns its scores."""
    clock, scores = SimpleNamespace(now=0.0, cost_s=0.0, monotonic=lambda: clock.now), []

    class Model(CityModel):
        def apply(self, table, rows): ...

        def fit(self, lane):
            return lambda: None

        def install(self, lane, fitted): ...

        def score(self, results):
            scores.append("F")
            clock.now += clock.cost_s

        def score_in_haste(self, results):
            scores.append("h")
            return True

    def run(rounds, cost_s, pause_s=0.0):
        clock.cost_s = cost_s
        scores.clear()
        for _ in range(rounds):
            clock.now += 0.5
            tell(shard, {"kyoto": PHOTO})
        for _ in range(round(pause_s / 0.5)):
            clock.now += 0.5
            shard.step([], None)
        return "".join(scores)

    for module in (city_memory, city_shard, models, facts):
        monkeypatch.setattr(module, "time", clock)
    spec = CityWorkerSpec(
        name="spot",
        model=lambda node, city: Model(),
        facts={"photos": ("lat",)},
        upstream={},
        outputs={},
        lanes={MAIN: ("photos",)},
    )
    with closing(Database(tmp_path / "db")) as database:
        store = SqliteStore(database)
        shard = spec.open(Node(Settings(), store, SqliteBus(database, 1), describe_store(store, 1)), 0)
        tell(shard, {"kyoto": PHOTO}, ["Kyoto"])
        while shard.head.unscored or shard.head.due_fits:
            clock.now += 1
            shard.step([], None)
        clock.now += 10
        yield run


def test_only_a_busy_city_is_hurried_and_only_if_its_full_score_is_slow(stream):
    assert stream(9, cost_s=0.05) == "F" * 9
    assert stream(10, cost_s=0.01).endswith("FFFFF")
    assert "FhhhFhhhF" in stream(12, cost_s=0.1)


def test_a_slow_city_is_scored_in_full_every_five_seconds_and_once_in_a_pause(stream):
    stream(12, cost_s=0.4)
    scores = stream(24, cost_s=0.4, pause_s=4)
    assert "F" + "h" * 9 + "F" in scores
    assert scores.endswith("hF")
    assert len(scores) == 25
