"""What a service that is sharded by city supplies: its model, and that model's tables."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from byway.core.model import MAIN, CityModel
from byway.engine.commit.facts import Tables
from byway.engine.commit.results import Output
from byway.engine.commit.shard import Shard, WorkerSpec
from byway.engine.node import Node
from byway.engine.scheduling.city_shard import CityShard
from byway.geo.cities import City
from byway.topology import CITIES, WORKERS


@dataclass(frozen=True, kw_only=True)
class CityWorkerSpec(WorkerSpec):
    """Every input table is kept in a ledger of the same name, which the service's API may read too."""

    shard: Callable[[Node, Any, int], Shard] = CityShard
    model: Callable[[Node, City], CityModel]
    # The tables that come from ingest, and those to pull from each other service.
    facts: Tables
    upstream: Mapping[str, Tables]
    outputs: Mapping[str, Output]
    # For "main" and "slow", the tables whose change makes that fit due. A lane left out has no fit.
    lanes: Mapping[str, Collection[str]]
    # Inputs that only the API reads. They do not wake the model.
    stored_only: Collection[str] = ()
    # Inputs that may hide something. A failed city's results are withheld while they lack a change to one.
    urgent: Collection[str] = ()
    # Outputs that the model only adds to, and that name no person. They outlast withheld results.
    lasting: Collection[str] = ()

    @property
    def pulled(self) -> Tables:
        return {table: columns for tables in self.upstream.values() for table, columns in tables.items()}

    @property
    def inputs(self) -> Tables:
        """What the model is given."""
        tables = {**self.facts, **self.pulled}
        return {table: columns for table, columns in tables.items() if table not in self.stored_only}

    @cached_property
    def written(self) -> set[str]:
        """The inputs that only a write changes, and no fit upstream."""
        unfitted = (tables for name, tables in self.upstream.items() if WORKERS[name].topic != CITIES)
        return set(self.facts).union(*unfitted)

    @property
    def fits_alone(self) -> bool:
        """Whether the main fit reads only what comes from ingest."""
        tables = self.lanes.get(MAIN)
        return bool(tables and set(tables) <= set(self.facts))
