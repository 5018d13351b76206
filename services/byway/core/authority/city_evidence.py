"""One city's evidence in memory, kept current row by row."""

import numpy as np
import polars as pl

from byway.core.arrays.table import Keys, Rows, Table, numbered
from byway.core.authority.evidence import Evidence
from byway.core.authority.temporal.history import SCHEMA

# Per-person columns, by the table that they come from.
NUMBERS = {
    "social": ("social", "social_held_out", "in_degree", "out_degree", "home"),
    "groups": ("group_share",),
}
_COLUMNS = (*NUMBERS["social"], *NUMBERS["groups"], "label")
NOBODY = Evidence(
    SCHEMA.to_frame().drop("city").hstack(pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.Float64)))
)


class CityEvidence:
    """People are those with a history in the city. Other evidence may arrive before it."""

    def __init__(self) -> None:
        # A `touched` person's own row has changed.
        self.people = Table(dict.fromkeys(_COLUMNS, np.float64) | {"touched": np.bool_})
        self._history: pl.DataFrame | None = None
        self._labels = Table({"who": np.int64, "familiar": np.float64})
        self._cells = Table()
        self._pairs = {name: Table({"first": np.int32, "second": np.int32}) for name in ("visits", "friends")}

    def apply(self, table: str, rows: pl.DataFrame) -> None:
        if table in self._pairs:
            person, other = (
                rows[name].fill_null(0).to_numpy()
                for name in ("person", "cell" if table == "visits" else "friend")
            )
            second = (self._cells if table == "visits" else self.people).add(other)
            self._pairs[table].upsert(
                rows.select("key", "gone", first=self.people.add(person), second=second)
            )
        elif table == "labels":
            self._apply_labels(rows)
        else:
            who = self.people.add(rows["key"].to_numpy())
            self.people["touched"][who] = True
            if table == "history":
                self._apply_history(rows, who)
            for name in NUMBERS.get(table, ()):
                self.people[name][who] = rows[name].cast(pl.Float64).to_numpy()

    def evidence(self, keys: Keys | None = None) -> Evidence | None:
        """A copy of the evidence, in no order, or None if there are no people. `who` is a row of `people`.

        With `keys`, it is that of those people alone.
        """
        if (history := self._history) is not None and keys is not None:
            history = history.filter(np.isin(history["who"].to_numpy(), self.people.find(keys), kind="table"))
        if history is None or history.is_empty():
            return None
        who = history["who"].to_numpy()
        place = np.full(len(self.people), -1)
        place[who] = np.arange(len(who))
        visits, present = self._pairs["visits"], place >= 0
        visited = np.flatnonzero(visits["live"] & present.take(visits["first"]))
        lister, friend = self.friendships()
        listed = present.take(lister) & present.take(friend)
        people = history.with_columns(pl.Series(name, self.people[name][who]) for name in _COLUMNS)
        cell, cell_keys = visits["second"][visited].astype(np.int64), self._cells["key"].copy()
        if keys is not None:
            used, cell = numbered(cell)
            cell_keys = cell_keys[used]
        visitor = place[visits["first"][visited]]
        return Evidence(people, visitor, cell, place[lister[listed]], place[friend[listed]], cell_keys)

    def friendships(self) -> tuple[Rows, Rows]:
        """The `who` at each end."""
        pairs = self._pairs["friends"]
        return pairs["first"][pairs["live"]], pairs["second"][pairs["live"]]

    def _apply_history(self, rows: pl.DataFrame, who: Rows) -> None:
        new = (
            rows.with_columns(who=who)
            .filter(~pl.col("gone"))
            .drop("gone", "origin", strict=False)
            .rename({"key": "person"})
        )
        if self._history is not None:
            replaced = np.zeros(len(self.people), bool)
            replaced[who] = True
            kept = self._history.filter(~replaced[self._history["who"].to_numpy()])
            new = pl.concat([kept, new.select(kept.columns)], rechunk=True)
        self._history = new

    def _apply_labels(self, rows: pl.DataFrame) -> None:
        who = self.people.add(rows["person"].fill_null(0).to_numpy())
        self._labels.upsert(rows.with_columns(pl.col("familiar").cast(pl.Float64), who=who))
        live = self._labels["live"]
        who, size = self._labels["who"][live], len(self.people)
        # Two names for one city can give a person two labels. If they disagree, neither counts.
        with np.errstate(invalid="ignore"):
            mean = np.bincount(who, self._labels["familiar"][live], size) / np.bincount(who, minlength=size)
        self.people["label"][:] = np.where((mean == 0) | (mean == 1), mean, np.nan)


def in_canonical_order(evidence: Evidence) -> Evidence:
    """The same evidence in an order that depends on its contents alone."""
    order = np.argsort(evidence.people["person"].to_numpy())
    place, cell_place = np.argsort(order), np.argsort(np.argsort(evidence.cell_keys))

    def pairs(first: Rows, second: Rows) -> tuple[Rows, Rows]:
        packed = np.sort(first << 32 | second)
        return packed >> 32, packed & 0xFFFF_FFFF

    visits = pairs(place[evidence.visit_person], cell_place[evidence.visit_cell])
    friendships = pairs(place[evidence.friend_from], place[evidence.friend_to])
    return Evidence(evidence.people[order], *visits, *friendships, np.sort(evidence.cell_keys))
