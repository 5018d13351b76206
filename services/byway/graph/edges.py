"""Graph's first stage: keeps friendships and stated homes by person, for every city's worker to read."""

import math

import polars as pl

from byway.core.authority.social.network import with_homes
from byway.engine.bus.log import PEOPLE
from byway.engine.commit.facts import FactShard, ShardSpec
from byway.engine.commit.shard import WorkerSpec
from byway.engine.node import Node


class EdgeShard(FactShard):
    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, {"friendships": ("person", "friend"), "users": ("location",)})

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        super().record(city, table, with_homes(rows) if "location" in rows.columns else rows)

    def score_in_s(self) -> float:
        return math.inf if self.head["frontier"] == self.head["seen"] else 0


WORKER = ShardSpec("graph_edges", PEOPLE, EdgeShard)
