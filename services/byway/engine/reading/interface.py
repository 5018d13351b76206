"""What a service's handlers read through: its workers' tables, or the core run on a data folder."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

import polars as pl

from byway.core.model import CityTables
from byway.engine.node import Node
from byway.rpc.call import Call
from byway.v1.common_pb2 import Freshness, Wait


class Writes(NamedTuple):
    busy: bool = False  # they keep coming
    urgent: bool = False  # the results lack one that may hide something
    erased_at: int = 0  # the stamp at which rows were last erased, or a table was replaced


class CityView(CityTables, Protocol):
    @property
    def freshness(self) -> Freshness: ...

    @property
    def writes(self) -> Writes: ...

    @property
    def stamp(self) -> int:
        """A number that rises whenever any of the city's tables changes."""

    def follow(self, call: Call) -> Iterator[CityView]:
        """A newer view whenever the city's tables change, until the call ends. Versions may be skipped.

        If reading one raises `Superseded`, go on to the next.
        """


class Reading(Protocol):
    """Each method returns once what it reads is as fresh as `wait` asks."""

    node: Node

    def city(self, call: Call, name: str, wait: Wait, methods: Collection[str] = ()) -> CityView:
        """A tracked city, by id or any name. Slow methods' scores may be missing, unless among `methods`."""

    def in_each_city(
        self, call: Call, wait: Wait, person: int, table: str, columns: Sequence[str]
    ) -> tuple[dict[str, pl.DataFrame | None], Freshness]:
        """By city, the part of a table of people that would hold `person`."""
