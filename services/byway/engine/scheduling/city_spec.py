"""What a service that is sharded by city supplies: its model, and that model's tables."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from byway.core.model import MAIN, CityModel
from byway.engine.bus.log import CITIES
from byway.engine.commit.facts import Tables
from byway.engine.commit.results import Output
from byway.engine.node import Node
from byway.geo.cities import City

if TYPE_CHECKING:
    from byway.engine.commit.shard import Shard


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
        from byway.engine.scheduling.city_shard import CityShard

        return CityShard(node, self, number)
