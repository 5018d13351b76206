"""Keeps people's histories current as photos come and go."""

import numpy as np
import polars as pl

from byway.core.arrays.keys import text_key
from byway.core.arrays.table import Table
from byway.core.authority.temporal.history import summarise


class PhotoDays:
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
