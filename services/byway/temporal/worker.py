"""Temporal's worker: a new photo renews one person's history, in every city that they have been to."""

import time

import numpy as np
import polars as pl

from byway.runtime.bus import PEOPLE
from byway.runtime.facts import FactShard, ShardSpec
from byway.runtime.keys import text_key
from byway.runtime.node import Node
from byway.runtime.results import Output, Results
from byway.runtime.shard import WorkerSpec
from byway.runtime.table import Table
from byway.temporal.history import summarise

_TABLES = {"days": ("person", "user_id", "source", "city", "day")}
# `members` changes only when someone comes or goes, which spares its readers the rest.
_OUTPUTS = {"history": Output(), "members": Output()}


class Diary:
    """Every photo's person, city and day, and whose histories are out of date."""

    def __init__(self) -> None:
        self._days = Table({"who": np.int32, "city": np.uint64, "day": np.int32})
        self._people = Table({"user_id": object, "source": object, "touched": np.bool_})
        self._city_ids = {0: ""}
        self._left: list[pl.DataFrame] = []

    def apply(self, rows: pl.DataFrame) -> None:
        days, people = self._days, self._people
        if rows["gone"].any():
            removed = days.find(rows.filter("gone")["key"].to_numpy())
            removed = removed[removed >= 0]
            days["live"][removed] = False
            people["touched"][days["who"][removed]] = True
            self._left.append(
                pl.DataFrame({"person": people["key"][days["who"][removed]], "city": days["city"][removed]})
            )
            rows = rows.filter(~pl.col("gone"))
        if rows.is_empty():
            return
        who = people.add(rows["person"].to_numpy())
        people["touched"][who] = True
        if (new := ~people["live"][who]).any():
            people.upsert(rows.filter(new).unique("person").select("gone", "user_id", "source", key="person"))
        keys = {city: text_key(city) if city else 0 for city in rows["city"].unique()}
        self._city_ids |= {key: city for city, key in keys.items()}
        cities = np.array(list(keys.values()), np.uint64)[
            rows["city"].cast(pl.Enum(list(keys))).to_physical()
        ]
        days.upsert(rows[["key", "gone", "day"]].with_columns(who=who, city=cities))

    def rest(self) -> None:
        """Notes that every history is up to date."""
        self._people["touched"][:] = False
        self._left = []

    def renew(self) -> tuple[dict[str, pl.DataFrame], dict[str, pl.DataFrame]]:
        """By city: the touched people's histories, and the people who no longer have one there."""
        days, people = self._days, self._people
        rows = np.flatnonzero(people["touched"][days["who"]] & days["live"])
        visits = {
            "person": people["key"][days["who"][rows]],
            "city": days["city"][rows],
            "day": days["day"][rows],
        }
        histories = summarise(pl.DataFrame(visits))
        who = people.find(histories["person"].to_numpy())
        histories = histories.with_columns(
            pl.Series(name, people[name][who].tolist(), pl.String) for name in ("user_id", "source")
        )
        left = (
            pl.concat(self._left).join(histories, on=["person", "city"], how="anti")
            if self._left
            else histories.clear()
        )
        self.rest()
        return self._by_city(histories), self._by_city(left)

    def _by_city(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        groups = rows.rename({"person": "key"}).partition_by("city", as_dict=True, include_key=False)
        return {self._city_ids[city]: group for (city,), group in groups.items() if city}


class TemporalShard(FactShard):
    def __init__(self, node: Node, spec: WorkerSpec, number: int) -> None:
        super().__init__(node, spec, number, _TABLES)
        self.head.setdefault("unscored", False)
        self._diary: Diary | None = None
        self._results: dict[str, Results] = {}

    def record(self, city: str, table: str, rows: pl.DataFrame) -> None:
        if self._diary is None and not self.head["unscored"]:
            self._diary = self._read_diary()
            self._diary.rest()
        super().record(city, table, rows)
        if self._diary:
            self._diary.apply(rows)
        self.head["unscored"] = True

    def score(self) -> None:
        if self.head["unscored"]:
            began = time.monotonic()
            # After a restart with rows unscored, whose they were is unknown, so everyone is renewed.
            everyone = self._diary is None
            self._diary = self._diary or self._read_diary()
            histories, left = self._diary.renew()
            for city, rows in histories.items():
                self._of(city).update("history", rows)
                self._of(city).update("members", rows.select("key", "user_id", "source"))
            for table in _OUTPUTS:
                for city, rows in left.items():
                    self._of(city).remove(table, rows["key"].to_numpy())
                for city in self.ledgers.cities(table) if everyone else ():
                    self._of(city).retain(
                        table,
                        histories[city]["key"].to_numpy() if city in histories else np.zeros(0, np.uint64),
                    )
            self.head["unscored"] = False
            self.rest_after(began)
        super().score()

    def _read_diary(self) -> Diary:
        diary = Diary()
        if (rows := self.ledgers.get("", "days").read()) is not None:
            diary.apply(rows)
        return diary

    def _of(self, city: str) -> Results:
        if city not in self._results:
            self._results[city] = Results(self.ledgers, city, _OUTPUTS)
        return self._results[city]


WORKER = ShardSpec("temporal", PEOPLE, TemporalShard)
