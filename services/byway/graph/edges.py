"""Graph's first stage: keeps friendships and stated homes by person, for every city's worker to read."""

import math

import polars as pl

from byway.runtime.bus import PEOPLE
from byway.runtime.facts import FactShard, ShardSpec
from byway.runtime.node import Node
from byway.runtime.shard import WorkerSpec

HOME = ("lat", "lon", "radius_m")


class EdgeShard(FactShard):
    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, {"friendships": ("person", "friend"), "users": ("location",)})

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        super().record(city, table, _with_homes(rows) if "location" in rows.columns else rows)

    def score_in_s(self) -> float:
        return math.inf if self.head["frontier"] == self.head["seen"] else 0


def _with_homes(users: pl.DataFrame) -> pl.DataFrame:
    from byway.geo.homes import locate

    homes = [(text, *home) for text in users["location"].drop_nulls().unique() if (home := locate(text))]
    places = pl.DataFrame(homes, {"location": pl.String} | dict.fromkeys(HOME, pl.Float64), orient="row")
    return users.join(places, on="location", how="left").drop("location")


WORKER = ShardSpec("graph_edges", PEOPLE, EdgeShard)
