"""Graph's first stage: keeps friendships and stated homes by person, for every city's worker to read."""

import polars as pl

from byway.core.authority.social.network import with_homes
from byway.engine.commit.facts import FactShard
from byway.engine.commit.shard import WorkerSpec
from byway.engine.node import Node


class EdgeShard(FactShard):
    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, {"friendships": ("person", "friend"), "users": ("location",)})

    def record(self, scope: str, table: str, rows: pl.DataFrame) -> None:
        super().record(scope, table, with_homes(rows) if "location" in rows.columns else rows)


WORKER = WorkerSpec("graph_edges", EdgeShard, linger_s=0)
