"""What a service that is sharded by city supplies: a model of one city, and its tables."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import polars as pl

from byway.geo.cities import City
from byway.runtime.bus import CITIES
from byway.runtime.facts import Tables
from byway.runtime.node import Node
from byway.runtime.results import Output, Results
from byway.runtime.settling import MAIN

if TYPE_CHECKING:
    from byway.runtime.shard import Shard


class CityModel:
    """One city in memory. It does no I/O, and only the worker's thread calls it.

    A new model is given each stored table whole, then fitted in the main lane, then scored. That also happens
    after a restart, a redrawn boundary and an erasure, so its first `score` must write every table that it
    can.
    """

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        """Takes changed rows, one for each `key`. Rows that are `gone` have null in their other columns."""
        raise NotImplementedError

    def score(self, results: Results) -> None:
        """Writes the results of all that was applied, under the standing fits."""
        raise NotImplementedError

    def fit(self, lane: str) -> Callable[[], Any]:
        """Takes a snapshot, and returns the work of fitting it, which may run on another thread."""
        raise NotImplementedError

    def install(self, lane: str, fitted: Any) -> None:
        """Adopts what that work returned. Rows may have been applied since the snapshot."""
        raise NotImplementedError


@dataclass(frozen=True)
class CityWorkerSpec:
    """Every input table is kept in a ledger of the same name, which the service's API may read too."""

    name: str
    model: Callable[[Node, City], CityModel]
    # The tables that come from ingest, and those to pull from each other service.
    facts: Tables
    upstream: Mapping[str, Tables]
    outputs: Mapping[str, Output]
    # For "main" and "slow", the tables whose change makes that fit due. A lane left out has no fit.
    lanes: Mapping[str, Collection[str]]
    # Inputs that only the API reads. They do not wake the model.
    stored_only: Collection[str] = ()
    topic: str = field(default=CITIES, init=False)

    @property
    def pulled(self) -> list[str]:
        return [table for tables in self.upstream.values() for table in tables]

    @property
    def fits_alone(self) -> bool:
        """Whether the main fit reads only what comes from ingest."""
        tables = self.lanes.get(MAIN)
        return bool(tables and set(tables) <= set(self.facts))

    def open(self, node: Node, number: int) -> "Shard":
        from byway.runtime.city_shard import CityShard

        return CityShard(node, self, number)
